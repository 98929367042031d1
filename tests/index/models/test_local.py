"""The default models, for real."""

import os
import socket
import subprocess
import sys

import numpy as np
import pytest
from huggingface_hub import try_to_load_from_cache

from index.models.choice import DEFAULT_EMBEDDER, ModelChoice, pending_downloads
from index.models.loading import load_embedder
from index.search import model_start

FILLER = {"en": "The garden has many old trees and a pond. " * 70, "zh": "花园里有许多老树和一个池塘。" * 70}
QUESTION = "What is the hotel cap in London?"
ANSWER, OTHER = "The hotel cap in London is 220 pounds a night.", "Bicycles are kept behind the north gate."


@pytest.fixture
def embedder():
    return model_start.load_embedder(ModelChoice())


@pytest.fixture
def reranker():
    return model_start.load_reranker(ModelChoice())


def test_an_answer_scores_near_one_and_other_text_near_zero_in_either_language(embedder, reranker):
    for question in (QUESTION, "伦敦的酒店上限是多少？"):
        closeness = embedder.closeness(embedder.embed_queries([question])[0], embedder.embed_passages([ANSWER, OTHER]))
        for hit, miss in (closeness, reranker.score([(question, ANSWER), (question, OTHER)])):
            assert hit > 0.5 > miss


@pytest.mark.parametrize("language", FILLER)
def test_text_past_a_models_limit_still_counts(embedder, reranker, language):
    texts = [FILLER[language] + ending for ending in (ANSWER, OTHER)]
    with_answer, without = embedder.embed_passages(texts) @ embedder.embed_queries([QUESTION])[0]
    assert with_answer > without + 0.005
    with_answer, without = reranker.score([(QUESTION, text) for text in texts])
    assert with_answer > without + 0.2


def test_a_model_from_a_folder_is_the_same_model(embedder):
    folder = try_to_load_from_cache(DEFAULT_EMBEDDER, "config.json").removesuffix("config.json")
    choice = ModelChoice(embedder=folder, reranker=folder)
    assert pending_downloads(choice) == []
    assert np.allclose(load_embedder(choice).embed_passages([ANSWER]), embedder.embed_passages([ANSWER]), atol=1e-3)


def test_a_missing_folder_is_named():
    with pytest.raises(FileNotFoundError, match="/no/such/model is not a folder"):
        load_embedder(ModelChoice(embedder="/no/such/model"))


START = """
import sys
from index.models.loading import ModelChoice, load_embedder

sys.addaudithook(lambda event, _: event == "socket.getaddrinfo" and print("network"))
load_embedder(ModelChoice())
print("loaded")
try:
    load_embedder(ModelChoice(embedder="nobody/no-model"))
except Exception as error:
    print(type(error).__name__)
"""


def test_a_downloaded_model_needs_no_network_and_an_unreachable_hub_is_tried_once(embedder):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}", "no_proxy": "127.0.0.1"}
        run = subprocess.run([sys.executable, "-c", START], env=os.environ | hub, capture_output=True, timeout=120)
    assert run.stdout.decode().split() == ["loaded", "network", "ConnectError"], run.stderr.decode()
