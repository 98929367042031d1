"""Whether a message is meant for the bot."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from bot.turns.message import Message


@dataclass(frozen=True)
class Heard:
    message: Message
    addressed: bool  # if not, it is for the bot only when its writer has already asked in that thread


def judge(
    message: Message, help_channels: Collection[str], *, mentions_bot: bool, mentions_anyone: bool, is_reply: bool
) -> Heard | None:
    """None for what cannot be a question to the bot."""
    place = message.place
    if place.private or mentions_bot:
        return Heard(message, addressed=True)
    if mentions_anyone:
        return None
    if is_reply:
        return Heard(message, addressed=False)
    if f"{place.channel}:{place.conversation}" in help_channels:
        return Heard(replace(message, overheard=True), addressed=True)
    return None
