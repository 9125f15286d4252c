"""Choosing a fleet's ships and their faults."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import Literal

import numpy as np

from keelwatch_udfs.simulation import tags
from keelwatch_udfs.simulation.faults import DEFAULT_KINDS, KINDS, kind_named
from keelwatch_udfs.simulation.routes import ROUTES
from keelwatch_udfs.simulation.scheduling import (
    FaultPlanner,
    deal_in_order,
    deal_visible,
    with_faults,
)
from keelwatch_udfs.simulation.ship import Engine, Ship
from keelwatch_udfs.simulation.shipyard import SHIP_KINDS, build
from keelwatch_udfs.simulation.signals import Stream, generator
from keelwatch_udfs.simulation.styles import MAKERS_STYLES

FIRST_DAY = date(2026, 1, 5)
CYLINDER_COUNTS = (5, 5, 5, 6, 5, 5, 7)

Size = Literal["small", "any"]


def plan_fleet(
    ships: int,
    days: int,
    seed: int,
    *,
    start: date = FIRST_DAY,
    constant_speed_share: float = 0.25,
    faulty_share: float = 0.75,
    faults_per_ship: int = 1,
    healthy_days: int = 33,
    size: Size = "any",
    kinds: Sequence[str] | None = None,
) -> list[Ship]:
    """Ships with one engine and the default tags. `kinds` go to the faulty ships in order."""
    _check_at_least(1, ships=ships, days=days)
    _check_at_least(0, seed=seed, faults_per_ship=faults_per_ship, healthy_days=healthy_days)
    small, rng = _is_small(size), np.random.default_rng(seed)
    fleet = [_cargo_ship(index, days, seed, start) for index in range(ships)]
    for index in _pick(rng, ships, constant_speed_share, "constant_speed_share"):
        sensors = (*tags.ENGINE_TAGS, *tags.PITCH_DRIVE_TAGS)
        engine = replace(fleet[index].engines[0], profile="constant_speed", sensors=sensors)
        fleet[index] = replace(fleet[index], engines=(engine,))
    faulty = [fleet[index] for index in _pick(rng, ships, faulty_share, "faulty_share")]
    planners = [FaultPlanner(ship, ship.engines[0], healthy_days, small=small) for ship in faulty]
    deal_in_order(planners, _deck(rng, kinds, DEFAULT_KINDS), faults_per_ship)
    return with_faults(fleet, planners)


def plan_mixed_fleet(
    ships: int,
    days: int,
    seed: int,
    *,
    start: date = FIRST_DAY,
    faulty_share: float = 0.75,
    faults_per_engine: int = 1,
    healthy_days: int = 33,
    size: Size = "any",
    kinds: Sequence[str] | None = None,
) -> list[Ship]:
    """Ships of every kind under makers' tags. `faulty_share` is a share of the engines."""
    _check_at_least(1, ships=ships, days=days)
    _check_at_least(0, seed=seed, faults_per_engine=faults_per_engine, healthy_days=healthy_days)
    small, rng = _is_small(size), np.random.default_rng(seed)
    first_route = int(rng.integers(len(ROUTES)))
    fleet = [_mixed_ship(index, days, seed, start, first_route) for index in range(ships)]
    engines = [(ship, engine) for ship in fleet for engine in ship.engines]
    faulty = _pick(rng, len(engines), faulty_share, "faulty_share")
    planners = [FaultPlanner(*engines[index], healthy_days, small=small) for index in faulty]
    deal_visible(planners, _deck(rng, kinds, list(KINDS)), faults_per_engine)
    return with_faults(fleet, planners)


def _cargo_ship(index: int, days: int, seed: int, start: date) -> Ship:
    return Ship(
        vessel_id=f"ship-{index + 1:03}",
        engines=(Engine("ME1", "two_stroke", CYLINDER_COUNTS[index % len(CYLINDER_COUNTS)]),),
        seed=int(np.random.SeedSequence([seed, index]).generate_state(1)[0]),
        start=start,
        days=days,
        route=list(ROUTES)[index % len(ROUTES)],
    )


def _mixed_ship(index: int, days: int, seed: int, start: date, first_route: int) -> Ship:
    # Six kinds and five styles: thirty ships hold every pairing.
    hull = replace(
        _cargo_ship(index, days, seed, start),
        style=MAKERS_STYLES[(seed + index) % len(MAKERS_STYLES)],
        route=list(ROUTES)[(first_route + index) % len(ROUTES)],
    )
    kind = list(SHIP_KINDS)[index % len(SHIP_KINDS)]
    return build(hull, kind, generator(hull.seed, Stream.OUTFIT))


def _pick(rng: np.random.Generator, count: int, share: float, name: str) -> list[int]:
    if not 0 <= share <= 1:
        raise ValueError(f"{name} must be from 0 to 1, not {share}.")
    return sorted(rng.permutation(count)[: int(count * share + 0.5)].tolist())


def _deck(rng: np.random.Generator, kinds: Sequence[str] | None, usual: list[str]) -> list[str]:
    if kinds is None:
        return rng.permutation(usual).tolist()
    if not kinds:
        raise ValueError("kinds is empty. For a healthy fleet, pass faulty_share=0.")
    for kind in kinds:
        kind_named(kind)
    return list(kinds)


def _is_small(size: Size) -> bool:
    if size not in ("small", "any"):
        raise ValueError(f"size must be 'small' or 'any', not {size!r}.")
    return size == "small"


def _check_at_least(least: int, **values: int) -> None:
    for name, value in values.items():
        if value < least:
            raise ValueError(f"{name} must be at least {least}, not {value}.")
