import asyncio
import random
import threading
from contextlib import asynccontextmanager

import pytest

from index.ingestion import ingester as ingester_module
from index.ingestion import loops
from index.ingestion.parsing.reader import Reader
from index.ingestion.surveying import sighting
from index.sources.config import SourceConfig
from index.sources.folder import FolderSource
from tests.index.ingestion.drive import MANAGER, MANAGERS_ONLY
from tests.waiting import until


@asynccontextmanager
async def watching(drive, poll_seconds):
    drive.sources = [SourceConfig(id="docs", url=str(drive.root), poll_seconds=poll_seconds)]
    ingester = drive.ingester()
    task = asyncio.create_task(ingester.watch())
    try:
        await until(lambda: ingester.first_pass_done)
        yield ingester
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
        await ingester.close()


async def follow_a_life(drive):
    drive.write("leave.md", "20 days.")
    await until(lambda: drive.texts() == {"leave.md": "20 days."})
    drive.move("leave.md", "time/off.md")
    await until(lambda: drive.texts() == {"time/off.md": "20 days."})
    drive.delete("time/off.md")
    await until(lambda: drive.texts() == {})


async def test_events_bring_edits_renames_and_deletions(drive):
    drive.write("leave.md", "15 days.")
    async with watching(drive, poll_seconds=3600) as ingester:
        assert (drive.texts(), ingester.pending) == ({"leave.md": "15 days."}, 0)
        async with asyncio.timeout(30):  # the watch is set up in a thread, and misses what comes before
            while drive.texts() != {"leave.md": "16 days."}:
                drive.write("leave.md", "16 days.")
                await asyncio.sleep(0.3)
        await follow_a_life(drive)


async def test_polling_does_too_where_there_are_no_events(drive, monkeypatch):
    def refuse(*_):
        raise OSError("no watches on this drive")

    monkeypatch.setattr(FolderSource, "watch", refuse)
    async with watching(drive, poll_seconds=0.05):
        await follow_a_life(drive)


async def test_a_slow_save_neither_withdraws_the_document_nor_publishes_half_of_it(drive, monkeypatch):
    file = drive.write("leave.md", "15 days.")
    async with watching(drive, poll_seconds=0.02):
        monkeypatch.setattr(sighting, "SETTLE_SECONDS", 1)
        revision = drive.catalog.state().revision
        file.unlink()
        for text in ("", "20 days", "20 days, except", "20 days, except for interns."):
            await asyncio.sleep(0.3)
            file.write_text(text)
        await until(lambda: any("interns" in text for text in drive.ever_open))
    assert drive.ever_open == {"15 days.", "20 days, except for interns."}
    assert drive.catalog.state().revision == revision + 1


async def test_edits_and_rules_do_not_wait_for_long_reads(drive, monkeypatch):
    release, read = threading.Event(), Reader.read

    def slowly(self, name, data):
        if name.startswith("scan"):
            release.wait(30)
            data = b"Scanned text."
        return read(self, name, data)

    monkeypatch.setattr(Reader, "read", slowly)
    async with watching(drive, poll_seconds=0.05) as ingester:
        for number in range(6):
            drive.write(f"scans/scan{number}.txt", str(number) * 600_000)
        await until(lambda: ingester.pending == 6)
        drive.write("scans/_footnote.toml", MANAGERS_ONLY)
        drive.write("leave.md", "20 days.")
        await until(drive.texts)
        release.set()
        await until(lambda: len(drive.catalog.documents()) == 7)
    assert drive.ever_open == {"20 days."}


async def test_it_outlives_a_failing_database(drive, monkeypatch):
    failures, record = [RuntimeError("the database is away")], ingester_module.record

    def flaky(*arguments):
        if failures:
            raise failures.pop()
        record(*arguments)

    monkeypatch.setattr(ingester_module, "record", flaky)
    monkeypatch.setattr(loops, "RETRY_SECONDS", 0.05)
    drive.write("leave.md", "15 days.")
    async with watching(drive, poll_seconds=0.5):
        assert (drive.texts(), failures) == ({"leave.md": "15 days."}, [])


@pytest.mark.parametrize("seed", range(4))
async def test_however_files_are_shuffled_the_catalog_follows_and_no_secret_shows(drive, seed):
    chance = random.Random(seed)
    drive.write("hr/_footnote.toml", MANAGERS_ONLY)
    files = {f"hr/{n}.md": f"Secret number {n}." for n in range(5)} | {
        f"{n}.txt": f"Notice number {n}." for n in range(5, 9)
    }
    for path, text in files.items():
        drive.write(path, text)
    async with watching(drive, poll_seconds=0.01):
        for _ in range(40):
            old, new = chance.choice(sorted(files)), f"{chance.choice(['', 'a/', 'b/'])}{chance.randrange(9)}.md"
            if chance.random() < 0.3:
                files[new] = files[old]
                drive.write(new, files[old])
            else:
                files[new] = files.pop(old)
                drive.move(old, new)
            await asyncio.sleep(chance.random() / 40)
        await until(lambda: drive.texts(MANAGER) == files)
    assert not any("Secret" in text for text in drive.ever_open)
