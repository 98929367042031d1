"""The properties at the top of a text file.

They say who may read it, so anything that looks like properties is either understood or refused.
"""

import re
import tomllib
import unicodedata
from typing import Any

import yaml

from index.reading.content import Cause, UnreadableError

_OPENING = re.compile(r"[\s\u200b]*(---|\+\+\+)(?:yaml|toml)?[^\S\n]*\n")
_CLOSING = {"---": re.compile(r"^(?:---|\.\.\.)[^\S\n]*$", re.M), "+++": re.compile(r"^\+\+\+[^\S\n]*$", re.M)}
_KEY = re.compile(r"""^[^\S\n]*["'{]*[\w-]+["']?[^\S\n]*[:=：]""", re.M)
# "Readers: all staff" is prose; in lower case, or followed by an id such as slack:U123, it is meant as a rule.
_READERS = re.compile(r"""^[^\w\n#`]*(?:readers["']?\s*[:=：]|(?i:readers)["']?\s*[:=：]\W*[\w-]+:\w)""", re.M)
_DATES = re.compile(r"^---\n(?:[\w-]+:.*\n)*?(?:effective|expires):", re.M)
# As copied from a chat assistant: the whole page in one fence.
_FENCED_PAGE = re.compile(r"\s*```+(?:markdown|md)\n(.*)\n```+\s*", re.S)
_LINES_NEAR_TOP = 40


class _StrictLoader(yaml.SafeLoader):
    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        if self.check_event(yaml.AliasEvent):
            raise ValueError("aliases (*name) are not supported")
        return super().compose_node(parent, index)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            raise ValueError("a key is given twice")
        return mapping

    def construct_truth(self, node: yaml.ScalarNode) -> object:
        """NO is Norway and ON is Ontario."""
        return {"true": True, "false": False}.get(node.value.lower(), node.value)


_StrictLoader.add_constructor("tag:yaml.org,2002:bool", _StrictLoader.construct_truth)


def split_front_matter(text: str) -> tuple[dict[str, object], str]:
    """The properties, with keys in lower case, and the rest of the text."""
    properties: dict[str, object] = {}
    if fenced := _FENCED_PAGE.fullmatch(text):
        text = fenced[1]
    if opening := _OPENING.match(text):
        fence, rest = opening[1], text[opening.end() :]
        closing = _CLOSING[fence].search(rest)
        source = rest[: closing.start()] if closing else rest.lstrip().partition("\n\n")[0]
        if _KEY.search(source) or "readers" in source.lower():  # otherwise the dashes are just a rule
            if not closing:
                raise _refusal(f"it is not closed by a line of {fence}")
            properties, text = _parse(source, fence), rest[closing.end() :]
    top = "\n".join(text.lstrip().split("\n", _LINES_NEAR_TOP)[:_LINES_NEAR_TOP])
    top = top.lstrip("`").partition("```")[0]  # further down, a fence holds an example
    if _READERS.search(top):
        raise _refusal("`readers` must stand between two lines of --- at the very top of the file")
    if _DATES.search(top):
        raise _refusal("it must stand at the very top of the file")
    return properties, text


def declared_title(properties: dict[str, object]) -> str | None:
    title = properties.get("title")
    return " ".join(str(title).split()) if title and not isinstance(title, list | dict) else None


def _parse(source: str, fence: str) -> dict[str, object]:
    source = re.sub("[\xa0\u3000]", " ", source)  # pasted or typed in Chinese, and no space to either parser
    try:
        parsed = tomllib.loads(source) if fence == "+++" else yaml.load(source, _StrictLoader) or {}
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise _refusal(_describe(error)) from error
    if not isinstance(parsed, dict):
        raise _refusal("write each property as `name: value`")
    properties = {unicodedata.normalize("NFKC", str(key)).strip().lower(): value for key, value in parsed.items()}
    if len(properties) < len(parsed):
        raise _refusal("a key is given twice")
    if "readers" not in properties and _READERS.search(source):
        raise _refusal("`readers` must be a property of its own, not indented under another")
    return properties


def _describe(error: Exception) -> str:
    """PyYAML's own message quotes the line, which may be restricted."""
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return f"{error.problem} in line {error.problem_mark.line + 1} of it"
    return str(error)


def _refusal(reason: str) -> UnreadableError:
    return UnreadableError(Cause.BAD_PROPERTIES, f"the front matter cannot be read: {reason}")
