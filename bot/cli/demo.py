"""A few real answers from the sample handbook, then the person's own questions."""

import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from agent.question import MAX_QUESTION_CHARACTERS
from bot.cli.printing import show_reply
from bot.cli.target import carry_out
from bot.cli.terminal import show
from bot.settings.loading import load_settings
from bot.web.contract import Ask

if TYPE_CHECKING:
    from bot.cli.local import Local
    from bot.cli.remote import Remote

HANDBOOK = Path(__file__).parent.parent / "sample" / "docs"
CONVERSATIONS = (
    ("What is the hotel cap in London?",),
    ("How many vacation days do I get in the US?", "and in Canada?"),
    ("婚假有几天？",),
    ("Is my dog insured?",),
)
HISTORY_MESSAGES = 12


def run_demo() -> None:
    show(f"Footnote, on the handbook of a made-up company: {HANDBOOK}", err=True)
    carry_out(load_settings().for_folder(HANDBOOK), _demonstrate)
    show(f"\nNext, your own documents: {sys.argv[0]} ask --docs FOLDER 'your question'", err=True)


async def _demonstrate(footnote: "Local | Remote") -> None:
    for questions in CONVERSATIONS:
        history: list[dict[str, str]] = []
        for question in questions:
            await _exchange(footnote, question, history, echo=True)
    if sys.stdin.isatty() and sys.stdout.isatty():
        show("\nYour turn, in English or Chinese. An empty line ends the demo.", bold=True)
        history = []
        while question := _prompt():
            await _exchange(footnote, question, history, echo=False)


async def _exchange(footnote: "Local | Remote", question: str, history: list[dict[str, str]], echo: bool) -> None:
    reply, failed = await footnote.ask(
        Ask.model_validate({"question": question, "history": history[-HISTORY_MESSAGES:]})
    )
    if echo:
        show(f"\n> {question}", bold=True)
    show_reply(reply)
    if failed:
        raise SystemExit(1)
    history += ({"role": "user", "text": question}, {"role": "assistant", "text": reply["text"]})


def _prompt() -> str:
    """Blocks the event loop, which has nothing else to do here."""
    with suppress(ImportError):
        import readline  # noqa: F401  # gives `input` line editing

    signal.signal(signal.SIGINT, signal.default_int_handler)  # asyncio's own would leave `input` waiting
    try:
        return input("\n> ").strip()[:MAX_QUESTION_CHARACTERS]
    except (EOFError, KeyboardInterrupt):
        return ""
