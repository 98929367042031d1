"""Vectors at one byte a dimension, all in memory and all compared on each search: for more than Milvus Lite can take.

One thread may change them while any number search, as a block is replaced and never changed.
"""

import os
import shutil
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby
from pathlib import Path

import numpy as np
import simsimd
from numpy.typing import NDArray

from index.catalog.records import Change
from index.models.ports import Scores, Vectors

DOCUMENTS_PER_BLOCK = 1000  # a change to one of them writes the whole block's file anew
_Labels = NDArray[np.void]
_LABEL = np.dtype([("passage", "<i8"), ("document", "<i8"), ("revision", "<i8"), ("scope", "S16"), ("scale", "<f4")])


@dataclass(frozen=True)
class _Block:
    labels: _Labels
    codes: NDArray[np.int8]  # times its label's scale, a row is the vector

    def without(self, unwanted: NDArray[np.bool_]) -> "_Block":
        return _Block(self.labels[~unwanted], self.codes[~unwanted]) if unwanted.any() else self

    def nearest(self, code: NDArray[np.int8], barred: set[bytes], limit: int) -> list[tuple[float, int]]:
        """Scores and passages, in no order."""
        scores = np.asarray(simsimd.cdist(code, self.codes, "dot", out_dtype="float32"))[0] * self.labels["scale"]
        scopes, scope_of_row = self._scopes
        if not barred.isdisjoint(scopes):
            scores[np.array([scope in barred for scope in scopes])[scope_of_row]] = -np.inf
        best = np.argpartition(-scores, min(limit, len(scores)) - 1)[:limit]
        best = best[scores[best] > -np.inf]
        return list(zip(scores[best].tolist(), self.labels["passage"][best].tolist(), strict=True))

    @cached_property
    def _scopes(self) -> tuple[list[bytes], NDArray[np.intp]]:
        scopes, scope_of_row = np.unique(self.labels["scope"], return_inverse=True)
        return scopes.tolist(), scope_of_row


class PackedEntries:
    """What is added reaches the disk with the next deletion, which ends each round of the upkeep."""

    def __init__(self, folder: Path) -> None:
        """Raises if a file is damaged: each has a checksum."""
        self._folder = folder
        self._blocks = {int(file.stem): _read(file) for file in folder.glob("*.npz")}
        self._saved = dict(self._blocks)

    def prepare(self) -> None:
        """Creates its folder, and deletes those of other models."""
        self._folder.mkdir(parents=True, exist_ok=True)
        for other in set(self._folder.parent.iterdir()) - {self._folder}:
            shutil.rmtree(other, ignore_errors=True)

    def exists(self) -> bool:
        return True

    is_loaded = exists

    def clear(self) -> None:
        self._drop(lambda labels: np.ones(len(labels), bool))

    def steps_to_add(self, changes: Sequence[Change], vectors: Mapping[int, Vectors]) -> list[Callable[[], object]]:
        in_order = sorted((change for change in changes if change.passages), key=lambda change: change.document_id)
        by_block = groupby(in_order, lambda change: change.document_id // DOCUMENTS_PER_BLOCK)
        return [partial(self._add, number, list(group), vectors) for number, group in by_block]

    def drop_replaced(self, document_ids: Collection[int], up_to: int) -> None:
        self._drop(lambda labels: np.isin(labels["document"], list(document_ids)) & (labels["revision"] <= up_to))

    def drop_newer_than(self, revision: int) -> None:
        self._drop(lambda labels: labels["revision"] > revision)

    def drop_older_than(self, revision: int) -> None:
        self._drop(lambda labels: labels["revision"] < revision)

    def count(self) -> int:
        return sum(len(block.labels) for block in list(self._blocks.values()))

    def nearest(self, query: Vectors, barred_scopes: Collection[str], limit: int) -> list[int]:
        """The passage of each of the nearest entries, best first."""
        code, barred = _pack(query[None])[0], {scope.encode() for scope in barred_scopes}
        blocks = (block for block in list(self._blocks.values()) if len(block.labels))
        found = sorted((hit for block in blocks for hit in block.nearest(code, barred, limit)), reverse=True)
        return [passage for _, passage in found[:limit]]

    def close(self) -> None:
        """There is no connection to end."""

    def _add(self, number: int, changes: Sequence[Change], vectors: Mapping[int, Vectors]) -> None:
        passages = [(change, stored) for change in changes for stored in change.passages]
        rows = [vectors[stored.id] for _, stored in passages]
        labels = np.array([(s.id, c.document_id, c.revision, s.document.scope.key, 0) for c, s in passages], _LABEL)
        labels = labels.repeat([len(each) for each in rows])
        codes, labels["scale"] = _pack(np.concatenate(rows))
        if old := self._blocks.get(number):
            kept = old.without(np.isin(old.labels["passage"], labels["passage"]))
            labels, codes = np.concatenate((kept.labels, labels)), np.concatenate((kept.codes, codes))
        self._saved.pop(number, None)  # so that the old block's memory is free
        self._blocks[number] = _Block(labels, codes)

    def _drop(self, is_unwanted: Callable[[_Labels], NDArray[np.bool_]]) -> None:
        for number in list(self._blocks):
            block = self._blocks[number] = self._blocks[number].without(is_unwanted(self._blocks[number].labels))
            if block is not self._saved.get(number):
                _write(self._folder / f"{number}.npz", block)
                self._saved[number] = block


def census(parent: Path, prefix: str) -> tuple[str, int] | None:
    """The name of the catalog's folder and its number of entries, if it has one. The vectors stay on the disk."""
    for folder in parent.glob(f"{prefix}*"):
        return folder.name, sum(map(_length, folder.glob("*.npz")))
    return None


def _pack(vectors: Vectors) -> tuple[NDArray[np.int8], Scores]:
    scales = np.maximum(np.abs(vectors).max(axis=1), 1e-9) / 127
    return np.rint(vectors / scales[:, None]).astype(np.int8), scales


def _read(file: Path) -> _Block:
    with file.open("rb") as content, np.load(content) as arrays:
        return _Block(arrays["labels"], arrays["codes"])


def _length(file: Path) -> int:
    with file.open("rb") as content, np.load(content) as arrays:
        return len(arrays["labels"])


def _write(file: Path, block: _Block) -> None:
    unfinished = file.with_suffix(".unfinished")
    with unfinished.open("wb") as content:
        np.savez(content, labels=block.labels, codes=block.codes)
        content.flush()
        os.fsync(content.fileno())  # the catalog is about to record that it is there
    unfinished.replace(file)
