"""The questions that the documents do not answer."""
