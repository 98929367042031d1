"""A company that uses Footnote through Slack, on a clock that the test moves."""

import asyncio
import os
import time
from contextlib import asynccontextmanager
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from sqlalchemy import select

from bot.coordination.schedule import jobs
from tests.deployment import KEYWORDS_ONLY, deployed
from tests.libraries import write_files
from tests.stand_ins import slack_payloads as payloads

ZONE = ZoneInfo("Asia/Shanghai")
START = datetime(2031, 3, 4, 10, tzinfo=ZONE)  # a Tuesday
HR, CONFIDANT = "CHR", "UCLEO"
NAMES = {"UANN": "Ann Ash", "UBEN": "Ben Birch", "UCAT": "Cat Cole", "UDAN": "Dan Dale", "UEVE": "Eve Elm"}
NAMES |= {"UOLA": "Ola Oak", "UHAL": "Hal Holt", "UCLEO": "Cleo Clay", "UMAX": "Max Moss"}
SETTINGS = {"hr_channel": f"slack:{HR}", "confidential_contact": f"slack:{CONFIDANT}", "time_zone": ZONE.key}


class Company:
    def __init__(self, folder, slack, clock):
        self.folder, self.slack, self.clock = folder, slack, clock
        self.footnote = None
        self.missed = None  # what was posted on starting
        self._seen = 0
        for user, name in NAMES.items():
            slack.users[user]["real_name"] = name
        slack.channels[HR] |= {"name": "hr", "is_private": True}
        slack.members[HR] = ["UHAL"]

    @asynccontextmanager
    async def running(self, files=None, models=KEYWORDS_ONLY, **settings):
        self._write(files or {})
        async with deployed(self.folder, slack=self.slack, **SETTINGS | models | settings) as self.footnote:
            self.missed = await self.settle()
            yield self

    async def edit(self, files):
        """None deletes a file."""
        self._write(files)
        await self.footnote.library.refresh()

    async def later(self, **time_span):
        """What was posted by then."""
        self.clock.shift(timedelta(**time_span))
        return await self.settle()

    async def settle(self):
        """Runs every job that is due. Returns the new posts that reply to no message, by recipient."""
        async with asyncio.timeout(30):
            while True:
                await self.footnote.schedule.run_due()
                due = select(jobs.c.id).where(jobs.c.id.startswith("hr "), jobs.c.due_at <= time.time())
                if not await self.footnote.store.run(lambda connection, due=due: connection.scalar(due)):
                    break
                await asyncio.sleep(0.01)
            await self.footnote.turns.drain()
        posts, self._seen = self.slack.posts()[self._seen :], len(self.slack.posts())
        mail = {}
        for post in posts:
            if "thread_ts" not in post:
                channel = post["channel"]
                mail.setdefault("U" + channel[1:] if channel[0] == "D" else channel, []).append(post)
        return mail

    def look_up_afresh(self):
        """What Slack said is remembered by a clock that the test does not move."""
        for member in vars(self.footnote.channels["slack"]._workspace).values():
            getattr(member, "cache_clear", lambda: None)()

    async def ask(self, user, text, channel=None):
        written = await (
            self.slack.mention(user, channel, text) if channel else self.slack.write(user, "D" + user[1:], text)
        )
        return (await self.slack.replies(written))[0]

    async def press(self, user, post, label):
        """The dialog that opens, or the message that only they see."""
        calls = len(self.slack.calls)
        assert await self.slack.deliver(payloads.click(user, post, label))
        for method, arguments in self.slack.calls[calls:]:
            if method in ("views.open", "views.publish"):
                return arguments["view"]
            if method == "chat.postEphemeral":
                return arguments | {"type": "message", "ts": payloads.new_ts()}
        return None

    async def submit(self, user, dialog, **typed):
        assert await self.slack.deliver(payloads.submission(user, dialog, **typed))
        return self.slack.response["view"]

    async def command(self, user, text):
        dialogs = len(self.slack.dialogs)
        assert await self.slack.deliver(payloads.command(user, text))
        return self.slack.dialogs[-1] if len(self.slack.dialogs) > dialogs else self.slack.response

    async def home(self, user):
        assert await self.slack.deliver(payloads.home_opened(user))
        return self.slack.homes[user]

    async def follow(self, user, question):
        section = await self.press(user, await self.ask(user, question), "Show section")
        assert "direct message" in text_of(await self.submit(user, section))

    async def hand_over(self, user, question, reply):
        """HR's copy of its reply."""
        answer = await self.ask(user, question)
        offer = answer if "Ask HR" in labels(answer) else await self.press(user, answer, "👎")
        await self.submit(user, await self.press(user, offer, "Ask HR"), to=f"slack:{HR}")
        (posted,) = (await self.settle())[HR]
        await self.submit("UHAL", await self.press("UHAL", posted, "Reply"), reply=reply)
        return (await self.settle())[HR][0]

    def _write(self, files):
        docs = self.folder / "docs"
        for name, content in files.items():
            if content is None:
                (docs / name).unlink()
            else:
                write_files(docs, {name: content})
                os.utime(docs / name, (time.time() - 60,) * 2)


def text_of(shown):
    blocks = (block["text"]["text"] for block in shown["blocks"] if block["type"] in ("section", "header"))
    return shown.get("text") if shown.get("bot_id") else "\n".join(blocks)


def labels(shown):
    return [
        button["text"]["text"]
        for block in shown["blocks"]
        if block["type"] == "actions"
        for button in block["elements"]
    ]


def field(dialog, name):
    (element,) = (block["element"] for block in dialog["blocks"] if block.get("block_id") == name)
    return element


def only(mail, recipient):
    """The text of the one post that anybody got."""
    assert {name: len(posts) for name, posts in mail.items()} == {recipient: 1}, mail
    return mail[recipient][0]["text"]
