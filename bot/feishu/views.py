"""Dialogs, lists and the home page as cards. Feishu has no pop-ups, so they go by direct message."""

from collections.abc import Sequence

from agent.wording import Language, language_of, say
from bot.channels.layout import split
from bot.feishu import cards
from bot.feishu.api import Json
from bot.feishu.cards import Surface, plain
from bot.turns.interactions import Dialog, Field, Section

INPUT_CHARACTERS = 1000  # the most that Feishu allows
PREFILLED_CHARACTERS, FIELD_CHARACTERS = 800, 3000  # a longer value is spread over boxes, with room to edit each
MOST_CHOICES, CHOICE_CHARACTERS = 50, 75

Content = str | Dialog | Sequence[Section]


def view(content: Content, surface: Surface = "direct") -> Json:
    language = language_in(content)
    if isinstance(content, Dialog):
        card = cards.card(_fitted(cards.paragraphs(content.text), _form(content), language), content.title)
        card["header"] = {"title": plain(content.title), "template": "blue"}
    else:
        parts = _sections(content)
        elements = [element for part in parts for element in _section(part, surface, language)]
        card = cards.card(_fitted(elements, [], language), parts[0].title or parts[0].text)
    card["config"]["enable_forward"] = False  # it may hold a sign-in link, or be replaced with personal details
    return card


def language_in(content: Content) -> Language:
    if isinstance(content, Dialog):
        return content.language
    return language_of(" ".join(part.title or part.text for part in _sections(content)))


def submitted_fields(form: Json) -> dict[str, str]:
    fields: dict[str, str] = {}
    for key in sorted(form):
        name = key.rpartition("_")[0]
        fields[name] = fields.get(name, "") + str(form[key] or "")
    return fields


def _sections(content: str | Sequence[Section]) -> Sequence[Section]:
    return [Section(content)] if isinstance(content, str) else content


def _section(part: Section, surface: Surface, language: Language) -> list[Json]:
    title = [{"tag": "div", "text": plain(part.title) | {"text_size": "heading"}}] if part.title else []
    return title + cards.paragraphs(part.text) + cards.button_rows(part.buttons, surface, language)


def _fitted(elements: list[Json], form: list[Json], language: Language) -> list[Json]:
    if cards.fits(elements + form):
        return elements + form
    ending = cards.paragraphs(say("cut_short", language)) + form
    count = next(count for count in range(len(elements) + 1) if not cards.fits(elements[: count + 1] + ending))
    return elements[:count] + ending


def _form(dialog: Dialog) -> list[Json]:
    if not dialog.submit:
        return []
    submit = cards.button(dialog.submit, 0, "dialog", dialog.language, "primary")
    if not dialog.fields:
        return [submit]
    inputs = [element for field in dialog.fields for element in _inputs(field)]
    submit |= {"name": "submit", "form_action_type": "submit"}
    return [{"tag": "form", "name": "form", "elements": [*inputs, submit]}]


def _inputs(field: Field) -> list[Json]:
    """Each name ends in a number, by which `submitted_fields` puts a field's boxes together again."""
    inputs: list[Json]
    if choices := field.choices[:MOST_CHOICES]:
        options = [{"text": plain(label, CHOICE_CHARACTERS), "value": value} for value, label in choices]
        inputs = [{"tag": "select_static", "options": options}]
        if field.value in (values := [value for value, _ in choices]):
            inputs[0]["initial_index"] = values.index(field.value) + 1
    else:
        box = {"tag": "input", "input_type": "multiline_text", "max_length": INPUT_CHARACTERS}
        inputs = [box | {"default_value": part} for part in split(field.value[:FIELD_CHARACTERS], PREFILLED_CHARACTERS)]
    for number, element in enumerate(inputs):
        element |= {"name": f"{field.name}_{number}", "required": not (field.optional or number), "width": "fill"}
    return [{"tag": "div", "text": plain(field.label, cards.TEXT_CHARACTERS)}, *inputs]
