"""An approved answer as it is kept: a row, its grounds, and a document in the console's source."""

import json
import re
import time
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, select

from bot.coordination.store import lock
from bot.hr.shelf import barred
from bot.hr.tables import approved, grounds
from bot.people.audit import note
from index.access import APPROVED_ANSWER, Audience
from index.catalog.records import StoredPassage


def answer_path(answer_id: int) -> str:
    return f"approved/answer-{answer_id}.md"


def latest(connection: Connection, token: str) -> Row[Any] | None:
    return connection.execute(select(approved).where(approved.c.token == token).order_by(approved.c.id.desc())).first()


def grounds_of(connection: Connection, answer_id: int) -> set[int]:
    """The documents that it rests on."""
    return set(connection.scalars(select(grounds.c.document_id).where(grounds.c.answer_id == answer_id)))


def is_barred(connection: Connection, answer_id: int, audience: Audience) -> bool:
    return bool(barred(connection, grounds_of(connection, answer_id), audience))


def insert(
    connection: Connection, row: dict[str, Any], approver: str, rests_on: Sequence[StoredPassage]
) -> tuple[int, int | None]:
    """Its id, and that of the answer that it replaces."""
    lock(connection, f"approved {row['token']}")
    earlier, now = latest(connection, row["token"]), time.time()
    if earlier:
        stood_on = set(connection.scalars(select(grounds.c.passage_id).where(grounds.c.answer_id == earlier.id)))
        is_same = all(getattr(earlier, name) == value for name, value in row.items())
        if is_same and earlier.state == "active" and stood_on == {stored.id for stored in rests_on}:
            return earlier.id, None
        connection.execute(approved.update().where(approved.c.id == earlier.id), {"state": "retired", "ended_at": now})
    row = row | {"approver": approver, "approved_at": now, "state": "active"}
    answer_id = connection.execute(approved.insert().returning(approved.c.id), row).scalar_one()
    for stored in rests_on:
        ground = {"answer_id": answer_id, "passage_id": stored.id, "document_id": stored.document.id}
        connection.execute(grounds.insert(), ground)
    note(connection, approver, "approved an answer", answer_path(answer_id))
    return answer_id, earlier.id if earlier else None


def markdown(title: str, approver: str, question: str, answer: str) -> str:
    properties = {"title": title, "type": APPROVED_ANSWER, "owner": approver}
    front = "".join(f"{name}: {json.dumps(value, ensure_ascii=False)}\n" for name, value in properties.items())
    paragraphs = (_as_text(line.strip()) for line in answer.splitlines() if line.strip())
    return f"---\n{front}---\n\n# {_as_text(question)}\n\n" + "\n\n".join(paragraphs) + "\n"


def _as_text(text: str) -> str:
    """As character references, which neither Markdown nor a template nor the search for `readers:` acts on."""
    return re.sub(r"[^\w ]|_", lambda sign: f"&#{ord(sign[0])};", text)
