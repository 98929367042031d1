"""How much one file may hold. Each limit stands well above what a policy or a handbook needs."""

from index.reading.content import Cause, UnreadableError

MEGABYTE = 1024 * 1024

MAX_FILE_BYTES = 100 * MEGABYTE
MAX_TEXT_BYTES = 10 * MEGABYTE
MAX_UNPACKED_BYTES = 50 * MEGABYTE  # of the XML in an Office file; pictures are never unpacked
MAX_PAGES = 2_000
MAX_SCANNED_PAGES = 100
MAX_CELLS = 500_000
MAX_PIXELS = 80_000_000


def check_limit(count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise UnreadableError(Cause.TOO_LARGE, f"it holds more than {limit:,} {unit}; split it into smaller files")
