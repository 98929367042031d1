"""Telling people when a section that concerns them changes."""
