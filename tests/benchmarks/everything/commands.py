"""The commands, each as a process of its own, from its start to its end."""

from functools import partial

from tests.benchmarks.everything.deployment import SAMPLE
from tests.end_to_end.service import Service
from tests.servers import Postgres


async def everyday(watch):
    request_id = watch.one("SELECT request_id FROM turns WHERE id = 2001")
    for line in (
        "--help",
        "status",
        f"trace {request_id}",
        f"replay {request_id}",
        "audit",
        "audit --user slack:U7",
        "audit --document handbook/travel.md",
        "sign-in",
        "role",
        "silence 1m",
    ):
        await watch.time(f"footnote {line}", partial(_run, watch.service, *line.split()))
    await watch.time("footnote ask", lambda: _run(watch.service, "ask", next(watch.questions)))
    await watch.time("footnote read", partial(_run, watch.service, "read", SAMPLE / "docs/travel.md"))
    for line in ("check", "doctor", "thumbs-down complaints.jsonl"):
        await watch.beside_answers(f"footnote {line}", _run(watch.service, *line.split()))


async def removal(watch):
    """The document is one that the real turns quoted, and so one turn in a hundred or more."""
    path = watch.one("SELECT path FROM topics JOIN documents ON documents.id = document_id ORDER BY topics.id LIMIT 1")
    user = watch.one("SELECT user FROM turns WHERE id = 2002")
    for line in (f"erase --yes {user}", f"withdraw {path}", f"approve {path}"):
        await watch.beside_answers(f"footnote {line}", _run(watch.service, *line.split()))


async def rebuilding(watch):
    for line in ("reindex", "backup backup.db"):
        await watch.beside_answers(f"footnote {line}", _run(watch.service, *line.split()))


async def without_service(watch):
    await watch.time("footnote status, without a service", partial(_run, watch.service, "status"))
    await watch.time("footnote ask, without a service", partial(_run, watch.service, "ask", next(watch.questions)), 1)


async def restoring(watch):
    home = watch.service.home
    if not (home / "backup.db").exists():
        await watch.time("footnote backup, without a service", partial(_run, watch.service, "backup", "backup.db"), 1)
    empty = Service(home, FOOTNOTE_DATA_DIR=str(home / "restored"))
    await watch.time("footnote restore", partial(_run, empty, "restore", "backup.db"), 1)


async def moving(watch):
    with Postgres() as postgres:
        await watch.time("footnote move-database", partial(_run, watch.service, "move-database", postgres.url), 1)


async def _run(service, *arguments):
    status, out, error = await service.command(*arguments)
    if status:
        print(f"FAILED: footnote {arguments[0]} ended with {status}: {out[-1500:]}{error[-1500:]}")
