"""Web and wiki pages, found by following links from a start page and saved as Markdown."""

import hashlib
import re
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

from bs4 import BeautifulSoup
from httpx2 import URL, Client, HTTPError, InvalidURL, Response

from index.reading.content import UnreadableError
from index.reading.formats import MAX_FILE_BYTES, is_supported
from index.reading.html import html_to_markdown
from index.sources.allowlist import Allowlist
from index.sources.config import SourceConfig
from index.sources.listing import File, Listing, Selection, describe

MAX_PAGE_BYTES = 5_000_000
MAX_REDIRECTS = 5
PAGE_SECONDS = 60


class _PageError(Exception):
    """The page could not be had this time."""


@dataclass(frozen=True)
class _Page:
    url: URL  # after redirects
    data: bytes
    is_html: bool
    links: tuple[URL, ...] = ()


class WebSource:
    def __init__(self, config: SourceConfig) -> None:
        self._config = config
        self._start = URL(config.url).copy_with(fragment=None)
        self._allowlist = Allowlist([self._start, *(config.allow or [self._start.join(".")])])
        self._selection = Selection(config)
        self._saved = TemporaryDirectory(prefix="footnote-pages-")
        self._closed = False

    def list(self, known: Mapping[str, str | None]) -> Listing:
        listing = Listing()
        with self._signed_in() as client:
            self._crawl(client, listing, {URL(url): path for path, url in known.items() if url})
        for unused in set(Path(self._saved.name).iterdir()) - {Path(file.location) for file in listing.files.values()}:
            unused.unlink()
        return listing

    def read(self, file: File, limit: int) -> bytes:
        return Path(file.location).read_bytes()[:limit]

    def has(self, file: File) -> bool:
        return Path(file.location).exists()

    is_current = has  # a saved page never changes

    def reach(self) -> None:
        try:
            with self._signed_in() as client:
                if not _fetch(client, self._start, self._allowlist):
                    raise _PageError("its start page does not exist")
        except (_PageError, HTTPError, InvalidURL) as error:
            raise OSError(0, _why(error)) from error

    def close(self) -> None:
        self._closed = True
        self._saved.cleanup()

    def _signed_in(self) -> Client:
        secret = self._config.secret
        return _client({"Authorization": f"{self._config.token_scheme} {secret}"} if secret else {})

    def _crawl(self, client: Client, listing: Listing, known: Mapping[URL, str]) -> None:
        waiting = deque([(self._start, 0)])
        seen = {self._start}

        def queue(url: URL, depth: int) -> None:
            if url not in seen and self._allowlist.admits(url) and not self._selection.excludes(self._path(url)):
                seen.add(url)
                waiting.append((url, depth))

        for _ in range(self._config.max_pages):
            if not waiting or self._closed:
                break
            url, depth = waiting.popleft()
            try:
                page = _fetch(client, url, self._allowlist)
            except (_PageError, HTTPError, InvalidURL) as error:
                listing.unreachable["" if url == self._start else known.get(url, self._path(url))] = _why(error)
                page = None
            if page:
                seen.add(page.url)
                listing.files.setdefault(self._path(page.url, page.is_html), self._save(page))
                for link in page.links if depth < self._config.max_depth else ():
                    queue(link, depth + 1)
            if not waiting and listing.unreachable and listing.reaches(""):
                for earlier in known:  # the only link to it may be on a page that failed
                    queue(earlier, self._config.max_depth)
        if waiting:
            listing.unreachable[""] = f"has more than max_pages = {self._config.max_pages} pages; the rest is not read"

    def _path(self, url: URL, is_html: bool = False) -> str:
        site = "" if url.netloc == self._start.netloc else url.netloc.decode()
        path = "/".join(part for part in [site, *url.path.split("/")] if part) or "index"
        if is_html:
            query = f"?{url.query.decode()}" if url.query else ""
            path = re.sub(r"\.html?$", "", path) + query + ".md"
        return path.replace("\0", "")

    def _save(self, page: _Page) -> File:
        stamp = hashlib.sha256(page.data).hexdigest()
        saved = Path(self._saved.name, stamp)
        if not saved.exists():
            saved.write_bytes(page.data)
        return File(str(saved), stamp, len(page.data), date.today(), url=str(page.url))


def fetch_page(url: str, allow: Sequence[str]) -> str:
    """One page as Markdown, if it lies under one of the allowed URLs. This blocks, and raises ValueError."""
    try:
        address, allowlist = URL(url).copy_with(fragment=None), Allowlist(allow)
        if not allowlist.admits(address):
            raise _PageError("is not among the allowed addresses")
        with _client({}) as client:
            page = _fetch(client, address, allowlist)
        if not page or not (page.is_html or page.url.path.lower().endswith((".md", ".txt"))):
            raise _PageError("does not exist, or is not a web page")
    except (_PageError, HTTPError, InvalidURL) as error:
        raise ValueError(f"The page cannot be read: {_why(error)}") from error
    return page.data.decode(errors="replace")


def _why(error: Exception) -> str:
    return str(error) if isinstance(error, _PageError) else describe(error)


def _client(headers: Mapping[str, str]) -> Client:
    """It takes its proxy and certificates from HTTPS_PROXY and SSL_CERT_FILE."""
    return Client(headers={"User-Agent": "Footnote", **headers}, timeout=20, follow_redirects=False)


def _fetch(client: Client, url: URL, allowlist: Allowlist) -> _Page | None:
    """None if there is no document at that address."""
    for _ in range(MAX_REDIRECTS + 1):
        with client.stream("GET", url) as response:
            if not response.has_redirect_location:
                return _page(response)
            url = url.join(response.headers["location"]).copy_with(fragment=None)
        if not allowlist.admits(url):
            raise _PageError(f"redirects to {url.copy_with(query=None, userinfo=b'')}, which is not allowed")
    raise _PageError(f"redirects more than {MAX_REDIRECTS} times")


def _page(response: Response) -> _Page | None:
    if response.status_code in (404, 410):
        return None
    if response.status_code != 200:
        raise _PageError(f"the server answered {response.status_code} {response.reason_phrase}")
    if "html" not in response.headers.get("content-type", "").lower():
        return _Page(response.url, _body(response, MAX_FILE_BYTES), False) if is_supported(response.url.path) else None
    html = BeautifulSoup(_body(response, MAX_PAGE_BYTES), "lxml", from_encoding=response.charset_encoding)
    try:
        markdown = html_to_markdown(html.encode("utf-8-sig"))
    except UnreadableError as error:
        raise _PageError(str(error)) from error
    if html.select_one("input[type=password i]") and len(markdown) < 1000:
        raise _PageError("asks to sign in; check the source's token")
    return _Page(response.url, markdown.encode(), True, tuple(_links(html, response.url)))


def _body(response: Response, limit: int) -> bytes:
    deadline = time.monotonic() + PAGE_SECONDS
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > limit:
            raise _PageError(f"is larger than {limit // 1_000_000} MB")
        if time.monotonic() > deadline:
            raise _PageError(f"took more than {PAGE_SECONDS} seconds")
    return bytes(body)


def _links(html: BeautifulSoup, url: URL) -> Iterator[URL]:
    # Wikis mark their edit, history and sign-out links as nofollow.
    for anchor in html.select("a[href]:not([rel~=nofollow])"):
        with suppress(InvalidURL, ValueError):
            yield url.join(str(anchor["href"]).strip()).copy_with(fragment=None)
