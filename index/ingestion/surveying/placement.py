"""What a source and the rule files above a document say about it."""

import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from pydantic import BaseModel, ValidationError

from index.ingestion.properties import Properties, Readers
from index.ingestion.recording.restrictions import Rule
from index.sources.config import SourceConfig, explain
from index.sources.listing import Selection, folders_above, name_of
from index.sources.toml_files import parse_toml
from index.sources.tree import RULE_FILE


class Placement(BaseModel, frozen=True):
    properties: Properties = Properties()
    rules: tuple[Rule, ...] = ()
    orphans: tuple[Rule, ...] = ()  # for files that have gone; a newcomer may be one of them under another name
    understood: tuple[str, ...] = ()  # rule files, by origin
    faults: Mapping[str, str] = {}  # the other rule files, and what is wrong with each


class RuleText(NamedTuple):
    stamp: str
    text: str = ""
    fault: str | None = None  # why the file could not be read


class _RuleFile(Properties):
    files: Mapping[str, Properties] = {}


@dataclass
class _Node:
    """What is said about one file or folder."""

    settings: list[tuple[str, Properties]] = field(default_factory=list)
    orphans: list[Rule] = field(default_factory=list)
    understood: list[str] = field(default_factory=list)
    faults: dict[str, str] = field(default_factory=dict)


class Placer:
    def __init__(
        self, config: SourceConfig, texts: Mapping[str, RuleText], present: Collection[str], former: Collection[str]
    ) -> None:
        """`present` has the paths of the source's files, `former` those of files that were restricted and left."""
        self.problems: list[str] = []
        self._config = config
        self._selection = Selection(config)
        self._nodes: dict[str, _Node] = {}
        self._combine = cache(self._combined)
        self._present, self._former = (_with_folders(paths if texts else ()) for paths in (present, former))
        for path in sorted(texts, key=lambda path: (path.count("/"), path)):
            folder = folders_above(path)[-1]
            origin = f"{config.id}:{_join(folder, RULE_FILE)}"
            try:
                self._add(folder, origin, _parse(path, texts[path]))
            except ValueError as error:
                self._node(folder).faults[origin] = f"{path}: {error}"
                self.problems.append(f"{path}: {error}. Its folder is withheld")

    def place(self, path: str, url: str | None, readers: Readers | None = None) -> Placement:
        steps = (step for step in map(_spelling, [*folders_above(path), path]) if step in self._nodes)
        return self._combine(tuple(steps), url, readers)

    def _combined(self, steps: tuple[str, ...], url: str | None, own_readers: Readers | None) -> Placement:
        nodes = [self._nodes[step] for step in steps]
        properties = Properties(url=url)
        readers = self._config.readers
        rules = [] if readers is None else [Rule(f"source {self._config.id}", tuple(sorted(readers)))]
        for origin, settings in (setting for node in nodes for setting in node.settings):
            properties = properties.overridden_by(settings)
            if settings.readers is not None:
                rules.append(Rule(origin, settings.readers))
        if own_readers is not None:
            rules.append(Rule("its upload", own_readers))
        return Placement(
            properties=properties,
            rules=tuple(rules),
            orphans=tuple(rule for node in nodes for rule in node.orphans),
            understood=tuple(origin for node in nodes for origin in node.understood),
            faults={origin: fault for node in nodes for origin, fault in node.faults.items()},
        )

    def _add(self, folder: str, origin: str, rule_file: _RuleFile) -> None:
        node = self._node(folder)
        node.settings.append(
            (origin, Properties.model_validate(rule_file.model_dump(exclude={"files"}, exclude_none=True)))
        )
        for name, settings in rule_file.files.items():
            target = _spelling(_join(folder, name.replace("\\", "/").removeprefix("./").strip("/")))
            entry = f'{origin} [files."{name}"]'
            self._node(target).settings.append((entry, settings))
            if target in self._present or self._selection.excludes(f"{target}/"):
                continue
            fault = f"names {name!r}, which is not there; correct or remove that entry"
            if settings.readers is not None:
                if target not in self._former:
                    raise ValueError(fault)
                node.orphans.append(Rule(entry, settings.readers))
            self.problems.append(f"{_join(folder, RULE_FILE)}: {fault}")
        node.understood.append(origin)

    def _node(self, path: str) -> _Node:
        return self._nodes.setdefault(_spelling(path), _Node())


def _parse(path: str, rule_text: RuleText) -> _RuleFile:
    if name_of(path) != RULE_FILE:
        raise ValueError(f"a rule file must be named exactly {RULE_FILE}")
    if rule_text.fault:
        raise ValueError(rule_text.fault)
    try:
        return _RuleFile.model_validate(parse_toml(rule_text.text))
    except ValidationError as error:
        raise ValueError(explain(error)) from None


def _with_folders(paths: Collection[str]) -> set[str]:
    return {step for path in map(_spelling, paths) for step in (*folders_above(path), path)}


def _spelling(path: str) -> str:
    """Lenient, so that a rule file's "Pay.xlsx" also covers "pay.xlsx"."""
    return unicodedata.normalize("NFC", path).casefold()


def _join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name
