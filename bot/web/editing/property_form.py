"""Reads a document's properties from its form."""

import re

from pydantic import ValidationError

from bot.web.directory import Directory
from bot.web.visit import Visit
from index.ingestion.properties import Properties, Readers

REVIEW_MONTHS = (3, 6, 12, 24)
MOST_CHARACTERS = 200
_LISTS = ("country", "office")
_TEXTS = ("review_every", "effective", "expires", "department")


class FormError(Exception):
    """Says what to correct, in the editor's language."""


def values_of(properties: Properties, people: Directory) -> dict[str, str]:
    """As they stand in the form's fields."""
    return {
        "owner": people.label(properties.owner or ""),
        **{name: ", ".join(getattr(properties, name) or ()) for name in _LISTS},
        **{name: str(getattr(properties, name) or "") for name in _TEXTS},
    }


def read(visit: Visit, earlier: Properties, people: Directory) -> Properties:
    """All but `readers`. An empty field leaves the property to the document and its folder."""
    given: dict[str, object] = {name: _short(visit, name) or None for name in _TEXTS}
    for name in _LISTS:
        given[name] = [part for part in re.split("[,，;、]", _short(visit, name)) if part.strip()] or None
    given["owner"] = _named(visit, owner, people) if (owner := visit.text("owner")) else None
    try:
        properties = Properties.model_validate(earlier.model_dump() | given)
    except ValidationError:
        raise FormError(visit.say("bad_date")) from None
    if properties.effective and properties.expires and properties.expires < properties.effective:
        raise FormError(visit.say("dates_reversed"))
    return properties


def read_readers(visit: Visit, people: Directory) -> Readers | None:
    """None for everyone. A name beside the choice of everyone is an error, since either may be the slip."""
    added = [_named(visit, text, people) for text in visit.texts("new_reader") if text]
    if visit.text("access") == "everyone":
        if added:
            raise FormError(visit.say("readers_or_everyone"))
        return None
    if not (readers := {*added, *(_named(visit, text, people) for text in visit.texts("reader"))}):
        raise FormError(visit.say("no_readers"))
    return tuple(sorted(readers))


def _named(visit: Visit, text: str, people: Directory) -> str:
    if not (name := people.find(text[: 2 * MOST_CHARACTERS])):
        raise FormError(visit.say("not_a_person", name=text[:MOST_CHARACTERS]))
    return name


def _short(visit: Visit, name: str) -> str:
    if len(text := visit.text(name)) > MOST_CHARACTERS:
        raise FormError(visit.say("field_too_long", limit=MOST_CHARACTERS))
    return text
