"""A whole Footnote on one chat service's stand-in, with a few documents and a few handlers."""

from contextlib import asynccontextmanager

from agent.reply import Reply
from bot.turns.extension import Extension
from bot.turns.interactions import Dialog, Field, Section
from bot.turns.message import Button, Result
from tests.deployment import KEYWORDS_ONLY, deployed

LEAVE = "How many days of vacation do employees get?"
BANDS = "What is the salary band for senior engineers?"
UNKNOWN = "Which insurer covers pet iguanas?"
DOCUMENTS = {
    "leave.md": "---\nurl: https://example.com/leave\n---\n# Leave\n\nEmployees get 23 days of vacation a year.\n",
    "bands.md": (
        "---\nreaders: [slack:UBOSS, feishu:ou_boss, slack-group:managers, feishu-group:managers]\n---\n"
        "# Salary bands\n\nThe salary band for senior engineers is 91,000 euros.\n"
    ),
    "parking.md": "# Parking\n\nThe garage opens at seven.\n",
}


class Script(Extension):
    """Answers the questions about the documents with the real agent, and echoes the rest."""

    def __init__(self):
        self.replies = {}  # text: a Reply
        self.messages, self.clicks = [], []

    async def instead(self, turn):
        self.messages.append(message := turn.message)
        if message.text in (LEAVE, BANDS, UNKNOWN, ""):
            return None
        reply = self.replies.get(message.text) or Reply("answer", "en", f"About {message.text}", confidence=1)
        buttons = (Button("Good", "test_thanks", "7"), Button("Write", "test_open"), Button("List", "test_list"))
        return Result(reply.action, reply, buttons)

    def register(self, interactions):
        def answering(response):
            async def handle(click):
                self.clicks.append(click)
                return response

            return handle

        fields = (Field("note", "Note", "Dear HR"), Field("why", "Why", "b", (("a", "First"), ("b", "Second"))))
        dialog = Dialog("Write to HR", "Only HR reads this.", "en", fields, Button("Send", "test_thanks", "sent"))
        listing = (Section("Your office is Lyon.", (Button("Change", "test_thanks", "office"),), "Yours"),)
        interactions.on("test_thanks", answering("Thank you."))
        interactions.on("test_open", answering(dialog))
        interactions.on("test_list", answering(listing), commands=("my things",))


@asynccontextmanager
async def office(folder, **settings):
    """Yields the Footnote and its script."""
    async with deployed(folder, DOCUMENTS, **KEYWORDS_ONLY | settings) as footnote:
        footnote.turns.extensions.insert(0, script := Script())
        script.register(footnote.interactions)
        yield footnote, script
