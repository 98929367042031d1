"""The catalog is the only truth: whatever happens to an index, it is rebuilt from there."""

import asyncio
import json
import shutil
import signal
import sys
import threading
from pathlib import Path

import pytest

from tests.index.search.looking import HANDBOOK, assert_in_step, by_keywords, by_vectors, library_as_left
from tests.libraries import NO_MODELS, open_library, write_files


async def index_once(folder, files, models):
    async with open_library(folder, files, models):
        pass


def passages_embedded(server):
    return [text for text in server.embedded if text.startswith(("Leave", "Travel", "Parking"))]


def overwrite(pattern, change):
    def damage(folder):
        files = [file for file in folder.rglob(pattern) if file.is_file()]
        assert files
        for file in files:
            file.write_bytes(change(file.read_bytes()))

    return damage


def garbage(data):
    return b"x" * len(data)


def middle_zeroed(data):
    return data[:8] + bytes(len(data) // 3) + data[8 + len(data) // 3 :]


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: shutil.rmtree(folder / "tantivy"),
        overwrite("meta.json", garbage),
        overwrite("*.idx", lambda data: data[:10]),
        overwrite("*.term", middle_zeroed),
        lambda folder: shutil.rmtree(folder / "milvus.db"),
        overwrite("*.parquet", garbage),
        lambda folder: [file.unlink() for file in list(folder.rglob("*.parquet"))],
        overwrite("*", garbage),
    ],
    ids=["no tantivy", "meta", "postings", "terms", "no milvus", "segments", "no segments", "everything"],
)
async def test_a_lost_or_damaged_index_is_rebuilt_without_embedding_again(tmp_path, server, damage):
    await index_once(tmp_path, HANDBOOK, server.choice())
    damage(tmp_path / "indexes")
    assert len(passages_embedded(server)) == 4
    async with open_library(tmp_path, models=server.choice()) as library:
        await assert_in_step(library)
    assert len(passages_embedded(server)) == 4


@pytest.mark.parametrize("files_too", [False, True])
async def test_the_indexes_follow_a_database_restored_from_an_older_backup(tmp_path, server, files_too):
    await index_once(tmp_path, HANDBOOK, server.choice())
    backup = (tmp_path / "catalog.db").read_bytes()
    later = {"travel.md": "Trains only.", "pets.md": "No dogs.", "gym.md": "The gym is free."}
    await index_once(tmp_path, later, server.choice())
    (tmp_path / "catalog.db").write_bytes(backup)
    (tmp_path / "docs/pets.md").unlink()
    # These take the revisions and passage ids that the indexes know as other text.
    files = {f"bus-{number}.md": f"Bus {number} leaves at noon." for number in range(4)}
    await index_once(tmp_path, files | (HANDBOOK if files_too else {}), NO_MODELS)
    async with open_library(tmp_path, models=server.choice()) as library:
        await assert_in_step(library)
        assert await by_keywords(library, "dogs") == []
        assert by_vectors(library, "bus 2")[0] == "Bus 2 leaves at noon."


@pytest.mark.parametrize(("name", "dimension"), [("other", 256), ("words", 256), ("words", 128)])
async def test_another_embedder_is_noticed_even_under_the_same_name(tmp_path, server, name, dimension):
    loop, meanwhile = asyncio.get_running_loop(), []
    await index_once(tmp_path, HANDBOOK, server.choice())
    server.weights, server.dimension = "second", dimension

    def ask_meanwhile(texts):
        if any(text.startswith("Travel") for text in texts):
            meanwhile.append(asyncio.run_coroutine_threadsafe(by_keywords(library, "hotel"), loop).result())

    server.on_embedding = ask_meanwhile
    async with library_as_left(tmp_path, server.choice(embedder=name)) as library:
        await library.refresh()
        assert meanwhile == [["travel.md"]] and len(passages_embedded(server)) == 8
        assert by_vectors(library, "garage")[0] == "The garage opens at seven."
        assert len(library._searcher.semantics.index.entries._client.list_collections()) == 1
        await assert_in_step(library)


INDEXING = """
import asyncio, json, pathlib, sys
from index.search import upkeep
from tests.libraries import ModelChoice, open_library

async def index():
    async with open_library(pathlib.Path(sys.argv[1]), models=ModelChoice(**json.loads(sys.argv[2]))):
        pass

upkeep._DOCUMENTS_PER_UPSERT = 5
asyncio.run(index())
"""


async def test_indexing_killed_halfway_resumes_with_nothing_missing_or_doubled(tmp_path, server):
    files = {f"{number}.md": f"# Parking {number}\n\nBay {number} is free." for number in range(30)}
    write_files(tmp_path / "docs", files)
    halfway, killed = threading.Event(), threading.Event()

    def hold_halfway(_):
        if len(passages_embedded(server)) == 15:
            halfway.set()
            killed.wait(60)

    server.on_embedding = hold_halfway
    choice = server.choice()
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-c", INDEXING, tmp_path, json.dumps(vars(choice)), cwd=Path(__file__).parents[3]
    )
    reached = await asyncio.to_thread(halfway.wait, 60)
    process.kill()
    assert await process.wait() == -signal.SIGKILL and reached
    killed.set()
    (tmp_path / "docs/0.md").unlink()
    async with open_library(tmp_path, models=choice) as library:
        await assert_in_step(library)
        assert (await library.status()).passages == 29
    assert len(passages_embedded(server)) <= 35  # only the call that was cut off is repeated
