"""Scores the agent on a set of labelled questions."""
