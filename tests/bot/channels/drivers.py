"""The same acts of people on each service's stand-in. People and groups have plain names, such as "ann"."""

import html
import re
from dataclasses import dataclass
from typing import Any

from tests.stand_ins import feishu_cards as cards
from tests.stand_ins import feishu_payloads, slack_payloads
from tests.stand_ins.feishu import Feishu
from tests.stand_ins.slack import Slack


@dataclass(frozen=True)
class Post:
    text: str  # as a person sees it
    quotes: list[str]  # what of it is set off as quoted
    links: dict[str, str]
    buttons: list[str]
    thread: str | None
    raw: Any


class SlackDriver:
    name = "slack"

    def __init__(self):
        self.service = Slack()

    def settings(self):
        return {"slack": self.service, "help_channels": [self.group("help")]}

    def user(self, person):
        return f"slack:U{person.upper()}"

    def group(self, name):
        return f"slack:C{name.upper()}"

    def add_employee(self, person, called):
        self.service.users[f"U{person.upper()}"]["real_name"] = called

    def add_outsider(self, person):
        self.service.users[f"U{person.upper()}"]["is_restricted"] = True

    def set_members(self, group, people):
        self.service.members[f"C{group.upper()}"] = [f"U{person.upper()}" for person in people]

    def set_user_group(self, name, people):
        self.service.groups[name] = [f"U{person.upper()}" for person in people]

    def share_outside(self, group):
        self.service.channels[f"C{group.upper()}"]["is_ext_shared"] = True

    def make_private(self, group, is_private):
        self.service.channels[f"C{group.upper()}"]["is_private"] = is_private

    def fail_posts(self, *faults):
        self.service.faults["chat.postMessage"].extend(faults)

    def refuse_a_post(self):
        self.fail_posts("not_in_channel")

    async def write(self, person, text, group=None, mention=None, thread=None, file=False):
        """`mention` is a person or "bot". Returns what names the message's thread."""
        extra = ({"thread_ts": thread} if thread else {}) | (self.service.file_share() if file else {})
        if mention:
            text = f"<@{slack_payloads.BOT_USER if mention == 'bot' else f'U{mention.upper()}'}> {text}"
        self._last = await self.service.write(f"U{person.upper()}", self._chat(person, group), text, **extra)
        return thread or self._last["ts"]

    async def deliver_again(self):
        for event in slack_payloads.events_for(self._last):
            assert await self.service.deliver(slack_payloads.envelope(event), retry=1)

    def posts(self, person=None, group=None):
        return [_slack_post(post) for post in self.service.posts() if post["channel"] == self._chat(person, group)]

    async def click(self, person, post, label):
        """Returns the text that only they are shown."""
        before = len(self.service.ephemerals)
        assert await self.service.deliver(slack_payloads.click(f"U{person.upper()}", post.raw, label))
        return "\n".join(shown["text"] for shown in self.service.ephemerals[before:])

    async def submit(self, person, label, **typed):
        """Their latest dialog. Returns the text that takes its place."""
        assert self.service.dialogs[-1]["submit"]["text"] == label
        submission = slack_payloads.submission(f"U{person.upper()}", self.service.dialogs[-1], **typed)
        assert await self.service.deliver(submission)
        return _slack_post(self.service.response["view"]).text

    async def command(self, person, text, group):
        """Returns the text that only they are shown."""
        assert await self.service.deliver(slack_payloads.command(f"U{person.upper()}", text, f"C{group.upper()}"))
        return self.service.response["text"]

    def _chat(self, person, group):
        return f"C{group.upper()}" if group else f"D{person.upper()}"


def _slack_post(post):
    parts = [part for block in post["blocks"] for part in block.get("elements") or [block["text"]]]
    sources = [part["text"] for part in parts if part["type"] == "mrkdwn"]
    link, bar = re.compile(r"<(https?://[^|>]*)\|?([^>]*)>"), re.compile("^(?:>|&gt;) ?", re.MULTILINE)
    texts = [link.sub(lambda found: found[2] or found[1], bar.sub("", source)) for source in sources]
    texts = [html.unescape(text).replace("\u200b", "") for text in texts]
    quotes = [text for text, source in zip(texts, sources, strict=True) if all(map(bar.match, source.split("\n")))]
    links = {html.unescape(label or url): html.unescape(url) for url, label in link.findall("\n".join(sources))}
    buttons = [part["text"]["text"] for part in parts if part["type"] == "button"]
    return Post("\n".join(texts), quotes, links, buttons, post.get("thread_ts"), post)


class FeishuDriver:
    name = "feishu"

    def __init__(self):
        self.service = Feishu()

    def settings(self):
        return self.service.settings | {"help_channels": [self.group("help")]}

    def user(self, person):
        return f"feishu:ou_{person}"

    def group(self, name):
        return f"feishu:oc_{name}"

    def add_employee(self, person, called):
        self.service.contacts.users[f"ou_{person}"]["name"] = called

    def add_outsider(self, person):
        self.service.contacts.outsiders.add(f"ou_{person}")

    def set_members(self, group, people):
        self.service.members[f"oc_{group}"] = [f"ou_{person}" for person in people]

    def set_user_group(self, name, people):
        self.service.contacts.groups[name] = [f"ou_{person}" for person in people]

    def share_outside(self, group):
        self.service.chats[f"oc_{group}"]["external"] = True

    def make_private(self, group, is_private):
        self.service.chats[f"oc_{group}"]["chat_type"] = "private" if is_private else "public"

    def fail_posts(self, *faults):
        self.service.faults["reply"].extend(faults)

    def refuse_a_post(self):
        self.fail_posts(230002)

    async def write(self, person, text, group=None, mention=None, thread=None, file=False):
        extra = {"thread_of": {"message_id": thread}} if thread else {}
        if mention:
            text, extra["mentions"] = f"@_user_1 {text}", [f"ou_{mention}"]
        if file:
            text, extra["kind"] = {"file_key": "file_1", "file_name": "a.pdf"}, "file"
        self._writer = f"ou_{person}"
        self._last = await self.service.write(self._writer, text, self._chat(person, group), **extra)
        return thread or self._last["message_id"]

    async def deliver_again(self):
        assert await self.service.deliver(feishu_payloads.received(self._writer, self._last))

    def posts(self, person=None, group=None):
        return [_feishu_post(post) for post in self.service.posts(self._chat(person, group))]

    async def click(self, person, post, label):
        before = len(self.posts(person))
        toast = await self.service.click(f"ou_{person}", post.raw, label)
        return "\n".join([toast or "", *(shown.text for shown in self.posts(person)[before:])]).strip()

    async def submit(self, person, label, **typed):
        dialog = self.posts(person)[-1].raw
        await self.service.click(f"ou_{person}", dialog, label, **{f"{name}_0": text for name, text in typed.items()})
        return cards.text(dialog["card"])

    async def command(self, person, text, group):
        before = len(self.posts(person))
        await self.write(person, f"/footnote {text}", group, mention="bot")
        return "\n".join(shown.text for shown in self.posts(person)[before:])

    def _chat(self, person, group):
        return f"oc_{group}" if group else feishu_payloads.direct_chat(f"ou_{person}")


def _feishu_post(post):
    card, is_direct = post["card"], post["chat_id"].startswith("oc_direct_")
    thread = post.get("root_id") if is_direct or "thread_id" in post else None
    return Post(
        cards.text(card).replace("\u200b", ""), cards.quotes(card), cards.links(card), cards.labels(card), thread, post
    )


DRIVERS = (SlackDriver, FeishuDriver)
