"""Turns the questions whose answers got a thumbs-down into evaluation cases."""

from dataclasses import dataclass

from sqlalchemy import Connection, select

from agent.evaluation.cases import Case, Evidence
from agent.question import MAX_QUESTION_CHARACTERS, Said
from agent.understanding.sensitive import is_sensitive
from bot.hr.tables import feedback
from bot.monitoring.traces import history_of, memory_of, readable
from bot.turns import inbox
from bot.turns.memory import Exchange
from bot.turns.tables import turns
from index.access import EVERYONE

# Nobody has said what the right answer is. Until someone does, the case fails.
UNLABELLED = "Replace this with the sentence that answers"


@dataclass(frozen=True)
class Complaints:
    cases: list[Case]
    left_out: int  # sensitive or personal, or answered from a document that is not open to everyone


def collect(connection: Connection, since: float) -> Complaints:
    """Newest first, each question once, and without its asker."""
    query = select(turns).join(feedback).where(feedback.c.rating < 0, feedback.c.at >= since)
    cases: dict[tuple[Said, ...], Case] = {}
    left_out = 0
    for row in connection.execute(query.order_by(feedback.c.at.desc())).all():
        turn = inbox.turn_of(row)
        assert turn.result
        message, reply = turn.message, turn.result.reply
        memory = memory_of(connection, turn, row.follows)
        if message.history or not _is_fit_to_share(connection, (*memory.exchanges, Exchange(message.text, reply))):
            left_out += 1
            continue
        history = history_of(memory)
        evidence = Evidence(doc=reply.citations[0].doc if reply.citations else "", quote=UNLABELLED)
        case = Case(
            id=f"thumbs-down-{turn.id}",
            kind="thumbs_down",
            history=history,
            question=message.text,
            evidence=((evidence,),),
        )
        cases.setdefault((*history, Said("user", message.text.casefold())), case)
    return Complaints(list(cases.values()), left_out)


def _is_fit_to_share(connection: Connection, exchanges: tuple[Exchange, ...]) -> bool:
    documents = {document_id for each in exchanges for document_id in each.reply.grounds}
    return documents <= readable(connection, documents, EVERYONE) and not any(
        each.reply.personal or is_sensitive(each.question) or not 0 < len(each.question) <= MAX_QUESTION_CHARACTERS
        for each in exchanges
    )
