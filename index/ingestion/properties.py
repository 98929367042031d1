"""A document's properties, as front matter or a rule file gives them."""

import re
import unicodedata
from collections.abc import Mapping
from datetime import date, datetime
from difflib import SequenceMatcher
from typing import Annotated, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, field_validator

from index.reading.content import Cause, UnreadableError
from index.sources.config import Texts, explain

Readers = tuple[str, ...]

_YEAR_FIRST = re.compile(r"(\d{4})\s*[-/.年]\s*(\d\d?)\s*[-/.月]\s*(\d\d?)(日|[T ]\d.*)?")
_PERSON_OR_GROUP = re.compile(r"\b(slack|feishu|group)[\w-]*:\w")
_OTHER_WORDS = {"header", "headers", "leader", "leaders", "render", "renders", "loaders", "threads", "readme", "reads"}
_ACCESS_KEY = re.compile(r"read|access|allow|permi|restrict|visib|audience|^viewers?$|^acl$|读者|可见|权限")
_DATE_KEY = re.compile(r"expir|effective|valid_?(?:from|to|until)|生效|失效|有效期")
_LIST_OF_NAMES = 'must be a list of names, like ["slack:U123"]'
_DECISIVE = {"readers", "effective", "expires"}  # to ignore a faulty one would be a leak or a wrong answer


def _day(value: object) -> date | None:
    if isinstance(value, datetime):
        return value.date()
    if value is None or isinstance(value, date):
        return value
    if str(value).strip().lower() in ("", "never"):
        return None
    if match := _YEAR_FIRST.fullmatch(str(value).strip()):
        return date(*map(int, match.groups()[:3]))
    raise ValueError(f"{value!r} must be written as year-month-day, like 2027-03-01")


def _plain(name: str) -> str:
    """Without what a word processor or a Chinese keyboard made of its quotation marks and its colon."""
    name = name.strip().strip("“”‘’")
    narrow = unicodedata.normalize("NFKC", name)
    return narrow if narrow.isascii() else re.sub("^([a-z-]+)：", r"\1:", name)


class Properties(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True, coerce_numbers_to_str=True)

    readers: Readers | None = None
    owner: str | None = None
    review_every: str | None = None
    effective: Annotated[date | None, BeforeValidator(_day)] = None
    expires: Annotated[date | None, BeforeValidator(_day)] = None
    url: str | None = None
    type: str | None = None
    department: str | None = None
    applies_to: Texts | None = None
    country: Texts | None = None
    office: Texts | None = None
    role: Texts | None = None

    @field_validator("url")
    @classmethod
    def _web_address(cls, url: str | None) -> str | None:
        if url is not None and not re.fullmatch(r"https?://[^/\s][^\x00-\x1f]*", url, re.IGNORECASE):
            raise ValueError("must start with http:// or https://")
        return url

    @field_validator("readers", mode="before")
    @classmethod
    def _names(cls, value: object) -> object:
        if value is None:
            return None
        names = [value] if isinstance(value, str) else value
        if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
            raise ValueError(_LIST_OF_NAMES)
        return sorted({_plain(part) for name in names for part in re.split("[,，;、]", name)} - {""})

    @property
    def concerns(self) -> tuple[str, ...]:
        """The countries, offices and roles that it applies to."""
        groups = (self.applies_to, self.country, self.office, self.role)
        return tuple(dict.fromkeys(name for group in groups for name in group or ()))

    def overridden_by(self, nearer: Self) -> Self:
        """All but `readers`, which is never overridden: every rule counts."""
        return self.model_copy(update=nearer.model_dump(exclude_none=True, exclude={"readers"}))


def from_front_matter(front_matter: Mapping[str, object]) -> tuple[Properties, list[str]]:
    """The properties, and warnings about those left out. Other tools' keys are ignored."""
    known: dict[str, object] = {}
    warnings = []
    for key, value in front_matter.items():
        if key != "readers" and _means_readers(str(key), value):
            raise UnreadableError(Cause.BAD_PROPERTIES, f"front matter has {key!r}; only a top-level 'readers' counts")
        if (name := str(key).lower().replace("-", "_")) in Properties.model_fields:
            known[name] = value
        elif _DATE_KEY.match(name):
            warnings.append(f"ignored in front matter: {key!r}; only 'effective' and 'expires' say when it counts")
    if known.get("readers", ()) is None:
        raise UnreadableError(Cause.BAD_PROPERTIES, f"front matter: readers: {_LIST_OF_NAMES}")
    if isinstance(groups := known.get("applies_to"), Mapping):
        del known["applies_to"]
        known |= {key: groups[key] for key in ("country", "office", "role") if key in groups}
    try:
        return Properties.model_validate(known), warnings
    except ValidationError as error:
        faulty = {fault["loc"][0] for fault in error.errors()}
        if faulty & _DECISIVE:
            raise UnreadableError(Cause.BAD_PROPERTIES, f"front matter: {explain(error)}") from None
        sound = {key: value for key, value in known.items() if key not in faulty}
        return Properties.model_validate(sound), [*warnings, f"ignored in front matter: {explain(error)}"]


def _means_readers(key: str, value: object) -> bool:
    key = key.strip().casefold()
    if isinstance(value, Mapping) and "readers" in value:
        return True
    similar = SequenceMatcher(None, key, "readers").ratio() > 0.8 or key.startswith(("readers:", "readers："))
    if similar and key not in _OTHER_WORDS:
        return True
    items = value if isinstance(value, list) else [value]
    names_people = any(isinstance(item, str) and _PERSON_OR_GROUP.match(item) for item in items)
    return names_people and (similar or bool(_ACCESS_KEY.search(key)))
