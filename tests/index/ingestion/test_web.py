import asyncio
import ssl
from contextlib import AsyncExitStack

import pytest
import trustme
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from index.sources import web as web_source
from index.sources.config import SourceConfig
from tests.sample_files import docx_file, html_file, word_paragraph


class Site:
    """Serves `pages`: HTML, a file's bytes, a status, or a redirect as ("to", address)."""

    def __init__(self):
        self.pages = {}
        self.requests = []
        self.server = RawTestServer(self.answer, host="127.0.0.1")

    def url(self, path):
        return str(self.server.make_url(path))

    async def answer(self, request):
        self.requests.append((request.raw_path, request.headers.get("Authorization")))
        match self.pages.get(request.path, 404):
            case int(status):
                return web.Response(status=status)
            case ("to", address):
                return web.Response(status=302, headers={"Location": address})
            case bytes(data):
                return web.Response(body=data)
            case body:
                return web.Response(text=html_file(body).decode(), content_type="text/html", charset="gb18030")


def page(text, *links):
    return f"<p>{text}</p><nav>" + "".join(f'<a href="{link}">link</a>' for link in links) + "</nav>"


@pytest.fixture
async def new_site(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    async with AsyncExitStack() as stack:

        async def start(**options):
            site = Site()
            await site.server.start_server(**options)
            stack.push_async_callback(site.server.close)
            return site

        yield start


@pytest.fixture
async def wiki(new_site, drive):
    site = await new_site()
    site.pages = {
        "/hr/": page("Welcome.", "leave.html#top", "form.docx", "mailto:hr@example.com"),
        "/hr/leave.html": page("员工年假十五天。", "deep"),
        "/hr/deep": page("Deep page."),
        "/hr/form.docx": docx_file(word_paragraph("Sign here.")),
    }
    drive.sources = [SourceConfig(id="wiki", url=site.url("/hr/"), token="s3cret")]
    return site


async def test_pages_are_saved_with_their_address_and_refreshed(drive, wiki):
    await drive.scan()
    assert drive.texts() == {
        "hr.md": "Welcome.",
        "hr/leave.md": "员工年假十五天。",
        "hr/deep.md": "Deep page.",
        "hr/form.docx": "Sign here.",
    }
    assert drive.document("hr/leave.md").url == wiki.url("/hr/leave.html")
    assert {token for _, token in wiki.requests} == {"Bearer s3cret"}
    drive.read.clear()
    wiki.pages |= {"/hr/deep": page("Changed."), "/hr/form.docx": 404}
    await drive.scan()
    assert (drive.texts()["hr/deep.md"], len(drive.texts()), drive.read) == ("Changed.", 3, ["deep.md"])


async def test_no_link_or_redirect_leads_off_the_allowlist(drive, wiki, new_site):
    other = await new_site()
    outside = [other.url("/hr/"), "/hr-private/", "../admin", "/hr/%2e%2e/admin", "/hr/..%2fadmin", "/hr/..;/admin"]
    wiki.pages |= {
        "/hr/": page("Welcome.", *outside, "away", "up", "moved", "loop"),
        "/hr/away": ("to", other.url("/hr/")),
        "/hr/up": ("to", "/admin"),
        "/hr/moved": ("to", "deep"),
        "/hr/loop": ("to", "loop"),
    }
    await drive.scan()
    assert other.requests == []
    assert {path for path, _ in wiki.requests} == {
        f"/hr/{name}" for name in ("", "away", "up", "moved", "loop", "deep")
    }
    assert set(drive.texts()) == {"hr.md", "hr/deep.md"}
    assert "which is not allowed" in drive.source_problems()


@pytest.mark.parametrize(
    ("path", "failure"),
    [
        ("/hr/", 500),
        ("/hr/", 404),
        ("/hr/leave.html", 403),
        ("/hr/leave.html", "<form>Sign in <input type=password></form>"),
        ("/hr/leave.html", page("x" * 3000)),
    ],
    ids=["start fails", "start missing", "forbidden", "sign-in", "too large"],
)
async def test_a_failing_page_deletes_nothing(drive, wiki, monkeypatch, path, failure):
    monkeypatch.setattr(web_source, "MAX_PAGE_BYTES", 2000)
    await drive.scan()
    texts = drive.texts()
    wiki.pages[path] = failure
    await drive.scan()
    assert drive.texts() == texts
    assert "Nothing was deleted" in drive.source_problems()


@pytest.mark.parametrize(("limit", "count"), [({"max_depth": 0}, 1), ({"max_depth": 1}, 3), ({"max_pages": 2}, 2)])
async def test_limits(drive, wiki, limit, count):
    drive.sources = [SourceConfig(id="wiki", url=wiki.url("/hr/"), **limit)]
    await drive.scan()
    assert len(drive.texts()) == len(wiki.requests) == count


async def test_the_proxy_and_the_certificate_file_are_honoured(drive, new_site, monkeypatch, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    site = await new_site(ssl=context)
    site.pages["/"] = page("Welcome.")
    drive.sources = [SourceConfig(id="wiki", url=site.url("/"))]
    await drive.scan()
    assert "certificate" in drive.source_problems().lower()

    tunnels = []

    async def pump(source, sink):
        while data := await source.read(65536):
            sink.write(data)
        sink.close()

    async def tunnel(reader, writer):
        tunnels.append((await reader.readuntil(b"\r\n\r\n")).split()[0])
        site_reader, site_writer = await asyncio.open_connection("127.0.0.1", site.server.port)
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await asyncio.gather(pump(reader, site_writer), pump(site_reader, writer), return_exceptions=True)

    async with await asyncio.start_server(tunnel, "127.0.0.1", 0) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        await drive.scan()
    assert (drive.texts(), tunnels) == ({"index.md": "Welcome."}, [b"CONNECT"])


async def test_one_page_is_fetched_only_from_where_it_is_allowed(wiki):
    def fetch(path, allow=("/hr/",)):
        return asyncio.to_thread(web_source.fetch_page, wiki.url(path), [wiki.url(root) for root in allow])

    wiki.pages |= {"/hr/out": ("to", "/admin"), "/admin": page("Private."), "/hr/broken": 500}
    assert "员工年假十五天。" in await fetch("/hr/leave.html")
    for path, cause in (
        ("/admin", "not among the allowed"),
        ("/hr/out", "redirects to"),
        ("/hr/broken", "500"),
        ("/hr/missing", "does not exist"),
        ("/hr/form.docx", "not a web page"),
    ):
        with pytest.raises(ValueError, match=cause):
            await fetch(path)
    with pytest.raises(ValueError, match="not among the allowed"):
        await fetch("/hr/", allow=())
    assert ("/admin", None) not in wiki.requests
