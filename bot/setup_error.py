class SetupError(Exception):
    """Something for the operator to mend. The message says how, and holds no secret."""


class DatabaseDownError(SetupError):
    """The database's server gives no answer, so it may only be down for a while."""
