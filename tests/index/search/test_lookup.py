"""What the agent reads besides search results."""

from index.access import EVERYONE, Filters
from index.search.results import Query
from tests.libraries import NO_MODELS, open_library, write_files

MANAGER = frozenset({"slack:U1"})
LEAVE = "# Leave\n\nFor all.\n\n## Vacation\n\nIt is 15 days.\n\n### Carry-over\n\nFive days.\n\n## Illness\n\nA note."
FILES = {
    "leave.md": f"---\ndepartment: HR\n---\n{LEAVE}",
    "pay.md": "---\nreaders: slack:U1\n---\nBand one is 50,000.",
    "old.md": "---\nexpires: 2001-01-01\n---\nFax your request.",
}


def texts(passages):
    return [stored.passage.text for stored in passages]


def by_text(library):
    return {stored.passage.text: stored for change in library.catalog.changes(0, 100) for stored in change.passages}


async def test_passages_sections_and_contents_are_only_what_is_live_and_permitted(tmp_path):
    async with open_library(tmp_path, FILES, NO_MODELS) as library:
        stored = by_text(library)
        vacation, pay, old = (stored[text] for text in ("It is 15 days.", "Band one is 50,000.", "Fax your request."))
        assert await library.passages([pay.id, old.id, vacation.id], MANAGER) == [pay, vacation]
        assert await library.passages([pay.id, old.id, 999], EVERYONE) == []
        assert texts(await library.section(vacation.id, EVERYONE)) == ["It is 15 days.", "Five days."]
        assert texts(await library.section(stored["For all."].id, EVERYONE)) == ["For all."]
        assert await library.section(pay.id, EVERYONE) == await library.contents(pay.document.id, EVERYONE) == []

        write_files(tmp_path / "docs", {"leave.md": "---\neffective: 2099-01-01\n---\nIt is 20 days."})
        await library.refresh()
        assert len(await library.contents(vacation.document.id, EVERYONE)) == 4

        write_files(tmp_path / "docs", {"leave.md": "It is 25 days."})
        await library.refresh()
        assert texts(await library.contents(vacation.document.id, EVERYONE)) == ["It is 25 days."]
        assert await library.section(vacation.id, EVERYONE) == []
        document = vacation.document
        assert library.catalog.locate(vacation.id) == (document.id, document.version_id, vacation.passage)
        assert library.catalog.locate(999) is None


async def test_a_view_differs_with_rights_filters_and_documents_and_with_nothing_else(tmp_path):
    async with open_library(tmp_path, FILES, NO_MODELS) as library:
        view = await library.view(EVERYONE)
        assert view == await library.view(frozenset({"slack:U2"}))
        others = {await library.view(MANAGER), await library.view(EVERYONE, Filters(department="IT"))}
        write_files(tmp_path / "docs", {"pets.md": "No dogs."})
        await library._keeper.intake.scan()
        others.add(await library.view(EVERYONE))
        await library.refresh()
        assert len({view, *others, await library.view(EVERYONE)}) == 5


async def test_the_canary_is_found_by_the_checks_alone_and_counted_nowhere(tmp_path, server):
    async with open_library(tmp_path, {"pets.md": "No dogs."}, server.choice()) as library:
        status = await library.status()
        await library.store_file("checks", "canary.md", b"The canary is yellow.", readers=["check:reader"])
        await library.refresh()
        assert await library.status() == status and await library.stored_files("checks") == ["canary.md"]
        for audience, first in ((frozenset({"check:reader"}), "canary.md"), (MANAGER, "pets.md")):
            hits = (await library.gather(Query("yellow canary", audience))).hits
            assert hits[0].document.path == first and all(hit.document.scope.admits(audience) for hit in hits)
