"""Every signal's expected value from one set of operating inputs, with its uncertainty."""

from dataclasses import dataclass

import numpy as np

from keelwatch_udfs.engine.storage import Array
from keelwatch_udfs.monitoring.contrasts import Contrasts, contrast, most_witnesses
from keelwatch_udfs.monitoring.load_curves import FOLDS, HeldOut, LoadCurves, fit_curves
from keelwatch_udfs.monitoring.operating_point import BUMP_WIDTH, OperatingPoint
from keelwatch_udfs.monitoring.own_baselines import (
    anchor_rows,
    are_partial,
    centred,
    known_loads,
    shaped_like_siblings,
)
from keelwatch_udfs.monitoring.quantities import Quantities
from keelwatch_udfs.monitoring.signals import Signal
from keelwatch_udfs.preparation.windows import Windows

# The share of a sensor's change with load by which its curve may be off at an unseen load.
_CURVE_ERROR = 0.12
# Wander gets mistaken for an effect of load, and extrapolation magnifies the mistake.
_WANDER_IN_CURVE = 5.0
# Novelty beyond what is usual. Curves bend most towards full load.
_PER_LOG_LOAD_BELOW, _PER_LOG_LOAD_ABOVE, _MOST_OF_LOAD, _PER_INPUT_OUTSIDE = 1.0, 6.0, 1.5, 0.2
_SIBLINGS_SHARE = 0.2  # their curves bend alike
_UNUSUAL_SHARE, _USUAL_AFTER_SECONDS = 0.04, 6 * 3600
# An input's effect is learnt from day to day, and over the seasons may differ by this share.
_SEASON_ERROR = 0.2
# Before any start has been seen, a warm-up may be off by this many curve errors.
_WARMING_GUESS, _GUESS_WORTH_STARTS, _SECONDS_PER_START = 1.5, 1.0, 900.0


@dataclass
class Deviations:
    """Arrays of windows by signals. `residual` is NaN where a signal cannot be judged."""

    actual: np.ndarray
    scale: np.ndarray
    blameless: np.ndarray
    residual: np.ndarray
    # Independent errors that the model itself may be making, on a third axis. They keep their
    # sign while conditions stay the same, so they cancel out of a change but not out of a level.
    doubt: np.ndarray
    novelty: np.ndarray  # by window
    on_curve: np.ndarray  # windows by quantities: what the load alone predicts


@dataclass(frozen=True)
class Slopes:
    """How much of each witness is taken off its signal: signals by witnesses."""

    mean: Array
    doubt: Array  # a square root of each signal's posterior covariance
    swing: Array  # how far the witness usually moves, for when it is missing

    def explained(self, witnesses: np.ndarray) -> np.ndarray:
        """Rows by signals: the deviation that the witnesses account for."""
        return np.asarray(np.einsum("rsw,sw->rs", witnesses, self.mean))


@dataclass(frozen=True)
class Expectation:
    point: OperatingPoint
    curves: LoadCurves
    slopes: Slopes
    curve_error: Array  # by signal, at a novelty of one
    warming_error: Array  # by signal, just after a start
    season_error: Array  # inputs by signals
    usual_log_loads: tuple[float, float]
    usual_seasons: Array  # the lowest and highest, by input
    known_log_loads: Array  # the lowest and highest, by quantity

    def deviations(
        self,
        signals: tuple[Signal, ...],
        quantities: Quantities,
        windows: Windows,
        values: np.ndarray,
    ) -> Deviations:
        features = self.point.features(windows)
        log_load, (lowest, highest) = self.point.log_load(windows), self.known_log_loads
        if np.isfinite(lowest).any():
            is_unknown = (log_load[:, None] < lowest) | (log_load[:, None] > highest)
            values = np.where(is_unknown, np.nan, values)
        contrasts = contrast(signals, quantities, values, self.curves.expected(features))
        season = self.point.season(windows)
        # Passing through a load on the way to another teaches less than the curves take it to.
        lowest, highest = self.usual_log_loads
        beyond = np.maximum(
            _PER_LOG_LOAD_BELOW * (lowest - log_load), _PER_LOG_LOAD_ABOVE * (log_load - highest)
        )
        unseen = np.linalg.norm(
            _PER_INPUT_OUTSIDE * (season - season.clip(*self.usual_seasons)), axis=1
        )
        novelty, beyond = (
            np.hypot(self.curves.novelty(features), unseen),
            beyond.clip(0, _MOST_OF_LOAD),
        )
        shares = [_SIBLINGS_SHARE if signal.detector == "siblings" else 1 for signal in signals]
        by_signal = np.hypot(novelty[:, None], np.outer(beyond, shares))
        off_season = np.sqrt(season**2 @ self.season_error**2)
        lasting = np.hypot(self._warming_doubt(windows), off_season)
        return _deviations(self, contrasts, by_signal, log_load, lasting)

    def _warming_doubt(self, windows: Windows) -> np.ndarray:
        return np.outer(self.point.warming(windows), self.warming_error)

    def unseen_deviations(
        self,
        signals: tuple[Signal, ...],
        quantities: Quantities,
        windows: Windows,
        values: np.ndarray,
        held_out: HeldOut,
    ) -> Deviations:
        """Those of the training windows under blocked cross-validation, for calibration."""
        contrasts = contrast(signals, quantities, values, held_out.expected)
        log_load, warming = self.point.log_load(windows), self._warming_doubt(windows)
        return _deviations(self, contrasts, held_out.novelty[:, None], log_load, warming)


