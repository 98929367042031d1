"""Which URLs a web source may fetch."""

from urllib.parse import unquote

from httpx2 import URL

from index.sources.config import SourceConfig


class Allowlist:
    def __init__(self, config: SourceConfig) -> None:
        start = URL(config.url)
        self._roots = [start, *map(URL, config.allow or [start.join(".")])]

    def admits(self, url: URL) -> bool:
        # Servers differ in how they undo escapes, so a path that could climb out of its folder is refused.
        segments = unquote(url.path).replace("\\", "/").replace(";", "/").split("/")
        return ".." not in segments and not url.userinfo and any(_is_under(url, root) for root in self._roots)


def _is_under(url: URL, root: URL) -> bool:
    same_site = url.scheme in (root.scheme, "https") and (url.host, url.port) == (root.host, root.port)
    return same_site and f"{url.path}/".startswith(f"{root.path.rstrip('/')}/")
