"""A ship's log, a day at a time."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from keelwatch_udfs.simulation.columns import column_tagged, columns_of
from keelwatch_udfs.simulation.conditions import Values
from keelwatch_udfs.simulation.duty import Governor
from keelwatch_udfs.simulation.engine_room import EngineRoom
from keelwatch_udfs.simulation.environment import Ambient, Climate
from keelwatch_udfs.simulation.fuel import FuelPlan
from keelwatch_udfs.simulation.generators import plan_switchboard
from keelwatch_udfs.simulation.instruments import Clock, Instruments
from keelwatch_udfs.simulation.logger import log_day
from keelwatch_udfs.simulation.ship import Ship
from keelwatch_udfs.simulation.signals import DAY, HOUR, Lag, Stream, generator
from keelwatch_udfs.simulation.voyage import HULL_INERTIA_S, Track, plan_voyage


def simulate_days(ship: Ship, interval_s: int = 1) -> Iterator[pd.DataFrame]:
    """One frame per UTC day, with a point sample of every tag each `interval_s` seconds."""
    if interval_s not in range(1, HOUR + 1):
        raise ValueError(f"interval_s must be a whole number from 1 to 3600, not {interval_s!r}.")
    for fault in ship.faults:
        if fault.tag is not None:
            column_tagged(ship, fault.tag)
    return _days(ship, HOUR if ship.logs_hourly else interval_s)


def _days(ship: Ship, interval_s: int) -> Iterator[pd.DataFrame]:
    # Nothing in the physics is faster than 10 s; only the noise is drawn per sample.
    step_s = 10 if interval_s < 30 else 60
    voyage = plan_voyage(ship)
    switchboard = plan_switchboard(ship, voyage.passages)
    fuel_plan = FuelPlan(ship, voyage.passages)
    hull = Lag(HULL_INERTIA_S, step_s)
    climate = Climate(ship, step_s)
    governors = {e.engine_id: Governor(ship, e, switchboard, step_s) for e in ship.engines}
    rooms = {engine.engine_id: EngineRoom(ship, engine, step_s) for engine in ship.engines}
    columns = columns_of(ship)
    instruments = Instruments(ship, columns, interval_s, step_s)
    origin_s = ship.time_at(0).timestamp()
    for day in range(ship.days):
        midnight_s = day * DAY
        steps_s = midnight_s + np.arange(0, DAY + 1, step_s, dtype=float)
        # An interval that does not divide the day stays regular over midnight.
        samples_s = midnight_s + np.arange(-midnight_s % interval_s, DAY, interval_s, dtype=float)
        clock = Clock(origin_s + steps_s, origin_s + samples_s)
        track, fuel = voyage.track.at(steps_s), fuel_plan.at(steps_s)
        ambient = climate.next_day(steps_s, track.latitude, track.longitude)
        duties = {name: governor.next_day(track) for name, governor in governors.items()}
        true: dict[str | None, Values] = {None: _ship_wide(track, ambient, hull)}
        for name, room in rooms.items():
            true[name] = room.next_day(clock.steps_s, duties[name], ambient, fuel)
        running = {name: duty.running for name, duty in duties.items()}
        readings = instruments.next_day(true, running, track.wave_height_m, clock)
        outages = generator(ship.seed, Stream.OUTAGES, day)
        yield log_day(outages, clock.samples_s, readings, columns, len(ship.engines))


def _ship_wide(track: Track, ambient: Ambient, hull: Lag) -> Values:
    ground_kn, water_kn = hull.follow(np.stack([track.ground_speed_kn, track.water_speed_kn]))
    return {
        "ground_speed_kn": ground_kn,
        "water_speed_kn": water_kn,
        "latitude_deg": track.latitude,
        "longitude_deg": track.longitude,
        "sea_water_temp_c": ambient.sea_c,
        "engine_room_temp_c": ambient.intake_air_c + 2,
        "stern_tube_temp": ambient.sea_c + 6 + 0.8 * water_kn,
        "rudder_angle": np.zeros_like(water_kn),
    }
