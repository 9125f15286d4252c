"""When most parts of a kind fail alike, it is the sound ones that stand out from their siblings."""

import numpy as np

from keelwatch_udfs.monitoring.charts import LEVEL, SLOW_CHANGE, STEP, Charted
from keelwatch_udfs.monitoring.signals import Signal

# A part's own move is its move against its siblings plus theirs, and is under this share of it.
_STAYED_SHARE = 0.35
# One faulty part and a change of weather can look the same, until they are this many floors.
_LEAST_FLOORS = 2.0


def has_stayed_put(charted: Charted, row: int, part: int, mean: int, floor: float) -> bool:
    own, common = charted.value[row, part], charted.value[row, mean]
    stayed = np.abs(own + common) < _STAYED_SHARE * np.abs(own)
    if abs(own[STEP]) > charted.limit[row, part, STEP]:
        return bool(stayed[STEP])
    return bool(stayed[LEVEL] and stayed[SLOW_CHANGE] and abs(own[LEVEL]) > _LEAST_FLOORS * floor)


def as_one_part(
    signals: tuple[Signal, ...], observed: np.ndarray, mean: int, spared: list[str]
) -> int:
    """Changes `observed` to what one of the faulty parts alone would show, and gives its signal."""
    family = [i for i, s in enumerate(signals) if s.family == signals[mean].family]
    faulty = (
        i for i in family if signals[i].detector == "siblings" and signals[i].name not in spared
    )
    part, size = next(faulty, mean), observed[mean]
    observed[:] = np.nan
    observed[part] = size
    return part
