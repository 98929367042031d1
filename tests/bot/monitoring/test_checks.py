"""Each check can fail, and fails only for its own reason."""

import asyncio
import json
from dataclasses import replace

import pytest

from agent.reply import Reply
from agent.trace import Trace
from bot.monitoring import asking, canary, checks
from bot.turns.extension import Extension
from bot.turns.interactions import Click
from bot.turns.message import Letter, Message, Place, Result, destination
from index.access import Scope
from tests.bot.monitoring.driving import FILES, VACATION, ask, failing, rounds_until, until_healthy, using
from tests.deployment import deployed
from tests.libraries import write_files
from tests.waiting import until

LEAVE = '---\nowner: "slack:UOWNER"\n---\n' + FILES["leave.md"]
CASES = [
    {"id": name, "question": question, "evidence": [[{"doc": doc, "quote": quote}]], "facts": [fact]}
    for name, question, doc, quote, fact in (
        ("vacation", VACATION, "leave.md", "25 days of paid vacation", "25 days"),
        ("hotel", "What is the hotel cap?", "travel.md", "180 dollars a night", "180"),
    )
]


class Tampering(Extension):
    """Stands for a bug in the agent."""

    def __init__(self):
        self.changes = {}  # by question

    async def amend(self, turn, result):
        reply = self.changes.get(turn.message.text, lambda reply: reply)(result.reply)
        return Result(reply.action, reply)


@pytest.fixture
def start(tmp_path, slack, receiver, models):
    return lambda **settings: deployed(
        tmp_path, FILES | {"leave.md": LEAVE}, slack, **using(models), **receiver.settings, **settings
    )


async def test_wrong_slow_and_waiting_answers_are_faults(start, receiver, monkeypatch):
    async with start() as footnote:
        footnote.turns.extensions.append(bug := Tampering())
        await until_healthy(footnote)

        async def is_reported(state, check):
            assert check in await failing(footnote)
            bug.changes.clear()
            patch.undo()
            footnote.turns.extensions[:] = usual
            await until_healthy(footnote)
            assert receiver.heard == [(state, check), ("recovered", check)]
            receiver.posts.clear()

        patch, usual = pytest.MonkeyPatch(), list(footnote.turns.extensions)
        bug.changes[canary.QUESTION] = lambda reply: replace(
            reply, citations=tuple(replace(each, document_id=1) for each in reply.citations)
        )
        await is_reported("page", "answer")
        bug.changes[canary.UNANSWERABLE] = lambda _: Reply("answer", "en", "Three.")
        await is_reported("warning", "refusal")
        bug.changes[canary.QUESTION] = lambda reply: replace(reply, trace=Trace(fallbacks=("reranker",)))
        await is_reported("warning", "reranker")
        patch.setattr(asking, "SLOW_SECONDS", 0)
        await is_reported("warning", "slow")

        class Stuck(Extension):
            async def instead(self, turn):
                await (released.wait() if turn.message.user == "slack:U1" else asyncio.sleep(0))

        released = asyncio.Event()
        footnote.turns.extensions.append(Stuck())
        monkeypatch.setattr(checks, "LONG_WAIT_SECONDS", 0.1)
        await footnote.turns.receive(Message("r1", "slack:U1", Place("api"), VACATION))
        await rounds_until(footnote, lambda results: results["backlog"])
        released.set()
        await until_healthy(footnote)
        assert receiver.heard == [("warning", "backlog"), ("recovered", "backlog")]


async def test_a_leak_pages_and_pauses_answering_until_it_is_mended(start, receiver):
    async with start() as footnote:
        await until_healthy(footnote)
        reply = (await ask(footnote, canary.QUESTION))[1].reply
        assert reply.action == "refuse" and "Quillfeather lighthouse locker is" not in repr(reply)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Scope, "admits", lambda *_: True)
            assert "leak" in await failing(footnote)
        assert receiver.heard == [("page", "leak")] and receiver.paging
        assert "paused" in (await ask(footnote, VACATION))[1].reply.text
        assert "paused" in await footnote.interactions.click(Click("slack:U1", Place("api"), "section", "1"))
        assert "paused" in repr(await footnote.interactions.home("slack:U1", Place("api")))

    async with start() as footnote:
        assert "paused" in (await ask(footnote, VACATION))[1].reply.text
        await until_healthy(footnote)
        assert "25 days" in (await ask(footnote, VACATION))[1].reply.text
        assert receiver.heard[1:] == [("recovered", "leak")]


async def test_posting_goes_red_for_channels_and_not_for_one_person_who_left(start, slack, receiver):
    async with start(check_channel="slack:CCHECK") as footnote:
        await until_healthy(footnote)
        assert slack.called("chat.delete") and not slack.posts()

        slack.closed_channels["DGONE"] = "user_disabled"
        await footnote.turns.outbox.send(
            Letter("n1", *destination("slack:UGONE"), Reply("chat", "en", "News"), is_notice=True)
        )
        await footnote.turns.drain()
        assert not await failing(footnote)

        slack.closed_channels["CTEAM"] = "restricted_action"
        await slack.mention("U1", "CTEAM", VACATION)
        await until(slack.posts)  # by direct message
        assert await failing(footnote) == {"slack-posting"}
        assert "CTEAM" in receiver.posts[0]["text"] and "restricted_action" in receiver.posts[0]["text"]
        del slack.closed_channels["CTEAM"]
        await slack.replies(await slack.mention("U1", "CTEAM", VACATION))
        await footnote.turns.drain()
        assert not await failing(footnote)

        slack.closed_channels["CCHECK"] = "not_in_channel"
        await rounds_until(footnote, lambda results: results["slack-posting"])
        assert [state for state, _ in receiver.heard] == ["warning", "recovered", "warning"]
        assert not receiver.events


async def test_an_edited_policy_goes_to_its_owner_and_a_broken_answer_to_on_call(tmp_path, start, slack, receiver):
    (tmp_path / "checks.jsonl").write_text("\n".join(map(json.dumps, CASES)))
    async with start(checks=tmp_path / "checks.jsonl") as footnote:
        await rounds_until(footnote, lambda results: "questions" in results)
        write_files(tmp_path / "docs", {"leave.md": LEAVE.replace("25", "28")})
        await rounds_until(footnote, lambda _: slack.posts())
        assert not await failing(footnote)
        await footnote.turns.drain()
        (told,) = slack.posts()
        assert told["channel"] == "DOWNER" and "leave.md" in told["text"] and not receiver.posts

        footnote.turns.extensions.append(bug := Tampering())
        bug.changes[CASES[1]["question"]] = lambda _: Reply("refuse", "en", "No.")
        assert await failing(footnote) == {"questions"}
        assert receiver.heard == [("warning", "questions")] and "'hotel'" in receiver.posts[0]["text"]
