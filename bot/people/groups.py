"""Groups that an operator names, for `readers = ["group:managers"]`. Edits to the file count at once."""

import logging
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from index.access import Audience
from index.sources.config import explain
from index.sources.toml_files import read_toml

log = logging.getLogger(__name__)


class NamedGroups:
    def __init__(self, path: Path | None = None) -> None:
        """Raises ValueError if the file cannot be used."""
        self._path = path
        self._members = self._read()
        self._is_failing = False

    @property
    def names(self) -> list[str]:
        return [f"group:{name}" for name in self._members]

    def of(self, names: Audience) -> Audience:
        """The groups that have any of these users or groups as members."""
        return frozenset(f"group:{group}" for group, members in self._members.items() if names & members)

    def reload(self) -> None:
        """Blocks. A file that cannot be used grants nothing."""
        try:
            self._members, self._is_failing = self._read(), False
        except ValueError as error:
            if not self._is_failing:
                log.error("Documents for named groups are withheld: %s", error)
            self._members, self._is_failing = {}, True

    @property
    def is_configured(self) -> bool:
        return self._path is not None

    def _read(self) -> dict[str, frozenset[str]]:
        if self._path is None:
            return {}
        try:
            return TypeAdapter(dict[str, frozenset[str]]).validate_python(read_toml(self._path))
        except ValidationError as error:
            raise ValueError(f"{self._path}: {explain(error)}") from None
