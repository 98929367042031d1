"""The routing rules, search hints and citation format, as one file that a deployment can replace."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from index.splitting.sentences import size

_MOST_TOKENS = 1500


@dataclass(frozen=True)
class Skill:
    instructions: str


def load_skill(path: Path | None = None) -> Skill:
    source = path or files(__package__) / "prompts" / "knowledge_query.md"
    try:
        text = source.read_text(encoding="utf-8-sig").strip()
    except (OSError, UnicodeError) as error:
        raise ValueError(f"The skill file {source} cannot be read: {error}") from error
    if not text:
        raise ValueError(f"The skill file {source} is empty")
    if size(text) > _MOST_TOKENS:
        raise ValueError(f"The skill file {source} has about {size(text):.0f} tokens; the limit is {_MOST_TOKENS}")
    return Skill(text)
