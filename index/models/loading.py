"""Builds the chosen models. The libraries take seconds to import, so only what is needed is imported."""

from index.models.calibration import CalibratedEmbedder, CalibratedReranker
from index.models.choice import ModelChoice, locate


def load_embedder(choice: ModelChoice) -> CalibratedEmbedder:
    prompts = (choice.query_prompt, choice.passage_prompt)
    if choice.embedder_url:
        from index.models.remote import RemoteEmbedder

        return CalibratedEmbedder(RemoteEmbedder(choice.embedder_url, choice.embedder, choice.api_key, *prompts))
    name = locate(choice.embedder)
    from index.models.local import LocalEmbedder

    return CalibratedEmbedder(LocalEmbedder(name, *prompts))


def load_reranker(choice: ModelChoice) -> CalibratedReranker:
    if choice.reranker_url:
        from index.models.remote import RemoteReranker

        return CalibratedReranker(RemoteReranker(choice.reranker_url, choice.reranker, choice.api_key))
    name = locate(choice.reranker)
    from index.models.local import LocalReranker

    return CalibratedReranker(LocalReranker(name))
