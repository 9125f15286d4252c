"""Orderings of temperatures that hold on any machine at work, as its profile declares them."""

from collections.abc import Iterable, Mapping

import numpy as np

from keelwatch_udfs.engine.channels import Channel

_SENSOR_TOLERANCE_K = 1.0


def implausible(
    channels: Iterable[Channel], means: Mapping[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """For each channel in an ordering, the windows in which that ordering is broken."""
    logged = {(c.kind, c.part): c for c in channels if c.name in means}
    broken: dict[str, np.ndarray] = {}
    for hotter in logged.values():
        kind = hotter.hotter_than or ""
        if cooler := logged.get((kind, hotter.part)) or logged.get((kind, "")):
            wrong = means[hotter.name] < means[cooler.name] - _SENSOR_TOLERANCE_K
            for suspect in (hotter.name, cooler.name):
                broken[suspect] = broken.get(suspect, False) | wrong
    return broken
