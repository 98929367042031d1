"""Replies that HR has approved as answers, for as long as their grounds stand."""