def _deviations(
    expectation: Expectation,
    contrasts: Contrasts,
    novelty: np.ndarray,
    log_load: np.ndarray,
    of_conditions: np.ndarray,
) -> Deviations:
    slopes, absent = expectation.slopes, np.isnan(contrasts.witnesses)
    witnesses = np.where(absent, 0.0, contrasts.witnesses)
    off_curve = novelty * expectation.curve_error
    # A missing witness is guessed from its own witnesses, and its curve's error no longer cancels.
    signal, place, row = np.nonzero(absent.transpose(1, 2, 0))
    own, slope = contrasts.witness_signals[signal, place], slopes.mean[signal, place]
    guess = (witnesses[row, own] * slopes.mean[own]).sum(axis=1)
    witnesses[row, signal, place] = np.where(own >= 0, guess, 0)
    error = np.hypot(slopes.swing[signal, place], np.where(own >= 0, off_curve[row, own], 0))
    unwitnessed = np.zeros(off_curve.shape)
    np.add.at(unwitnessed, (row, signal), (slope * error) ** 2)

    residual = contrasts.deviation - slopes.explained(witnesses)
    # The curves of another load or another mode err in another way.
    phase = log_load[:, None] / BUMP_WIDTH + 2 * expectation.point.mode
    doubt = np.empty((*residual.shape, 3 + witnesses.shape[2]))
    doubt[:, :, 0], doubt[:, :, 1] = off_curve * np.cos(phase), off_curve * np.sin(phase)
    doubt[:, :, 2] = np.sqrt(unwitnessed + of_conditions**2)
    np.matmul(witnesses.swapaxes(0, 1), slopes.doubt, out=doubt[:, :, 3:].swapaxes(0, 1))
    return Deviations(
        contrasts.actual,
        contrasts.scale,
        contrasts.blameless,
        residual,
        doubt,
        novelty.max(axis=1),
        contrasts.on_curve,
    )


