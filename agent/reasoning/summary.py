"""Keeps the gist of turns that no longer go to the model word for word."""

from collections.abc import Sequence

from agent.question import Said
from agent.reasoning.calls import Calls
from agent.reasoning.model import ModelError, Prompt
from agent.reasoning.moves import Summary
from agent.reasoning.prompting import render, transcript
from index.splitting.instructions import carries_instructions
from index.splitting.sentences import size

MOST_CHARACTERS = 300


async def summarise(summary: str, exchanges: Sequence[Said], calls: Calls) -> str:
    system = render("summary", characters=MOST_CHARACTERS)

    def write(room: float) -> Prompt:
        lines = (summary[:MOST_CHARACTERS], *transcript(exchanges, room - size(system) - MOST_CHARACTERS))
        return Prompt(system, render("conversation", conversation="\n".join(lines).strip()))

    try:
        text = " ".join((await calls.ask("summary", write, Summary)).summary.split())[:MOST_CHARACTERS]
    except ModelError:
        return ""
    return "" if carries_instructions(text) else text
