"""Give piles of repeated rows a finite density.

A row with k copies has a k-distance of zero, which sends the LOF of everything near it to 1e9.
Such a row is treated as twice as tightly packed as the typical distinct row instead.
"""

import numpy as np

from keelwatch_udfs.lscp.lof import kth_distances
from keelwatch_udfs.lscp.neighbours import Search
from keelwatch_udfs.lscp.ordering import tree_order
from keelwatch_udfs.lscp.tree import coarsen, lay_out

# Rows closer than this share of the data's range are copies that differ by rounding.
_RESOLUTION = 1e-9
_SAMPLE_ROWS = 500
_SHARE_OF_SPACING = 0.5
# When every row is the same, the data offer no scale at all.
_SPACING_OF_ONE_ROW = 1.0


def spread_repeats(points: np.ndarray, k_distances: np.ndarray, ks: np.ndarray) -> np.ndarray:
    """`k_distances` with each zero replaced; all other values stay as they are."""
    resolution = _resolution(points)
    is_pile = k_distances <= resolution
    if not is_pile.any():
        return k_distances
    spacing = _typical_k_distances(_distinct(points, resolution), ks)
    return np.where(is_pile, _SHARE_OF_SPACING * spacing, k_distances)


def _resolution(points: np.ndarray) -> float:
    # Inner quantiles, so that one wild reading does not turn all other rows into copies.
    low = np.quantile(points, 0.05, axis=0, method="higher")
    high = np.quantile(points, 0.95, axis=0, method="lower")
    return _RESOLUTION * max(float((high - low).max()), 0.0)


def _distinct(points: np.ndarray, resolution: float) -> np.ndarray:
    # Cells are centred on the median, where a pile that holds most of the rows lies.
    cells = np.rint((points - np.median(points, axis=0)) / resolution) if resolution else points
    return points[np.unique(cells, axis=0, return_index=True)[1]]


def _typical_k_distances(distinct: np.ndarray, ks: np.ndarray) -> np.ndarray:
    if len(distinct) == 1:
        return np.full(len(ks), _SPACING_OF_ONE_ROW)
    # Reaching past half of the rows would measure the outliers. Rank 1 is the row itself.
    ranks = np.minimum(ks, max((len(distinct) - 1) // 2, 1)) + 1
    depth = int(ranks.max())
    sample = distinct[:: 1 + len(distinct) // _SAMPLE_ROWS].copy()
    centre = np.median(distinct, axis=0)
    tree = lay_out(coarsen(distinct, centre), tree_order(distinct, depth))
    neighbours = Search(distinct, centre, sample).ranked(tree, depth)
    return np.median(kth_distances(distinct, sample, neighbours, ranks), axis=0)
