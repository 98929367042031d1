"""The pages' cookies: "session", "language", and "wanted" for the page to return to after signing in."""

from urllib.parse import quote, unquote

from aiohttp import web


class Cookies:
    def __init__(self, request: web.Request, deployment: str, secure: bool) -> None:
        self._request = request
        self._secure = secure
        # Browsers share cookies between the ports of a host. "__Host-" keeps a sibling domain from setting ours.
        self._prefix = f"{'__Host-' if secure else ''}footnote-{deployment[:8]}-"
        self._changed: dict[str, tuple[str, int]] = {}

    def get(self, name: str) -> str:
        if name in self._changed:
            return self._changed[name][0]
        return unquote(self._request.cookies.get(self._prefix + name, ""))

    def set(self, name: str, value: str, seconds: int) -> None:
        self._changed[name] = value, seconds

    def drop(self, name: str) -> None:
        self.set(name, "", 0)

    def send_with(self, response: web.StreamResponse) -> None:
        for name, (value, seconds) in self._changed.items():
            encoded = quote(value, safe="", errors="replace")
            # Lax, since people come by links in their chat service.
            response.set_cookie(
                self._prefix + name, encoded, max_age=seconds, httponly=True, samesite="Lax", secure=self._secure
            )
