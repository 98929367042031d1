"""The tools that a deployment has."""

from pathlib import Path

from index.library import Library


class Tools:
    async def close(self) -> None: ...


def load_tools(config: Path | None, library: Library) -> Tools:
    return Tools()
