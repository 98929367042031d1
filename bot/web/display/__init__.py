"""Turns values into what a reader sees: HTML, charts, figures and CSV."""
