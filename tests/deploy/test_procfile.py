"""The Procfile, run by honcho as Heroku would run it."""

import asyncio
import json
import os
import sys
from pathlib import Path

import psycopg

from tests.deployment import KEYWORDS_ONLY
from tests.end_to_end.service import API_TOKEN, FOOTNOTE, Service
from tests.libraries import write_files

PROCFILE = Path(__file__).parents[2] / "Procfile"


async def test_it_serves_from_herokus_database_and_logs_json(tmp_path, postgres):
    write_files(tmp_path / "docs", {"leave.md": "# Leave\n\nEmployees get 25 days of paid vacation a year.\n"})
    url, path = postgres.new_database(), f"{FOOTNOTE.parent}{os.pathsep}{os.environ['PATH']}"
    settings = {f"FOOTNOTE_{name.upper()}": value for name, value in KEYWORDS_ONLY.items()}
    dyno = Service(tmp_path, DYNO="web.1", DATABASE_URL=url, REDIS_URL="", FOOTNOTE_DOCS="docs", PATH=path, **settings)
    honcho = [sys.executable, "-m", "honcho", "-f", PROCFILE, "-d", tmp_path, "--no-prefix", "--no-colour", "start"]
    with dyno.log.open("w") as log:
        dyno.process = await asyncio.create_subprocess_exec(
            *honcho, cwd=tmp_path, env=dyno.environment, stdout=log, stderr=log
        )
    try:
        await dyno.wait_until_indexed(60)
        reply = await dyno.ask("How many days of paid vacation?", request_id=f"r1 {API_TOKEN}")
    finally:
        await dyno.stop()

    assert "25 days" in reply["text"]
    with psycopg.connect(url) as connection:
        assert connection.execute("SELECT outcome FROM turns").fetchall() == [("answer",)]
    lines = [json.loads(line) for line in dyno.log.read_text().splitlines() if line.startswith("{")]
    assert [line["request_id"] for line in lines if line["message"].startswith("Turn ")] == ["r1 [redacted]"]
    assert lines[-1]["message"] == "Stopped."
