import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from bot.people import audit
from bot.web.pages import uploads
from index.catalog.listing import list_documents

pytestmark = pytest.mark.asyncio(loop_scope="module")

PAYROLL = "Name,Salary\nAna Ruiz,91000\nKim Lee,88000\nCy Park,79000\n"


class Wiki(BaseHTTPRequestHandler):
    requested = []  # noqa: RUF012

    def do_GET(self):
        self.requested.append(self.path)
        is_moved = self.path == "/hr/moved"
        self.send_response(302 if is_moved else 200)
        self.send_header(*(("Location", "/admin/") if is_moved else ("Content-Type", "text/html")))
        self.end_headers()
        text = "The canteen opens at noon." if self.path == "/hr/canteen" else "Welcome to the wiki."
        self.wfile.write(f"<html><body><h1>Wiki</h1><p>{text}</p></body></html>".encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def wiki():
    with ThreadingHTTPServer(("127.0.0.1", 0), Wiki) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def more_settings(wiki, tmp_path_factory):
    sources = tmp_path_factory.mktemp("sources") / "sources.toml"
    sources.write_text(f'[[source]]\nid = "wiki"\nurl = "{wiki}/hr/"\n')
    return {"sources": sources}


@pytest.fixture(scope="module")
def more_files():
    return {"payroll.csv": PAYROLL, "parking.md": "# Parking\n\nA parking permit costs $12.\n", "broken.pdf": "%PDF-"}


def info(site, path):
    return list_documents(site.footnote.engine, ids=[int(path.rpartition("/")[2])])[0]


async def upload(person, name, text, **readers):
    return await person.post("/documents/add", file=(name, text.encode()), **(readers or {"access": "everyone"}))


async def test_the_list_shows_states_and_warnings_and_only_counts_what_is_restricted(site):
    listed = await site.editor.get("/documents?problems=1")
    assert [link.text for link in listed.html.select("td a")] == ["broken.pdf", "payroll"]
    assert "Unreadable" in listed.text and "Held" in listed.text and "others or withheld: 1" in listed.text
    assert "No document matches" in (await site.editor.get("/documents?search=zephyr")).text
    assert "Zephyr bands" in (await site.boss.get("/documents?search=zephyr")).text


async def test_properties_are_set_by_name_and_a_fault_keeps_what_was_typed(site):
    path = f"/documents/{site.id_of('travel.md')}"
    form = {"access": "everyone", "owner": "bo chen", "office": "Denver，上海", "review_every": "6 months"}
    for wrong, cause in (
        ({"owner": "Nobody Known"}, "does not name exactly one person"),
        ({"expires": "2027-02-30"}, "year-month-day"),
        ({"effective": "2020-02-01", "expires": "2020-01-01"}, "before the first"),
        ({"access": "named"}, "at least one reader"),
        ({"new_reader": "Bo Chen"}, "chose everyone"),
    ):
        page = await site.editor.post(path, **form | wrong)
        assert cause in page.text and page.html.select_one("[name=office]")["value"] == "Denver，上海"
    assert info(site, path).owner == "slack:UED"
    await site.editor.post(path, **form, expires="2099-12-31")
    saved = info(site, path)
    assert (saved.owner, saved.applies_to, saved.scope.expires.year) == ("slack:UBOSS", ("Denver", "上海"), 2099)
    (entry, *_) = await site.footnote.store.run(audit.entries, [saved.id])
    assert (entry.user, entry.action, entry.detail) == ("slack:UED", "edited", "owner, review_every, expires, office")


@pytest.mark.parametrize("is_upload", [False, True])
async def test_narrowing_counts_at_once_and_widening_asks_first(site, is_upload):
    path = f"/documents/{site.id_of('parking.md')}"
    if is_upload:
        path = (await upload(site.editor, "lockers.md", "# Lockers\n\nLockers are on the third floor.")).path

    async def readers():
        source = path.replace("documents", "source")
        return [(await person.get(source)).status == 200 for person in (site.editor, site.boss, site.employee)]

    await site.editor.post(path, access="named", new_reader="Eddie Park")
    assert await readers() == [True, False, False]
    asked = await site.editor.post(path, access="named", reader="slack:UED", new_reader="slack-group:SBOSS")
    assert await readers() == [True, False, False]
    await site.editor.press(asked, "Let them read it")
    assert await readers() == [True, True, False]
    assert "Give up your own access" in (await site.editor.post(path, access="named", reader="slack-group:SBOSS")).text
    await site.editor.press(await site.editor.post(path, access="everyone"), "Lift the limit")
    assert await readers() == [True, True, True]


async def test_a_restricted_document_does_not_exist_for_an_operator_who_is_not_a_reader(site):
    text, only_boss = "# Merger\n\nThe merger closes in May.", {"access": "named", "new_reader": "Bo Chen"}
    for path in (f"/documents/{site.id_of('zephyr.md')}", (await upload(site.boss, "plan.md", text, **only_boss)).path):
        before = info(site, path)
        assert (await site.operator.get(path)).status == 404
        for action in ("", "/approve", "/withdraw", "/restore", "/replace", "/delete"):
            fields = {"access": "everyone", "confirmed": action[1:] or "open", "file": ("plan.md", b"x")}
            assert (await site.operator.post(path + action, **fields)).status == 404
        assert info(site, path) == before
    namesake = await upload(site.operator, "plan.md", "# Floor plan\n\nDesks are shared.")
    assert "Added." in namesake.text and info(site, path) == before


async def test_held_records_are_released_only_by_their_owner(site):
    path = f"/documents/{site.id_of('payroll.csv')}"
    to_self = {"access": "named", "new_reader": "Eddie Park", "confirmed": "widen"}
    assert (await site.editor.post(f"{path}/approve", confirmed="release")).status == 403
    assert (await site.editor.post(path, **to_self)).status == 400
    assert (await site.editor.post(path, access="everyone", owner="Eddie Park")).status == 400
    await site.editor.post(f"{path}/withdraw", confirmed="withdraw")
    assert (await site.editor.post(path, **to_self)).status == 400
    await site.editor.post(f"{path}/restore", confirmed="restore")
    assert info(site, path).status == "held"
    assert (await site.editor.get(path.replace("documents", "source"))).status == 404

    await site.editor.post(path, access="everyone", owner="Bo Chen")
    asked = await site.boss.press(await site.boss.get(path), "Approve")
    assert info(site, path).status == "held"
    await site.boss.press(asked, "Open it to everyone")
    assert "91000" in (await site.employee.get(path.replace("documents", "source"))).html.table.text


async def test_an_uploader_may_release_their_own_file_and_no_other_editor_may(site):
    page = await upload(site.editor, "bonuses.csv", "Employee,Bonus\nAl Fox,1200\nJo Wu,3400\nMo Ali,5600\n")
    assert "Held" in page.text and page.form("Approve")
    assert (await site.operator.post(f"{page.path}/approve", confirmed="release")).status == 403


async def test_an_upload_is_replaced_withdrawn_restored_and_deleted(site):
    async def answer():
        await site.settled()
        return (await site.employee.ask("What does a shuttle ticket cost?")).html.select_one(".reply").text

    page = await upload(site.editor, "..\\..\\shuttle.md", "# Shuttle\n\nA shuttle ticket costs $3.")
    assert "$3" in await answer()
    assert "added before" in (await upload(site.editor, "shuttle.md", "# Other\n\nText.")).text
    await site.editor.post(f"{page.path}/replace", file=("new.md", b"# Shuttle\n\nA shuttle ticket costs $4."))
    assert "$4" in await answer()
    withdrawn = await site.editor.press(await site.editor.press(page, "Withdraw"), "Withdraw")
    assert "People who were shown it: 1" in withdrawn.text and "Emma" not in withdrawn.text
    assert "$4" not in await answer()
    assert (await site.operator.post(f"{page.path}/restore", confirmed="restore")).status == 403
    await site.editor.press(await site.editor.press(withdrawn, "Restore"), "Restore")
    asked = await site.editor.press(page, "Delete")
    assert "$4" in await answer()
    await site.editor.press(asked, "Delete")
    assert "$4" not in await answer()


async def test_unfit_files_are_refused_with_the_cause(site):
    before = await site.footnote.library.stored_files("console")
    assert "save it as PDF" in (await upload(site.editor, "tool.exe", "MZ")).text
    assert "is empty" in (await upload(site.editor, "blank.md", "")).text
    assert "limit of 25 MB" in (await upload(site.editor, "big.md", "x" * (uploads.MOST_BYTES + 1))).text
    assert "Choose a file" in (await site.editor.post("/documents/add", access="everyone")).text
    assert await site.footnote.library.stored_files("console") == before


async def test_a_page_is_saved_only_from_where_an_operator_allows(site, wiki):
    for outside in ("/admin/", "/hr/../admin/", "/hr/moved"):
        refused = await site.editor.post("/documents/add", access="everyone", url=wiki + outside)
        assert refused.status == 400 and "FOOTNOTE_SOURCES" in refused.text
    assert "/admin/" not in Wiki.requested
    assert (await site.editor.post("/documents/add", access="everyone", url=f"{wiki}/hr/canteen")).form("Fetch again")
    await site.settled()
    answered = await site.employee.ask("When does the canteen open?")
    assert "at noon" in answered.text and answered.html.select_one(".sources a")["href"] == f"{wiki}/hr/canteen"
