"""Each turn's trace: storing it, and showing it with no more than its viewer should see."""

import json
import zlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, is_dataclass, replace

from sqlalchemy import Connection, select

from agent.question import Said
from agent.trace import Candidate, ClaimCheck, ModelCall, Search, ToolUse, Trace
from bot.coordination.store import from_json
from bot.monitoring.tables import traces
from bot.people import audit
from bot.turns import inbox
from bot.turns.memory import HISTORY_TURNS, Memory, recall
from bot.turns.message import CHECK, Result, Turn
from bot.turns.tables import turns
from index.access import Audience
from index.catalog.catalog import Catalog

HIDDEN = "(hidden)"


@dataclass(frozen=True)
class Traced:
    """A closed turn with all its text. Show it only through `view`."""

    turn: Turn
    result: Result  # its reply has the trace
    milliseconds: float
    follows: int | None  # the turn that it continued
    earlier_documents: frozenset[int]  # those of the conversation so far, which prompts may quote


@dataclass(frozen=True)
class TraceView:
    """Whatever is withheld reads HIDDEN."""

    request_id: str
    at: float
    channel: str
    outcome: str
    milliseconds: float  # from the message's arrival to its reply
    confidence: float
    model_calls: int
    tokens: int
    asker: str | None
    question: str
    reply: str
    cited: tuple[str, ...]  # "path: heading"
    trace: Trace
    revealed: bool
    restricted: bool  # it draws on a document that the viewer may not read, so revealing shows only who asked what


def store(connection: Connection, turn: Turn, trace: Trace) -> None:
    """Whatever a model or a tool put into it, this must not fail: the turn is closed in the same transaction."""
    kept = replace(trace, candidates=())  # the catalog has those texts
    content = json.dumps(kept, ensure_ascii=False, default=lambda part: vars(part) if is_dataclass(part) else str(part))
    connection.execute(traces.insert(), {"turn_id": turn.id, "trace": zlib.compress(content.encode(errors="replace"))})


def load(connection: Connection, request_id: str) -> Traced | None:
    """The latest closed turn with that id. None once it has expired or been forgotten."""
    query = select(turns, traces.c.trace).outerjoin(traces).where(turns.c.request_id == request_id)
    if not (row := connection.execute(query.where(turns.c.outcome.is_not(None)).order_by(turns.c.id.desc())).first()):
        return None
    turn = inbox.turn_of(row)
    assert turn.result
    trace = from_json(Trace, json.loads(zlib.decompress(row.trace))) if row.trace else Trace()
    result = replace(turn.result, reply=replace(turn.result.reply, trace=trace))
    milliseconds = 1000 * (row.closed_at - row.received_at)
    return Traced(turn, result, milliseconds, row.follows, _earlier_documents(connection, row.follows))


def view(
    connection: Connection, traced: Traced, audience: Audience | None, *, revealed_by: str | None = None
) -> TraceView:
    """`audience` is the viewer's; None for an operator who holds the database anyway.

    With `revealed_by`, the asker and the text are shown, and the audit log says so: commit the transaction.
    """
    message, reply = traced.turn.message, traced.result.reply
    candidates = (candidate for search in reply.trace.searches for candidate in search.candidates)
    quoted = {*reply.document_ids, *reply.trace.document_ids, *traced.earlier_documents}
    named = quoted | {candidate.document_id for candidate in candidates}
    allowed = named if audience is None else readable(connection, named, audience)
    if revealed_by:
        audit.note(connection, revealed_by, "revealed a trace", message.request_id)
    revealed = bool(revealed_by) or message.place.channel == CHECK  # nobody asked those
    restricted = not quoted <= allowed
    has_text = revealed and not restricted
    trace = replace(
        reply.trace if has_text else _without_text(reply.trace),
        searches=tuple(_search(search, allowed, has_text) for search in reply.trace.searches),
        suspicious=tuple(HIDDEN if restricted else path for path in reply.trace.suspicious),
    )
    return TraceView(
        request_id=message.request_id,
        at=traced.turn.received_at,
        channel=message.place.channel,
        outcome=traced.result.outcome,
        milliseconds=traced.milliseconds,
        confidence=reply.confidence,
        model_calls=reply.llm_calls,
        tokens=reply.llm_tokens,
        asker=message.user and (message.user if revealed else HIDDEN),
        question=message.text if revealed and not (restricted and message.follows) else HIDDEN,  # a picked option
        reply=reply.text if has_text else HIDDEN,
        cited=tuple(
            name_of(each.doc, each.heading) if each.document_id in allowed or has_text else HIDDEN
            for each in reply.citations
        ),
        trace=trace,
        revealed=revealed,
        restricted=restricted,
    )


def name_of(path: str, heading: str) -> str:
    return f"{path}: {heading}" if heading and path != HIDDEN else path


def readable(connection: Connection, document_ids: Collection[int], audience: Audience) -> set[int]:
    return {each.id for each in Catalog(connection.engine).documents(document_ids) if each.scope.admits(audience)}


def memory_of(connection: Connection, turn: Turn, follows: int | None) -> Memory:
    """What was remembered for a closed turn, as far as it is still kept."""
    if not turn.message.user:
        return Memory()
    memory = recall(connection, replace(turn, message=replace(turn.message, follows=follows)))
    return memory if follows else Memory(choices=memory.choices)


def history_of(memory: Memory) -> tuple[Said, ...]:
    pairs = ((Said("user", each.question), Said("assistant", each.reply.text)) for each in memory.exchanges)
    return tuple(said for pair in pairs for said in pair)


def _earlier_documents(connection: Connection, follows: int | None) -> frozenset[int]:
    documents: set[int] = set()
    for _ in range(HISTORY_TURNS):
        query = select(*turns.c["reply", "summary", "follows"]).where(turns.c.id == follows)
        if not follows or not (row := connection.execute(query).first()):
            break
        parts: list[Mapping[str, list[int]]] = [row.reply or {}, row.summary or {}]
        documents.update(*(part.get("document_ids", ()) for part in parts))
        follows = row.follows
    return frozenset(documents)


def _without_text(trace: Trace) -> Trace:
    """Built field by field, so that one added later is hidden until it is listed here."""
    return Trace(
        milliseconds=trace.milliseconds,
        model_tokens=trace.model_tokens,
        intent=trace.intent,
        calls=tuple(
            ModelCall(call.purpose, HIDDEN, HIDDEN, call.prompt_tokens, call.completion_tokens, call.milliseconds)
            for call in trace.calls
        ),
        tools=tuple(ToolUse(use.name, {}, use.result and HIDDEN, use.error and HIDDEN) for use in trace.tools),
        claims=tuple(ClaimCheck(HIDDEN, each.verdict, each.reason and HIDDEN, each.dropped) for each in trace.claims),
        fallbacks=trace.fallbacks,
        cache_hits=trace.cache_hits,
    )


def _search(search: Search, allowed: Collection[int], has_text: bool) -> Search:
    def shown(candidate: Candidate) -> Candidate:
        if candidate.document_id in allowed:
            return candidate
        return replace(candidate, document_id=0, passage_id=0, path=HIDDEN, heading=HIDDEN)

    return Search(search.query if has_text else HIDDEN, tuple(map(shown, search.candidates)))
