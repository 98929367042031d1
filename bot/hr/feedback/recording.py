"""Notes what each turn quoted, and what it failed to answer."""

from sqlalchemy import Connection, select

from agent.reply import Reply
from agent.understanding.sensitive import is_sensitive
from bot.hr.tables import gaps, quotes, topics
from bot.turns.message import CHECK, Result, Turn
from bot.turns.tables import turns
from index.catalog.database import upsert
from index.catalog.encoding import decode_passage
from index.catalog.tables import catalog_state, documents, passages, versions

_LOOK_BACK = 3  # turns: "how long can I be away?" may follow "I have cancer"


def counts(turn: Turn, result: Result) -> bool:
    message = turn.message
    is_real = message.user is not None and message.place.channel != CHECK
    return is_real and result.outcome in ("answer", "refuse") and not result.reply.personal


def note_quotes(connection: Connection, turn: Turn, reply: Reply) -> None:
    for number, citation in enumerate(reply.citations, 1):
        if citation.passage_id and (topic_id := topic_of(connection, citation.passage_id)):
            row = {"turn_id": turn.id, "number": number, "user": turn.message.user, "topic_id": topic_id}
            quote = {"passage_id": citation.passage_id, "spans": citation.spans, "at": turn.received_at}
            connection.execute(quotes.insert(), {**row, **quote})


def topic_of(connection: Connection, passage_id: int) -> int | None:
    """Two topics for one passage do no harm, so nothing is locked."""
    if known := connection.scalar(select(topics.c.id).where(topics.c.passage_id == passage_id).limit(1)):
        return int(known)
    query = select(passages, versions.c.document_id).join_from(passages, versions).where(passages.c.id == passage_id)
    if not (row := connection.execute(query).first()):
        return None
    heading = " > ".join(decode_passage(row.position, row.body).headings)
    topic = {"document_id": row.document_id, "version_id": row.version_id, "passage_id": passage_id, "heading": heading}
    return int(connection.execute(topics.insert().returning(topics.c.id), topic).scalar_one())


def note_gap(connection: Connection, turn: Turn, result: Result) -> None:
    reply = result.reply
    question, sensitive = question_of(connection, turn)
    row = {
        "turn_id": turn.id,
        "user": turn.message.user,
        "at": turn.received_at,
        "refused": result.outcome == "refuse",
        "sensitive": sensitive,
        "private": turn.message.place.private or result.diverted,
        "question": question,
        "nearest_id": nearest(connection, reply),
        "drew_on": reply.document_ids,
        "group_id": turn.id,
        "is_grouped": sensitive,  # those stay alone
        "revision": connection.scalar(select(catalog_state.c.revision)),
    }
    connection.execute(upsert(connection.engine, gaps).on_conflict_do_nothing(), row)


def question_of(connection: Connection, turn: Turn) -> tuple[str, bool]:
    """What a closed turn asked, with the question that its option answers, and whether it is sensitive."""
    texts = [turn.message.text]
    earlier = connection.scalar(select(turns.c.follows).where(turns.c.id == turn.id)) or turn.message.follows
    while earlier and len(texts) <= _LOOK_BACK:
        if not (row := connection.execute(select(*turns.c["message", "follows"]).where(turns.c.id == earlier)).first()):
            break
        texts.append(row.message["text"])
        earlier = row.follows
    question = f"{texts[1]} ({texts[0]})" if turn.message.follows and len(texts) > 1 else texts[0]
    return question, any(map(is_sensitive, texts))


def nearest(connection: Connection, reply: Reply) -> int | None:
    """The document that was cited first, or else the one that search put first."""
    if cited := [citation.document_id for citation in reply.citations if citation.document_id]:
        return cited[0]
    if not reply.passages:
        return None
    found = documents.c.id.in_(reply.document_ids) & (documents.c.path == reply.passages[0].doc)
    document_id: int | None = connection.scalar(select(documents.c.id).where(found).limit(1))
    return document_id
