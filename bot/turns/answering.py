"""Puts one message to the agent, with what its audience may know, and decides who gets to see the reply."""

from dataclasses import replace

from agent.agent import Agent
from agent.question import MAX_QUESTION_CHARACTERS, Question, Said
from agent.reply import Proposal, Reply
from agent.understanding.sensitive import is_sensitive
from agent.wording import language_of, say
from bot.coordination.store import Store
from bot.people.own_memory import PersonalMemory
from bot.turns.access import Access
from bot.turns.memory import HISTORY_TURNS, Exchange, Memory, Summary, remember_summary
from bot.turns.message import CHECK, Message, Outcome, Result, Turn
from index.access import EVERYONE, Audience


class Answering:
    def __init__(self, agent: Agent, access: Access, store: Store) -> None:
        self._agent = agent
        self._access = access
        self._store = store

    async def answer(self, message: Message, audience: Audience, memory: Memory) -> Result:
        if not message.text:
            return own_words("declined", "files_not_read" if message.has_files else "empty_message", message)
        if len(message.text) > MAX_QUESTION_CHARACTERS:
            return own_words("declined", "message_too_long", message, limit=MAX_QUESTION_CHARACTERS)
        if confirmed(message, memory) and not memory.may_confirm:
            return own_words("declined", "proposal_lapsed", message)
        if message.place.private or not message.user:
            reply, diverted = await self._ask(message, audience, memory), False
        else:
            reply, diverted = await self._ask_among_others(message, message.user, memory)
        if message.has_files:
            reply = replace(reply, body=f"{reply.body}\n\n{say('files_not_read', reply.language)}")
        return Result(reply.action, reply, diverted=diverted)

    async def summarise(self, turn: Turn, memory: Memory) -> None:
        """Folds the exchange that is about to leave the history into the summary."""
        if len(memory.exchanges) == HISTORY_TURNS:
            oldest, earlier = memory.exchanges[0], memory.summary
            if text := await self._agent.summarise(earlier.text, _said(oldest)):
                documents = tuple({*earlier.document_ids, *oldest.reply.document_ids})
                await self._store.run(remember_summary, turn, Summary(text, documents))

    async def _ask_among_others(self, message: Message, user: str, memory: Memory) -> tuple[Reply, bool]:
        """The reply, and whether it has to go to the asker privately."""
        if not await self._access.is_admitted(user):  # an outsider is answered in an allowed channel, and nowhere else
            given = await self._ask(message, EVERYONE, memory)
            return given, given.personal or memory.is_diverted
        own = await self._access.own_audience(user)
        if memory.is_diverted or is_sensitive(message.text):
            return await self._ask(message, own, memory), True
        reply: Reply | None = None
        if await self._access.reads_more(own):
            reply = await self._ask(message, own, memory)
            if reply.personal or not await self._access.may_read(reply.grounds, EVERYONE):
                return reply, True
        if reply is None or not await self._access.may_read({*reply.document_ids, *reply.trace.document_ids}, EVERYONE):
            reply = await self._ask(message, EVERYONE, memory)
        has_content = bool(reply.grounds or reply.citations)
        return reply, reply.personal or (has_content and await self._access.has_guests(message.place))

    async def _ask(self, message: Message, audience: Audience, memory: Memory) -> Reply:
        exchanges = await self._visible(memory, audience) if message.history is None else ()
        is_whole = exchanges == memory.exchanges and await self._access.may_read(memory.summary.document_ids, audience)
        cited = [citation for exchange in exchanges[-1:] for citation in exchange.reply.citations]
        question = Question(
            message.text,
            message.history or tuple(said for exchange in exchanges for said in _said(exchange)),
            audience,
            message.filters,
            memory.choices,
            user=message.user,
            request_id=message.request_id,
            is_private=message.place.private,
            summary=memory.summary.text if is_whole else "",
            recalled=tuple(citation.passage_id for citation in cited if citation.passage_id),
            confirmed=confirmed(message, memory),
            memory=PersonalMemory(self._store, self._access, message.user) if message.user else None,
            fresh=message.place.channel == CHECK,
        )
        return await self._agent.answer(question)

    async def _visible(self, memory: Memory, audience: Audience) -> tuple[Exchange, ...]:
        """What was said since the last reply that the audience may no longer see.

        Going further back would have a follow-up answered about some earlier subject.
        """
        for start in range(len(memory.exchanges)):
            documents = {id_ for exchange in memory.exchanges[start:] for id_ in exchange.reply.document_ids}
            if await self._access.may_read(documents, audience):
                return memory.exchanges[start:]
        return ()


def confirmed(message: Message, memory: Memory) -> Proposal | None:
    """The last reply's proposal, if the message is its first option."""
    last = memory.exchanges[-1].reply if memory.exchanges else None
    return last.proposal if last and last.proposal and message.text.casefold() == last.options[0].casefold() else None


def own_words(outcome: Outcome, key: str, message: Message, **values: object) -> Result:
    language = language_of(message.text)
    return Result(outcome, Reply("refuse", language, say(key, language, **values)))


def _said(exchange: Exchange) -> tuple[Said, Said]:
    return Said("user", exchange.question), Said("assistant", exchange.reply.text)
