"""The ship's data logger, which now and then loses a signal or stops."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from keelwatch_udfs.simulation.columns import Column
from keelwatch_udfs.simulation.signals import DAY, HOUR, MINUTE, Array

SENTINELS = (0, 999, -9999, 32767)
NEVER_LOST = ("latitude_deg", "longitude_deg")
SIGNAL_LOSSES_PER_ENGINE_DAY = 0.3
GAP_CHANCE_PER_DAY = 0.08


def log_day(
    rng: np.random.Generator, epoch_s: Array, readings: Array, columns: list[Column], engines: int
) -> pd.DataFrame:
    """The day's frame, from one row of readings per column. Writes sentinels into `readings`."""
    losable = [row for row, column in enumerate(columns) if column.family not in NEVER_LOST]
    for _ in range(rng.poisson(SIGNAL_LOSSES_PER_ENGINE_DAY * engines)):
        lost = _spell(rng, epoch_s, 5, 40 * MINUTE)
        readings[rng.choice(losable), lost] = rng.choice(SENTINELS)
    if rng.random() < GAP_CHANCE_PER_DAY:
        logged = ~_spell(rng, epoch_s, 2 * MINUTE, 5 * HOUR)
        epoch_s, readings = epoch_s[logged], readings[:, logged]
    frame = pd.DataFrame(readings.T, columns=[column.tag for column in columns], copy=False)
    frame.insert(0, "timestamp", (epoch_s.astype(np.int64) * 10**9).view("datetime64[ns]"))
    return frame


def _spell(
    rng: np.random.Generator, epoch_s: Array, shortest_s: int, longest_s: int
) -> NDArray[np.bool_]:
    """A random part of the day; short spells are the commoner."""
    length_s = np.exp(rng.uniform(np.log(shortest_s), np.log(longest_s)))
    start_s = epoch_s[0] // DAY * DAY + rng.uniform(0, DAY - length_s)
    return (epoch_s >= start_s) & (epoch_s < start_s + length_s)
