"""Turns a file's bytes into what the catalog stores. This runs in a worker process."""

import hashlib
import heapq
from dataclasses import dataclass

from index.catalog.encoding import encode_passage
from index.ingestion.parsing.personal_records import personal_columns
from index.ingestion.properties import Properties, from_front_matter
from index.reading.content import Cause, UnreadableError
from index.reading.formats import read_content
from index.splitting.instructions import carries_instructions
from index.splitting.passage import SplitDocument
from index.splitting.split import split
from index.storable import storable

# Raise this with any change to reading, splitting or this module that should make deployments read their files again.
READER_FORMAT = 2

_SKETCH_SIZE = 32
_SECTIONS_NAMED = 5
_TELLING_LENGTH = 8  # shorter paragraphs are found everywhere


@dataclass(frozen=True)
class Extract:
    title: str
    passages: tuple[str, ...]  # encoded
    excerpt_count: int
    declared: Properties
    warnings: tuple[str, ...]
    personal: str | None  # the columns that look like personal records
    sketch: tuple[str, ...]  # hashes of a sample of its paragraphs; similar texts yield similar samples


def extract(name: str, data: bytes) -> Extract:
    content = read_content(name, data)
    declared, warnings = from_front_matter(content.front_matter)
    document = split(content, name)
    if not document.passages:
        raise UnreadableError(Cause.EMPTY, "it holds no text")
    texts = {block.text for passage in document.passages for block in passage.blocks}
    hashes = (digest(text)[:12] for text in texts if len(text) >= _TELLING_LENGTH)
    return Extract(
        title=storable(document.title),
        passages=tuple(storable(encode_passage(passage)) for passage in document.passages),
        excerpt_count=sum(len(passage.excerpts) for passage in document.passages),
        declared=declared,
        warnings=tuple(map(storable, [*content.warnings, *warnings, *_instructions_in(document)])),
        personal=storable(personal_columns(content.blocks)) or None,
        sketch=tuple(heapq.nsmallest(_SKETCH_SIZE, hashes)),
    )


def _instructions_in(document: SplitDocument) -> list[str]:
    suspect = (p for p in document.passages if carries_instructions("\n".join((*p.headings, p.text))))
    sections = list(dict.fromkeys(" > ".join(passage.headings) or document.title for passage in suspect))
    return [f'the section "{name}" holds instructions addressed to an AI' for name in sections[:_SECTIONS_NAMED]]


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
