"""When to ask back, and how the answer to that continues the question."""
