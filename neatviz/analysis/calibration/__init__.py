"""From times measured on a real system to a platform whose figures give them."""
