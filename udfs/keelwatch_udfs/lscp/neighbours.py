"""Exact nearest neighbours: float32 draws up a short list, float64 and the row number decide."""

from typing import NamedTuple

import numpy as np

from keelwatch_udfs.lscp.lanes import kernel
from keelwatch_udfs.lscp.shortlist import Scratch, scratch_for, shortlist
from keelwatch_udfs.lscp.tree import Tree, coarsen


class Search:
    """Searches among `points` for the neighbours of `queries`; both C-contiguous float64.

    Each `tree` is laid out from a `tree_order` for at least the same `k`.
    """

    def __init__(self, points: np.ndarray, centre: np.ndarray, queries: np.ndarray) -> None:
        self._exact = _Exact(points, queries)
        self._coarse_queries = coarsen(queries, centre)

    def ranked(self, tree: Tree, k: int) -> np.ndarray:
        """Each query's `k` nearest rows over the tree's columns, nearest first."""
        return self._find(tree, k, rank=True)

    def unranked(self, tree: Tree, k: int) -> np.ndarray:
        """The same rows in no particular order."""
        return self._find(tree, k, rank=False)

    def _find(self, tree: Tree, k: int, *, rank: bool) -> np.ndarray:
        queries = self._coarse_queries.take(tree.columns, axis=1)
        found = np.empty((len(queries), k), np.int32)
        _find_all(tree, queries, self._exact, rank, scratch_for(tree), np.empty(k), found)
        return found


class _Exact(NamedTuple):
    points: np.ndarray
    queries: np.ndarray


@kernel
def _find_all(
    tree: Tree,
    queries: np.ndarray,
    exact: _Exact,
    rank: bool,
    scratch: Scratch,
    distances: np.ndarray,
    found: np.ndarray,
) -> None:
    k, columns = found.shape[1], tree.columns
    for query in range(len(queries)):
        # Shapley values change one feature at a time, which many subspaces do not see.
        if query and _are_same(exact.queries[query], exact.queries[query - 1], columns):
            for place in range(k):
                found[query, place] = found[query - 1, place]
            continue
        count = shortlist(tree, queries[query], k, scratch)
        if rank or count > k:
            candidates = scratch.rows[:count]
            _rank(exact.points, exact.queries[query], columns, candidates, distances, found[query])
        else:
            for place in range(k):
                found[query, place] = scratch.rows[place]


@kernel
def _are_same(one: np.ndarray, other: np.ndarray, columns: np.ndarray) -> bool:
    differences = 0
    for column in columns:
        differences += one[column] != other[column]
    return differences == 0


@kernel
def _rank(
    points: np.ndarray,
    query: np.ndarray,
    columns: np.ndarray,
    candidates: np.ndarray,
    distances: np.ndarray,
    best: np.ndarray,
) -> None:
    """Fill `best` with the first candidates by distance, then row number (an insertion sort)."""
    k = len(best)
    for seen in range(len(candidates)):
        row = candidates[seen]
        distance = 0.0
        for column in columns:
            gap = points[np.uint32(row), np.uint32(column)] - query[np.uint32(column)]
            distance += gap * gap
        place = min(seen, k)
        while place > 0:
            ahead = np.uint64(place - 1)
            if distances[ahead] < distance or (distances[ahead] == distance and best[ahead] < row):
                break
            if place < k:
                distances[np.uint64(place)], best[np.uint64(place)] = distances[ahead], best[ahead]
            place -= 1
        if place < k:
            distances[place], best[place] = distance, row
