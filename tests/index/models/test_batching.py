import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from index.models.batching import Batcher


def test_questions_that_wait_together_share_a_call_and_each_gets_its_own_vectors():
    calls = []

    def embed(texts):
        calls.append(texts)
        while len(calls) == 1 and len(texts) // 2 + len(batcher._waiting) < 8:
            time.sleep(0.001)
        return np.array([[float(text)] for text in texts])

    batcher = Batcher(embed)
    with ThreadPoolExecutor(8) as threads:
        results = list(threads.map(lambda n: batcher.embed([str(n), str(-n)]), range(8)))
    assert [rows.tolist() for rows in results] == [[[n], [-n]] for n in range(8)]
    assert len(calls) <= 2


def test_a_failure_reaches_the_caller_and_not_the_next():
    batcher = Batcher(lambda texts: np.array([[float(text)] for text in texts]))
    with pytest.raises(ValueError):
        batcher.embed(["x"])
    assert batcher.embed(["1"]).tolist() == [[1]]
