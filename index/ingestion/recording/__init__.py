"""Writes what was read into the catalog, and keeps restrictions with their documents."""
