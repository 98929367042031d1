"""The scheduled jobs, one at a time, after an edit that gives them work. The others are held by their leases."""

import asyncio
import os
import shutil
import time

from bot.coordination.leases import LEASE_SECONDS
from tests.sample_files import write_mixed_documents

_FOREVER, _PATIENCE_SECONDS, _NEW_FILES = 2**40, 40, 8
_EDITED, _OLD, _NEW = "handbook/travel.md", "$340", "$345"


def hold_all(database):
    with database:
        database.execute("UPDATE jobs SET held_until = ?", [_FOREVER])


async def each(watch):
    file = watch.docs / _EDITED
    text, was = file.read_text(), file.stat()
    assert _OLD in text
    try:
        await watch.beside_answers("an edit, until both indexes have it", _edit(watch, file, text.replace(_OLD, _NEW)))
        # So that the edit has rested.
        await _write(
            watch, "UPDATE versions SET recorded_at = recorded_at - 7200 WHERE id = (SELECT max(id) FROM versions)"
        )
        for (name,) in watch.database.execute("SELECT id FROM jobs ORDER BY id").fetchall():
            await watch.beside_answers(f"job: {name}", _run(watch, name))
        await watch.beside_answers("the 10 seconds after them, while letters go out", asyncio.sleep(10))
        await watch.beside_answers(f"{_NEW_FILES} new files, until they are embedded", _add(watch))
    finally:
        shutil.rmtree(watch.docs / "added", ignore_errors=True)
        file.write_text(text)
        os.utime(file, ns=(was.st_atime_ns, was.st_mtime_ns))


async def _edit(watch, file, text):
    before = watch.one("SELECT count(*) FROM versions")
    file.write_text(text)
    await _until_indexed(watch, before + 1)


async def _add(watch):
    before = watch.one("SELECT count(*) FROM versions")
    await asyncio.to_thread(write_mixed_documents, watch.docs / "added", _NEW_FILES, seed=2)
    await _until_indexed(watch, before + _NEW_FILES)


async def _until_indexed(watch, versions):
    while watch.one("SELECT count(*) FROM versions") < versions:  # noqa: ASYNC110
        await asyncio.sleep(0.05)
    await watch.service.wait_until_indexed()


async def _run(watch, name):
    """The seconds from taking its lease to giving it back. One that outlasts the patience is left running."""
    await _write(watch, "UPDATE jobs SET due_at = 0, held_until = 0 WHERE id = ?", name)
    taken_at, query = None, "SELECT holder, held_until FROM jobs WHERE id = ?"
    while True:
        holder, until = watch.database.execute(query, [name]).fetchone()
        taken_at = taken_at or (holder and until - LEASE_SECONDS)
        if until and not holder:
            await _write(watch, "UPDATE jobs SET held_until = ? WHERE id = ?", _FOREVER, name)
            return until - (taken_at or until)
        if taken_at and time.time() > taken_at + _PATIENCE_SECONDS:
            print(f"The job {name} is still running.")
            return time.time() - taken_at
        await asyncio.sleep(0.01)


async def _write(watch, statement, *parameters):
    def write():
        with watch.database:
            watch.database.execute(statement, parameters)

    await asyncio.to_thread(write)
