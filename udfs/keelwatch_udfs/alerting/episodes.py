"""An alert's life: which symptoms belong to it, and what it tells the superintendent."""

from dataclasses import dataclass, field

from keelwatch_udfs.alerting.causes import SENSOR_DRIFT, UNEXPLAINED, Cause, unexplained
from keelwatch_udfs.engine.severity import SEVERITIES, Severity
from keelwatch_udfs.monitoring.coupling import JOINT
from keelwatch_udfs.monitoring.signals import Signal

# Multiples of the smallest deviation worth an alert.
_SEVERITY_STEPS = (3.0, 6.0)
SENSOR = "sensor:"


def channel_of(symptom: str) -> str:
    """A symptom's name, without what found it."""
    return symptom.rpartition(":")[2]


@dataclass
class Symptom:
    """A signal beyond its limit, a sensor that stopped or changed unit, or a guard's finding."""

    signal: str  # for the last two, a prefix and the channel
    label: str
    unit: str
    cylinder: int | None
    sign: int  # zero for a fault of the sensor
    started_at: float
    peak: float = 0.0  # in charted units
    actual: float | None = None
    expected: float | None = None
    calm_windows: int = 0
    calm_since: float | None = None
    other_unit: str | None = None
    component: str | None = None
    kind: str = ""  # the name under which the profile declares its channel
    farthest: float = 0.0  # in its own unit
    spared: list[str] = field(default_factory=list)  # of a family's mean: the parts that stayed put
    blamed: list[str] = field(default_factory=list)  # of the joint score: the sensors behind it
    # A guard's finding says for itself how it was found, what it suggests and how grave it is.
    how: str | None = None
    causes: list[Cause] = field(default_factory=list)
    severity: Severity = "low"

    @classmethod
    def of(cls, signal: Signal, sign: int, started_at: float, prefix: str = "") -> Symptom:
        facts = signal.label, signal.unit, signal.cylinder, sign, started_at
        kind = signal.family or signal.channel or ""
        return cls(prefix + signal.name, *facts, component=signal.component, kind=kind)

    @property
    def is_of_sensor(self) -> bool:
        return self.sign == 0

    @property
    def channel(self) -> str:
        return channel_of(self.signal)

    def show(self, actual: float, expected: float) -> None:
        self.actual, self.expected = actual, expected
        self.farthest = max(self.farthest, abs(actual - expected))

    def calms(self, at: float) -> int:
        """Counts one more calm window."""
        self.calm_windows += 1
        self.calm_since = self.calm_since or at
        return self.calm_windows


@dataclass(eq=False)
class Episode:
    started_at: float
    raised_at: float
    raised_by: str
    symptoms: list[Symptom]  # the ones still open; for an ended episode, the first leads
    history: list[str] = field(default_factory=list)
    worst: float = 0.0
    causes: list[Cause] = field(default_factory=list)  # as the model ranks them
    last_seen_at: float = 0.0
    ended_at: float | None = None
    gravest: Severity = "low"  # of the guards' findings
    calmed: list[Symptom] = field(default_factory=list)  # each with the causes that it suggested
    returns: int = 0
    returned_at: float | None = None
    rested_windows: int = 0

    @property
    def leading(self) -> Symptom:
        """The gravest finding; else a faulty sensor, which explains the rest; else the first."""
        first = max(
            self.symptoms,
            key=lambda s: (
                SEVERITIES.index(s.severity),
                s.how == "logger",
                s.is_of_sensor,
                s.signal != JOINT,
            ),
        )
        if first.is_of_sensor or first.severity == "critical":
            return first
        # The model's figure for the same sensor allows for the load, and matches its chart.
        return next((s for s in self.symptoms if s.signal == first.channel), first)

    @property
    def severity(self) -> str:
        by_size = sum(self.worst >= step for step in _SEVERITY_STEPS)
        return SEVERITIES[max(by_size, SEVERITIES.index(self.gravest))]

    @property
    def likely(self) -> list[Cause]:
        """Danger first. Otherwise the model knows best, having weighed every sensor."""
        leading = self.leading
        if leading.how is None:
            guarded = next((s.causes for s in self.symptoms if s.how), [])
            is_unexplained = not self.causes or self.causes[0].key == UNEXPLAINED.key
            return (
                guarded or [self._unexplained(), *self.causes[1:]]
                if is_unexplained
                else self.causes
            )
        doubts = SENSOR_DRIFT, UNEXPLAINED.key
        faults = [c for c in self.causes if c.key not in doubts and not leading.is_of_sensor]
        is_dangerous = leading.severity == "critical"
        ranked = leading.causes[:1] if is_dangerous or not faults else faults[:2]
        # Doubts about the sensor stand until another sensor bears it out.
        if len({symptom.channel for symptom in self.symptoms}) == 1:
            ranked = ranked[:1] + leading.causes[1:]
        return ranked

    def _unexplained(self) -> Cause:
        labels = (label for s in (self.leading, *self.symptoms) for label in s.blamed or [s.label])
        return unexplained(list(dict.fromkeys(labels)))

    @property
    def place(self) -> Symptom | Cause:
        """What names the part: a symptom on a numbered one, or else the likeliest cause."""
        named: list[Symptom | Cause] = [self.leading, *self.symptoms, *self.likely[:1]]
        return next((own for own in named if own.component or own.cylinder), self.leading)


