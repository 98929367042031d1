"""Models that run in this process, through sentence-transformers. They use a GPU if there is one."""

import gc
from collections.abc import Callable, Sequence
from typing import TypeVar

import huggingface_hub
import numpy as np
import torch
import transformers
from huggingface_hub import constants
from sentence_transformers import CrossEncoder, SentenceTransformer

from index.models import cores
from index.models.ports import Scores, Vectors, unit_length

Model = TypeVar("Model", SentenceTransformer, CrossEncoder)

_LONGEST_INPUT = 512  # attention's cost grows with the square, whatever the model allows
_SPECIAL_TOKENS = 8
_TEXTS_AT_ONCE = 8


class LocalEmbedder:
    def __init__(self, name: str, query_prompt: str | None, passage_prompt: str | None) -> None:
        self._model = _load(SentenceTransformer, name)
        prompts = self._model.prompts
        self._query_prompt = query_prompt or prompts.get("query") or ""
        self._passage_prompt = passage_prompt or prompts.get("document") or prompts.get("passage") or ""

    def embed_queries(self, texts: Sequence[str]) -> Vectors:
        return self._embed(texts, self._query_prompt)

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        return self._embed(texts, self._passage_prompt)

    def _embed(self, texts: Sequence[str], prompt: str) -> Vectors:
        """A text longer than the model reads is the mean of its windows."""
        room = _room(self._model) - _tokens(self._model, prompt)
        windows = [_windows(self._model, text, room) for text in texts]
        flat = [window for group in windows for window in group]
        vectors = cores.run(self._model, flat, "sentence_embedding", prompt, _TEXTS_AT_ONCE)
        return unit_length(np.add.reduceat(vectors[:, : self._model.truncate_dim], _starts(windows)))


class LocalReranker:
    def __init__(self, name: str) -> None:
        self._model = _load(CrossEncoder, name)
        self._prompt = self._model.prompts.get(self._model.default_prompt_name or "")
        gc.freeze()  # or each full collection walks the libraries' objects, and stops every thread meanwhile

    def score(self, pairs: Sequence[tuple[str, str]]) -> Scores:
        """A pair longer than the model reads scores as its best windows do."""
        half = _room(self._model) // 2
        windows = [
            [(q, t) for q in _windows(self._model, question, half) for t in _windows(self._model, text, half)]
            for question, text in pairs
        ]
        flat = [window for group in windows for window in group]
        scores = cores.run(self._model, flat, "scores", self._prompt, most=1)
        return np.maximum.reduceat(scores.reshape(len(flat)), _starts(windows))


def _load(kind: Callable[..., Model], name: str) -> Model:
    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    constants.HF_HUB_DISABLE_TELEMETRY = True  # it calls the hub even for a model that is on disk
    options = {"model_kwargs": {"dtype": _fastest_type()}}
    try:
        return kind(name, local_files_only=True, **options).eval()  # once downloaded, no network is needed
    except (OSError, ValueError):
        # An unreachable hub fails here at once; the download would try each file for 23 seconds.
        huggingface_hub.get_session().head(constants.ENDPOINT, timeout=constants.HF_HUB_ETAG_TIMEOUT)
        return kind(name, **options).eval()


def _fastest_type() -> torch.dtype:
    """Half precision is almost three times as fast on processors built for it, and far slower on others."""
    return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


def _room(model: SentenceTransformer | CrossEncoder) -> int:
    return min(model.max_seq_length or _LONGEST_INPUT, _LONGEST_INPUT) - _SPECIAL_TOKENS


def _windows(model: SentenceTransformer | CrossEncoder, text: str, room: int) -> list[str]:
    """The text in parts of at most `room` tokens, so that none of it is cut off."""
    if len(text.encode()) < room or _tokens(model, text) <= room:
        return [text]
    middle = len(text) // 2
    overlap = len(text) // 16
    return _windows(model, text[: middle + overlap], room) + _windows(model, text[middle - overlap :], room)


def _tokens(model: SentenceTransformer | CrossEncoder, text: str) -> int:
    with cores.tokenizing:
        return len(model.tokenizer.tokenize(text))


def _starts(groups: Sequence[Sequence[object]]) -> list[int]:
    return [int(start) for start in np.cumsum([0, *map(len, groups[:-1])])]
