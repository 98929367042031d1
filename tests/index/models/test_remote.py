import httpx2
import numpy as np
import pytest

from index.models.loading import load_embedder, load_reranker
from index.models.ports import unit_length
from tests.stand_ins.model_server import ModelServer


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running


@pytest.mark.parametrize("most_texts", [32, 10], ids=["TEI", "DashScope"])
def test_vectors_come_back_in_order_across_batches_and_with_their_prompts(server, most_texts):
    server.most_texts = most_texts
    embedder = load_embedder(server.choice(query_prompt="query: ", passage_prompt="passage: "))
    texts = [f"form {number}" for number in range(70)]
    expected = unit_length(np.array([server.vector(f"passage: {text}") for text in texts]))
    assert np.allclose(embedder.embed_passages(texts), expected)
    embedder.embed_queries(["which form?"])
    assert server.embedded[-1] == "query: which form?"


@pytest.mark.parametrize("path", ["/rerank", "/v1/rerank"], ids=["TEI", "vLLM, Cohere and Jina"])
def test_each_pair_gets_its_own_score_in_both_dialects(server, path):
    server.most_texts = 10
    reranker = load_reranker(server.choice(reranker_url=server.url + path))
    pairs = [("hotel cap", "No dogs.")] * 70
    pairs[41], pairs[3] = ("hotel cap", "The hotel cap is 150."), ("dogs", "No dogs.")
    assert list(np.argsort(-reranker.score(pairs))[:2]) == [41, 3]


@pytest.mark.parametrize("load", [load_embedder, load_reranker])
def test_a_wrong_key_is_an_error_that_does_not_show_it(server, load):
    with pytest.raises(httpx2.HTTPStatusError, match="401") as raised:
        load(server.choice(api_key="hush"))
    assert "hush" not in str(raised.value)


@pytest.mark.parametrize("load", [load_embedder, load_reranker])
def test_a_model_that_cannot_tell_answers_from_other_text_is_refused(server, load):
    server.vector = lambda _: np.ones(8, np.float32)
    with pytest.raises(ValueError, match="not a retrieval model"):
        load(server.choice())
