"""Questions asked of a plan: does it fit, what if, and what changed."""
