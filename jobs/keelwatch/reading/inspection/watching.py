"""Whether a tag that matches no channel is still worth watching as a sensor of its engine."""

from keelwatch.reading.inspection.sensor import Sensor

_REASONS = {
    "a set point or limit": {"setpoint", "limit"},
    "a counter": {"total", "hours"},
    "a state": {"status", "mode"},
    "worked out from other sensors": {"deviation", "average", "min", "max", "std"},
    "of another machine": {"machine", "pump"},
}
_COUNTED_UNITS = ("h", "kwh", "mwh")


def why_unwatched(sensor: Sensor, varies_on_a_sister: bool) -> str:
    """Empty if it is to be watched."""
    seen, terms = sensor.seen, sensor.wording.terms
    for reason, telling in _REASONS.items():
        if terms & telling:
            return reason
    if not sensor.engine_id:
        return "of no engine"
    if not seen.count:
        return "no numbers"
    if seen.is_on_off:
        return "a state"
    is_measured = bool(terms & {"temp", "press"})
    is_counted = (sensor.wording.unit or "").casefold() in _COUNTED_UNITS
    if is_counted or (seen.only_counts_up and not is_measured):
        return "a counter"
    return "constant" if seen.lowest == seen.highest and not varies_on_a_sister else ""
