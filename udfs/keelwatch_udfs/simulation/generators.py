"""Generators that take turns at the ship's electrical load."""

from dataclasses import dataclass

import numpy as np

from keelwatch_udfs.simulation.ship import Ship
from keelwatch_udfs.simulation.signals import DAY, HOUR, MINUTE, Array, Stream, generator
from keelwatch_udfs.simulation.voyage import Passage

IDLING_S = 4 * MINUTE  # before taking load, and again before stopping
HANDOVER_S = 15 * MINUTE
SHORTEST_REST_S = 30 * MINUTE

Span = tuple[int, int]


@dataclass(frozen=True)
class Switchboard:
    """In seconds into the run."""

    turns: dict[str, list[Span]]  # by engine, from start to stop
    demand_s: Array
    demand: Array  # as a share of one generator's rating

    def running(self, engine_id: str, elapsed_s: Array) -> Array:
        return np.rint(self._within(engine_id, elapsed_s, margin_s=0, ramp_s=1))

    def load(self, engine_id: str, elapsed_s: Array) -> Array:
        on_line = {name: self._within(name, elapsed_s, IDLING_S, MINUTE) for name in self.turns}
        sharing = np.maximum(np.sum(list(on_line.values()), axis=0), 1)
        # A second generator is started because more power is wanted, so each sheds under half.
        return np.interp(elapsed_s, self.demand_s, self.demand) * on_line[engine_id] / sharing**0.5

    def _within(self, engine_id: str, elapsed_s: Array, margin_s: int, ramp_s: int) -> Array:
        turns = self.turns[engine_id]
        if not turns:
            return np.zeros_like(elapsed_s)
        edges = np.array([margin_s, margin_s + ramp_s, -margin_s - ramp_s, -margin_s])
        knots_s = np.repeat(turns, 2, axis=1) + edges
        return np.interp(elapsed_s, knots_s.ravel(), np.tile([0, 1, 1, 0], len(turns)))


def plan_switchboard(ship: Ship, passages: list[Passage]) -> Switchboard:
    names = [engine.engine_id for engine in ship.engines if engine.is_generator]
    if not names:
        return Switchboard({}, np.zeros(1), np.zeros(1))
    roster = _roster(generator(ship.seed, Stream.ROSTER), len(names), ship.days * DAY)
    turns: list[list[Span]] = [[] for _ in names]
    for on_duty, (started_s, stopped_s) in roster:
        turns[on_duty].append((started_s - HANDOVER_S, stopped_s))
    # The next in line stands by on load while the ship manoeuvres.
    for passage in passages:
        for span in (
            (passage.departed_s - HOUR // 2, passage.full_away_s),
            (passage.slowed_s, passage.berthed_s + HOUR // 2),
        ):
            on_duty = next((n for n, turn in roster if turn[1] > span[0]), 0)
            turns[(on_duty + 1) % len(names)].append(span)
    demand = _demand(generator(ship.seed, Stream.DEMAND), ship.days * DAY)
    return Switchboard(dict(zip(names, map(_merged, turns), strict=True)), *demand)


def _roster(rng: np.random.Generator, generators: int, until_s: int) -> list[tuple[int, Span]]:
    """The crew starts the generator with the fewest hours, to keep them level."""
    roster, hours_s = [], np.zeros(generators)
    now_s, on_duty = 0, int(rng.integers(generators))
    while now_s <= until_s:
        length_s = int(np.exp(rng.uniform(np.log(5 * HOUR), np.log(4 * DAY)))) // MINUTE * MINUTE
        roster.append((on_duty, (now_s, now_s + length_s)))
        hours_s[on_duty] += length_s
        now_s += length_s
        on_duty = int(np.argmin(np.where(np.arange(generators) == on_duty, np.inf, hours_s)))
    return roster


def _demand(rng: np.random.Generator, until_s: int) -> tuple[Array, Array]:
    """Pumps and compressors switch in and out, over a level that drifts in between."""
    usual, knots, now_s = rng.uniform(0.48, 0.64), [], 0.0
    while now_s <= until_s:
        level = usual + rng.normal(0, 0.1)
        held_s = 10 * MINUTE + rng.exponential(2 * HOUR)
        knots += [(now_s, level), (now_s + held_s, level + rng.normal(0, 0.03))]
        now_s += held_s + 10
    knots_s, levels = np.array(knots).T
    return knots_s, np.clip(levels, 0.33, 0.9)


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for started_s, stopped_s in sorted(spans):
        if merged and started_s < merged[-1][1] + SHORTEST_REST_S:
            merged[-1] = (merged[-1][0], max(merged[-1][1], stopped_s))
        else:
            merged.append((started_s, stopped_s))
    return merged
