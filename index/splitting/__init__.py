"""Blocks become passages, along the document's own structure."""
