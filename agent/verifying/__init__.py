"""Whether a statement follows from its sources."""
