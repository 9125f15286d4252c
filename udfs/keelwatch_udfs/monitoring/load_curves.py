"""Each sensor's healthy value at an operating point, and how unfamiliar that point is."""

import itertools
from dataclasses import dataclass

import numpy as np

from keelwatch_udfs.engine.storage import Array

FOLDS = 6
# Sensors wander from day to day, so a curve is learnt mostly from load changes within a stretch.
_BASELINE_DEMEANING = 0.85
_STRETCHES_PER_BASELINE = 12
_ROOT_OFFSET = 0.1  # keeps a reading around zero from counting for much more than others


@dataclass(frozen=True)
class LoadCurves:
    origin: Array  # the baseline's mean features
    weights: Array  # features by sensors
    level: Array
    doubt: Array  # turns features into independent errors of the curve
    offset: Array  # of sensors with a baseline of their own, from the others'
    is_rooted: Array  # sensors whose curve is that of their square root

    def expected(self, features: np.ndarray) -> np.ndarray:
        values = self.level + (features - self.origin) @ self.weights
        return (
            np.where(self.is_rooted, np.maximum(values, 0) ** 2 - _ROOT_OFFSET, values)
            + self.offset
        )

    def novelty(self, features: np.ndarray) -> np.ndarray:
        """Near zero where the engine has run for long, and one or more where it never has."""
        return np.asarray(np.linalg.norm((features - self.origin) @ self.doubt, axis=1))


@dataclass(frozen=True)
class HeldOut:
    """For each training row, what curves fitted without its block of time made of it."""

    expected: np.ndarray
    novelty: np.ndarray


def fit_curves(
    features: np.ndarray,
    values: np.ndarray,
    in_baseline: np.ndarray,
    anchors: np.ndarray,
    rows_per_sample: float,
    is_rooted: np.ndarray,
) -> tuple[LoadCurves, HeldOut]:
    """Bayesian ridge regression whose level is anchored to each sensor's `anchors` rows.

    Later rows teach only the shape of the curves, so a slow drift is never taken for normal.
    `rows_per_sample` consecutive rows count as one independent observation.
    """
    count, size = features.shape
    values = np.where(is_rooted, np.sqrt(np.maximum(values + _ROOT_OFFSET, 0)), values)
    stretch = np.arange(count) // max(2, in_baseline.sum() // _STRETCHES_PER_BASELINE)
    stretch = 2 * stretch + ~in_baseline
    fold = np.where(
        in_baseline,
        np.arange(count) * FOLDS // in_baseline.sum(),
        (np.arange(count) - in_baseline.sum()) * FOLDS // max(1, (~in_baseline).sum()),
    )
    # The first target is never missing, so its sums are those of the features alone.
    targets = np.column_stack([np.zeros(count), values])
    gram = _cross_products(features, targets, stretch, fold, in_baseline)
    anchors = np.column_stack([in_baseline, anchors]) & np.isfinite(targets)
    anchor = np.array(
        [_totals(features[fold == k], targets[fold == k], anchors[fold == k]) for k in range(FOLDS)]
    )
    prior = np.eye(size) * rows_per_sample / 64

    def solve(folds: np.ndarray) -> LoadCurves:
        g, a = gram[folds].sum(axis=0), anchor[folds].sum(axis=0)
        weights = np.linalg.solve(g[:, :, :size] + prior, g[:, :, size:])[:, :, 0]
        with np.errstate(invalid="ignore"):
            mean = a[:, :-1] / a[:, -1:]
        origin = mean[0, :size]
        level = mean[:, size] + ((origin - mean[:, :size]) * weights).sum(axis=1)
        doubt = np.linalg.cholesky(np.linalg.inv(g[0, :, :size] + prior) * prior[0, 0])
        return LoadCurves(
            origin, weights[1:].T.copy(), level[1:], doubt, np.zeros(len(is_rooted)), is_rooted
        )

    held_out = HeldOut(np.empty_like(values), np.empty(count))
    for k in range(FOLDS):
        curves, rows = solve(np.arange(FOLDS) != k), fold == k
        held_out.expected[rows] = curves.expected(features[rows])
        held_out.novelty[rows] = curves.novelty(features[rows])
    curves = solve(np.arange(FOLDS))
    # A sensor with a short history may have all of its baseline in one block.
    if (unknown := np.isnan(held_out.expected)).any():
        held_out.expected[unknown] = curves.expected(features)[unknown]
    return curves, held_out


def _totals(features: np.ndarray, targets: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """By target, over its counted rows: the sums of the features and of itself, and the count."""
    own = np.where(counted, targets, 0.0).sum(axis=0)
    return np.column_stack([counted.T @ features, own, counted.sum(axis=0)])


def _cross_products(
    features: np.ndarray,
    targets: np.ndarray,
    stretch: np.ndarray,
    fold: np.ndarray,
    in_baseline: np.ndarray,
) -> np.ndarray:
    """By fold and target, within stretches.

    A target counts only its known rows. Its columns are the features, then the target itself.
    """
    known = np.isfinite(targets)
    # Measured from the mean, so that taking a stretch's level out of a sum loses no precision.
    x, y = features - features.mean(axis=0), np.where(known, targets, 0.0)
    offset = y.sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    y = (y - offset) * known

    # A piece is a run of rows in one stretch and one fold. Arrays are pieces by targets.
    first = np.flatnonzero(np.diff(stretch * FOLDS + fold, prepend=-1))
    pieces = [slice(*ends) for ends in itertools.pairwise([*first, len(x)])]
    counts = np.array([known[rows].sum(axis=0) for rows in pieces])[:, :, None]
    totals = np.array(
        [np.column_stack([known[rows].T @ x[rows], y[rows].sum(axis=0)]) for rows in pieces]
    )
    levels = _levels(totals, counts, stretch[first], in_baseline[first])

    grams = []
    for k in range(FOLDS):
        rows, own = fold == k, fold[first] == k
        level, total = levels[own].swapaxes(0, 1), totals[own].swapaxes(0, 1)
        # The sum of (row - level)(row - level)', multiplied out.
        shift = level.mT @ (total - counts[own].swapaxes(0, 1) * level) + total.mT @ level
        grams.append(_products(x[rows], y[rows], known[rows]) - shift[:, :-1])
    return np.array(grams)


def _levels(
    totals: np.ndarray, counts: np.ndarray, stretch: np.ndarray, in_baseline: np.ndarray
) -> np.ndarray:
    """What is taken off each piece: its stretch's mean, but in the baseline not all of it."""

    def mean(pieces: np.ndarray) -> np.ndarray:
        return np.asarray(totals[pieces].sum(axis=0) / np.maximum(counts[pieces].sum(axis=0), 1))

    levels = np.array([mean(stretch == own) for own in stretch])
    levels[in_baseline] -= (1 - _BASELINE_DEMEANING) * (levels[in_baseline] - mean(in_baseline))
    return levels


def _products(x: np.ndarray, y: np.ndarray, known: np.ndarray) -> np.ndarray:
    """By target, x'[x y] over its known rows. Few are missing, so those are taken off the whole."""
    whole = x.T @ x
    squares = [whole - lost.T @ lost for lost in (x[~rows] for rows in known.T)]
    return np.dstack([np.array(squares), y.T @ x])
