"""Reads what comes back from a person's client, which may be anything."""

import re

from bot.turns.interactions import Click
from index.storable import storable

LONGEST_TEXT = 3000


def number_in(value: str) -> int:
    """An id that any database takes. Anything else gives 0, which is no row's."""
    return int(value) if re.fullmatch("[0-9]{1,9}", value) else 0


def typed(click: Click, name: str) -> str:
    return storable(click.fields.get(name, "")).strip()
