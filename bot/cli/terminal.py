"""Writes to the terminal. Documents and file names are other people's text, so no control character gets through."""

import asyncio
import json
import re
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

import click

LINE_SECONDS = 10  # between lines of progress where they cannot overwrite each other
UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def show(text: str = "", *, err: bool = False, **style: Any) -> None:
    click.secho(UNSAFE.sub("\ufffd", text), err=err, **style)


def show_json(value: object) -> None:
    click.echo(UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False, indent=2)))


@asynccontextmanager
async def showing_progress(describe: Callable[[], Awaitable[str]]) -> AsyncIterator[None]:
    showing = asyncio.create_task(_spin(describe) if sys.stderr.isatty() else _print_lines(describe))
    try:
        yield
    finally:
        showing.cancel()
        await asyncio.wait([showing])


async def _spin(describe: Callable[[], Awaitable[str]]) -> None:
    from rich.console import Console

    start = time.monotonic()
    with Console(stderr=True).status("", refresh_per_second=4) as status:
        while True:
            status.update(await _timed(describe, start))
            await asyncio.sleep(0.5)


async def _print_lines(describe: Callable[[], Awaitable[str]]) -> None:
    start = time.monotonic()
    await asyncio.sleep(2)
    while True:
        show(await _timed(describe, start), err=True)
        await asyncio.sleep(LINE_SECONDS)


async def _timed(describe: Callable[[], Awaitable[str]], start: float) -> str:
    return f"{await describe()} ({time.monotonic() - start:.0f} s)"
