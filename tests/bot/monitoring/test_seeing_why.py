"""Traces, replays, usage, metrics and cases, from the turns of one deployment."""

import asyncio
import re
import subprocess
import time
from datetime import date
from pathlib import Path

import pytest
from click.testing import CliRunner

from agent.evaluation.cases import load_cases
from bot.cli.main import main
from bot.hr.tables import feedback
from bot.monitoring import history, traces, usage
from bot.monitoring.replaying import replay
from bot.people import audit, keeping
from index.access import EVERYONE
from tests.bot.monitoring.driving import FILES, PAY, VACATION, ask, until_healthy, using
from tests.deployment import KEYWORDS_ONLY, deployed
from tests.libraries import write_files
from tests.servers import require
from tests.stand_ins.language_model import LanguageModelServer

DEPLOY = Path(__file__).parents[3] / "deploy"
BOSS = "slack:UBOSS"


async def command(*arguments):
    result = await asyncio.to_thread(CliRunner().invoke, main, list(map(str, arguments)), catch_exceptions=False)
    return result.exit_code, result.output


async def test_a_trace_shows_no_more_than_its_viewer_may_see(tmp_path, models, environment):
    environment["FOOTNOTE_DATA_DIR"] = str(tmp_path / "data")
    with LanguageModelServer() as model:
        async with deployed(tmp_path, FILES, **using(models, model=model), llm_prices=(1000, 2000)) as footnote:
            await until_healthy(footnote)
            (open_id, result), (pay_id, _) = await ask(footnote, VACATION), await ask(footnote, PAY, BOSS, "c1")
            later_id, _ = await ask(footnote, "And the hotel cap?", BOSS, "c1")

            async def view(request_id, audience, by=None):
                traced = await footnote.store.run(traces.load, request_id)
                return repr(await footnote.store.run(traces.view, traced, audience, revealed_by=by))

            status, hidden = await command("trace", open_id)
            assert status == 0 and "leave.md: " in hidden and "Model call (answer)" in hidden
            for shown in (hidden, (await command("trace", open_id, "--json"))[1]):
                assert not any(text in shown for text in ("slack:U1", "paid vacation", "25 days"))
            assert not await footnote.store.run(audit.entries, user="command line")

            _, revealed = await command("trace", open_id, "--reveal")
            assert all(text in revealed for text in ("slack:U1", VACATION, "25 days", "Prompt:", "proved"))
            (entry,) = await footnote.store.run(audit.entries, user="command line")
            assert (entry.action, entry.detail) == ("revealed a trace", open_id)

            for request_id in (pay_id, later_id):
                assert not re.search(r"pay\.md|Pay bands|90,000", await view(request_id, EVERYONE, "slack:UOPS"))
            assert "90,000" in await view(pay_id, frozenset({BOSS}), BOSS)

            with footnote.engine.connect() as connection:
                (today,) = usage.days(connection, date.min)
            assert today.turns == 3 and today.tokens > result.reply.llm_tokens > 0  # the checks are not counted
            assert today.tokens / 1000 < today.cost < today.tokens / 500 and today.latency.median > 0

            metrics = (await footnote.handlers["/metrics"](None)).text
            assert f'footnote_turns_total{{channel="api",outcome="answer"}} {today.outcomes["answer"]}.0' in metrics
            assert 'footnote_check_passing{check="leak"} 1.0' in metrics and 'channel="check"' not in metrics
            check = [require("promtool"), "check", "metrics"]
            assert not (await asyncio.to_thread(subprocess.run, check, input=metrics.encode())).returncode
            files = (DEPLOY / "grafana/dashboard.json", DEPLOY / "prometheus/rules.yml")
            used = {name for file in files for name in re.findall(r"footnote_\w+", file.read_text())}
            assert used <= set(re.findall(r"footnote_\w+", metrics))

            await footnote.store.run(keeping.forget, "slack:U1")
            assert (await command("trace", open_id))[0] == 1


async def test_replay_shows_what_changed_and_thumbs_down_become_cases(tmp_path, environment):
    environment["FOOTNOTE_DATA_DIR"] = str(tmp_path / "data")
    async with deployed(tmp_path, FILES, **KEYWORDS_ONLY) as footnote:
        parking = "How many parking permits does the garage issue?"
        questions = [(VACATION, "slack:U1"), (parking, "slack:U2"), (parking, "slack:U3"), (PAY, BOSS)]
        asked = [(await ask(footnote, *question))[0] for question in questions]
        assert not (await replay(footnote, asked[0], None)).changes
        assert (await replay(footnote, asked[3], EVERYONE)).now.cited == (traces.HIDDEN,)

        write_files(tmp_path / "docs", {"garage.md": "# Garage\n\nThe garage issues 40 parking permits.\n"})
        async with asyncio.timeout(20):
            while True:
                if (again := await replay(footnote, asked[1], None)).now.outcome == "answer":
                    break
                await asyncio.sleep(0.1)
        assert again.changes[:2] == ("The outcome was refuse, and is now answer.", "Now cites garage.md: Garage.")
        assert "parking" not in repr(again)

        for request_id in asked:
            turn = (await footnote.store.run(traces.load, request_id)).turn
            rating = {"turn_id": turn.id, "rating": 1 if request_id == asked[0] else -1, "at": time.time()}
            await footnote.store.run(lambda connection, rating=rating: connection.execute(feedback.insert(), rating))
        status, said = await command("thumbs-down", tmp_path / "cases.jsonl")
        assert status == 0 and "restricted: 1 turn" in said
        assert [case.question for case in load_cases(tmp_path / "cases.jsonl")] == [parking]
        assert (await command("thumbs-down", tmp_path / "cases.jsonl"))[0] == 1  # never over a file
        assert 'footnote_feedback{rating="down"} 3.0' in (await footnote.handlers["/metrics"](None)).text

        assert (await command("silence", "2h", "--check", "redis"))[0] == 0
        assert await footnote.store.run(history.silenced) == {"redis": pytest.approx(time.time() + 7200, abs=60)}
        for wrong in (["forever"], ["0m"], ["99d"], ["2h", "--check", "reddis"]):
            assert (await command("silence", *wrong))[0] == 2
