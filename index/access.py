"""Who may be shown a document, and when it counts. Both indexes and the catalog check use this one rule."""

import hashlib
import json
from dataclasses import dataclass
from datetime import date
from functools import cached_property

# The names that everyone who will see the reply holds: "slack:U123", "slack-group:S456".
Audience = frozenset[str]
EVERYONE: Audience = frozenset()

APPROVED_ANSWER = "approved answer"  # the `type` of an answer that a person wrote and approved


@dataclass(frozen=True)
class Filters:
    department: str | None = None
    type: str | None = None
    on: date | None = None  # documents in effect on this day; today by default

    @property
    def day(self) -> date:
        return self.on or date.today()


NO_FILTERS = Filters()


@dataclass(frozen=True)
class Scope:
    """What decides whether a version may answer. Versions that agree in it share one key in the indexes."""

    readers: tuple[tuple[str, ...], ...] = ()  # one list per rule; the audience must be named in each
    department: str | None = None
    type: str | None = None
    effective: date | None = None
    expires: date | None = None  # the last day on which it counts

    @cached_property
    def key(self) -> str:
        readers = sorted({tuple(sorted(rule)) for rule in self.readers})
        identity = json.dumps([readers, self.department, self.type, self.effective, self.expires], default=str)
        return hashlib.sha256(identity.encode()).hexdigest()[:16]

    def admits(self, audience: Audience) -> bool:
        return all(not audience.isdisjoint(rule) for rule in self.readers)

    def matches(self, filters: Filters) -> bool:
        pairs = ((filters.department, self.department), (filters.type, self.type))
        return all(wanted is None or wanted.casefold() == (actual or "").casefold() for wanted, actual in pairs)

    def is_open(self, audience: Audience, filters: Filters) -> bool:
        """Whether search may return it, as in effect or as upcoming."""
        return self.admits(audience) and self.matches(filters) and not self.has_expired(filters.day)

    def has_expired(self, day: date) -> bool:
        return self.expires is not None and self.expires < day

    def is_upcoming(self, day: date) -> bool:
        return self.effective is not None and self.effective > day
