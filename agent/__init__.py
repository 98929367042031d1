"""One question in, one checked reply out."""
