"""Passing a question to a person, and their reply back."""
