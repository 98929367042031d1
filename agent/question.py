"""What the agent is asked."""

from dataclasses import dataclass, field
from typing import Literal, Protocol

from agent.reply import Proposal
from index.access import EVERYONE, Audience, Filters

MAX_QUESTION_CHARACTERS = 4000


@dataclass(frozen=True)
class Said:
    role: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True)
class Remembered:
    preferences: tuple[str, ...] = ()
    topics: tuple[str, ...] = ()


class OwnMemory(Protocol):
    """What is remembered about the asker, and about nobody else."""

    async def read(self) -> Remembered: ...

    async def remember(self, preference: str) -> None: ...

    async def erase(self) -> None: ...


@dataclass(frozen=True)
class Question:
    text: str
    history: tuple[Said, ...] = ()  # oldest first; the bot's side is `Reply.text`
    audience: Audience = EVERYONE
    filters: Filters = field(default_factory=Filters)
    choices: tuple[str, ...] = ()  # the asker's remembered `Reply.choice`s and preferences, newest first
    user: str | None = None
    request_id: str = ""
    is_private: bool = True  # only the asker sees the reply
    summary: str = ""  # of the turns before `history`
    recalled: tuple[int, ...] = ()  # the passages that the previous reply cited
    confirmed: Proposal | None = None  # the asker pressed its button, so it is carried out now
    memory: OwnMemory | None = None
    fresh: bool = False  # neither read nor fill any cache
