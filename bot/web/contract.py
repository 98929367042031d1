"""The JSON of POST /api/ask. docs/api.md describes it, and the OpenAPI description is made from these models."""

import datetime
import uuid
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from agent.question import MAX_QUESTION_CHARACTERS, Said
from agent.reply import Action, Reply
from bot.turns.message import Message, Place
from index.access import Filters
from index.storable import storable

MAX_HISTORY_MESSAGES, MAX_HISTORY_CHARACTERS = 200, 20_000

Name = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=r"^[^\x00]*$")]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, coerce_numbers_to_str=True)


class HistoryMessage(_Body):
    role: Literal["user", "assistant"]
    text: str = Field(max_length=MAX_HISTORY_CHARACTERS)


class AskFilters(_Body):
    department: Name | None = None
    type: Name | None = None
    date: datetime.date | None = Field(None, strict=True, description="Search the documents in effect on this day")


class Ask(_Body):
    question: str = Field(min_length=1, max_length=MAX_QUESTION_CHARACTERS)
    user: Name | None = Field(None, description="The asker as `readers` names them, such as slack:U123")
    conversation: Name | None = Field(None, description="The user's earlier turns under this name are the history")
    request_id: Name | None = Field(None, description="A user's repeated one gets the first reply")
    history: list[HistoryMessage] | None = Field(
        None, max_length=MAX_HISTORY_MESSAGES, description="Stands in for the stored conversation, oldest first"
    )
    filters: AskFilters | None = None

    def as_message(self, channel: str) -> Message:
        filters = self.filters or AskFilters(date=None)
        return Message(
            request_id=self.request_id or uuid.uuid4().hex,
            user=self.user,
            place=Place(channel, self.conversation),
            text=storable(self.question),
            history=None if self.history is None else tuple(Said(said.role, said.text) for said in self.history),
            filters=Filters(filters.department, filters.type, filters.date),
        )


class Source(BaseModel):
    doc: str
    heading: str
    quote: str
    url: str | None = Field(description="The document's own address, or else its source view if that is public")


class FoundPassage(BaseModel):
    doc: str
    text: str


class Answer(BaseModel):
    request_id: str
    action: Action
    text: str = Field(description="The whole reply as plain text, with its numbered sources")
    options: list[str] = Field(description="The choices of a clarifying question; send one as the next question")
    citations: list[Source] = Field(description="The first is [1]")
    passages: list[FoundPassage] = Field(description="What search found, best first; also on a refusal")
    llm_calls: int


def reply_json(request_id: str, reply: Reply) -> dict[str, Any]:
    fields = {**vars(reply), "request_id": request_id, "text": reply.text}
    return Answer.model_validate(fields, from_attributes=True).model_dump()


def explain(error: ValidationError) -> str:
    return "; ".join(f"{'.'.join(map(str, fault['loc'])) or 'body'}: {fault['msg']}" for fault in error.errors()[:5])
