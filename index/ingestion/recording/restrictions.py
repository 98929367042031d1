"""The rules on who may read a document, each by its origin, so that an edited rule is told from a vanished one."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from pydantic import BaseModel

from index.ingestion.properties import Readers

FRONT_MATTER = "front matter"


class Rule(NamedTuple):
    origin: str
    readers: Readers


def in_doubt(origin: str) -> Rule:
    """Stands for a rule file that cannot be understood."""
    return Rule(f"{origin} (not understood)", ())


class Restrictions(BaseModel, frozen=True):
    present: tuple[Rule, ...] = ()
    kept: tuple[Rule, ...] = ()  # vanished or inherited; in force until an operator confirms the wider access
    edited: tuple[Rule, ...] = ()  # set in the console; it can go at once, so it never takes a kept rule's place

    @property
    def rules(self) -> tuple[Rule, ...]:
        return self.present + self.kept + self.edited

    def inheriting(self, rules: Iterable[Rule]) -> "Restrictions":
        return self.model_copy(update={"kept": (*self.kept, *rules)})

    def under(self, present: Collection[Rule], doubted: Collection[str], understood: Collection[str]) -> "Restrictions":
        """What is in force once these are the document's rules and rule files."""
        restated = {rule.origin for rule in present} | {in_doubt(file).origin for file in (*doubted, *understood)}
        kept = {
            earlier
            for earlier in self.present + self.kept
            if earlier.origin not in restated and not any(set(rule.readers) <= set(earlier.readers) for rule in present)
        }
        return Restrictions(present=(*present, *map(in_doubt, doubted)), kept=tuple(sorted(kept)))
