"""Each sensor's healthy value at an operating point, and how unfamiliar that point is."""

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
    is_rooted: Array  # sensors whose curve is that of their square root

    def expected(self, features: np.ndarray) -> np.ndarray:
        values = self.level + (features - self.origin) @ self.weights
        return np.where(self.is_rooted, np.maximum(values, 0) ** 2 - _ROOT_OFFSET, values)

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
    rows_per_sample: float,
    is_rooted: np.ndarray,
) -> tuple[LoadCurves, HeldOut]:
    """Bayesian ridge regression whose level is anchored to the baseline rows.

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
    known = np.isfinite(values)
    everything = np.column_stack([np.ones(count, dtype=bool), known])
    targets = np.column_stack([np.zeros(count), values])
    sums = [
        _sums(features[rows], targets[rows, i], stretch[rows], fold[rows], in_baseline[rows])
        for i, rows in enumerate(everything.T)
    ]
    gram, anchor = (np.stack(part, axis=1) for part in zip(*sums, strict=True))
    prior = np.eye(size) * rows_per_sample / 64

    def solve(folds: np.ndarray) -> LoadCurves:
        g, a = gram[folds].sum(axis=0), anchor[folds].sum(axis=0)
        weights = np.linalg.solve(g[:, :size, :size] + prior, g[:, :size, size:])[:, :, 0]
        with np.errstate(invalid="ignore"):
            mean = a[:, :-1] / a[:, -1:]
        origin = mean[0, :size]
        level = mean[:, size] + ((origin - mean[:, :size]) * weights).sum(axis=1)
        doubt = np.linalg.cholesky(np.linalg.inv(g[0, :size, :size] + prior) * prior[0, 0])
        return LoadCurves(origin, weights[1:].T.copy(), level[1:], doubt, is_rooted)

    held_out = HeldOut(np.empty_like(values), np.empty(count))
    for k in range(FOLDS):
        curves, rows = solve(np.arange(FOLDS) != k), fold == k
        held_out.expected[rows] = curves.expected(features[rows])
        held_out.novelty[rows] = curves.novelty(features[rows])
    return solve(np.arange(FOLDS)), held_out


def _sums(
    features: np.ndarray,
    target: np.ndarray,
    stretch: np.ndarray,
    fold: np.ndarray,
    in_baseline: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """By fold: cross products within stretches, and the baseline's totals and row count."""
    rows = np.column_stack([features, target])
    gram = np.zeros((FOLDS, rows.shape[1], rows.shape[1]))
    anchor = np.zeros((FOLDS, rows.shape[1] + 1))
    if not in_baseline.any():
        return gram, anchor
    starts = np.flatnonzero(np.diff(stretch, prepend=-1))
    lengths = np.diff(starts, append=len(rows))
    means = np.repeat(np.add.reduceat(rows, starts) / lengths[:, None], lengths, axis=0)
    between = (means - rows[in_baseline].mean(axis=0)) * in_baseline[:, None]
    within = rows - means + (1 - _BASELINE_DEMEANING) * between
    for k in range(FOLDS):
        part, base = within[fold == k], rows[(fold == k) & in_baseline]
        gram[k] = part.T @ part
        anchor[k] = [*base.sum(axis=0), len(base)]
    return gram, anchor
