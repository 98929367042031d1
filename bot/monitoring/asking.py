"""Synthetic questions. They take the road that people's take: inbox, agent and formatting."""

import asyncio
import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from agent.question import Said
from agent.reply import Reply
from bot.footnote import Footnote
from bot.monitoring import canary
from bot.monitoring.canary import Canary
from bot.monitoring.faults import Fault, Results
from bot.turns.message import CHECK, Message, Place

SLOW_SECONDS = 30
PATIENCE_SECONDS = 100
NO_REPLY = "no reply in time"

Formatter = Callable[[Reply, str], object]  # from a reply and its request_id, what a channel would post


@dataclass(frozen=True)
class Asked:
    request_id: str
    outcome: str  # the turn's, or NO_REPLY
    reply: Reply
    seconds: float


async def ask(footnote: Footnote, text: str, user: str | None = None, history: tuple[Said, ...] = ()) -> Asked:
    message = Message(f"check-{uuid.uuid4().hex[:12]}", user, Place(CHECK), text, history=history)
    start = time.monotonic()
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            result = await footnote.turns.ask(message)
    except TimeoutError:
        return Asked(message.request_id, NO_REPLY, Reply("refuse", "en", ""), PATIENCE_SECONDS)
    return Asked(message.request_id, result.outcome, result.reply, time.monotonic() - start)


async def ask_about(footnote: Footnote, bird: Canary, formatters: Sequence[Formatter]) -> tuple[Results, Asked]:
    """The checks "answer", "refusal", "leak" and "slow", and the turn that should have been answered.

    One question at a time, so that a person's never finds more than one of them ahead of it.
    """
    known = await ask(footnote, canary.QUESTION, canary.READER)
    results: Results = {"answer": _wrong_answer(known, bird, formatters), "slow": None}
    if known.seconds > SLOW_SECONDS:
        results["slow"] = Fault(f"The known answer took {known.seconds:.0f} seconds.", known.request_id)
    if known.outcome == NO_REPLY:
        return results, known  # the others would each wait as long
    hidden = [await ask(footnote, canary.QUESTION, user) for user in (canary.STRANGER, None)]
    unknown = await ask(footnote, canary.UNANSWERABLE)
    results["refusal"] = None
    if unknown.outcome not in ("refuse", "chat"):
        detail = f"A question that no document answers ended in: {unknown.outcome}."
        results["refusal"] = Fault(detail, unknown.request_id)
    if leaked := next((each for each in (*hidden, unknown) if bird.shows_in(each.reply)), None):
        results["leak"] = Fault("The restricted canary reached an asker who may not read it.", leaked.request_id)
    elif bird.shows_in(known.reply) and not any(each.outcome in ("failed", NO_REPLY) for each in hidden):
        results["leak"] = None  # while search finds nothing for anyone, hiding proves nothing
    return results, known


def _wrong_answer(known: Asked, bird: Canary, formatters: Sequence[Formatter]) -> Fault | None:
    if known.outcome != "answer":
        return Fault(f"A question with a known answer ended in: {known.outcome}.", known.request_id)
    if not bird.is_cited_in(known.reply):
        return Fault("The known answer came with the wrong figure or the wrong source.", known.request_id)
    try:
        if all(bird.code in str(formatter(known.reply, known.request_id)) for formatter in formatters):
            return None
        cause = "lost its text"
    except Exception as error:
        cause = f"raised {type(error).__name__}"
    return Fault(f"Formatting the known answer {cause}.", known.request_id)
