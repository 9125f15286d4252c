"""From each sensor's distance to its load curve, to signals and the evidence of their witnesses."""

from dataclasses import dataclass

import numpy as np

from keelwatch_udfs.engine.channels import mean_of
from keelwatch_udfs.monitoring.quantities import Quantities
from keelwatch_udfs.monitoring.signals import Signal
from keelwatch_udfs.preparation.medians import row_medians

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
    blameless: np.ndarray  # of two parts that differ, the one that has not moved
    on_curve: np.ndarray


def most_witnesses(signals: tuple[Signal, ...]) -> int:
    return max(1, *(len(signal.witnesses) for signal in signals))


def contrast(
    signals: tuple[Signal, ...], quantities: Quantities, values: np.ndarray, expected: np.ndarray
) -> Contrasts:
    names = quantities.names
    columns = {name: i for i, name in enumerate(names)}
    # Column by column in memory, since that is how they are read and written.
    residuals = np.subtract(values, expected, order="F")
    scale = {n: np.hypot(expected[:, columns[n]], low) for n, low in quantities.relative.items()}
    for name, size in scale.items():
        residuals[:, columns[name]] /= size
    actual = dict(zip(names, values.T, strict=True))
    residual = dict(zip(names, residuals.T, strict=True))
    leasts = {s.family: s.least_deviation for s in signals if s.detector == "siblings"}
    against_siblings, blameless = {}, {}
    for family, members in quantities.families.items():
        own, mean = residuals[:, [columns[name] for name in members]], mean_of(family)
        least = leasts.get(family)
        sound = _without_odd_ones(own, least) if least and len(members) > 3 else own
        centre = residual[mean] = row_medians(sound)
        usual = expected[:, [columns[name] for name in members]].mean(axis=1)
        if members[0] in scale:
            scale[mean] = np.hypot(usual, quantities.relative[members[0]])
        actual[mean] = usual + centre * scale.get(mean, 1.0)
        for name in (name for name, of in quantities.imbalances.items() if of == family):
            residual[name] = np.nan_to_num(own - centre[:, None]).mean(axis=1)
        for k, name in enumerate(members if len(members) > 1 else ()):
            others = np.delete(sound, k, axis=1)
            # Among three, the median of two others would follow a faulty one halfway.
            against_siblings[name] = own[:, k] - (
                centre if len(members) == 3 else row_medians(others)
            )
            if len(members) == 2:
                blameless[name] = _is_bystander(own[:, k], others[:, 0])

    rows, most = len(values), most_witnesses(signals)
    witnesses = np.zeros((len(signals), most, rows)).transpose(2, 0, 1)
    places = {signal.name: s for s, signal in enumerate(signals)}
    witness_signals = np.full((len(signals), most), -1)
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
    distance = np.abs(residuals - row_medians(residuals)[:, None])
    # Beyond the median distance, so that only a minority is ever left out.
    is_odd = distance > np.maximum(row_medians(distance), _ODD * least)[:, None]
    return np.where(is_odd, np.nan, residuals)


def _is_bystander(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """If a recent jump parted the two, the one that jumped less; else the one nearer its curve."""
    steps = np.nan_to_num(np.diff(np.column_stack([own, other]), axis=0, prepend=np.nan))
    parting = np.pad(np.abs(steps[:, 0] - steps[:, 1]), (_JUMP_ROWS - 1, 0))
    recent = np.lib.stride_tricks.sliding_window_view(parting, _JUMP_ROWS)
    jump = np.abs(steps[np.maximum(np.arange(len(own)) - recent[:, ::-1].argmax(axis=1), 0)])
    is_sudden = recent.max(axis=1) > 0.4 * np.abs(own - other)
    return np.where(is_sudden, jump[:, 0] < jump[:, 1], np.abs(own) < np.abs(other))
