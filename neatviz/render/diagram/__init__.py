"""The route diagram: what it says, its layout, and its cards and arrows."""