@dataclass
class Episodes:
    """Changes its lists in place."""

    open: list[Episode]
    resting: list[Episode] = field(
        default_factory=list
    )  # ended, but so lately that they may return
    ended: list[Episode] = field(default_factory=list)

    def holder(self, name: str) -> tuple[Episode, Symptom] | None:
        pairs = ((episode, symptom) for episode in self.open for symptom in episode.symptoms)
        return next(((e, symptom) for e, symptom in pairs if symptom.signal == name), None)

    def add(self, episode: Episode | None, symptom: Symptom, at: float) -> Episode:
        if episode is None:
            episode = Episode(symptom.started_at, at, symptom.signal, [])
            self.open.append(episode)
        elif episode in self.resting:
            self.resting.remove(episode)
            self.open.append(episode)
            episode.calmed, episode.symptoms, episode.ended_at = episode.symptoms, [], None
            episode.returns, episode.returned_at = episode.returns + 1, at
        episode.calmed = [other for other in episode.calmed if other.signal != symptom.signal]
        episode.symptoms.append(symptom)
        if symptom.signal not in episode.history:
            episode.history.append(symptom.signal)
        return episode

    def close(self, episode: Episode, symptom: Symptom, at: float) -> None:
        rest = [other for other in episode.symptoms if other is not symptom]
        # What a faulty sensor seemed to show ends with it.
        if any(other.is_of_sensor or other.how or not symptom.is_of_sensor for other in rest):
            episode.symptoms = rest
        elif episode in self.open:
            self.end(episode, at)

    def calm(self, episode: Episode, symptom: Symptom, at: float) -> None:
        """Closes a charted symptom that has passed. An episode ends as what it first was."""
        self.close(episode, symptom, at)
        if symptom.is_of_sensor:
            return
        symptom.causes = episode.causes
        episode.calmed.append(symptom)
        if episode.ended_at is not None:
            episode.symptoms = sorted(episode.calmed, key=lambda s: episode.history.index(s.signal))
            episode.calmed, episode.causes, episode.rested_windows = [], episode.leading.causes, 0
            # What a guard found was gross, and a return of that is news.
            self.resting += [episode] if episode.gravest == "low" else []

    def rest(self, longest: int) -> None:
        """Counts one more judged window."""
        for episode in self.resting:
            episode.rested_windows += 1
        self.resting[:] = [e for e in self.resting if e.rested_windows <= longest]

    def end(self, episode: Episode, at: float) -> None:
        episode.ended_at = max(float(at), episode.raised_at)
        self.open.remove(episode)
        self.ended.append(episode)
