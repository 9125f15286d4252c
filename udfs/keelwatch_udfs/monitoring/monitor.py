"""An engine's calibrated picture of health, and how windows compare with it."""

from collections.abc import Iterator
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
from keelwatch_udfs.monitoring.load_curves import HeldOut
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
        return np.nan_to_num(moved.deviation - best.slopes.explained(moved.witnesses))


def fit_monitor(
    windows: Windows, profile: Profile, baseline_end: float, persistence: int
) -> Monitor:
    history = _History(windows, profile, baseline_end, persistence)
    expectations, noises = [], []
    for expectation, rows, held_out in history.expectations():
        expectations.append(expectation)
        noises.append(history.noise(expectation, rows, held_out))
    return history.monitor(expectations, noises)


def fit_trial(
    windows: Windows, profile: Profile, baseline_end: float, persistence: int, judged: Windows
) -> Monitor:
    """Gives the residuals of `judged` as `fit_monitor` would, but has no noise to set limits by."""
    history = _History(windows, profile, baseline_end, persistence)
    expectations, lacking = [], judged.steady
    for expectation, _, _ in history.expectations():
        expectations.append(expectation)
        lacking = lacking & ~np.isfinite(expectation.point.features(judged)).all(axis=1)
        if not lacking.any():
            break
    return history.monitor(expectations, [])


class _History:
    """The windows that a monitor learns from, and the steps of learning."""

    def __init__(
        self, windows: Windows, profile: Profile, baseline_end: float, persistence: int
    ) -> None:
        self._windows, self._persistence = windows, persistence
        self._settling = profile.settling.total_seconds()
        self._in_baseline = windows.start < baseline_end
        self._baseline = baseline = windows[self._in_baseline]
        if baseline.steady.sum() < LEAST_TRAINING_WINDOWS:
            raise TooLittleDataError(f"fewer than {LEAST_TRAINING_WINDOWS} steady windows")
        self._quantities = Quantities.fit(baseline)
        self._names, self._values = self._quantities.names, self._quantities.values(windows)
        channels = baseline.logged(baseline.steady)
        self._signals = tuple(define_signals(channels, sources_of(self._names), profile))
        if not self._signals:
            raise TooLittleDataError("no channel to monitor; map the engine's tags in the config")

    def expectations(self) -> Iterator[tuple[Expectation, np.ndarray, HeldOut]]:
        """One for each set of inputs, best first, with the rows that it was fitted on."""
        for load_source, others in input_choices(self._baseline):
            point = OperatingPoint.fit(self._baseline, load_source, others, self._settling)
            features = point.features(self._windows)
            rows = self._windows.steady & np.isfinite(features).all(axis=1)
            if (rows & self._in_baseline).sum() < LEAST_TRAINING_WINDOWS:
                continue
            expectation, held_out = fit_expectation(
                self._signals,
                self._names,
                point,
                features[rows],
                point.log_load(self._windows)[rows],
                self._values[rows],
                self._in_baseline[rows],
                _PERSISTENCES_PER_BLOCK * self._persistence,
            )
            yield expectation, rows, held_out

    def noise(self, expectation: Expectation, rows: np.ndarray, held_out: HeldOut) -> Noise:
        windows, in_baseline = self._windows[rows], self._in_baseline[rows]
        unseen = expectation.unseen_deviations(
            self._signals, self._names, windows, self._values[rows], held_out
        )
        residual = _undrifted(unseen.residual, in_baseline)
        noise = measure_noise(
            self._signals, windows.start, residual, unseen.doubt, self._persistence, windows.seconds
        )
        # However much follows, a level is only ever as well known as its baseline.
        noise.freedom[:, IS_LEVEL] *= in_baseline.mean()
        return noise

    def monitor(self, expectations: list[Expectation], noises: list[Noise]) -> Monitor:
        if not expectations:
            raise TooLittleDataError("the load is logged in too few steady windows")
        windows, values = self._windows, self._values
        signals = with_floors(
            self._signals, self._names, expectations[0], windows, values, self._in_baseline
        )
        frozen = FrozenCheck.fit(windows, self._persistence)
        return Monitor(self._quantities, signals, tuple(expectations), tuple(noises), frozen, {})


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
