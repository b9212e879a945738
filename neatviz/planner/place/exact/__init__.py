"""The searches, as models for the CP-SAT solver. They are imported only when a search begins."""
