"""Which URLs a web source may fetch."""

from collections.abc import Iterable
from urllib.parse import unquote

from httpx2 import URL


class Allowlist:
    def __init__(self, roots: Iterable[URL | str]) -> None:
        self._roots = list(map(URL, roots))

    def admits(self, url: URL) -> bool:
        # Servers differ in how they undo escapes, so a path that could climb out of its folder is refused.
        segments = unquote(url.path).replace("\\", "/").replace(";", "/").split("/")
        return ".." not in segments and not url.userinfo and any(_is_under(url, root) for root in self._roots)


def _is_under(url: URL, root: URL) -> bool:
    same_site = url.scheme in (root.scheme, "https") and (url.host, url.port) == (root.host, root.port)
    return same_site and f"{url.path}/".startswith(f"{root.path.rstrip('/')}/")
