"""Control limits from a false-alert budget and each chart's behaviour on held-out data."""

from dataclasses import astuple, dataclass

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.special import stdtr, stdtrit

from keelwatch_udfs.engine.storage import Array
from keelwatch_udfs.monitoring.charts import CHARTS, IS_LEVEL, ChartState, smooth
from keelwatch_udfs.monitoring.signals import Signal

_MONTH_SECONDS = 30 * 86_400
_IS_QUICK = CHARTS[:, 0] == 0
# What is known of sensors in general is worth this many independent observations.
_PRIOR_FREEDOM = 6.0
# Real sensors have heavier tails than the normal, however long they have been watched.
_TAIL_FREEDOM = 20.0
# A level also carries wander too slow for the baseline to show, and the baseline's own error.
_UNSEEN_WANDER = 1.15
# A history shorter than so many persistence times has not shown it, and this much is assumed.
_WANDER_SHOWS_IN, _WANDER_PER_SCATTER = 400, 0.7
# A sudden fault comes at full size, so the quickest charts can ask for more and ignore hunting.
_QUICK_FLOOR = 1.2
# A change shows only part of a step, since the slower average follows it.
_CHANGE_FLOOR = 0.6
# A rough process crosses a high limit more often than independent samples a memory apart would.
# This factor makes the budget an upper bound on what simulated fleets spend.
_CROSSINGS_PER_MEMORY = 20.0


@dataclass(frozen=True)
class Noise:
    """Arrays of signals by charts."""

    sigma: Array
    freedom: Array  # degrees of freedom of that estimate
    memory_seconds: Array  # how long the chart takes to give an independent value

    def beside(self, *others: Noise) -> Noise:
        return Noise(*map(np.vstack, zip(*map(astuple, (self, *others)), strict=True)))


def unseen_share(windows: int, persistence: int) -> float:
    """How much of a sensor's wander a history of so many windows has yet to show."""
    return max(0.0, 1 - windows / persistence / _WANDER_SHOWS_IN)


def measure_noise(
    signals: tuple[Signal, ...],
    start: np.ndarray,
    residual: np.ndarray,
    doubt: np.ndarray,
    persistence: int,
    window_seconds: float,
) -> Noise:
    state = ChartState.fresh(len(signals), doubt.shape[2])
    # No chart moves much within one persistence time, so one row of each is enough.
    floors, seconds = np.array([signal.floor for signal in signals]), persistence * window_seconds
    charted = smooth(state, start, residual, doubt, floors, seconds, persistence)
    known = np.isfinite(charted.value)
    squared_doubt = np.where(np.isnan(charted.doubt), 0.0, charted.doubt**2)
    value = np.where(known, charted.value, 0.0)
    # Where the model was in doubt, the limits will widen anyway; those errors are not noise.
    weight = known.astype(float)
    for _ in range(3):
        squares = np.einsum("rsc,rsc,rsc->sc", weight, value, value)
        variance = squares / np.maximum(weight.sum(axis=0), 1e-9) + 1e-18
        weight = known * variance / (variance + squared_doubt)

    count = np.maximum(known.sum(axis=0), 1)
    correlation = _autocorrelation(value * np.sqrt(weight))
    memory = np.maximum(2 * correlation.sum(axis=0) - 1, 1)
    freedom = count / np.maximum(2 * (correlation**2).sum(axis=0) - 1, 1)
    variance[known.sum(axis=0) < 4] = np.inf

    # One engine's parts are alike, and together they show much more of their wander.
    for family in {signal.family for signal in signals if signal.detector == "siblings"}:
        alike = [
            i
            for i, s in enumerate(signals)
            if s.detector == "siblings" and s.family == family and np.isfinite(variance[i]).all()
        ]
        if len(alike) > 2:
            variance[alike] = 0.15 * variance[alike] + 0.85 * variance[alike].mean(axis=0)
            freedom[alike] = 0.8 * freedom[alike].sum(axis=0)
            memory[alike] = memory[alike].mean(axis=0)
    unseen = unseen_share(len(residual), persistence)
    scatter = np.ma.masked_invalid(residual).var(axis=0).filled(0.0)[:, None]
    variance[:, IS_LEVEL] *= _UNSEEN_WANDER**2
    variance[:, IS_LEVEL] += unseen * _WANDER_PER_SCATTER**2 * scatter
    return Noise(np.sqrt(variance), freedom, memory * persistence * window_seconds)


def _autocorrelation(series: np.ndarray) -> np.ndarray:
    """Along the first axis, up to the first lag at which it is no longer positive."""
    rows = len(series)
    size = next_fast_len(2 * rows, real=True)
    spectrum = rfft(np.moveaxis(series, 0, -1), size)
    covariance = np.moveaxis(irfft(spectrum.real**2 + spectrum.imag**2, size)[..., :rows], -1, 0)
    correlation = covariance / np.maximum(covariance[0], 1e-30)
    return np.asarray(correlation * np.minimum.accumulate(correlation > 0, axis=0))


def chart_floors(signals: tuple[Signal, ...]) -> np.ndarray:
    least = np.array([[signal.floor] for signal in signals])
    has_scale = np.array([[signal.has_scale] for signal in signals])
    share = np.where(IS_LEVEL | has_scale, 1, _CHANGE_FLOOR)
    return np.asarray(least * share * np.where(_IS_QUICK, _QUICK_FLOOR, 1))


def control_limits(
    noise: Noise,
    signals: tuple[Signal, ...],
    watched: np.ndarray,
    waits: np.ndarray,
    false_alerts_per_month: float,
) -> np.ndarray:
    """Limits at which the `watched` signals together are expected to spend the budget.

    `waits` are the seconds for which each must stay beyond them.
    Each chart gets its signal's share, and one that its floor will hold up leaves some to the rest.
    """
    floor = chart_floors(signals)
    shares = np.array([[signal.budget_share] * len(CHARTS) for signal in signals])
    known = noise.freedom + _PRIOR_FREEDOM
    # Heavy tails and a short history add up, but a quick chart is so far out that one is enough.
    freedom = np.where(
        _IS_QUICK, np.minimum(known, _TAIL_FREEDOM), 1 / (1 / known + 1 / _TAIL_FREEDOM)
    )
    # Crossings within one wait make one chance.
    chances = _MONTH_SECONDS / (noise.memory_seconds / _CROSSINGS_PER_MEMORY + waits[:, None])
    # Student's t allows for how little a short history says about a slow chart's variance.
    at_floor = chances * stdtr(freedom, -floor / noise.sigma) * np.isfinite(noise.sigma)
    order = np.argsort((at_floor / shares)[watched], axis=None)
    rates, claims = at_floor[watched].ravel()[order], shares[watched].ravel()[order]
    left = false_alerts_per_month - np.cumsum(rates) + rates
    per_share = np.max(left / np.cumsum(claims[::-1])[::-1], initial=1e-12)
    sigmas = -stdtrit(freedom, np.minimum(per_share * shares / chances, 0.1))
    return np.asarray(sigmas * noise.sigma)
