"""What passes between a channel and the rest of the bot."""

from dataclasses import dataclass, field
from typing import Literal, Protocol

from agent.question import Said
from agent.reply import Action, Reply
from index.access import Audience, Filters

# How a turn ended: with the agent's action, or with the bot's own words in place of one.
Outcome = Literal[Action, "declined", "limited", "failed"]


@dataclass(frozen=True)
class Place:
    """Where a message was written and its reply goes. With no conversation: to the user directly."""

    channel: str  # "slack"; or "api", "cli" and "check", whose callers wait for the reply
    conversation: str | None = None
    thread: str | None = None
    private: bool = True  # only the asker sees the reply
    external: bool = False  # known to be shared with another organisation


@dataclass(frozen=True)
class Message:
    request_id: str
    user: str | None  # "slack:U123"; without one, nothing is remembered
    place: Place
    text: str
    follows: int | None = None  # the turn whose option was picked
    history: tuple[Said, ...] | None = None  # stands in for the stored conversation
    filters: Filters = field(default_factory=Filters)
    has_files: bool = False


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    reply: Reply


@dataclass(frozen=True)
class Turn:
    id: int
    message: Message
    result: Result | None = None


@dataclass(frozen=True)
class Letter:
    """Something to post."""

    request_id: str
    user: str
    place: Place
    reply: Reply


class ChannelError(Exception):
    def __init__(self, cause: str, *, permanent: bool = False, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.permanent = permanent  # the same call would fail again
        self.retry_after = retry_after  # seconds; set when the call was turned away unperformed


class Channel(Protocol):
    """A chat service. It only translates: its methods raise `ChannelError` and never retry."""

    async def is_internal(self, user: str, place: Place) -> bool:
        """Whether the user is an employee, in a place not shared with another organisation."""

    async def groups_of(self, user: str) -> Audience:
        """The user's groups as `readers` names them; none if they cannot be looked up."""

    async def show_working(self, message: Message, status: str) -> None: ...

    async def post(self, letter: Letter, *, maybe_posted: bool) -> None:
        """If an earlier try may have got through, post only what is not there yet."""
