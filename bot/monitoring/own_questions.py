"""The operator's own questions. One that fails only because a document was edited goes to that document's owner."""

import asyncio
import logging
from collections.abc import Mapping, Sequence

from sqlalchemy import Connection, func, select

from agent.evaluation.cases import Case
from agent.evaluation.marking import mark
from agent.evaluation.matching import Text
from agent.reply import Reply
from agent.wording import Language, say
from bot.footnote import Footnote
from bot.monitoring.asking import NO_REPLY, Asked, ask
from bot.monitoring.faults import Fault
from bot.turns.message import Letter, destination
from index.access import EVERYONE
from index.catalog.records import Document
from index.catalog.tables import documents, versions

log = logging.getLogger(__name__)

MOST_QUESTIONS = 50


class OwnQuestions:
    def __init__(self, footnote: Footnote, cases: Sequence[Case], hr_channel: str | None, language: Language) -> None:
        self._footnote = footnote
        self._cases = cases
        self._hr_channel = hr_channel
        self._language = language
        self._passed_with: dict[str, int] = {}  # by case: the newest version of any document when it last passed

    async def check(self) -> Fault | None:
        failed = []
        for case in self._cases:
            newest = await self._footnote.store.run(Connection.scalar, select(func.max(versions.c.id)))
            asked = await ask(self._footnote, case.question, history=case.history)
            marked = await asyncio.to_thread(mark, case, asked.reply, 0, lambda _: Text(""))
            was_handled = asked.outcome not in ("failed", NO_REPLY)
            if was_handled and marked.right and not marked.missing_facts:
                self._passed_with[case.id] = newest or 0
            elif not (was_handled and (edited := await self._edited(case, asked)) and await self._tell(case, edited)):
                failed.append((case, asked))
            if asked.outcome == NO_REPLY:
                break  # the others would each wait as long
        listed = "; ".join(f"{case.id!r} expects {case.expect}, and {_got(case, asked)}" for case, asked in failed[:5])
        detail = f"{len(failed)} of the {len(self._cases)} questions in FOOTNOTE_CHECKS failed: {listed}."
        return Fault(detail, failed[0][1].request_id) if failed else None

    async def _edited(self, case: Case, asked: Asked) -> Document | None:
        """The document whose edit explains the failure: it no longer says what is expected, or newly answers."""
        library = self._footnote.library
        paths = {evidence.doc for piece in case.evidence for evidence in piece}
        query = select(documents.c.id).where(documents.c.path.in_(paths), documents.c.gone_at.is_(None))
        texts: dict[Document, Text] = {}
        for document_id in await self._footnote.store.run(lambda connection: connection.scalars(query).all()):
            if passages := await library.contents(document_id, EVERYONE):
                text = "\n".join(line for each in passages for line in (*each.passage.headings, each.passage.text))
                texts[passages[0].document] = await asyncio.to_thread(Text, text)
        if outdated := _outdated(case, texts):
            return outdated
        cited = await library.versions({each.document_id or 0 for each in asked.reply.citations}, EVERYONE)
        passed_with = self._passed_with.get(case.id, float("inf"))
        return next((each for each in cited if each.version_id > passed_with and each.path not in paths), None)

    async def _tell(self, case: Case, document: Document) -> bool:
        """Once for each version. False if there is nobody to tell."""
        reachable = (name for name in (document.owner, self._hr_channel) if name and ":" in name)
        if not (name := next((name for name in reachable if name.partition(":")[0] in self._footnote.channels), None)):
            return False
        body = say("check_outdated", self._language, doc=document.path, id=case.id, question=case.question)
        reply = Reply("chat", self._language, body, document_ids=(document.id,))
        letter = Letter(f"outdated-check-{case.id}-{document.version_id}", *destination(name), reply, is_notice=True)
        if await self._footnote.turns.outbox.send(letter):
            log.info("The check %r fails since %s was edited. %s is told.", case.id, document.path, name)
        return True


def _outdated(case: Case, texts: Mapping[Document, Text]) -> Document | None:
    for piece in case.evidence:
        places = [(document, each.quote) for each in piece for document in texts if document.path == each.doc]
        if places and not any(texts[document].holds(quote) for document, quote in places):
            return places[0][0]
        if any(not any(text.states(fact) for text in texts.values()) for fact in case.facts) and places:
            return places[0][0]
    return None


def _got(case: Case, asked: Asked) -> str:
    return "got another answer" if asked.outcome == case.expect else f"ended in: {asked.outcome}"
