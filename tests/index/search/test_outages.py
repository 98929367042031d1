"""Search goes on without a model or Milvus, and the status says what is missing."""

import asyncio
import threading
from contextlib import contextmanager

from milvus_lite.adapter.grpc.server import start_server_in_thread

from index.search import model_start
from index.search.results import Query
from tests.index.search.looking import (
    HANDBOOK,
    assert_in_step,
    by_keywords,
    keeping_in_step,
    library_as_left,
    paths,
)
from tests.libraries import NO_MODELS, open_library, write_files
from tests.waiting import until


async def test_without_models_keywords_answer_and_the_status_names_the_remedy(tmp_path):
    async with open_library(tmp_path, HANDBOOK, NO_MODELS) as library:
        results = await library.rerank(await library.gather(Query("hotel cap")))
        assert [hit.document.path for hit in results.hits] == ["travel.md"]
        assert results.fallbacks == ("vectors", "reranker")
        status = await library.status()
        assert (status.vector_excerpts, status.indexing, status.agree) == (None, 0, False)
        for problem, setting in zip(status.problems, ("FOOTNOTE_EMBEDDER", "FOOTNOTE_RERANKER"), strict=True):
            assert setting in problem and "HF_ENDPOINT" in problem and "is not a folder" in problem


async def test_a_model_server_that_goes_down_is_reported_and_caught_up_with(tmp_path, server):
    async with open_library(tmp_path, HANDBOOK, server.choice()) as library:
        server.is_down = True
        write_files(tmp_path / "docs", {"pets.md": "No dogs."})
        await library.refresh()
        results = await library.rerank(await library.gather(Query("dogs")))
        assert [hit.document.path for hit in results.hits] == ["pets.md"]
        assert results.fallbacks == ("vectors", "reranker")
        problems = "\n".join((await library.status()).problems)
        assert "FOOTNOTE_EMBEDDER_URL" in problems and "FOOTNOTE_RERANKER_URL" in problems

        server.is_down = False
        await library.refresh()
        results = await library.rerank(await library.gather(Query("dogs")))
        assert results.hits[0].best.verdict is not None and not results.fallbacks
        await assert_in_step(library)


async def test_a_model_server_that_starts_late_is_taken_up(tmp_path, server, monkeypatch):
    async def agrees():
        return (await library.status()).agree and not (await library.progress()).indexing

    monkeypatch.setattr(model_start, "_FIRST_RETRY_SECONDS", 0.05)
    monkeypatch.setattr("index.keeper._POLL_SECONDS", 0.05)
    server.is_down = True
    async with open_library(tmp_path, HANDBOOK, server.choice()) as library, keeping_in_step(library):
        assert len((await library.status()).problems) == 2
        server.is_down = False
        await until(agrees)
        await assert_in_step(library)


async def test_a_model_that_is_slow_to_come_holds_up_no_question(tmp_path, server, monkeypatch):
    async def is_searchable():
        return not library.is_reading

    monkeypatch.setattr(model_start, "_PATIENCE_SECONDS", 0.05)
    arrived = threading.Event()
    server.on_embedding = lambda _: arrived.wait(30)
    async with library_as_left(tmp_path, server.choice(), HANDBOOK) as library, keeping_in_step(library):
        await until(is_searchable)
        assert await paths(library, "hotel cap") == ["travel.md"]
        assert (await library.progress()).loading
        arrived.set()
        await library._models.wait()
        assert not (await library.progress()).loading


async def test_the_status_needs_no_model(tmp_path, server):
    async with open_library(tmp_path, HANDBOOK, server.choice()) as library:
        expected = await library.status()
    server.is_down = True
    async with library_as_left(tmp_path, server.choice()) as library:
        assert await library.status() == expected and expected.agree
    async with open_library(tmp_path, {"pets.md": "No dogs."}, NO_MODELS):
        pass
    async with library_as_left(tmp_path, server.choice()) as library:
        status = await library.status()
        assert (status.agree, status.indexing, status.problems) == (False, 1, ())


@contextmanager
def milvus_server(folder):
    server, database, port = start_server_in_thread(str(folder), host="127.0.0.1", port=0)
    try:
        yield f"http://127.0.0.1:{port}", server
    finally:
        server.stop(0).wait()
        database.close()


async def test_a_milvus_server_is_used_refilled_and_done_without(tmp_path, server):
    with milvus_server(tmp_path / "server") as (uri, milvus):
        async with open_library(tmp_path, HANDBOOK, server.choice(), milvus_uri=uri) as library:
            await assert_in_step(library)
            assert not (tmp_path / "indexes/milvus.db").exists()

            index = library._searcher.semantics.index
            index.entries._client.drop_collection(index.name)
            assert "FOOTNOTE_MILVUS_URI" in (await library.status()).problems[0]
            await library.refresh()
            await assert_in_step(library)

            await asyncio.to_thread(milvus.stop(0).wait)
            found, status = await asyncio.gather(by_keywords(library, "hotel cap"), library.status())
            assert found == ["travel.md"]
            assert status.vector_excerpts is None and "FOOTNOTE_MILVUS_URI" in status.problems[0]


async def test_lite_catches_up_after_a_time_on_a_server(tmp_path, server):
    async with open_library(tmp_path, HANDBOOK, server.choice()):
        pass
    with milvus_server(tmp_path / "server") as (uri, _):
        async with open_library(tmp_path, {"travel.md": "Trains only."}, server.choice(), milvus_uri=uri):
            pass
    async with open_library(tmp_path, models=server.choice()) as library:
        await assert_in_step(library)
