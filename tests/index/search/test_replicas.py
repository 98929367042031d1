"""Two libraries on one PostgreSQL, each with a disk of its own."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from index import keeper
from index.catalog.database import open_database
from index.ingestion import editing, ingester, loops
from index.library import Library
from index.search.results import Query
from index.sources.config import SourceConfig
from tests.index.search.looking import HANDBOOK, assert_in_step, by_keywords, keeping_in_step
from tests.libraries import NO_MODELS, write_files
from tests.servers import MilvusServer, Postgres
from tests.waiting import until


class Lease:
    """Held for as long as the test says."""

    def __init__(self):
        self._work = asyncio.get_running_loop().create_future()

    async def __call__(self, work):
        self._work.set_result(work)
        await asyncio.Event().wait()

    @asynccontextmanager
    async def held(self):
        term = asyncio.create_task((await self._work)())
        try:
            yield
        finally:
            term.cancel()
            await asyncio.wait([term])


@pytest.fixture
def replica(tmp_path, monkeypatch):
    for module, name in ((keeper, "_POLL_SECONDS"), (keeper, "_RETRY_SECONDS"), (loops, "RETRY_SECONDS")):
        monkeypatch.setattr(module, name, 0.1)
    monkeypatch.setattr(ingester, "_STORED_POLL_SECONDS", 0.1)
    write_files(tmp_path / "docs", HANDBOOK)
    sources = [SourceConfig(id="docs", url=str(tmp_path / "docs"), poll_seconds=0.1)]

    @asynccontextmanager
    async def open_replica(name, url, models, milvus_uri=None, lease=None):
        engine = open_database(url)
        async with Library(engine, tmp_path / name, sources, models, milvus_uri, lease or Lease()) as library:
            yield library
        engine.dispose()

    return open_replica


async def until_found(library, text, paths):
    async def is_there():
        progress = await library.progress()
        return await by_keywords(library, text) == paths and not (progress.indexing or progress.reading)

    await until(is_there)


async def test_only_the_leader_ingests_and_either_can_lead(tmp_path, replica, postgres, server):
    url, leases = postgres.new_database(), (Lease(), Lease())
    async with (
        replica("a", url, server.choice(), lease=leases[0]) as first,
        replica("b", url, server.choice(), lease=leases[1]) as second,
        keeping_in_step(first),
        keeping_in_step(second),
    ):
        await second.refresh(ingest=False)
        assert not (await second.progress()).ready and second.is_reading and not second.catalog.documents()
        async with leases[0].held():
            await until_found(second, "hotel", ["travel.md"])
            await second.store_file("console", "pets.md", b"No dogs.")
            await until_found(second, "dogs", ["pets.md"])

        async with leases[1].held():
            write_files(tmp_path / "docs", {"_footnote.toml": "readers = 'slack:U1'"})
            await until_found(first, "hotel", [])
            await first.remove_file("console", "pets.md")
            assert await by_keywords(second, "dogs") == []

        write_files(tmp_path / "docs", {"_footnote.toml": "readers = 'slack:U2'"})
        async with leases[0].held():
            await first.store_file("console", "pets.md", b"No dogs.")
            for library in (first, second):
                await until_found(library, "dogs", ["pets.md"])
                await assert_in_step(library)
            assert await first.status() == await second.status()
            assert (await second.gather(Query("hotel", frozenset({"slack:U2"})))).hits[0].document.path == "travel.md"

        editing.withdraw(first._engine, *editing.find(first._engine, "pets.md"))
        assert await by_keywords(second, "dogs") == []

    async with replica("c", url, server.choice()) as newcomer:
        assert not (await newcomer.progress()).ready
        await newcomer.refresh(ingest=False)
        assert (await newcomer.progress()).ready and not newcomer.is_reading
        await assert_in_step(newcomer)


async def test_a_restarted_or_wiped_milvus_server_recovers_with_no_document_changed(replica, postgres, server):
    async def is_whole():
        return not (await follower.probe()).get("milvus", "untested") and (await follower.status()).agree

    url, lease = postgres.new_database(), Lease()
    with MilvusServer() as milvus:
        async with (
            replica("a", url, server.choice(), milvus.url, lease) as leader,
            replica("b", url, server.choice(), milvus.url) as follower,
            keeping_in_step(leader),
            keeping_in_step(follower),
        ):
            await follower.refresh(ingest=False)
            assert not follower._searcher.semantics.index.exists() and "milvus" not in await follower.probe()
            async with lease.held():
                await until_found(follower, "hotel", ["travel.md"])
                embedded = [text for text in server.embedded if "hotel cap" in text]
                for between in (lambda: None, milvus.wipe):
                    for step in (milvus.stop, between, milvus.start):
                        await asyncio.to_thread(step)
                    await until(is_whole)
                    assert not (await follower.gather(Query("hotel"))).fallbacks
                await until_found(follower, "hotel", ["travel.md"])
                await assert_in_step(follower)
                assert [text for text in server.embedded if "hotel cap" in text] == embedded


async def test_it_goes_on_after_the_database_is_restarted(tmp_path, replica):
    lease = Lease()
    with Postgres() as postgres:
        async with (
            replica("a", postgres.url, NO_MODELS, lease=lease) as library,
            keeping_in_step(library),
            lease.held(),
        ):
            await until_found(library, "hotel", ["travel.md"])
            await asyncio.to_thread(postgres.stop)
            write_files(tmp_path / "docs", {"pets.md": "No dogs."})
            assert [(await library.probe())[part] for part in ("tantivy", "sources")] == [None, None]
            await asyncio.sleep(0.3)
            await asyncio.to_thread(postgres.start)
            await until_found(library, "dogs", ["pets.md"])
