import asyncio
import os
import signal
import subprocess
import sys

import pytest

from index.ingestion.parsing import reader
from index.ingestion.preview import read_file
from index.ingestion.report import report
from index.reading.content import UnreadableError
from tests.waiting import until

WATCH = """
import asyncio, sys
from index.catalog.database import open_database
from index.ingestion.ingester import Ingester
from index.sources.config import SourceConfig

ingester = Ingester(open_database(sys.argv[1]), [SourceConfig(id="docs", url=sys.argv[2])], lambda: None)
asyncio.run(ingester.watch())
"""


def processes():
    """The parent of each process that still runs."""
    listed = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,stat="], text=True)
    return {int(pid): int(parent) for pid, parent, state in map(str.split, listed.splitlines()) if state[0] != "Z"}


async def test_a_crash_a_hang_or_a_glutton_is_named_and_stops_nothing_else(drive, worker_processes, monkeypatch):
    monkeypatch.setattr(reader, "WORKER", "tests.index.ingestion.misbehaving_worker")
    monkeypatch.setattr(reader, "SECONDS", 2)
    for text in ("crash", "hang", "swell", "print", "fine"):
        drive.write(f"{text}.txt", text)
    await drive.scan()
    assert drive.texts() == {"print.txt": "print", "fine.txt": "fine"}
    problems = drive.problems()
    assert "crashed" in problems["crash.txt"]
    assert "more than 2 seconds" in problems["hang.txt"]
    assert "memory" in problems["swell.txt"]


async def test_killed_while_indexing_it_leaves_no_worker_and_resumes_with_nothing_missing_or_doubled(drive):
    texts = {f"{number}.txt": f"Rule number {number} applies." for number in range(400)}
    for path, text in texts.items():
        drive.write(path, text)
    service = await asyncio.create_subprocess_exec(sys.executable, "-c", WATCH, str(drive.engine.url), drive.root)
    try:
        await until(lambda: drive.catalog.state().revision)
        workers = {pid for pid, parent in processes().items() if parent == service.pid}
        assert workers and all(os.getpriority(os.PRIO_PROCESS, pid) > 0 for pid in workers)
    finally:
        service.send_signal(signal.SIGKILL)
        await service.wait()
    await until(lambda: not workers & processes().keys())
    done = report(drive.engine).indexed
    await drive.scan()
    assert drive.texts() == texts
    assert (len(drive.read), drive.catalog.totals().passages) == (400 - done, 400)


def test_a_preview_gives_passages_and_warnings(tmp_path, worker_processes):
    file = tmp_path / "payroll.csv"
    file.write_text("Name,Salary\nAda Moss,71000\nBen Okafor,64000\n")
    preview = read_file(file)
    assert "Name: Ada Moss; Salary: 71000" in preview.document.passages[0].text
    assert "personal records" in preview.warnings[0]
    file.write_text("")
    with pytest.raises(UnreadableError, match="empty"):
        read_file(file)


def test_a_preview_loads_no_database_or_model():
    check = "import sys, index.ingestion.preview; print({'sqlalchemy', 'torch', 'onnxruntime'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"
