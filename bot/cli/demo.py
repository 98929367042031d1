"""A few real answers from the sample handbook. On a terminal, then the person's own questions, and the web pages."""

import asyncio
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from agent.question import MAX_QUESTION_CHARACTERS
from bot.cli.printing import show_reply
from bot.cli.target import carry_out
from bot.cli.terminal import show
from bot.data_folder import DataFolder
from bot.settings.fields import Chat, Documents, Hr, Monitoring, Service, Settings
from bot.settings.loading import load_settings
from bot.setup_error import SetupError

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
    if sys.stdin.isatty() and sys.stdout.isatty():
        _converse(settings_for_pages(load_settings()))
    else:
        carry_out(load_settings().for_folder(HANDBOOK), _demonstrate)
    show(f"\nNext, your own documents: {sys.argv[0]} ask --docs FOLDER 'your question'", err=True)


def settings_for_pages(settings: Settings) -> Settings:
    """The deployment's models, and none of its data, chat services or alerts. The port is a free one."""
    groups = (Documents, Service, Chat, Hr, Monitoring)
    defaults = {name: field.default for group in groups for name, field in group.model_fields.items()}
    own = settings.model_copy(update=defaults).for_folder(HANDBOOK)
    with socket.create_server((own.host, 0)) as listener:
        port = listener.getsockname()[1]
    # Apart from the handbook's cache for `eval` and `ask`, whose results an edit in the pages must not change.
    return own.model_copy(update={"port": port, "data_dir": own.data_dir.with_name(f"{own.data_dir.name}-demo")})


def _converse(settings: Settings) -> None:
    """Footnote runs on a thread of its own, so that it serves the pages while this one waits for a line."""
    from anyio.from_thread import start_blocking_portal

    from bot.web.sessions import LINK_MINUTES

    with (
        DataFolder(settings.data_dir).claim(),
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(_opened(settings)) as local,
    ):
        portal.call(_demonstrate, local)
        with portal.wrap_async_context_manager(_serving_pages(local, settings)) as link:
            show(f"\nOpen this within {LINK_MINUTES} minutes, for the chat and the console in your browser:", bold=True)
            show(link)
            show("\nOr ask here, in English or Chinese. An empty line ends the demo.", bold=True)
            history: list[dict[str, str]] = []
            while question := _prompt():
                portal.call(_exchange, local, question, history, False)


@asynccontextmanager
async def _opened(settings: Settings) -> AsyncIterator["Local"]:
    from bot.cli.local import Local
    from bot.web.invitations import Greeting
    from bot.wiring.core import open_footnote

    async with open_footnote(settings, serving=True) as footnote:
        footnote.loops[:] = [loop for loop in footnote.loops if not isinstance(loop, Greeting)]  # the demo has its own
        yield Local(footnote, settings.models)


@asynccontextmanager
async def _serving_pages(local: "Local", settings: Settings) -> AsyncIterator[str]:
    """Yields the operator's link."""
    from bot.running import work
    from bot.web import links, sessions
    from bot.web.server import WebServer

    async with aclosing(WebServer(None, sessions.new_token())) as server:
        await server.start(settings.host, settings.port)
        server.hand_requests_to(local.footnote)
        link = await local.footnote.store.run(links.operator_link, links.address_of(settings))
        working = asyncio.create_task(work(local.footnote))
        try:
            yield link
        finally:
            working.cancel()
            with suppress(asyncio.CancelledError):
                await working


async def _demonstrate(footnote: "Local | Remote") -> None:
    for questions in CONVERSATIONS:
        history: list[dict[str, str]] = []
        for question in questions:
            if not await _exchange(footnote, question, history, echo=True):
                raise SetupError("The question could not be answered. The lines above say why.")


async def _exchange(footnote: "Local | Remote", question: str, history: list[dict[str, str]], echo: bool) -> bool:
    """Whether it went well."""
    reply, failed = await footnote.ask({"question": question, "history": history[-HISTORY_MESSAGES:]})
    if echo:
        show(f"\n> {question}", bold=True)
    show_reply(reply)
    history += ({"role": "user", "text": question}, {"role": "assistant", "text": reply["text"]})
    return not failed


def _prompt() -> str:
    with suppress(ImportError):
        import readline  # noqa: F401  # gives `input` line editing

    try:
        return input("\n> ").strip()[:MAX_QUESTION_CHARACTERS]
    except (EOFError, KeyboardInterrupt):
        return ""
