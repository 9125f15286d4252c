"""Whether a ship logs on change."""

import math

import numpy as np

from keelwatch.reading.inspection.files import Inspection

_SLOWEST_HEARTBEAT_S = 3600  # longer gaps are outages


def hold_minutes(found: Inspection) -> int | None:
    """Uneven gaps suggest logging on change, and the longest is then the heartbeat."""
    spans = [
        np.quantile(seen.gaps, [0.25, 0.95]) for seen in found.seen.values() if len(seen.gaps) > 10
    ]
    uneven = [long for short, long in spans if 3 * short < long <= _SLOWEST_HEARTBEAT_S]
    if 3 * len(uneven) <= len(spans):
        return None
    return max(1, math.ceil(round(2 * max(uneven) / 60, 1)))
