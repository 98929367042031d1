"""Remembers whether the latest call to a model or to Milvus failed, as search itself goes on without it."""


class LastFault:
    """Wraps a call with `with`. The error is still raised."""

    cause: str | None = None

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self.cause = cause_of(error) if isinstance(error, Exception) else None


def cause_of(error: Exception) -> str:
    return str(error).partition("\n")[0] or type(error).__name__
