"""A ship's passages and port stays, and its motion along them."""

from dataclasses import dataclass, fields
from itertools import cycle, islice

import numpy as np
from scipy.integrate import cumulative_trapezoid

from keelwatch_udfs.simulation import orders
from keelwatch_udfs.simulation.environment import SeaState
from keelwatch_udfs.simulation.routes import FERRY_ROUTES, Course, round_trip
from keelwatch_udfs.simulation.ship import Ship
from keelwatch_udfs.simulation.signals import DAY, HOUR, MINUTE, Array, Stream, generator

LONGEST_PASSAGE_S = 40 * DAY
FIX_INTERVAL_S = 30 * MINUTE
HULL_CLEANING_S = 730 * DAY
HULL_INERTIA_S = 4 * MINUTE
USUAL_SEA_SPEEDS = (0.72, 0.92)


@dataclass(frozen=True)
class Track:
    """The ship's state at a series of instants; it changes linearly between them."""

    elapsed_s: Array
    speed_order: Array  # share of full rpm, or of full pitch
    engine_ready: Array  # 0 in port
    heavy_running: Array  # load relative to the nominal propeller curve
    wave_height_m: Array
    ground_speed_kn: Array
    water_speed_kn: Array
    latitude: Array
    longitude: Array

    def at(self, elapsed_s: Array) -> Track:
        columns = (getattr(self, field.name) for field in fields(self))
        return Track(*(np.interp(elapsed_s, self.elapsed_s, column) for column in columns))

    @classmethod
    def joined(cls, tracks: list[Track]) -> Track:
        names = (field.name for field in fields(cls))
        return cls(*(np.concatenate([getattr(track, name) for track in tracks]) for name in names))


@dataclass(frozen=True)
class Passage:
    """From berth to berth, in seconds into the run; between the two middle times it is at sea."""

    departed_s: int
    full_away_s: int
    slowed_s: int
    berthed_s: int


@dataclass(frozen=True)
class Voyage:
    passages: list[Passage]
    track: Track


def plan_voyage(ship: Ship) -> Voyage:
    """Sail the ship's route back and forth until its days are used up."""
    rng = generator(ship.seed, Stream.VOYAGE)
    if ship.is_ferry:
        return _shuttle(ship, rng)
    navigator = _Navigator(ship, rng)
    courses = round_trip(ship.route)
    now_s = int(rng.integers(2, 12)) * HOUR
    passages, tracks = [], []
    for course in islice(cycle(courses), int(rng.integers(len(courses))), None):
        passage, track = navigator.sail(course, now_s)
        passages.append(passage)
        tracks.append(track)
        now_s = passage.berthed_s + int(rng.integers(14, 66)) * HOUR
        if now_s >= ship.days * DAY:
            break
    return Voyage(passages, Track.joined(tracks))


def _shuttle(ship: Ship, rng: np.random.Generator) -> Voyage:
    """About 17 running hours a day, whether the engines idle at the berth or stop there."""
    waypoints = FERRY_ROUTES[ship.route]
    courses = cycle([Course.through(waypoints), Course.through(waypoints[::-1])])
    sea = SeaState(ship, (ship.days + 1) * DAY)
    idles_at_berth, usual_load = rng.random() < 0.5, rng.uniform(0.6, 0.78)
    crossings, headway_s = (16, 65 * MINUTE) if idles_at_berth else (21, 62 * MINUTE)
    passages, tracks = [], []
    for day in range(ship.days):
        for number in range(crossings):
            departed_s = day * DAY + 3 * HOUR + number * headway_s + int(rng.integers(3)) * MINUTE
            plan = orders.crossing(rng, departed_s, usual_load)
            passages.append(Passage(departed_s, plan[3][0], plan[4][0], plan[-1][0]))
            stays_running = (number > 0, number < crossings - 1) if idles_at_berth else (0, 0)
            track = _cross(next(courses), plan, sea, rng.uniform(-0.03, 0.03))
            track.engine_ready[[0, -1]] = stays_running
            tracks.append(track)
    return Voyage(passages, Track.joined(tracks))


