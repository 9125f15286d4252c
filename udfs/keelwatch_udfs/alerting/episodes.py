"""An alert's life: which symptoms belong to it, and what it tells the superintendent."""

from dataclasses import dataclass, field

from keelwatch_udfs.alerting.diagnosis import Cause
from keelwatch_udfs.alerting.severity import SEVERITIES
from keelwatch_udfs.monitoring.signals import Signal

# Multiples of the smallest deviation worth an alert.
_SEVERITY_STEPS = (3.0, 6.0)
SENSOR = "sensor:"


@dataclass
class Symptom:
    """A signal that has been beyond its limit, or a sensor that has stopped or changed unit."""

    signal: str  # a faulty sensor's is SENSOR and its channel
    label: str
    unit: str
    cylinder: int | None
    sign: int
    started_at: float
    peak: float = 0.0  # in charted units
    actual: float | None = None
    expected: float | None = None
    calm_windows: int = 0
    calm_since: float | None = None
    other_unit: str | None = None
    component: str | None = None

    @classmethod
    def of(cls, signal: Signal, sign: int, started_at: float, prefix: str = "") -> Symptom:
        facts = signal.label, signal.unit, signal.cylinder, sign, started_at
        return cls(prefix + signal.name, *facts, component=signal.component)

    @property
    def is_of_sensor(self) -> bool:
        return self.signal.startswith(SENSOR)

    @property
    def channel(self) -> str:
        return self.signal.removeprefix(SENSOR)


@dataclass(eq=False)
class Episode:
    started_at: float
    raised_at: float
    raised_by: str
    symptoms: list[Symptom]  # the ones still open; for an ended episode, its last
    history: list[str] = field(default_factory=list)
    worst: float = 0.0
    causes: list[Cause] = field(default_factory=list)
    last_seen_at: float = 0.0
    ended_at: float | None = None

    @property
    def leading(self) -> Symptom:
        """A faulty sensor explains the rest; otherwise the first symptom keeps the lead."""
        return next((s for s in self.symptoms if s.is_of_sensor), self.symptoms[0])

    @property
    def severity(self) -> str:
        return SEVERITIES[sum(self.worst >= step for step in _SEVERITY_STEPS)]

    @property
    def place(self) -> Symptom | Cause:
        """What names the part: a symptom on a numbered one, or else the likeliest cause."""
        named: list[Symptom | Cause] = [self.leading, *self.symptoms, *self.causes[:1]]
        return next((own for own in named if own.component or own.cylinder), self.leading)
