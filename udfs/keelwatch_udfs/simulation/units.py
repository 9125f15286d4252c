"""The units that ships log in, where they are not the channels' own."""

import math

from keelwatch_udfs.simulation.sensors import Sensor
from keelwatch_udfs.simulation.signals import Array

# From the channel's unit to the logged one: a scale and an offset.
_CONVERSIONS = {
    ("°C", "°F"): (1.8, 32),
    ("bar", "MPa"): (0.1, 0),
    ("bar", "kPa"): (100, 0),
    ("mbar", "kPa"): (0.1, 0),
    ("mbar", "mmWC"): (10.1972, 0),
    ("kg/h", "t/h"): (0.001, 0),
}


def in_logged_unit(values: Array, sensor: Sensor, unit: str | None) -> Array:
    """Converted, and rounded about as finely as the sensor's own unit would be."""
    if unit == sensor.unit:
        return values.round(sensor.decimals)
    scale, offset = _CONVERSIONS[str(sensor.unit), str(unit)]
    decimals = max(sensor.decimals - round(math.log10(scale)), 0)
    return (values * scale + offset).round(decimals)
