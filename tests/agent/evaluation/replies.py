"""A two-document handbook, and replies to mark against it."""

from agent.evaluation.cases import Case
from agent.evaluation.marking import mark
from agent.evaluation.matching import Text
from agent.reply import Citation, Found, Reply
from agent.trace import Trace

CAP = "The hotel cap is $220 per night."
MINIBAR = "Minibar charges are personal costs."
VACATION = "Employees earn 15 days of vacation."
HOTELS = Found("travel.md", f"{CAP} {MINIBAR}")
LEAVE = Found("leave.md", VACATION)
DOCUMENTS = {passage.doc: passage.text for passage in (HOTELS, LEAVE)}


def doc_of(quote):
    return "leave.md" if quote == VACATION else "travel.md"


def case(*quotes, **fields):
    evidence = [[{"doc": doc_of(quote), "quote": quote}] for quote in quotes]
    return Case(**{"id": "q", "question": "How much?", "evidence": evidence} | fields)


def reply(*quotes, action="answer", passages=(HOTELS, LEAVE), candidates=(), timed=None, **fields):
    body = fields.pop("body", " ".join(f"{quote} [{number}]" for number, quote in enumerate(quotes, 1)))
    citations = tuple(Citation(doc_of(quote), "Handbook", quote) for quote in quotes)
    trace = Trace(milliseconds=timed or {}, candidates=candidates, model_tokens=100)
    return Reply(action, "en", body, citations, passages=passages, trace=trace, **fields)


def marked(case, reply, milliseconds=10):
    return mark(case, reply, milliseconds, lambda doc: Text(DOCUMENTS[doc]))
