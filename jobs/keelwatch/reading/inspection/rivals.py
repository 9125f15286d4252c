"""Settling an engine's matches against each other: one tag a channel, and the parts' names."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from keelwatch.reading.inspection.sensor import Sensor
from keelwatch_udfs.engine.units import Conversion, conversion

# No diesel burns less, and few burn more, in kg or litres for each kWh.
_FUEL_PER_KWH = (0.14, 0.33)
_FUEL_FLOWS = ("fuel_flow_kgh", "fuel_flow_lph")
# An engine has several of these, however few are logged.
_NEVER_ALONE = ("cylinder", "main_bearing", "crankpin_bearing", "crosshead_bearing")


def settle(own: list[Sensor]) -> None:
    """For the sensors of one engine, or those of the whole ship."""
    _name_parts(own)
    claims: dict[str, list[Sensor]] = defaultdict(list)
    for sensor in own:
        if sensor.match:
            claims[sensor.match.name].append(sensor)
    # The power comes before the fuel that is judged by it.
    for name in sorted(claims, key=lambda name: name in _FUEL_FLOWS):
        rivals = claims[name]
        power = next((sensor for sensor in own if sensor.kind == "power_kw"), None)
        if power and name in _FUEL_FLOWS:
            rivals = [sensor for sensor in rivals if _feeds(sensor, power)] or rivals
        winner = _winner(rivals)
        for sensor in claims[name]:
            if sensor is not winner:
                sensor.refuse("another tag fits better" if winner else "another tag fits as well")


def _name_parts(own: list[Sensor]) -> None:
    parts: dict[str | None, set[str]] = defaultdict(set)
    for match in (sensor.match for sensor in own if sensor.match and sensor.match.part):
        parts[match.channel.part_of].add(match.part)
        parts[match.channel.name].add(match.part)
    for sensor in own:
        if not sensor.match or not (component := sensor.match.channel.part_of):
            continue
        if parts[component] == {"1"} and component not in _NEVER_ALONE:
            sensor.match = replace(sensor.match, part="")
        elif not sensor.match.part and parts[sensor.kind]:
            if sensor.match.doubt < 0:
                sensor.match = replace(sensor.match, part="1")  # a default tag of the first part
            else:
                sensor.refuse("it does not say which part")


def _feeds(fuel: Sensor, power: Sensor) -> bool:
    flows, powers = fuel.in_stored_unit(), power.in_stored_unit()
    if not len(flows) or not len(powers):
        return False
    return bool(_FUEL_PER_KWH[0] <= np.median(flows) / np.median(powers) <= _FUEL_PER_KWH[1])


def _winner(rivals: list[Sensor]) -> Sensor | None:
    def doubt(sensor: Sensor) -> tuple[bool, bool, int]:
        is_dead = sensor.seen.lowest >= sensor.seen.highest
        return is_dead, sensor.is_guest, sensor.match.doubt if sensor.match else 0

    best = [sensor for sensor in rivals if doubt(sensor) == min(map(doubt, rivals))]
    if len(best) > 1 and len({sensor.wording.terms for sensor in best}) == 1:
        # One reading, logged in two units.
        best = [
            s for s in best if s.match and conversion(s.unit, s.match.channel.unit) == Conversion()
        ]
    return best[0] if len(best) == 1 else None
