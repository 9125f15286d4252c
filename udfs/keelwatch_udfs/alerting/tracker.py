"""The decision: symptoms open and close, and those with one cause make one alert."""

import numpy as np

from keelwatch_udfs.alerting.diagnosis import Diagnoser, changed_unit, stuck_sensor
from keelwatch_udfs.alerting.episodes import SENSOR, Episode, Symptom
from keelwatch_udfs.alerting.evidence import Evidence
from keelwatch_udfs.monitoring.charts import LEVEL, QUICK_LEVEL, STEP

# In units of the persistence time.
_CALM_TO_END = 36
_TOGETHER = 6
_SETTLED_AFTER = 18
_OLD_AFTER = 72
# What is left below this share of the worst is an after-effect, not the fault.
_FADED = 0.4


class Tracker:
    """Updates a list of open episodes in place, window by window."""

    def __init__(
        self, episodes: list[Episode], evidence: Evidence, diagnoser: Diagnoser, persistence: int
    ) -> None:
        self._open, self._seen, self._diagnoser = episodes, evidence, diagnoser
        self._persistence = persistence
        self._persistence_seconds = persistence * evidence.seconds
        self._signal = {signal.name: i for i, signal in enumerate(evidence.signals)}
        self._sensor = {SENSOR + sensor.name: i for i, sensor in enumerate(evidence.sensors)}
        self._showed_at: dict[int, int] = {}
        self._ended: list[Episode] = []
        self.showing = np.zeros(len(evidence.end), dtype=bool)

    def run(self) -> list[Episode]:
        """Gives the episodes that ended."""
        seen = self._seen
        found = seen.charted.confirmed * seen.may_raise
        faulty = seen.frozen | (seen.other_unit != "")
        eventful = found.any(axis=1) | faulty.any(axis=1)
        for row in range(len(seen.end)):
            if eventful[row]:
                for sensor in np.flatnonzero(faulty[row]):
                    self._on_faulty_sensor(row, int(sensor))
                signals = np.flatnonzero(found[row])
                excess = np.abs(seen.charted.value[row, signals] / seen.charted.limit[row, signals])
                for signal in signals[np.argsort(-excess.max(axis=1), kind="stable")]:
                    self._on_finding(row, signal, int(found[row, signal]))
            for episode in list(self._open):
                self._follow(episode, row)
        for episode in self._open:
            self._diagnose(episode)
        return self._ended

    def _holder(self, name: str) -> tuple[Episode, Symptom] | None:
        pairs = ((episode, symptom) for episode in self._open for symptom in episode.symptoms)
        return next(((e, symptom) for e, symptom in pairs if symptom.signal == name), None)

    def _on_finding(self, row: int, index: int, sign: int) -> None:
        seen, signal = self._seen, self._seen.signals[index]
        if held := self._holder(signal.name):
            if not self._is_new_fault(row, index, sign, *held):
                return
            self._close(*held, seen.charted.onset[row, index])
        onset = float(seen.charted.onset[row, index])
        symptom = Symptom.of(signal, sign, onset)
        home = next((e for e in self._open if self._belongs(e, symptom, row)), None)
        self._add(home, symptom, row)

    def _is_new_fault(
        self, row: int, index: int, sign: int, episode: Episode, old: Symptom
    ) -> bool:
        """A swing to the other side, or a sudden step that dwarfs an old deviation."""
        value, limit = self._seen.charted.value[row, index], self._seen.charted.limit[row, index]
        if sign != old.sign:
            return bool(sign * value[QUICK_LEVEL] > limit[QUICK_LEVEL])
        is_old = self._seen.end[row] - episode.raised_at > _OLD_AFTER * self._persistence_seconds
        stepped = sign * value[STEP] > limit[STEP] and sign * value[QUICK_LEVEL] > 1.8 * old.peak
        return bool(is_old and stepped)

    def _belongs(self, episode: Episode, symptom: Symptom, row: int) -> bool:
        new = self._signal[symptom.signal]
        observed = self._observed(row, episode)
        observed[new] = self._seen.charted.value[row, new, QUICK_LEVEL]
        together = (
            abs(symptom.started_at - episode.started_at) < _TOGETHER * self._persistence_seconds
        )
        for other in episode.symptoms:
            if other.signal not in self._signal:
                continue
            old = self._signal[other.signal]
            # A related signal may have been unwatched in this window, or be recovering.
            observed[old] = other.sign * max(other.peak, np.nan_to_num(other.sign * observed[old]))
            if self._diagnoser.knows(old) and self._diagnoser.knows(new):
                related = self._diagnoser.share_a_cause(old, new, observed)
            else:
                # The LSCP score may join any alert, but must not take a later fault into its own.
                earlier, later = (self._seen.signals[i] for i in (old, new))
                is_same = earlier.channel is not None and earlier.channel == later.channel
                related = together or is_same or later.detector == "lscp"
            # Where no known fault speaks of a signal, starting together is all the evidence.
            if related or (together and not all(map(self._diagnoser.is_in_table, (old, new)))):
                return True
        return False

    def _on_faulty_sensor(self, row: int, index: int) -> None:
        sensor, since = self._seen.sensors[index], float(self._seen.still_since[row, index])
        if self._holder(SENSOR + sensor.name):
            return
        if unit := self._seen.other_unit[row, index] or None:
            since = float(self._seen.end[row]) - self._persistence_seconds
        symptom = Symptom.of(sensor, 0, since, SENSOR)
        symptom.other_unit = unit
        symptom.actual = float(self._seen.reading[row, index])
        if np.isfinite(on_curve := self._seen.on_curve[row, index]):
            symptom.expected = float(on_curve)

        def explains(other: Symptom) -> bool:
            if other.is_of_sensor:  # sensors that stop together share a logger
                return abs(other.started_at - since) <= self._persistence_seconds
            return (
                other.signal == sensor.name
                and other.started_at >= since - _TOGETHER * self._persistence_seconds
            )

        self._add(
            next((e for e in self._open if any(map(explains, e.symptoms))), None), symptom, row
        )

    def _add(self, episode: Episode | None, symptom: Symptom, row: int) -> None:
        if episode is None:
            episode = Episode(symptom.started_at, float(self._seen.end[row]), symptom.signal, [])
            self._open.append(episode)
        episode.symptoms.append(symptom)
        if symptom.signal not in episode.history:
            episode.history.append(symptom.signal)

    def _follow(self, episode: Episode, row: int) -> None:
        start = float(self._seen.end[row] - self._seen.seconds)
        for symptom in list(episode.symptoms):
            if symptom.signal in self._sensor:
                index = self._sensor[symptom.signal]
                calm, needed = bool(self._seen.moving[row, index]), self._persistence
                if symptom.other_unit:
                    if np.isnan(self._seen.residual[row]).all():
                        continue
                    calm, needed = not self._seen.other_unit[row, index], 3 * needed
            elif symptom.signal in self._signal:
                if np.isnan(self._seen.residual[row, self._signal[symptom.signal]]):
                    continue
                calm = self._update(episode, symptom, row)
                # A faint fault hides in the noise for days, and must not be raised anew each time.
                limit = self._seen.charted.limit[row, self._signal[symptom.signal], LEVEL]
                needed = _CALM_TO_END * self._persistence * (1 if symptom.peak > 1.5 * limit else 4)
            else:  # the model in force no longer watches it
                calm, needed = True, 1
            if calm:
                symptom.calm_windows += 1
                symptom.calm_since = symptom.calm_since or start
                if symptom.calm_windows >= needed:
                    self._close(episode, symptom, symptom.calm_since)
            else:
                if symptom.is_of_sensor or self._size(row, symptom) >= _FADED * episode.worst:
                    self.showing[row], episode.last_seen_at = True, float(self._seen.end[row])
                # Noise alone interrupts a recovery now and then, and must not restart it.
                symptom.calm_windows = max(symptom.calm_windows - 3, 0)
                symptom.calm_since = symptom.calm_since if symptom.calm_windows else None

    def _update(self, episode: Episode, symptom: Symptom, row: int) -> bool:
        """Records the symptom's size, and tells whether the signal looks healthy again."""
        seen, index = self._seen, self._signal[symptom.signal]
        value, limit = seen.charted.value[row, index], seen.charted.limit[row, index]
        quick, least = symptom.sign * value[QUICK_LEVEL], seen.signals[index].floor
        lasting = min(quick, symptom.sign * value[LEVEL])
        is_young = seen.end[row] - episode.raised_at < _SETTLED_AFTER * self._persistence_seconds
        size = quick if is_young else lasting
        symptom.peak = max(symptom.peak, float(size))
        episode.worst = max(episode.worst, symptom.peak / self._least_step(row, index))
        healthy_below = min(
            limit[QUICK_LEVEL], symptom.peak / 2, max(least / 2, _FADED * symptom.peak)
        )
        calm = (
            quick + seen.charted.doubt[row, index, QUICK_LEVEL] < healthy_below
            and seen.charted.flag[row, index] != symptom.sign
        )
        if symptom.actual is None or (
            not calm and quick > 0.75 * symptom.sign * value[LEVEL] and size > 0.5 * symptom.peak
        ):
            symptom.actual, symptom.expected = seen.in_real_units(row, index, symptom.sign * size)
            if symptom is episode.leading:
                self._showed_at[id(episode)] = row
        return bool(calm)

    def _least_step(self, row: int, index: int) -> float:
        """The unit in which the sizes of different symptoms can be compared."""
        limit = self._seen.charted.limit[row, index, LEVEL]
        return float(max(self._seen.signals[index].floor, limit / 2))

    def _size(self, row: int, symptom: Symptom) -> float:
        index = self._signal[symptom.signal]
        quick = self._seen.charted.value[row, index, QUICK_LEVEL]
        return float(symptom.sign * quick / self._least_step(row, index))

    def _close(self, episode: Episode, symptom: Symptom, at: float) -> None:
        self._diagnose(episode)
        rest = [other for other in episode.symptoms if other is not symptom]
        # What a faulty sensor seemed to show ends with it.
        if any(other.is_of_sensor or not symptom.is_of_sensor for other in rest):
            episode.symptoms = rest
            return
        episode.ended_at = max(float(at), episode.raised_at)
        self._open.remove(episode)
        self._ended.append(episode)

    def _observed(self, row: int, episode: Episode) -> np.ndarray:
        is_young = (
            self._seen.end[row] - episode.raised_at < _SETTLED_AFTER * self._persistence_seconds
        )
        return np.array(self._seen.charted.value[row, :, QUICK_LEVEL if is_young else LEVEL])

    def _diagnose(self, episode: Episode) -> None:
        """From the last window in which the leading symptom showed clearly."""
        leading, row = episode.leading, self._showed_at.pop(id(episode), None)
        if leading.other_unit:
            episode.causes = [changed_unit(leading.label, leading.other_unit)]
        elif leading.is_of_sensor:
            episode.causes = [stuck_sensor(leading.label)]
        elif row is not None and self._diagnoser.knows(self._signal[leading.signal]):
            observed = self._observed(row, episode)
            others = (s.signal for e in self._open if e is not episode for s in e.symptoms)
            observed[[self._signal[name] for name in others if name in self._signal]] = np.nan
            implausible = {name for name, rows in self._seen.implausible.items() if rows[row]}
            ranked = self._diagnoser.rank(self._signal[leading.signal], observed, implausible)
            episode.causes = ranked or episode.causes
