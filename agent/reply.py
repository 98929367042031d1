"""What the agent answers. All of it is plain text; each channel escapes and formats it."""

from dataclasses import dataclass, field
from typing import Any, Literal

from agent.trace import Trace
from agent.wording import Language
from index.splitting.passage import Span

Action = Literal["answer", "clarify", "refuse", "chat"]
FROM_A_TOOL = "tool:"  # a citation's `doc` is this and the tool's name, if it is not from a document


@dataclass(frozen=True)
class Citation:
    doc: str
    heading: str  # "Travel policy > Hotels", with the page if there is one
    quote: str
    url: str | None = None
    # Where the quote stands. A tool's result has no such place.
    document_id: int | None = field(default=None, compare=False)
    passage_id: int | None = field(default=None, compare=False)
    spans: tuple[Span, ...] = field(default=(), compare=False)  # into the passage's text


@dataclass(frozen=True)
class Found:
    doc: str
    text: str


@dataclass(frozen=True)
class Proposal:
    """A change that is made only once the asker confirms it."""

    tool: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Reply:
    action: Action
    language: Language
    body: str  # the quotes, each followed by its number "[1]", and any notes; or the question, refusal or greeting
    citations: tuple[Citation, ...] = ()  # the first is [1]
    options: tuple[str, ...] = ()  # sending one back as the next message continues the question
    passages: tuple[Found, ...] = ()  # what search found, best first
    document_ids: tuple[int, ...] = ()  # every document that any of this was made from
    choice: str | None = None  # a country, office or role that the asker just chose, to be remembered
    llm_calls: int = 0
    llm_tokens: int = 0
    trace: Trace = field(default_factory=Trace, compare=False)
    proposal: Proposal | None = None  # then the action is "clarify", and the options are to confirm and to cancel
    personal: bool = False  # made from the asker's own data or memory, so for nobody else to see
    confidence: float = field(default=0.0, compare=False)  # that the best cited passage answers
    grounds: tuple[int, ...] = field(default=(), compare=False)  # the documents whose text or titles show

    @property
    def text(self) -> str:
        """The whole reply, for a place without buttons or links."""
        options = (f"{number}. {option}" for number, option in enumerate(self.options, 1))
        sources = (f"[{number}] {citation.heading}" for number, citation in enumerate(self.citations, 1))
        return "\n\n".join(filter(None, (self.body, "\n".join(options), "\n".join(sources))))
