"""When a fault on one engine can start, and when it can be repaired."""

from itertools import pairwise

import numpy as np

from keelwatch_udfs.simulation.generators import Switchboard
from keelwatch_udfs.simulation.runs import duty_spans, working_spans
from keelwatch_udfs.simulation.ship import Engine, Ship
from keelwatch_udfs.simulation.signals import DAY, HOUR, MINUTE, Array
from keelwatch_udfs.simulation.voyage import Voyage

WORK_AT_FULL_SIZE_S = 3 * DAY
SHORTEST_REPAIR_S = 2 * HOUR


class Timetable:
    """All times are seconds into the run."""

    def __init__(
        self, ship: Ship, engine: Engine, voyage: Voyage, switchboard: Switchboard, earliest_s: int
    ) -> None:
        self._end_s = ship.days * DAY
        self._duties = duty_spans(engine, voyage, switchboard)
        working = working_spans(engine, voyage, switchboard) or [(0, 0)]
        self._edges_s = np.ravel(working)
        lengths_s = [(0, stopped_s - started_s) for started_s, stopped_s in working]
        self._worked_s = np.cumsum(np.ravel(lengths_s))
        before_s, after_s = _work_around_onset_s(ship, engine)
        spells = (
            (max(started_s + before_s, earliest_s), min(stopped_s, self._end_s) - after_s)
            for started_s, stopped_s in working
        )
        self.onsets_s = np.concatenate([np.arange(*spell, HOUR, dtype=float) for spell in spells])

    def onsets_in_time(self, growth_s: float) -> Array:
        """Those that leave the engine enough work with the fault at full size."""
        left_s = self._worked_by(self._end_s) - self._worked_by(self.onsets_s + growth_s)
        return self.onsets_s[left_s >= WORK_AT_FULL_SIZE_S]

    def repair(self, full_s: float) -> float | None:
        """Midway through the first long stop after the fault has worked at full size."""
        for (_, stopped_s), (started_s, _) in pairwise(self._duties):
            if (
                started_s - stopped_s >= SHORTEST_REPAIR_S
                and self._worked_by(stopped_s) - self._worked_by(full_s) >= WORK_AT_FULL_SIZE_S
            ):
                return (stopped_s + started_s) / 2
        return None

    def _worked_by(self, elapsed_s: Array | float) -> Array:
        return np.asarray(np.interp(elapsed_s, self._edges_s, self._worked_s))


def _work_around_onset_s(ship: Ship, engine: Engine) -> tuple[int, int]:
    """How long the engine works without a break before a fault starts, and after."""
    if engine.is_generator:
        return HOUR, 3 * HOUR
    return (10 * MINUTE, 15 * MINUTE) if ship.is_ferry else (2 * HOUR, 12 * HOUR)