def fit_expectation(
    signals: tuple[Signal, ...],
    quantities: Quantities,
    point: OperatingPoint,
    features: np.ndarray,
    windows: Windows,
    values: np.ndarray,
    in_baseline: np.ndarray,
    block: int,
) -> tuple[Expectation, HeldOut]:
    """From rows in time order, `block` of which are about one independent observation."""
    # Of a sensor that bends upward with load, only the root can be extended to slow steaming.
    is_rooted = np.isin(quantities.names, quantities.rooted)
    anchors = anchor_rows(values, in_baseline)
    curves, held_out = fit_curves(features, values, in_baseline, anchors, block, is_rooted)
    curves = shaped_like_siblings(curves, held_out, quantities, features, values, in_baseline)
    fitted, log_load = curves.expected(features), point.log_load(windows)
    seen = contrast(signals, quantities, values, fitted)
    slopes = _fit_slopes(signals, quantities, seen, in_baseline, block)
    partial = are_partial(anchors, in_baseline)
    # The first shift may move the siblings' median, and the second allows for that.
    for _ in range(2 * int(partial.any())):
        left = (seen.deviation - slopes.explained(np.nan_to_num(seen.witnesses))) * seen.scale
        curves = centred(curves, signals, quantities, left, anchors, partial)
        seen = contrast(signals, quantities, values, curves.expected(features))
    held_out.expected[:] += curves.offset
    left = (seen.deviation - slopes.explained(seen.witnesses))[in_baseline]
    blocks = np.ma.masked_invalid(left[: len(left) // block * block]).reshape(
        -1, block, len(signals)
    )
    wander = blocks.mean(axis=1).std(axis=0).filled(0.0)
    season, least = point.season(windows), np.array([s.least_deviation for s in signals])
    steepness = _steepness(signals, quantities, fitted, np.column_stack([log_load, season]), slopes)
    error = np.hypot(_CURVE_ERROR * steepness[0] + 0.7 * least, _WANDER_IN_CURVE * wander)
    rare = min(_UNUSUAL_SHARE, _USUAL_AFTER_SECONDS / windows.seconds / len(windows))
    lowest, highest = np.quantile(log_load, [_UNUSUAL_SHARE, 1 - rare]).tolist()
    unseen = contrast(signals, quantities, values, held_out.expected)
    missed = unseen.deviation - slopes.explained(unseen.witnesses)
    warming = _warming_error(missed, point.warming(windows), windows.seconds, error)
    loads = known_loads(values, log_load, partial)
    errors = error, warming, _SEASON_ERROR * steepness[1:]
    seasons = np.quantile(season, [0.02, 0.98], axis=0).reshape(2, -1)
    return Expectation(point, curves, slopes, *errors, (lowest, highest), seasons, loads), held_out


def _warming_error(
    missed: np.ndarray, warming: np.ndarray, seconds: float, curve_error: np.ndarray
) -> np.ndarray:
    """How far off the curves are after a start: a guess at first, then what the starts showed."""
    weight = np.isfinite(missed) * (warming**2 * seconds / _SECONDS_PER_START)[:, None]
    squares = np.nansum(weight * missed**2, axis=0)
    guess = _GUESS_WORTH_STARTS * (_WARMING_GUESS * curve_error) ** 2
    seen = (weight * warming[:, None] ** 2).sum(axis=0)
    return np.asarray(np.sqrt((squares + guess) / (seen + _GUESS_WORTH_STARTS)))


def _steepness(
    signals: tuple[Signal, ...],
    quantities: Quantities,
    fitted: np.ndarray,
    inputs: np.ndarray,
    slopes: Slopes,
) -> np.ndarray:
    """Inputs by signals: how far one more of each moves a signal's curve."""
    fitted, off_mean = np.nan_to_num(fitted), inputs - inputs.mean(axis=0)
    squares = off_mean.T @ off_mean + 1e-3 * len(fitted) * np.eye(inputs.shape[1])
    per_input = np.linalg.solve(squares, off_mean.T @ (fitted - fitted.mean(axis=0)))
    usual = np.broadcast_to(fitted.mean(axis=0), per_input.shape)
    moved = contrast(signals, quantities, usual + per_input, usual)
    return np.asarray(np.abs(np.nan_to_num(moved.deviation - slopes.explained(moved.witnesses))))


def _fit_slopes(
    signals: tuple[Signal, ...],
    quantities: Quantities,
    contrasts: Contrasts,
    in_baseline: np.ndarray,
    block: int,
) -> Slopes:
    shape = (len(signals), most_witnesses(signals))
    slopes = Slopes(np.zeros(shape), np.zeros((*shape, shape[1])), np.zeros(shape))
    # Later periods get their own level, so that a drift cannot pass for a witness's effect.
    period = np.where(
        in_baseline, 0, 1 + np.arange(len(in_baseline)) // max(1, in_baseline.sum() // 2)
    )
    cuts = np.flatnonzero(np.diff(period)) + 1
    for s, signal in enumerate(signals):
        count = len(signal.witnesses)
        if not count:
            continue
        prior = np.array([witness.slope for witness in signal.witnesses])
        doubt = np.array([witness.doubt for witness in signal.witnesses])
        data = np.vstack([contrasts.witnesses[:, s, :count].T, contrasts.deviation[:, s]])
        # A healthy engine's imbalance is only sensor wander, and says nothing about a fault's.
        data[[i for i, w in enumerate(signal.witnesses) if w.source in quantities.imbalances]] = 0
        mean, covariance = _posterior(_block_means(data, cuts, block), prior, doubt)
        slopes.mean[s, :count] = mean
        slopes.doubt[s, :count, :count] = np.linalg.cholesky(covariance)
        slopes.swing[s, :count] = 3 * np.sqrt(np.nansum(data[:count] ** 2, axis=1) / len(period))
    return slopes


def _block_means(data: np.ndarray, cuts: np.ndarray, block: int) -> np.ndarray:
    """Blocks by series, less each period's mean. `data` is series by rows."""
    complete = np.flatnonzero(np.isfinite(data).all(axis=0))
    means = [np.empty((0, len(data)))]
    for rows in np.split(complete, complete.searchsorted(cuts)):
        if blocks := len(rows) // block:
            part = data.take(rows[: blocks * block].reshape(blocks, block), axis=1).mean(axis=2).T
            means.append(part - part.mean(axis=0))
    return np.concatenate(means)


def _posterior(
    data: np.ndarray, prior: np.ndarray, doubt: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Slopes under a Gaussian prior and AR(1) errors. The last column of `data` is the signal."""
    mean, covariance = prior, np.diag(doubt**2)
    if len(data) < 2 * FOLDS:
        return mean, covariance
    x, y = data[:, :-1], data[:, -1]
    for _ in range(3):
        error = y - x @ mean
        variance = max(error @ error / len(error), 1e-12)
        memory = np.clip(error[1:] @ error[:-1] / len(error) / variance, 0, 0.98)
        noise = variance * (1 + memory) / (1 - memory)
        covariance = np.linalg.inv(x.T @ x / noise + np.diag(doubt**-2.0))
        mean = covariance @ (x.T @ y / noise + prior / doubt**2)
    # However long the history, a straight line is not the whole truth outside it.
    return mean, covariance + np.diag((0.15 * doubt) ** 2)
