"""Text that any database takes."""


def storable(text: str) -> str:
    """Without the null characters and lone surrogates that databases refuse."""
    return text.encode(errors="replace").decode().replace("\0", "")
