"""Withdrawal, erasure, expiry, backup and moving, by the commands that operators type."""

import asyncio
import sqlite3
from datetime import timedelta

import pytest
from click.testing import CliRunner
from sqlalchemy import select

from bot.cli.main import main
from bot.people.expiry import expire
from bot.tables import metadata
from bot.turns.message import Message, Place
from tests.deployment import KEYWORDS_ONLY, deployed

FILES = {
    "travel.md": "# Travel\n\nThe hotel cap is $220 per night.\n",
    "parking.md": "# Parking\n\nA parking permit costs $20 a month.\n",
}
HOTEL = "What is the hotel cap per night?"


@pytest.fixture
def run(environment, tmp_path, monkeypatch):
    monkeypatch.setattr("bot.logs.start_logging", lambda **_: None)
    environment.update(FOOTNOTE_DATA_DIR=str(tmp_path / "data"), FOOTNOTE_DOCS=str(tmp_path / "docs"))

    async def run(*arguments):
        result = await asyncio.to_thread(CliRunner().invoke, main, list(map(str, arguments)), catch_exceptions=False)
        return result.exit_code, result.output

    return run


def everything_stored(footnote):
    with footnote.engine.connect() as connection:
        return repr([connection.execute(select(table)).all() for table in metadata.sorted_tables])


async def test_withdrawal_lists_who_saw_it_and_takes_it_out_of_answers_and_chats(tmp_path, slack, run):
    async with deployed(tmp_path, FILES, slack, **KEYWORDS_ONLY) as footnote:
        await slack.write("U1", "D1", HOTEL)
        await slack.mention("U2", "C1", HOTEL)
        await slack.write("U3", "D3", "What does a parking permit cost?")
        await footnote.turns.drain()
        code, output = await run("withdraw", "travel.md")
        assert code == 0 and "slack:U1 in slack: 1 time" in output and "slack:U2 in slack:C1" in output
        assert "U3" not in output
        await slack.write("U1", "D1", HOTEL)
        await footnote.turns.drain()
        assert "$220" not in repr(slack.posts()) and "$20 a month" in repr(slack.posts())
        assert "withdrew  travel.md" in (await run("audit", "--document", "travel.md"))[1]
        assert (await run("withdraw", "nowhere.md"))[0] == 1
        assert "Did you mean:\n  parking.md" in (await run("withdraw", r"S:\HR\Parking.docx"))[1]
        assert "older entries" in (await run("audit", "--limit", 1))[1]


async def test_a_post_that_is_on_its_way_during_a_withdrawal_is_deleted_too(tmp_path, slack, run):
    async with deployed(tmp_path, FILES, slack, **KEYWORDS_ONLY) as footnote:
        post = footnote.channels["slack"].post

        async def post_while_withdrawing(*arguments, **options):
            await run("withdraw", "travel.md")
            return await post(*arguments, **options)

        footnote.channels["slack"].post = post_while_withdrawing
        await slack.write("U1", "D1", HOTEL)
        await footnote.turns.drain()
        assert slack.called("chat.delete") and not slack.posts()


async def test_an_erased_person_is_named_nowhere_and_old_conversations_expire(tmp_path, slack, run, time_machine):
    async with deployed(tmp_path, FILES, slack, **KEYWORDS_ONLY) as footnote:
        await slack.write("ULEAVER", "DLEAVER", f"{HOTEL} zebra")
        await slack.write("U2", "D2", f"{HOTEL} okapi")
        await footnote.turns.drain()
        assert (await run("erase", "slack:ULEAVER", "--yes"))[0] == 0
        assert not any(b"zebra" in file.read_bytes() for file in (tmp_path / "data").glob("footnote.db-wal"))
        stored = everything_stored(footnote)
        assert "LEAVER" not in stored and "zebra" not in stored and "okapi" in stored
        assert "Nothing is stored" in (await run("erase", "slack:ULEAVER", "--yes"))[1]
        time_machine.move_to(timedelta(days=91))
        await expire(footnote.store, 90)
        assert "okapi" not in everything_stored(footnote)
        assert "slack:U2  shown  travel.md" in (await run("audit"))[1]


async def test_a_deployment_moves_to_postgresql_and_comes_back_from_a_backup(tmp_path, run, postgres, environment):
    async def repeated(**settings):
        """A request_id that is known gets its first reply, and new rows can be added."""
        async with deployed(tmp_path, FILES, **KEYWORDS_ONLY, **settings) as footnote:
            fresh = await footnote.turns.ask(Message(f"new {settings}", "a", Place("api"), HOTEL))
            assert "$220" in fresh.reply.body
            return (await footnote.turns.ask(Message("r1", "a", Place("api"), next(texts)))).reply.body

    texts, url = iter((HOTEL, "hello", "hello")), postgres.new_database()
    first = await repeated()
    assert (await run("move-database", url))[0] == 0
    assert "Nothing was copied" in (await run("move-database", url))[1]
    assert await repeated(database_url=url) == first

    environment["FOOTNOTE_DATABASE_URL"] = url
    assert (await run("backup", backup := tmp_path / "backup.db"))[0] == 0
    assert backup.stat().st_mode & 0o077 == 0 and "exists already" in (await run("backup", backup))[1]
    assert sqlite3.connect(backup).execute("SELECT count(*) FROM turns").fetchone() == (3,)
    assert "Nothing was copied" in (await run("restore", backup))[1]
    assert "not a backup" in (await run("restore", tmp_path / "docs/travel.md"))[1]
    environment["FOOTNOTE_DATABASE_URL"] = url = postgres.new_database()
    assert (await run("restore", backup))[0] == 0
    assert await repeated(database_url=url, data_dir=tmp_path / "empty disk") == first