def _cross(course: Course, plan: orders.Orders, sea: SeaState, draught: float) -> Track:
    elapsed_s, speed = np.array(plan).T
    progress = _miles_sailed(speed, elapsed_s)
    speed_kn = speed * course.length_nm / progress[-1]
    latitude, longitude = course.position(progress * course.length_nm / progress[-1])
    waves_m = 0.5 * (speed > orders.HALF) * sea.wave_height_m(elapsed_s, latitude)  # sheltered
    heavy_running = 1 + draught + 0.01 * waves_m**2
    ready = np.ones_like(speed)
    return Track(
        elapsed_s, speed, ready, heavy_running, waves_m, speed_kn, speed_kn, latitude, longitude
    )


class _Navigator:
    """Turns speed orders into positions, for one hull."""

    def __init__(self, ship: Ship, rng: np.random.Generator) -> None:
        self._rng = rng
        self._sea_speeds = ship.sea_speeds
        self._sea = SeaState(ship, ship.days * DAY + LONGEST_PASSAGE_S)
        self._full_speed_kn = rng.uniform(14, 16.5)
        self._usual_load = rng.uniform(0.5, 0.66)
        self._fouling_per_day = rng.uniform(0.0001, 0.0004)

    def sail(self, course: Course, departed_s: int) -> tuple[Passage, Track]:
        rng = self._rng
        draught = rng.uniform(-0.05, 0.04)  # ballast to laden, as a share of load
        leaving = orders.departure(rng, departed_s)
        cruising = orders.cruise(
            rng, leaving[-1][0], departed_s + LONGEST_PASSAGE_S, self._usual_load
        )
        if self._sea_speeds:
            cruising = [
                (at_s, float(np.interp(speed, USUAL_SEA_SPEEDS, self._sea_speeds)))
                for at_s, speed in cruising
            ]
        # The weather decides when the next port comes up, so sail on past it and look.
        trial, sailed_nm = self._follow(course, leaving + cruising, draught)
        fix = np.searchsorted(sailed_nm, course.length_nm - 12)
        slowed_s = int(trial.elapsed_s[fix])
        plan = [order for order in leaving + cruising if order[0] < slowed_s]
        plan += [(slowed_s + s, speed) for s, speed in orders.arrival(rng, trial.speed_order[fix])]
        track, _ = self._follow(course, plan, draught)
        return Passage(departed_s, cruising[0][0], slowed_s, plan[-1][0]), track

    def _follow(self, course: Course, plan: orders.Orders, draught: float) -> tuple[Track, Array]:
        order_s, order_speed = np.array(plan).T
        elapsed_s = np.union1d(order_s, np.arange(order_s[0], order_s[-1], FIX_INTERVAL_S))
        speed = np.interp(elapsed_s, order_s, order_speed)
        calm_kn = self._full_speed_kn * speed
        rough_latitude, _ = course.position(_miles_sailed(calm_kn, elapsed_s))
        open_sea = np.clip((speed - orders.HALF) / 0.05, 0, 1)
        waves_m = open_sea * self._sea.wave_height_m(elapsed_s, rough_latitude)
        cleaned_s = elapsed_s[0] // HULL_CLEANING_S * HULL_CLEANING_S
        fouling = self._fouling_per_day * (elapsed_s - cleaned_s) / DAY
        resistance = draught + fouling + 0.004 * waves_m**2
        water_kn = calm_kn * (1 - 0.9 * resistance)
        ground_kn = water_kn + open_sea * self._sea.current_kn(elapsed_s)
        sailed_nm = _miles_sailed(ground_kn, elapsed_s)
        # Spread the few miles by which the manoeuvres miss the berth over the whole passage.
        position = course.position(sailed_nm * course.length_nm / sailed_nm[-1])
        ready = np.ones_like(speed)
        ready[[0, -1]] = 0
        track = Track(
            elapsed_s, speed, ready, 1 + resistance, waves_m, ground_kn, water_kn, *position
        )
        return track, sailed_nm


def _miles_sailed(speed_kn: Array, elapsed_s: Array) -> Array:
    return cumulative_trapezoid(speed_kn, elapsed_s / HOUR, initial=0)
