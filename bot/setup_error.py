class SetupError(Exception):
    """Something for the operator to mend. The message says how, and holds no secret."""
