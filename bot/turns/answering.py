"""Puts one message to the agent, with what its audience may know of the conversation."""

from dataclasses import replace

from agent.agent import Agent
from agent.question import MAX_QUESTION_CHARACTERS, Question, Said
from agent.reply import Reply
from agent.wording import language_of, say
from bot.turns.access import Access
from bot.turns.memory import Memory
from bot.turns.message import Message, Outcome, Result
from index.access import Audience


async def answer(message: Message, audience: Audience | None, memory: Memory, agent: Agent, access: Access) -> Result:
    if audience is None:
        return own_words("declined", "employees_only", message)
    if not message.text:
        return own_words("declined", "files_not_read" if message.has_files else "empty_message", message)
    if len(message.text) > MAX_QUESTION_CHARACTERS:
        return own_words("declined", "message_too_long", message, limit=MAX_QUESTION_CHARACTERS)
    history = await _history(memory, audience, access) if message.history is None else message.history
    reply = await agent.answer(Question(message.text, history, audience, message.filters, memory.choices))
    if message.has_files:
        reply = replace(reply, body=f"{reply.body}\n\n{say('files_not_read', reply.language)}")
    return Result(reply.action, reply)


def own_words(outcome: Outcome, key: str, message: Message, **values: object) -> Result:
    language = language_of(message.text)
    return Result(outcome, Reply("refuse", language, say(key, language, **values)))


async def _history(memory: Memory, audience: Audience, access: Access) -> tuple[Said, ...]:
    """What was said since the last reply that the audience may no longer see.

    Going further back would have a follow-up answered about some earlier subject.
    """
    history: tuple[Said, ...] = ()
    for exchange in reversed(memory.exchanges):
        if not await access.may_see(exchange.reply, audience):
            break
        history = (Said("user", exchange.question), Said("assistant", exchange.reply.text), *history)
    return history
