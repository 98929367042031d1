"""Commands that need no model. tests/end_to_end has the others."""

import json
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from collections import defaultdict
from contextlib import closing

import pytest
from click.testing import CliRunner

from bot.cli.main import main
from bot.cli.printing import show_reply, show_status
from bot.cli.target import settings_for
from bot.cli.terminal import show_json
from bot.data_folder import DataFolder, ServiceAddress
from bot.settings.fields import Settings
from bot.wiring.storage import open_engine, open_url


@pytest.fixture(autouse=True)
def keep_pytests_logging(monkeypatch):
    monkeypatch.setattr("bot.logs.start_logging", lambda **_: None)


@pytest.fixture
def docs(tmp_path):
    (tmp_path / "docs").mkdir()
    return tmp_path / "docs"


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    return result.exit_code, result.output


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("bot.cli.main", "pydantic aiohttp"),
        ("bot.service", "sqlalchemy slack_sdk numpy torch"),
        ("bot.cli.target, bot.cli.printing, bot.cli.trace_printing", "sqlalchemy aiohttp rjieba"),
        ("bot.monitoring.traces, bot.wiring.storage", "aiohttp numpy"),
    ],
)
def test_help_binding_the_port_and_quick_commands_wait_for_no_heavy_import(module, heavy):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert set(heavy.split()).isdisjoint(loaded)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"FOOTNOTE_DOCS": ""}, "Pass --docs"),
        ({"SLACK_BOT_TOKEN": "xoxb-hush"}, "SLACK_APP_TOKEN: no message can arrive"),
        ({"SLACK_APP_TOKEN": "xapp-hush"}, "SLACK_BOT_TOKEN: Slack is half set up"),
        ({"SLACK_BOT_TOKEN": "xapp-hush", "SLACK_APP_TOKEN": "xoxb-hush"}, "does not start with xoxb-"),
        ({"FOOTNOTE_DATA_DIR": "docs/a.md/data"}, "FOOTNOTE_DATA_DIR: cannot write"),
        ({}, "Change PORT"),
    ],
)
def test_serve_says_what_keeps_it_from_starting(environment, docs, settings, message):
    (docs / "a.md").touch()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        environment.update({"FOOTNOTE_DOCS": str(docs), "PORT": str(taken.getsockname()[1]), **settings})
        code, output = run("serve")
    assert code == 1 and message in output and "hush" not in output


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("FOOTNOTE_DATABASE_URL", "user:hush@host", "not a URL"),
        ("FOOTNOTE_DATABASE_URL", "mssql+pymssql://user:hush@127.0.0.1/x", "pymssql, is not installed"),
        ("FOOTNOTE_SOURCES", "missing.toml", "missing.toml cannot be read"),
        ("FOOTNOTE_DATABASE_URL", "postgresql://user:hush@127.0.0.1/x?sslmode=maybe", "invalid sslmode"),
    ],
)
def test_a_setting_that_fails_in_use_is_named_too(environment, docs, name, value, message):
    environment.update({"FOOTNOTE_DOCS": str(docs), name: value})
    code, output = run("status")
    assert code == 1 and f"Error: {name}" in output and message in output and "hush" not in output


def test_another_folder_gets_none_of_the_deployments_data(environment, tmp_path, docs):
    environment.update(
        FOOTNOTE_DOCS=str(docs), FOOTNOTE_DATABASE_URL="sqlite:///x", FOOTNOTE_MILVUS_URI="x", FOOTNOTE_SOURCES="x"
    )
    assert settings_for(docs) == settings_for(None) and settings_for(docs).database_url
    other = settings_for(tmp_path / "other" / "docs")
    assert (other.database_url, other.milvus_uri, other.sources) == (None, None, None)
    assert other.data_dir.parent == tmp_path / "cache" / "footnote"
    assert other.data_dir == settings_for(tmp_path / "other" / "docs").data_dir != other.for_folder(docs).data_dir


def test_commands_follow_the_folder_that_is_really_being_served(environment, tmp_path, docs):
    environment["FOOTNOTE_DOCS"] = str(docs)
    folder = DataFolder(tmp_path / ".footnote")
    with folder.claim():
        folder.remember_docs(tmp_path / "served")
        folder.announce(ServiceAddress("http://127.0.0.1:1", "secret"))
        assert settings_for(tmp_path / "served").data_dir == folder.path != settings_for(docs).data_dir
    assert settings_for(docs).data_dir == folder.path


