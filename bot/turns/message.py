"""What passes between a channel and the rest of the bot."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from agent.question import Said
from agent.reply import Action, Reply
from index.access import Audience, Filters

# How a turn ended: with the agent's action, with the bot's own words in place of one, or with no reply at all.
Outcome = Literal[Action, "declined", "limited", "busy", "failed", "silent"]

CHECK = "check"  # the channel of synthetic questions
WAITING_CHANNELS = ("api", "cli", "web", CHECK)  # their callers wait for the reply, so nothing is posted
_PERSON_IDS = ("U", "W", "ou_")  # how Slack's and Feishu's begin


@dataclass(frozen=True)
class Place:
    """Where a message was written and its reply goes. With no conversation: to the user directly."""

    channel: str  # "slack", "feishu", or one of WAITING_CHANNELS
    conversation: str | None = None
    thread: str | None = None
    private: bool = True  # only the asker sees the reply
    external: bool = False  # known to be shared with another organisation


def destination(name: str) -> tuple[str | None, Place]:
    """The user and place of a letter to "slack:U123", or to a shared conversation such as "slack:C456"."""
    channel, _, own_id = name.partition(":")
    return (name, Place(channel)) if own_id.startswith(_PERSON_IDS) else (None, Place(channel, own_id, private=False))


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
    overheard: bool = False  # written in a help channel, and not to the bot


@dataclass(frozen=True)
class Button:
    label: str
    action: str  # names its handler in `Interactions`
    value: str = ""  # comes back from the user's client, so the handler checks their right to it


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    reply: Reply
    buttons: tuple[Button, ...] = ()  # besides the reply's options
    diverted: bool = False  # asked where others read, and answered privately


@dataclass(frozen=True)
class Turn:
    id: int
    message: Message
    received_at: float
    result: Result | None = None


@dataclass(frozen=True)
class Letter:
    """Something to post. Its reply's `document_ids` are checked against the recipient's rights before each try."""

    request_id: str  # of the turn that it answers; for a notice, whatever makes it unique for this recipient
    user: str | None
    place: Place
    reply: Reply
    buttons: tuple[Button, ...] = ()
    is_notice: bool = False  # nobody is waiting for it, so it is dropped in silence if they may no longer see it
    retracts: tuple[str, ...] = ()  # receipts of posts to delete, in place of posting anything
    about: tuple[str, ...] = ()  # people whose words or name it holds; it is dropped if one is forgotten first


class ChannelError(Exception):
    def __init__(self, cause: str, *, permanent: bool = False, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.permanent = permanent  # the same call would fail again
        self.retry_after = retry_after  # seconds; set when the call was turned away unperformed


class Channel(Protocol):
    """A chat service. It only translates: its methods raise `ChannelError` and never retry."""

    async def is_employee(self, user: str) -> bool: ...

    async def is_shared_outside(self, place: Place) -> bool:
        """Whether a conversation is shared with another organisation."""

    async def is_public(self, place: Place) -> bool:
        """Whether any employee can read or join a conversation."""

    async def members_of(self, place: Place) -> Collection[str]: ...

    async def guests_in(self, place: Place) -> Sequence[str]:
        """The members of one of the organisation's own conversations who are not employees."""

    async def groups_of(self, user: str) -> Audience:
        """The user's groups as `readers` names them; none if they cannot be looked up."""

    async def name_of(self, name: str) -> str:
        """What people call a user or a conversation."""

    async def directory(self) -> Mapping[str, str]:
        """Employees and groups as `readers` names them, with what people call them."""

    async def show_working(self, message: Message, status: str) -> None: ...

    async def post(self, letter: Letter, *, maybe_posted: bool) -> Sequence[str]:
        """Returns a receipt for each post. If an earlier try may have got through, post only what is not there."""

    async def retract(self, receipt: str) -> None:
        """Deletes a post. One that is gone already is no error."""

    async def probe(self) -> Mapping[str, str | None]:
        """Tries the "token" and, if it has one, the "socket". For each: None, or what is wrong."""
