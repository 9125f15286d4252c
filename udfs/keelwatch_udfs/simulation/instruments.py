"""From true values to readings: noise, wander, units, rounding and the sensors' own faults."""

from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from keelwatch_udfs.simulation.columns import Column
from keelwatch_udfs.simulation.conditions import Values
from keelwatch_udfs.simulation.faults import Fault
from keelwatch_udfs.simulation.sensors import GAS_TEMPERATURES, SENSORS, Sensor
from keelwatch_udfs.simulation.ship import Ship
from keelwatch_udfs.simulation.signals import (
    DAY,
    MINUTE,
    Array,
    RedNoise,
    Stream,
    Wander,
    generator,
    heavy_tailed,
)
from keelwatch_udfs.simulation.units import in_logged_unit

ALIVE_ABOVE = 1e-3
SURGE_SHOWS_ON = ("turbo_speed_rpm", "scav_air_press_bar", "scav_air_press_ecc_bar")


@dataclass(frozen=True)
class Clock:
    """One day, in Unix time: the steps of the physics, and the logger's samples."""

    steps_s: Array
    samples_s: Array

    def sample(self, rows: Array) -> Array:
        stride, rest = divmod(self.samples_s[1] - self.samples_s[0], DAY / (len(self.steps_s) - 1))
        if not rest and self.samples_s[0] == self.steps_s[0]:
            return rows[:, : -1 : int(stride)].copy()
        return np.stack([np.interp(self.samples_s, self.steps_s, row) for row in rows])


@dataclass(frozen=True)
class _Quality:
    """How good one ship's instruments are."""

    noise: float
    wander: float
    wander_s: float
    tail_weight: float
    bursts_per_day: float  # of noise, on each sensor
    has_whole_degrees: bool  # of gas temperature

    @classmethod
    def drawn(cls, rng: np.random.Generator) -> _Quality:
        return cls(
            has_whole_degrees=rng.random() < 1 / 3,
            noise=rng.uniform(0.7, 1.5),
            wander=rng.uniform(0.7, 1.3),
            wander_s=rng.uniform(2, 9) * DAY,
            tail_weight=rng.uniform(0.03, 0.12),
            bursts_per_day=rng.uniform(0.01, 0.06),
        )


class Instruments:
    """All of a ship's sensors, read every `interval_s` from true values `step_s` apart."""

    def __init__(self, ship: Ship, columns: list[Column], interval_s: int, step_s: int) -> None:
        quality = _Quality.drawn(generator(ship.seed, Stream.SENSOR_BUILD))
        rows = sorted(range(len(columns)), key=lambda row: _family_of(columns[row]))
        families = [list(same) for _, same in groupby(rows, lambda row: _family_of(columns[row]))]
        self._families = [
            (rows, _Family(ship, [columns[row] for row in rows], n, quality, interval_s, step_s))
            for n, rows in enumerate(families)
        ]
        self._columns = len(columns)
        self._swell = RedNoise(generator(ship.seed, Stream.SWELL), 4, interval_s)

    def next_day(
        self, true: dict[str | None, Values], running: Values, waves_m: Array, clock: Clock
    ) -> Array:
        """One row per column. `true` and `running` are by engine, with None for the ship."""
        # One swell moves rpm, fuel and boost together.
        swell_m = clock.sample(waves_m[None]) * self._swell.draw(len(clock.samples_s))
        readings = np.empty((self._columns, len(clock.samples_s)))
        for rows, family in self._families:
            readings[rows] = family.read(true, running, swell_m, clock)
        return readings


