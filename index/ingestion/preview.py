"""Shows what the index would hold for a file, without a catalog or a model."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from index.catalog.encoding import decode_passage
from index.ingestion.parsing.reader import Reader, check_before_reading
from index.splitting.passage import SplitDocument


@dataclass(frozen=True)
class Preview:
    document: SplitDocument
    warnings: tuple[str, ...]


def read_file(path: Path) -> Preview:
    """Raises UnreadableError or OSError."""
    check_before_reading(path.name, path.stat().st_size)
    with closing(Reader()) as reader:
        extract = reader.read(path.name, path.read_bytes())
    warnings = list(extract.warnings)
    if extract.personal and extract.declared.readers is None:
        warnings.append(f"looks like personal records ({extract.personal}): held until it has readers or is approved")
    passages = tuple(decode_passage(position, body) for position, body in enumerate(extract.passages))
    return Preview(SplitDocument(extract.title, passages), tuple(warnings))