def test_commands_in_the_wrong_folder_say_so_and_start_no_deployment_there(tmp_path):
    for command in ("status", "doctor", "check", "approve a.md", "backup a.db"):
        code, output = run(*command.split())
        assert code == 1 and str(tmp_path) in output
    assert not list(tmp_path.iterdir())
    (tmp_path / ".env.txt").touch()
    assert "Rename it to .env" in run("serve")[1]


def test_a_documents_folder_that_has_been_served_may_be_away(environment, tmp_path, docs):
    environment["FOOTNOTE_DOCS"] = str(docs)
    with (folder := DataFolder(tmp_path / ".footnote")).claim():
        folder.remember_docs(docs)
    docs.rmdir()
    assert settings_for(None).docs == docs


def test_no_command_works_on_the_database_that_the_service_has_left(tmp_path):
    with (folder := DataFolder(tmp_path / ".footnote")).claim():
        open_engine(Settings()).dispose()
        folder.announce(ServiceAddress("http://127.0.0.1:1", "secret", has_database_url=True))
        code, output = run("role", "web:ann", "none")
    assert code == 1 and "FOOTNOTE_DATABASE_URL is not set here" in output


def test_restore_leaves_its_backup_as_it_is_and_takes_no_other_database(environment, tmp_path):
    with closing(sqlite3.connect("other.db")) as other:
        other.execute("CREATE TABLE theirs (id)")
    code, output = run("restore", "other.db")
    assert code == 1 and "not a backup" in output

    (tmp_path / "backups").mkdir()
    open_url("sqlite:///backups/monday.db").dispose()
    (tmp_path / "backups/monday.db.lock").unlink(missing_ok=True)
    before = {file: file.read_bytes() for file in (tmp_path / "backups").iterdir()}
    assert run("restore", "backups/monday.db")[0] == 0
    assert before == {file: file.read_bytes() for file in (tmp_path / "backups").iterdir()}


def test_the_address_left_by_a_killed_service_is_not_used(tmp_path):
    folder = DataFolder(tmp_path)
    folder.announce(ServiceAddress("http://127.0.0.1:1", "secret"))
    with folder.claim() as service:
        assert service is None


def test_a_second_command_waits_for_the_first(tmp_path, caplog):
    order = []

    def second():
        with DataFolder(tmp_path).claim():
            order.append("second")

    waiting = threading.Thread(target=second)
    with DataFolder(tmp_path).claim():
        waiting.start()
        while waiting.is_alive() and "Waiting for another" not in caplog.text:
            time.sleep(0.01)
        order.append("first")
    waiting.join()
    assert order == ["first", "second"]


def test_read_prints_passages_and_names_what_it_cannot_read(docs):
    (docs / "travel.md").write_text("# Travel\n\n## Hotels\n\nThe cap is [bold]$220[/bold].\n")
    assert run("read", docs / "travel.md") == (
        0,
        "Travel: 1 passage\n\n[1] Travel > Hotels\nThe cap is [bold]$220[/bold].\n",
    )
    (docs / "empty.md").touch()
    code, output = run("read", docs / "empty.md")
    assert code == 1 and "empty.md cannot be read: empty" in output


def test_warnings_do_not_bury_a_held_document(capsys):
    kinds = ["warning"] * 30 + ["held"]
    files = [{"source": "docs", "path": f"{at}.pdf", "kind": kind, "detail": "why"} for at, kind in enumerate(kinds)]
    report = defaultdict(int, problems=files, source_problems=[])
    show_status(defaultdict(int, report=report, problems=[], incidents=[]))
    printed = capsys.readouterr().out
    assert "31 problems:\n  30.pdf (held)" in printed and printed.count("(warning)") == 20 and "10 more" in printed


def test_a_document_cannot_drive_the_terminal(capsys):
    text = "a\x1b]0;title\x07 b\x9b2J c\rd \u202ee"
    reply = {"text": f"{text} [1]\n\n[1] {text}", "citations": [{"heading": text, "doc": text, "url": None}]}
    show_reply(reply)
    assert capsys.readouterr().out.replace("\n", "").isprintable()
    show_json(reply)
    printed = capsys.readouterr().out
    assert printed.replace("\n", "").isprintable() and json.loads(printed) == reply
