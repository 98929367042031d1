"""Give one of these to a column as its `info`, and its table takes part in expiry or erasure."""

EXPIRES = {"keeping": "expires"}  # a time; the row goes once that is older than FOOTNOTE_RETENTION_DAYS
FORGETS = {"keeping": "forgets"}  # a user; the row goes when they say "forget me", or are erased
ERASES = {"keeping": "erases"}  # a user; the row goes when an operator erases them
BLANKS = {"keeping": "blanks"}  # a user; the row stays, and loses the name when an operator erases them
