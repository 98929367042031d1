"""A file's bytes to passages, in a process of its own."""
