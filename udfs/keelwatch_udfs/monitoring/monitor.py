"""An engine's calibrated picture of health, and how windows compare with it."""

from dataclasses import dataclass, fields, replace

import numpy as np

from keelwatch_udfs.engine.errors import TooLittleDataError
from keelwatch_udfs.engine.profile import Profile
from keelwatch_udfs.monitoring.calibration import Noise, measure_noise
from keelwatch_udfs.monitoring.charts import IS_LEVEL
from keelwatch_udfs.monitoring.contrasts import contrast, sources_of
from keelwatch_udfs.monitoring.expectation import Deviations, Expectation, fit_expectation
from keelwatch_udfs.monitoring.floors import with_floors
from keelwatch_udfs.monitoring.frozen import FrozenCheck
from keelwatch_udfs.monitoring.operating_point import OperatingPoint, input_choices
from keelwatch_udfs.monitoring.quantities import Quantities
from keelwatch_udfs.monitoring.signals import (
    Signal,
    define_signals,
)
from keelwatch_udfs.preparation.windows import Windows

LEAST_TRAINING_WINDOWS = 60
_PERSISTENCES_PER_BLOCK = 4


@dataclass(frozen=True)
class Monitor:
    quantities: Quantities
    signals: tuple[Signal, ...]
    expectations: tuple[Expectation, ...]  # by set of inputs, best first
    noises: tuple[Noise, ...]  # one for each of them
    frozen: FrozenCheck
    # Lasting deviations that a person has dismissed, by signal: the new normal.
    accepted: dict[str, float]

    def deviations(self, windows: Windows) -> tuple[Deviations, np.ndarray]:
        """Each steady window under the best inputs that it has, and which set that was."""
        values, names = self.quantities.values(windows), self.quantities.names
        best = self.expectations[0].deviations(self.signals, names, windows, values)
        chosen = np.zeros(len(windows), dtype=int)
        for number, expectation in enumerate(self.expectations[1:], start=1):
            lacking = windows.steady & np.isnan(best.novelty)
            if lacking.any():
                other = expectation.deviations(self.signals, names, windows, values)
                chosen[lacking] = number
                for field in fields(best):
                    getattr(best, field.name)[lacking] = getattr(other, field.name)[lacking]
        best.residual -= [self.accepted.get(signal.name, 0.0) for signal in self.signals]
        best.residual[~windows.steady] = np.nan
        return best, chosen

    def response(self, shifts: np.ndarray) -> np.ndarray:
        """How the signals move when the quantities shift by each row, at the usual load."""
        best = self.expectations[0]
        usual = np.broadcast_to(
            np.nan_to_num(best.curves.expected(best.curves.origin)), shifts.shape
        )
        moved = contrast(self.signals, self.quantities.names, usual + shifts, usual)
        return np.nan_to_num(moved.deviation - (moved.witnesses * best.slopes.mean).sum(axis=2))


def fit_monitor(
    windows: Windows, profile: Profile, baseline_end: float, persistence: int
) -> Monitor:
    in_baseline = windows.start < baseline_end
    baseline = windows[in_baseline]
    if baseline.steady.sum() < LEAST_TRAINING_WINDOWS:
        raise TooLittleDataError(f"fewer than {LEAST_TRAINING_WINDOWS} steady windows")
    quantities = Quantities.fit(baseline)
    names, values = quantities.names, quantities.values(windows)
    channels = baseline.logged(baseline.steady)
    signals = tuple(define_signals(channels, sources_of(names), profile))
    if not signals:
        raise TooLittleDataError("no channel to monitor; map the engine's tags in the config")

    expectations, noises, block = [], [], _PERSISTENCES_PER_BLOCK * persistence
    for load_source, others in input_choices(baseline):
        point = OperatingPoint.fit(baseline, load_source, others, profile.settling.total_seconds())
        rows = windows.steady & np.isfinite(point.features(windows)).all(axis=1)
        if (rows & in_baseline).sum() < LEAST_TRAINING_WINDOWS:
            continue
        expectation, unseen = fit_expectation(
            signals, names, point, windows, values, rows, in_baseline, block
        )
        residual = _undrifted(unseen.residual, in_baseline[rows])
        noise = measure_noise(
            signals, windows.start[rows], residual, unseen.doubt, persistence, windows.seconds
        )
        # However much follows, a level is only ever as well known as its baseline.
        noise.freedom[:, IS_LEVEL] *= in_baseline[rows].mean()
        expectations.append(expectation)
        noises.append(noise)
    if not expectations:
        raise TooLittleDataError("the load is logged in too few steady windows")
    signals = with_floors(signals, names, expectations[0], windows, values, in_baseline)
    frozen = FrozenCheck.fit(windows, persistence)
    return Monitor(quantities, signals, tuple(expectations), tuple(noises), frozen, {})


def _undrifted(residual: np.ndarray, in_baseline: np.ndarray) -> np.ndarray:
    """Takes the slowest movement out of later rows, so that a drift cannot widen the limits."""
    later = np.flatnonzero(~in_baseline)
    if len(later) == 0:
        return residual
    known, span = np.isfinite(residual[later]), in_baseline.sum()
    totals = np.cumsum(np.r_[np.zeros((1, known.shape[1])), np.nan_to_num(residual[later])], axis=0)
    counts = np.cumsum(np.r_[np.zeros((1, known.shape[1])), known], axis=0)
    place = np.arange(len(later))
    first, last = np.maximum(place - span // 2, 0), np.minimum(place + span // 2, len(later))
    steadied = residual.copy()
    steadied[later] -= (totals[last] - totals[first]) / np.maximum(counts[last] - counts[first], 1)
    return steadied


def with_sisters(monitor: Monitor, sisters: list[Monitor]) -> Monitor:
    """A few days show an engine's own levels, but not how it wanders. Its sisters know that."""

    def kind(signal: Signal) -> tuple[str, str]:
        return signal.detector, signal.family or signal.name

    lent: dict[tuple[str, str], list[np.ndarray]] = {}
    for sister in sisters:
        noise = sister.noises[0]
        for i, signal in enumerate(sister.signals):
            if np.isfinite(noise.sigma[i]).all():
                rows = [noise.sigma[i] ** 2, noise.freedom[i], noise.memory_seconds[i]]
                lent.setdefault(kind(signal), []).append(np.array(rows))
    noises = []
    for own in monitor.noises:
        noise = Noise(own.sigma.copy(), own.freedom.copy(), own.memory_seconds.copy())
        for i, signal in enumerate(monitor.signals):
            if kind(signal) in lent:
                variance, noise.freedom[i], noise.memory_seconds[i] = np.mean(
                    lent[kind(signal)], axis=0
                )
                # The level comes from a short history, and is as uncertain as the wander itself.
                noise.sigma[i] = np.maximum(own.sigma[i], np.sqrt(1.5 * variance))
        noises.append(noise)
    # Nor do a few days show how a pressure's spread depends on load and weather.
    signals = tuple(
        replace(s, least_deviation=2 * s.least_deviation) if lent and s.detector == "spread" else s
        for s in monitor.signals
    )
    return replace(monitor, signals=signals, noises=tuple(noises))
