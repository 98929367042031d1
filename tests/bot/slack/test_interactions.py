"""Buttons, dialogs, the command and the home page, over both transports."""

import pytest

from agent.reply import Reply
from bot.turns.interactions import Dialog, Field, Section
from bot.turns.message import Button, Letter, Place
from tests.stand_ins import slack_payloads as payloads

pytestmark = pytest.mark.parametrize("bot", ["socket", "http"], indirect=True)

LOUD = "Tell <!here> & @channel. " * 200


def answering(bot, action, response, **options):
    clicks = []

    async def handle(click):
        clicks.append(click)
        return response

    bot.interactions.on(action, handle, **options)
    return clicks


async def test_a_button_opens_a_dialog_whose_submission_reaches_its_handler(bot, slack):
    fields = (Field("why", "Why?", choices=(("a", "Wrong"), ("b", "Old"))), Field("more", "More", "as it was"))
    answering(bot, "rate", Dialog("A title that is much too long", LOUD, "en", fields, Button("Send", "rated", "7")))
    submitted = answering(bot, "rated", "Thank you")
    letter = Letter("n1", "slack:U1", Place("slack"), Reply("chat", "en", "Hello"), (Button("Rate", "rate"),))
    assert [await bot.turns.outbox.send(letter) for _ in range(2)] == [True, False]
    await bot.turns.drain()
    assert await slack.deliver(payloads.click("U1", *slack.posts(), "Rate"))
    assert await slack.deliver(payloads.submission("U1", *slack.dialogs, why="b"))
    assert [(click.user, click.value, click.fields) for click in submitted] == [
        ("slack:U1", "7", {"why": "b", "more": "as it was"})
    ]
    assert slack.response["response_action"] == "update" and "Thank you" in repr(slack.response)


async def test_the_command_runs_a_word_and_asks_anything_else_privately(bot, slack):
    clicks = answering(bot, "list", (Section(LOUD, (Button("Stop", "stop", "1"),), "Title"),), commands=["关注"])
    assert await slack.deliver(payloads.command("U1", " 关注 "))
    assert clicks[0].language == "zh" and "<!here>" not in repr(slack.response)
    assert await slack.deliver(payloads.command("U1", "Leave &amp; pay?"))
    await bot.turns.drain()
    assert [(post["channel"], post["text"]) for post in slack.posts()] == [("D1", "About Leave &amp; pay?")]


async def test_a_commands_button_works_where_the_bot_cannot_post(bot, slack):
    answering(bot, "list", (Section("Yours", (Button("Erase", "erase"),)),), commands=["memory"])
    answering(bot, "erase", "Erased")
    slack.closed_channels["D0COLLEAGUE"] = "channel_not_found"
    assert await slack.deliver(payloads.command("U1", "memory", "D0COLLEAGUE"))
    shown = slack.response | {"type": "ephemeral", "channel": "D0COLLEAGUE"}
    assert await slack.deliver(payloads.click("U1", shown, "Erase"))
    assert [(each["user"], each["text"], each["replace_original"]) for each in slack.ephemerals] == [
        ("U1", "Erased", True)
    ]


async def test_the_home_page_is_published_again_after_a_click_and_guests_get_none(bot, slack):
    async def part(click):
        return [Section(f"{len(clicks)} stopped", (Button("Stop", "stop"),))]

    clicks, slack.users["UG"] = answering(bot, "stop", "Done"), {"is_restricted": True}
    bot.interactions.on_home(part)
    for user in ("U1", "UG"):
        assert await slack.deliver(payloads.home_opened(user))
        assert await slack.deliver(payloads.click(user, slack.homes["U1"], "Stop"))
    assert "1 stopped" in repr(slack.homes["U1"]) and "only with employees" in repr(slack.homes["UG"])
    assert len(clicks) == 1
