"""The catalogue: each op's parameters, shape rule, work and kernel, declared once."""
