import shutil
import threading

from index import probing
from index.search import upkeep
from tests.index.search.looking import HANDBOOK, assert_in_step, library_as_left
from tests.libraries import NO_MODELS, open_library, write_files

HEALTHY = dict.fromkeys(["tantivy", "embedder", "reranker", "milvus", "sources"])


async def faults(library):
    return {part: fault for part, fault in (await library.probe()).items() if fault}


async def test_each_fault_is_put_on_its_own_part_and_clears_at_once(tmp_path, server):
    async with open_library(tmp_path, HANDBOOK, server.choice()) as library:
        assert await library.probe() == HEALTHY

        server.is_down = True
        for _ in range(4):  # until the breakers are open
            found = await faults(library)
            assert found.keys() == {"embedder", "reranker"} and "FOOTNOTE_EMBEDDER_URL" in found["embedder"]
        server.is_down = False

        (tmp_path / "docs").rename(tmp_path / "away")
        [(part, fault)] = (await faults(library)).items()
        assert part == "sources" and f"docs at {tmp_path}/docs cannot be reached (No such file" in fault
        (tmp_path / "docs").mkdir()
        await library.refresh()
        assert "suddenly empty" in (await faults(library))["sources"]
        (tmp_path / "away").replace(tmp_path / "docs")
        (tmp_path / "docs/link.md").symlink_to("leave.md")
        await library.refresh()
        assert await library.probe() == HEALTHY


async def test_a_keyword_index_lost_while_running_is_reported_and_rebuilt(tmp_path, server, monkeypatch):
    monkeypatch.setattr(upkeep, "_CHECK_SECONDS", 0)
    async with open_library(tmp_path, HANDBOOK, server.choice()) as library:
        shutil.rmtree(tmp_path / "indexes/tantivy")
        assert list(await faults(library)) == ["tantivy"]
        await library.refresh(ingest=False)
        await assert_in_step(library)

        next((tmp_path / "indexes/tantivy").rglob("meta.json")).write_text("damaged")
        await library.refresh(ingest=False)
        await assert_in_step(library)
        assert await library.probe() == HEALTHY


async def test_what_cannot_be_tried_is_left_out_and_what_hangs_is_given_up_on(tmp_path, server, monkeypatch):
    monkeypatch.setattr(probing, "_SECONDS", 0.5)
    answer = threading.Event()
    server.on_embedding = lambda _: answer.wait(30)
    async with library_as_left(tmp_path, server.choice(), HANDBOOK) as library:
        assert await library.probe() == {"tantivy": None, "sources": None}
        answer.set()
        await library.refresh()
        answer.clear()
        assert "no answer within" in (await faults(library))["embedder"]
        answer.set()


async def test_missing_models_are_no_fault_of_milvus_and_lag_ends_with_catching_up(tmp_path):
    async with open_library(tmp_path, HANDBOOK, NO_MODELS) as library:
        found = await library.probe()
        assert "milvus" not in found and "is not a folder" in found["embedder"]
        assert await library.lag() == 0
        write_files(tmp_path / "docs", {"pets.md": "No dogs."})
        await library._keeper.intake.scan()
        assert await library.lag() > 0
        await library.refresh(ingest=False)
        assert await library.lag() == 0
