"""Both indexes follow the documents."""

import asyncio
import threading

from index.ingestion.parsing.extract import extract
from index.ingestion.parsing.reader import Reader
from index.search import upkeep
from index.search.milvus import MilvusEntries
from tests.index.search.looking import HANDBOOK, assert_in_step, by_keywords, keeping_in_step, paths
from tests.libraries import NO_MODELS, open_library, write_files
from tests.waiting import until


async def test_a_deleted_file_is_gone_before_the_indexes_know_and_leaves_no_orphans(tmp_path, server):
    async with open_library(tmp_path, HANDBOOK, server.choice()) as library:
        assert (await paths(library, "hotel cap"))[0] == "travel.md"
        (tmp_path / "docs/travel.md").unlink()
        await library._keeper.intake.scan()
        assert "travel.md" not in await paths(library, "hotel cap")
        status = await library.status()
        assert not status.agree and status.indexing == 1
        await library.refresh()
        await assert_in_step(library)


async def test_a_failing_vector_delete_is_reported_and_made_up_for(tmp_path, server, monkeypatch):
    def fail(*_):
        raise OSError("disk full")

    async with open_library(tmp_path, HANDBOOK, server.choice()) as library:
        (tmp_path / "docs/travel.md").unlink()
        with monkeypatch.context() as patch:
            patch.setattr(MilvusEntries, "_delete", fail)
            await library.refresh()
        assert "travel.md" not in await paths(library, "hotel cap")
        status = await library.status()
        assert not status.agree and "disk full" in status.problems[0]
        await library.refresh()
        await assert_in_step(library)


async def test_files_deleted_or_edited_while_they_are_embedded_leave_no_orphans(tmp_path, server, caplog):
    loop = asyncio.get_running_loop()

    def change_meanwhile(_):
        server.on_embedding = lambda _: None
        (tmp_path / "docs/travel.md").unlink()
        write_files(tmp_path / "docs", {"parking.md": "The garage is shut."})
        asyncio.run_coroutine_threadsafe(library._keeper.intake.scan(), loop).result()

    async with open_library(tmp_path, {}, server.choice()) as library:
        write_files(tmp_path / "docs", HANDBOOK)
        server.on_embedding = change_meanwhile
        await library.refresh()
        assert "travel.md" not in await paths(library, "hotel cap")
        await library.refresh()
        await assert_in_step(library)
        assert "built anew" not in caplog.text


async def test_only_changed_passages_are_embedded_again(tmp_path, server):
    async with open_library(tmp_path, HANDBOOK, server.choice()) as library:
        server.embedded.clear()
        write_files(tmp_path / "docs", {"leave.md": HANDBOOK["leave.md"].replace("15", "20")})
        (tmp_path / "docs/travel.md").rename(tmp_path / "docs/trips.md")
        await library.refresh()
        [text] = server.embedded
        assert text.endswith("Vacation is 20 days.")
        await assert_in_step(library)


async def test_milvus_is_scanned_once_for_many_batches(tmp_path, server, monkeypatch):
    monkeypatch.setattr(upkeep, "_DOCUMENTS_PER_UPSERT", 1)
    scans, delete = [], MilvusEntries._delete
    async with open_library(tmp_path, HANDBOOK, server.choice()) as library:
        monkeypatch.setattr(MilvusEntries, "_delete", lambda *arguments: scans.append(delete(*arguments)))
        write_files(tmp_path / "docs", {name: f"{text} Ask first." for name, text in HANDBOOK.items()})
        await library.refresh()
        assert len(scans) == 1
        await assert_in_step(library)


async def test_answers_go_on_during_a_reindex(tmp_path, server, monkeypatch):
    monkeypatch.setattr(upkeep, "_DOCUMENTS_PER_UPSERT", 1)
    monkeypatch.setattr(upkeep, "_DOCUMENTS_PER_STEP", 1)
    monkeypatch.setattr(upkeep, "_STEPS_PER_COMMIT", 1)
    async with open_library(tmp_path, HANDBOOK, server.choice()) as library:
        before = await paths(library, "hotel cap")
        server.embedded.clear()
        reindexing = asyncio.create_task(library.reindex())
        while not reindexing.done():
            assert await paths(library, "hotel cap") == before  # all but the first are found by vectors alone
            assert await by_keywords(library, "hotel cap") == ["travel.md"]
            await asyncio.sleep(0.005)
        await reindexing
        assert set(server.embedded) == {"hotel cap"}
        await assert_in_step(library)


async def test_keyword_indexing_waits_for_a_question_in_the_middle_of_a_commit(tmp_path, monkeypatch):
    monkeypatch.setattr(upkeep, "_DOCUMENTS_PER_STEP", 1)
    async with open_library(tmp_path, HANDBOOK, NO_MODELS) as library:
        position = library._keywords.position
        with library._right_of_way.question():
            await asyncio.wait([reindexing := asyncio.create_task(library.reindex())], timeout=0.3)
            assert library._keywords.position == position
        await reindexing
        assert await by_keywords(library, "hotel cap") == ["travel.md"]


async def test_an_edit_shows_by_itself(tmp_path, server):
    async def is_current():
        return await by_keywords(library, "scooters") == ["parking.md"] and not (await library.progress()).indexing

    async with open_library(tmp_path, HANDBOOK, server.choice()) as library, keeping_in_step(library):
        await asyncio.sleep(0.3)
        write_files(tmp_path / "docs", {"parking.md": "Scooters go in the yard."})
        await until(is_current)
        assert await by_keywords(library, "garage") == []
        await assert_in_step(library)


async def test_it_is_reading_until_files_added_later_can_be_found(tmp_path, monkeypatch):
    began, may_read = threading.Event(), threading.Event()

    def read_slowly(_, name, data, seconds):
        began.set()
        may_read.wait(30)
        return extract(name, data)

    async def has_read():
        return not library.is_reading

    async with open_library(tmp_path, HANDBOOK, NO_MODELS) as library, keeping_in_step(library):
        assert not library.is_reading
        monkeypatch.setattr(Reader, "_exchange", read_slowly)
        write_files(tmp_path / "docs", {"new.md": "Scooters go in the yard."})
        await asyncio.to_thread(began.wait, 30)
        progress = await library.progress()
        may_read.set()
        assert progress.reading and progress.ready
        await until(has_read)
        assert await paths(library, "scooters") == ["new.md"]
