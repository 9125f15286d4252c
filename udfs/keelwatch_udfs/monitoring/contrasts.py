"""From each sensor's distance to its load curve, to signals and the evidence of their witnesses."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from keelwatch_udfs.engine import channels as ch
from keelwatch_udfs.monitoring.signals import IMBALANCE, MOST_WITNESSES, Signal, mean_of

# At low boost a sensor's own error outweighs those that scale with the reading.
_SENSOR_BOUND_BOOST_BAR = 0.7
_JUMP_ROWS = 30
_ODD = 1.25  # times the smallest deviation worth an alert


@dataclass(frozen=True)
class Contrasts:
    """Arrays of rows by signals."""

    actual: np.ndarray
    deviation: np.ndarray  # before witnesses, in the units in which the signal is charted
    scale: np.ndarray  # real units per charted unit
    witnesses: np.ndarray  # with a third axis; zero beyond a signal's last witness
    # Signals by witnesses: the signal that each witness also is, or -1.
    witness_signals: np.ndarray
    blameless: np.ndarray  # of two cylinders that differ, the one that has not moved
    on_curve: np.ndarray


def families_of(names: list[str]) -> dict[str, list[int]]:
    members: dict[str, list[int]] = {}
    for i, name in enumerate(names):
        cylinder, family = ch.split_cylinder(name)
        if cylinder:
            members.setdefault(family, []).append(i)
    return members


def sources_of(names: list[str]) -> set[str]:
    families = families_of(names)
    return {*names, *map(mean_of, families), *([IMBALANCE] if ch.EXHAUST in families else [])}


def contrast(
    signals: tuple[Signal, ...], names: list[str], values: np.ndarray, expected: np.ndarray
) -> Contrasts:
    # Column by column in memory, since that is how they are read and written.
    residuals = np.subtract(values, expected, order="F")
    actual = dict(zip(names, values.T, strict=True))
    residual = dict(zip(names, residuals.T, strict=True))
    scale = {
        name: np.hypot(expected[:, names.index(name)], _SENSOR_BOUND_BOOST_BAR)
        for name in ch.BOOSTS
        if name in names
    }
    residual |= {name: residual[name] / size for name, size in scale.items()}
    against_siblings, blameless = {}, {}
    for family, members in families_of(names).items():
        own = residuals[:, members]
        least = max(
            (s.least_deviation for s in signals if s.cylinder and s.family == family), default=0
        )
        sound = _without_odd_ones(own, least) if least and len(members) > 3 else own
        centre = residual[mean_of(family)] = _median(sound)
        actual[mean_of(family)] = expected[:, members].mean(axis=1) + centre
        if family == ch.EXHAUST:
            residual[IMBALANCE] = np.nan_to_num(own - centre[:, None]).mean(axis=1)
        for k, i in enumerate(members):
            others = np.delete(sound, k, axis=1)
            # Among three, the median of two others would follow a faulty one halfway.
            against_siblings[names[i]] = own[:, k] - (
                centre if len(members) == 3 else _median(others)
            )
            if len(members) == 2:
                blameless[names[i]] = _is_bystander(own[:, k], others[:, 0])

    rows = len(values)
    witnesses = np.zeros((len(signals), MOST_WITNESSES, rows)).transpose(2, 0, 1)
    places = {signal.name: s for s, signal in enumerate(signals)}
    witness_signals = np.full((len(signals), MOST_WITNESSES), -1)
    for s, signal in enumerate(signals):
        for w, witness in enumerate(signal.witnesses):
            witnesses[:, s, w] = residual[witness.source]
            witness_signals[s, w] = places.get(witness.source, -1)
    deviation, ones, nobody = residual | against_siblings, np.ones(rows), np.zeros(rows, dtype=bool)
    return Contrasts(
        np.array([actual[signal.name] for signal in signals]).T,
        np.array([deviation[signal.name] for signal in signals]).T,
        np.array([scale.get(signal.name, ones) for signal in signals]).T,
        witnesses,
        witness_signals,
        np.array([blameless.get(signal.name, nobody) for signal in signals]).T,
        expected,
    )


def _without_odd_ones(residuals: np.ndarray, least: float) -> np.ndarray:
    """Two hot cylinders among four others would move their median, and get a sound one blamed."""
    distance = np.abs(residuals - _median(residuals)[:, None])
    # Beyond the median distance, so that only a minority is ever left out.
    is_odd = distance > np.maximum(_median(distance), _ODD * least)[:, None]
    return np.where(is_odd, np.nan, residuals)


def _is_bystander(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """If a recent jump parted the two, the one that jumped less; else the one nearer its curve."""
    steps = np.nan_to_num(np.diff(np.column_stack([own, other]), axis=0, prepend=np.nan))
    parting = np.pad(np.abs(steps[:, 0] - steps[:, 1]), (_JUMP_ROWS - 1, 0))
    recent = np.lib.stride_tricks.sliding_window_view(parting, _JUMP_ROWS)
    jump = np.abs(steps[np.maximum(np.arange(len(own)) - recent[:, ::-1].argmax(axis=1), 0)])
    is_sudden = recent.max(axis=1) > 0.4 * np.abs(own - other)
    return np.where(is_sudden, jump[:, 0] < jump[:, 1], np.abs(own) < np.abs(other))


def _median(values: np.ndarray) -> np.ndarray:
    """Of each row, skipping NaN. Many times quicker than numpy.nanmedian on short rows."""
    return _row_medians(np.ascontiguousarray(values.T))


@njit(cache=True)
def _row_medians(columns: np.ndarray) -> np.ndarray:
    """Swaps neighbours in all rows at once, which needs no branch and so runs on vectors."""
    size, rows = columns.shape
    ordered, counts, medians = np.empty((size, rows)), np.zeros(rows, np.int64), np.empty(rows)
    for new in range(size):
        for i in range(rows):
            is_known = np.isfinite(columns[new, i])
            ordered[new, i] = columns[new, i] if is_known else np.inf
            counts[i] += is_known
        for place in range(new, 0, -1):
            lower, upper = ordered[place - 1], ordered[place]
            for i in range(rows):
                lower[i], upper[i] = min(lower[i], upper[i]), max(lower[i], upper[i])
    for i in range(rows):
        n = counts[i]
        medians[i] = (ordered[(n - 1) // 2, i] + ordered[n // 2, i]) / 2 if n else np.nan
    return medians
