"""Dialogs, lists and the home page as Slack's blocks."""

from collections.abc import Sequence

from agent.wording import language_of, say
from bot.slack.api import Json
from bot.slack.formatting import actions, plain, sections
from bot.turns.interactions import Dialog, Field, Section

VIEW_BLOCKS, MESSAGE_BLOCKS = 100, 50
TITLE_CHARACTERS, HEADER_CHARACTERS, INPUT_CHARACTERS = 24, 150, 3000
MOST_CHOICES = 100


def modal(content: str | Dialog | Sequence[Section]) -> Json:
    if not isinstance(content, Dialog):
        return {"type": "modal", "title": plain("Footnote", TITLE_CHARACTERS), "blocks": _blocks(content, VIEW_BLOCKS)}
    view = {
        "type": "modal",
        "title": plain(content.title, TITLE_CHARACTERS),
        "close": plain(say("close", content.language), TITLE_CHARACTERS),
        "blocks": _blocks(content.text, VIEW_BLOCKS - len(content.fields)) + list(map(_input, content.fields)),
    }
    if submit := content.submit:
        label = plain(submit.label, TITLE_CHARACTERS)
        return view | {"submit": label, "callback_id": submit.action, "private_metadata": submit.value}
    return view


def home(parts: Sequence[Section]) -> Json:
    return {"type": "home", "blocks": _blocks(parts, VIEW_BLOCKS)}


def message(content: str | Sequence[Section]) -> Json:
    blocks = _blocks(content, MESSAGE_BLOCKS)
    return {"text": next((b["text"]["text"] for b in blocks if b["type"] == "section"), ""), "blocks": blocks}


def submitted_fields(view: Json) -> dict[str, str]:
    inputs = {name: block[name] for name, block in view.get("state", {}).get("values", {}).items()}
    return {name: (given.get("selected_option") or given).get("value") or "" for name, given in inputs.items()}


def _blocks(content: str | Sequence[Section], limit: int) -> list[Json]:
    parts = [Section(content)] if isinstance(content, str) else content
    blocks: list[Json] = []
    for part in parts:
        if part.title:
            blocks.append({"type": "header", "text": plain(part.title, HEADER_CHARACTERS)})
        blocks += sections(part.text) + actions(part.buttons)
    return (
        blocks if len(blocks) <= limit else blocks[: limit - 1] + sections(say("cut_short", language_of(parts[0].text)))
    )


def _input(field: Field) -> Json:
    element: Json
    if field.choices:
        options = [{"text": plain(label, 75), "value": value} for value, label in field.choices[:MOST_CHOICES]]
        element = {"type": "static_select", "options": options}
        if chosen := [option for option in options if option["value"] == field.value]:
            element["initial_option"] = chosen[0]
    else:
        element = {"type": "plain_text_input", "multiline": True, "max_length": INPUT_CHARACTERS}
        element |= {"initial_value": field.value[:INPUT_CHARACTERS]} if field.value else {}
    return {
        "type": "input",
        "block_id": field.name,
        "label": plain(field.label, 2000),
        "optional": field.optional,
        "element": element | {"action_id": field.name},
    }
