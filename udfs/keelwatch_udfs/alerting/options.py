"""Settings of the alert decision."""

from datetime import timedelta

from pydantic import Field

from keelwatch_udfs.engine.declaration import Fault
from keelwatch_udfs.engine.settings import PositiveDuration, Settings
from keelwatch_udfs.monitoring.detectors import Detector


class Alerting(Settings):
    false_alerts_per_month: float = Field(default=0.2, gt=0)
    persistence: PositiveDuration = timedelta(minutes=40)
    detectors: tuple[Detector, ...] = ("expected", "siblings", "spread", "frozen")
    faults: dict[str, Fault] = {}
