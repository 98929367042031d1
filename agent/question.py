"""What the agent is asked."""

from dataclasses import dataclass, field
from typing import Literal

from index.access import EVERYONE, Audience, Filters

MAX_QUESTION_CHARACTERS = 4000


@dataclass(frozen=True)
class Said:
    role: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True)
class Question:
    text: str
    history: tuple[Said, ...] = ()  # oldest first; the bot's side is `Reply.text`
    audience: Audience = EVERYONE
    filters: Filters = field(default_factory=Filters)
    choices: tuple[str, ...] = ()  # the asker's remembered `Reply.choice`s, newest first