class _Family:
    """Like sensors of one engine, such as its exhaust temperatures."""

    def __init__(
        self,
        ship: Ship,
        columns: list[Column],
        number: int,
        quality: _Quality,
        interval_s: int,
        step_s: int,
    ) -> None:
        self._columns = columns
        self._quality = quality
        self._step_s = step_s
        self._sensor = sensor = _fitted(ship, columns[0], quality)
        self._faults = [
            (fault, row)
            for fault in ship.faults
            for row, column in enumerate(columns)
            if fault.tag == column.tag or _surges(fault, column)
        ]
        self._stuck_at: dict[Fault, float] = {}
        rng, count = generator(ship.seed, Stream.SENSOR_WANDER, number), len(columns)
        self._noise_size = quality.noise * sensor.noise * rng.lognormal(0, 0.2, (count, 1))
        self._wander_size = quality.wander * sensor.wander * rng.lognormal(0, 0.2, (count, 1))
        self._over_days = Wander(rng, quality.wander_s, count, quality.tail_weight)
        self._over_minutes = Wander(rng, 30 * MINUTE, count, quality.tail_weight)
        self._bursts_rng = generator(ship.seed, Stream.BURSTS, number)
        noise_rng = generator(ship.seed, Stream.SENSOR_NOISE, number)
        self._noise = RedNoise(noise_rng, sensor.correlation_s, interval_s, count)

    def read(
        self, true: dict[str | None, Values], running: Values, swell_m: Array, clock: Clock
    ) -> Array:
        sensor, first = self._sensor, self._columns[0]
        values = np.atleast_2d(true[first.engine_id][first.family])
        if sensor.wander:
            knots = self._over_days.next_knots() + 0.5 * self._over_minutes.next_knots()
            wander = Wander.between(self._wander_size * knots, self._step_s)
            values = values + self._scaled(wander, values)
        values = clock.sample(values)
        if sensor.swell_per_m:
            values *= 1 + sensor.swell_per_m * swell_m
        if sensor.noise:
            values += self._scaled(self._next_noise(running, clock), values)
        if sensor.rests_at_zero:
            np.maximum(values, 0, out=values)
        self._add_own_faults(values, clock.samples_s)
        if first.family == "longitude_deg":
            values -= 360 * (values > 180)
        return in_logged_unit(values, sensor, first.unit)

    def _scaled(self, error: Array, values: Array) -> Array:
        if self._sensor.is_relative:
            return error * values
        return error * (values > ALIVE_ABOVE) if self._sensor.rests_at_zero else error

    def _next_noise(self, running: Values, clock: Clock) -> Array:
        at, rng = clock.samples_s, self._bursts_rng
        noise = self._noise_size * heavy_tailed(
            self._noise.draw(len(at)), self._quality.tail_weight
        )
        for _ in range(rng.poisson(self._quality.bursts_per_day * len(noise))):
            start_s = clock.steps_s[0] + rng.uniform(0, DAY)
            first, last = at.searchsorted([start_s, start_s + rng.uniform(1, 25) * MINUTE])
            noise[rng.integers(len(noise)), first:last] *= rng.uniform(2, 5)
        for fault, row in self._faults:
            if fault.kind in ("pump_cavitation", "turbocharger_surging"):
                turning = np.interp(at, clock.steps_s, running[str(self._columns[0].engine_id)])
                noise[row] *= 1 + (fault.size - 1) * fault.progress(at) * turning
        return noise

    def _add_own_faults(self, values: Array, at: Array) -> None:
        for fault, row in self._faults:
            if fault.kind == "sensor_drift":
                values[row] += fault.size * fault.progress(at)
            elif fault.kind == "sensor_stuck" and (stuck := fault.progress(at) > 0).any():
                values[row, stuck] = self._stuck_at.setdefault(fault, values[row, stuck.argmax()])


def _family_of(column: Column) -> tuple[str, str]:
    return column.engine_id or "", column.family


def _fitted(ship: Ship, column: Column, quality: _Quality) -> Sensor:
    sensor = SENSORS[column.family]
    if quality.has_whole_degrees and column.family in GAS_TEMPERATURES:
        return replace(sensor, decimals=0)
    engine = ship.engine(column.engine_id) if column.engine_id else None
    if engine and engine.is_generator:
        return replace(sensor, swell_per_m=0)
    if engine and engine.has_constant_speed and column.family.startswith("engine_speed"):
        return replace(sensor, swell_per_m=0.15 * sensor.swell_per_m)
    return sensor


def _surges(fault: Fault, column: Column) -> bool:
    return (
        fault.kind == "turbocharger_surging"
        and fault.engine_id == column.engine_id
        and column.family in SURGE_SHOWS_ON
        and (column.part is None or column.part.label == fault.label)
    )
