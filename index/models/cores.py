"""Runs a model's batches side by side, each on one core.

PyTorch would split every small operation among the cores and wait for the slowest. That takes half as long again
on an idle machine, and many times as long once anything else is running.
"""

import math
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np
import torch
from sentence_transformers import CrossEncoder, SentenceTransformer
from sentence_transformers.util import batch_to_device

from index.models.ports import Vectors

tokenizing = threading.Lock()  # tokenizers are not thread-safe
_GPU_BATCH = 32
_cores = cache(torch.get_num_threads)  # asked before any thread is kept to one


def run(
    model: SentenceTransformer | CrossEncoder, inputs: Sequence[Any], output: str, prompt: str | None, most: int
) -> Vectors:
    """A row for each text or pair. A core takes at `most` so many at once."""

    def forward(numbers: list[int]) -> torch.Tensor:
        with tokenizing:
            features = model.preprocess([inputs[number] for number in numbers], prompt=prompt)
        with torch.inference_mode():
            rows: torch.Tensor = model(batch_to_device(features, model.device))[output]
            return rows.float().cpu()

    lanes, size = 1, _GPU_BATCH
    if model.device.type == "cpu":
        lanes, size = _cores(), min(most, math.ceil(len(inputs) / _cores()))
    # Like lengths waste the least on padding, and the cores finish together if the longest go first.
    order = sorted(range(len(inputs)), key=lambda number: len(str(inputs[number])), reverse=True)
    batches = [order[start : start + size] for start in range(0, len(order), size)]
    return np.concatenate(list(_threads(lanes).map(forward, batches)), dtype=np.float32)[np.argsort(order)]


@cache
def _threads(count: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(count, "model", torch.set_num_threads, (1,))
