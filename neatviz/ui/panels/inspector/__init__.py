"""The inspector: forms and explanations for whatever is selected."""
