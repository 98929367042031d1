"""The JSON of POST /api/ask. docs/api.md describes it."""

import datetime
import uuid
from dataclasses import asdict
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from agent.question import MAX_QUESTION_CHARACTERS, Said
from agent.reply import Reply
from bot.turns.message import Message, Place
from index.access import Filters

MAX_HISTORY_MESSAGES, MAX_HISTORY_CHARACTERS = 200, 20_000

Name = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=r"^[^\x00]*$")]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, coerce_numbers_to_str=True)


class _Said(_Body):
    role: Literal["user", "assistant"]
    text: str = Field(max_length=MAX_HISTORY_CHARACTERS)


class _Filters(_Body):
    department: Name | None = None
    type: Name | None = None
    date: datetime.date | None = Field(None, strict=True)


class Ask(_Body):
    question: str = Field(min_length=1, max_length=MAX_QUESTION_CHARACTERS)
    user: Name | None = None
    conversation: Name | None = None
    request_id: Name | None = None
    history: list[_Said] | None = Field(None, max_length=MAX_HISTORY_MESSAGES)
    filters: _Filters | None = None

    def as_message(self, channel: str) -> Message:
        filters = self.filters or _Filters(date=None)
        return Message(
            request_id=self.request_id or uuid.uuid4().hex,
            user=self.user,
            place=Place(channel, self.conversation),
            text=self.question.replace("\0", ""),
            history=None if self.history is None else tuple(Said(said.role, said.text) for said in self.history),
            filters=Filters(filters.department, filters.type, filters.date),
        )


def reply_json(request_id: str, reply: Reply) -> dict[str, Any]:
    return {
        "request_id": request_id,
        "action": reply.action,
        "text": reply.text,
        "options": list(reply.options),
        "citations": [
            {"doc": cited.doc, "heading": cited.heading, "quote": cited.quote, "url": cited.url}
            for cited in reply.citations
        ],
        "passages": [asdict(passage) for passage in reply.passages],
        "llm_calls": reply.llm_calls,
    }


def explain(error: ValidationError) -> str:
    return "; ".join(f"{'.'.join(map(str, fault['loc'])) or 'body'}: {fault['msg']}" for fault in error.errors()[:5])
