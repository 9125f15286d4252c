"""Lay ordered rows out as a two-level tree: 32 points to a leaf, 32 leaves to a group."""

from typing import NamedTuple

import numpy as np

from keelwatch_udfs.lscp.lanes import LANES, kernel, lane_max, lane_min
from keelwatch_udfs.lscp.ordering import NO_ROW

# Squares of coarse coordinates, and their sums, must fit a float32.
COARSE_LIMIT = 1e17


class Tree(NamedTuple):
    """Coarse points and bounding boxes, each (blocks, columns, LANES) with NaN in empty lanes."""

    columns: np.ndarray
    rows: np.ndarray
    points: np.ndarray
    leaf_low: np.ndarray
    leaf_high: np.ndarray
    group_low: np.ndarray
    group_high: np.ndarray


def coarsen(points: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Points as float32, centred first so that a large offset does not use up the precision."""
    coarse = np.empty(points.shape, np.float32)
    _centre_and_clip(points, centre, coarse)
    return coarse


def lay_out(coarse: np.ndarray, order: np.ndarray, subspace: np.ndarray | None = None) -> Tree:
    """The tree over a mask of the columns of `coarse`, or all, from the result of `tree_order`."""
    columns = np.arange(coarse.shape[1]) if subspace is None else np.flatnonzero(subspace)
    rows = order[: np.count_nonzero(order != NO_ROW)]
    points = _empty_blocks(len(rows), len(columns))
    _gather(coarse, columns, rows, points)
    leaves = _enclose(points, points)
    return Tree(columns, rows, points, *leaves, *_enclose(*leaves))


def _empty_blocks(items: int, columns: int) -> np.ndarray:
    blocks = np.empty((-(-items // LANES), columns, LANES), np.float32)
    blocks[-1] = np.nan
    return blocks


def _enclose(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    outer_low, outer_high = _empty_blocks(*low.shape[:2]), _empty_blocks(*low.shape[:2])
    _fill_boxes(low, high, outer_low, outer_high)
    return outer_low, outer_high


@kernel
def _centre_and_clip(points: np.ndarray, centre: np.ndarray, coarse: np.ndarray) -> None:
    for row in range(len(points)):
        for column in range(len(centre)):
            value = points[row, column] - centre[column]
            coarse[row, column] = min(max(value, -COARSE_LIMIT), COARSE_LIMIT)


@kernel
def _gather(coarse: np.ndarray, columns: np.ndarray, rows: np.ndarray, points: np.ndarray) -> None:
    for leaf in range(len(points)):
        members = rows[leaf * LANES : (leaf + 1) * LANES]
        for place in range(len(columns)):
            column = np.uint32(columns[place])  # Unsigned indices skip the check for negative ones.
            for lane in range(len(members)):
                points[leaf, place, lane] = coarse[np.uint32(members[lane]), column]


@kernel
def _fill_boxes(
    low: np.ndarray, high: np.ndarray, outer_low: np.ndarray, outer_high: np.ndarray
) -> None:
    blocks, columns, _ = low.shape
    for block in range(blocks):
        for column in range(columns):
            start = (block * columns + column) * LANES
            outer_low[block // LANES, column, block % LANES] = lane_min(low, start)
            outer_high[block // LANES, column, block % LANES] = lane_max(high, start)
