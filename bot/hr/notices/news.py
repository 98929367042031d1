"""Puts one notice into words, as far as its recipient may read them now. All of these block."""

import re
from dataclasses import dataclass
from os.path import commonprefix
from typing import Any

from sqlalchemy import Connection, Row, select

from agent.wording import Language, say
from bot.channels.layout import shorten
from bot.hr.desk import Desk
from bot.hr.notices.comparing import Fate, Located
from bot.hr.notices.deletions import WHOLE_DOCUMENT
from bot.hr.shelf import Shelved, barred, readable, section_name
from bot.hr.tables import gaps
from bot.people.audit import audit
from index.access import Audience
from index.catalog.tables import documents, versions

_LONGEST_WORDING, _LEAD_IN, _LONGEST_QUESTION = 600, 80, 200
_AT_A_GLANCE = 100
_FIGURE = re.compile(r"([$€£¥]?\d+(?:[.,:]\d+)*%?)")


@dataclass(frozen=True)
class News:
    document_id: int | None  # None if it has been deleted
    section: int  # as in the table of notices, but in the latest version; for a deleted document, minus its id
    text: str | None  # None if the change has been undone
    shows: int | None = None  # the passage that its button opens
    is_resting: bool = False  # the document was edited again a moment ago


def news_of(
    connection: Connection, desk: Desk, notice: Row[Any], audience: Audience, language: Language
) -> News | None:
    if not (then := desk.versions.locate(notice.passage_id)):
        return None
    was_open = then.scope.admits(audience) and not barred(connection, [then.document_id], audience)
    if notice.section == WHOLE_DOCUMENT:
        return _deletion(connection, notice, then, language) if was_open else None
    # Another document than the old wording's, if it has taken that one's place.
    document_id = connection.scalar(select(versions.c.document_id).where(versions.c.id == notice.version_id)) or 0
    if not (document := readable(connection, [document_id], audience).get(document_id)):
        return None
    if document.scope.has_expired(desk.day()):
        return None
    if document.recorded_at > desk.rested_before:
        return News(document.id, notice.section, None, is_resting=True)
    fate = desk.versions.fates(then.version_id, document.version_id)[notice.passage_id]
    section = fate.new or fate.old
    may_show_old = was_open and not _was_withdrawn(connection, then)
    if notice.why == "answered":
        lines = _answer(connection, desk, notice, then, language) if fate.new and not fate.is_change else []
    else:
        lines = _change(fate, may_show_old, language)
        lines += [say(f"hr_why_{notice.why}", language)] if lines else []
    text = "\n".join((_heading(desk, document, section.headings, language), *lines)) if lines else None
    return News(document.id, section.id, text, fate.new.id if fate.new else None)


def _deletion(connection: Connection, notice: Row[Any], then: Located, language: Language) -> News | None:
    """Only the name of the section, which they have seen: it may have been deleted to take its words back."""
    query = select(versions.c.title).join(documents).where(versions.c.id == then.version_id, documents.c.gone_at > 0)
    if (title := connection.scalar(query)) is None:  # it is back
        return None
    name = section_name(title, then.passage.headings)
    return News(None, -then.document_id, f"{name}\n{say(f'hr_deleted_{notice.why}', language)}")


def _heading(desk: Desk, document: Shelved, headings: tuple[str, ...], language: Language) -> str:
    name = section_name(document.title, headings)
    if document.scope.is_upcoming(desk.day()):
        return f"{name}\n{say('hr_from', language, date=document.scope.effective)}"
    return name


def _change(fate: Fate, may_show_old: bool, language: Language) -> list[str]:
    before, now = " ".join(fate.gone.values() if may_show_old else ()), " ".join(fate.added.values())
    lines = _in_short(before, now, language)
    same = len(commonprefix([before, now])) - _LEAD_IN  # noqa: RUF071
    if max(len(before), len(now)) > _LONGEST_WORDING and same > 0:
        before, now = f"…{before[same:]}", f"…{now[same:]}"  # or the cut might hide the difference
    labels = ("hr_before", "hr_now") if before and now else ("hr_removed", "hr_now" if fate.gone else "hr_added")
    shown = zip(labels, (before, now), strict=True)
    return lines + [say(label, language, text=shorten(text, _LONGEST_WORDING)) for label, text in shown if text]


def _in_short(before: str, now: str, language: Language) -> list[str]:
    """The figures, if nothing else differs in a wording too long to compare at a glance."""
    old, new = _FIGURE.split(before), _FIGURE.split(now)
    if len(now) <= _AT_A_GLANCE or old[::2] != new[::2]:
        return []
    figures = dict.fromkeys(f"{was} → {is_}" for was, is_ in zip(old[1::2], new[1::2], strict=True) if was != is_)
    return [say("hr_in_short", language, figures=say("list_separator", language).join(figures))] if figures else []


def _answer(connection: Connection, desk: Desk, notice: Row[Any], then: Located, language: Language) -> list[str]:
    if not (gap := connection.execute(select(gaps).where(gaps.c.turn_id == notice.turn_id)).first()):
        return []
    asked = "hr_you_asked_privately" if gap.sensitive else "hr_you_asked"  # it may pop up on a shared screen
    quote = " … ".join(then.passage.text[start:end] for start, end in notice.spans)
    return [
        say(asked, language, date=desk.day(gap.at), question=shorten(gap.question, _LONGEST_QUESTION)),
        say("hr_now_says", language, text=shorten(quote, 2 * _LONGEST_WORDING)),
    ]


def _was_withdrawn(connection: Connection, then: Located) -> bool:
    """Then the old wording may be the very thing that was taken back."""
    withdrawals = (audit.c.document_id == then.document_id) & (audit.c.action == "withdrew")
    return connection.scalar(select(audit.c.id).where(withdrawals, audit.c.at >= then.recorded_at).limit(1)) is not None
