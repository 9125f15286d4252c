"""Sea, air and weather. Most ships log none of it, and it shows only through the engine."""

from dataclasses import dataclass

import numpy as np

from keelwatch_udfs.simulation.ship import Ship
from keelwatch_udfs.simulation.signals import DAY, HOUR, Array, RedNoise, Stream, Wander, generator
from keelwatch_udfs.simulation.traits import Ranges, draw_from

CLIMATES: Ranges = {
    "equator_sea_c": (26.5, 31),
    "colder_at_50_degrees_k": (12, 21),
    "latitude_exponent": (1.4, 2.6),
    "sea_season_k": (2.5, 6.5),
    "air_season_k": (0.5, 4),
    "season_lag_days": (-25, 25),
    "sea_weather_k": (0.4, 1.1),
    "air_weather_k": (0.9, 2),
    "weather_s": (1 * DAY, 4 * DAY),
    "daytime_k": (0.5, 2.5),
    "engine_room_warming_k": (4, 14),
    # The crew throttles the fans in the cold, so the engine room follows only part of the way.
    "share_felt_inside": (0.65, 1),
    "tail_weight": (0.02, 0.08),
}


@dataclass(frozen=True)
class Ambient:
    intake_air_c: Array
    sea_c: Array


class Climate:
    """Temperatures from latitude, season, weather and the hour of the local day."""

    def __init__(self, ship: Ship, step_s: int) -> None:
        self._ship = ship
        self._step_s = step_s
        rng = generator(ship.seed, Stream.WEATHER)
        self._own = own = draw_from(CLIMATES, rng)
        self._weather = Wander(rng, own["weather_s"], 2, own["tail_weight"])

    def next_day(self, elapsed_s: Array, latitude: Array, longitude: Array) -> Ambient:
        own = self._own
        weather = self._weather.next_day(self._step_s) * (0.5 + np.abs(latitude) / 40)
        summer = _summer(self._ship, elapsed_s - own["season_lag_days"] * DAY, latitude)
        sea_c = (
            own["equator_sea_c"]
            - own["colder_at_50_degrees_k"] * np.abs(latitude / 50) ** own["latitude_exponent"]
            + own["sea_season_k"] * summer
            + own["sea_weather_k"] * weather[0]
        )
        days_after_three_pm = elapsed_s / DAY + longitude / 360 - 15 / 24
        air_c = (
            sea_c
            - 1
            + own["air_season_k"] * summer
            + own["air_weather_k"] * weather[1]
            + own["daytime_k"] * np.cos(2 * np.pi * days_after_three_pm)
        )
        inside_c = 28 + own["share_felt_inside"] * (air_c - 28) + own["engine_room_warming_k"]
        return Ambient(inside_c, np.clip(sea_c, -1, 34))


class SeaState:
    """Waves and currents by the hour, known ahead because they decide when a ship arrives."""

    def __init__(self, ship: Ship, horizon_s: int) -> None:
        self._ship = ship
        self._hours_s = np.arange(0, horizon_s, HOUR, dtype=float)
        noise = RedNoise(generator(ship.seed, Stream.SEA_STATE), 1.5 * DAY, HOUR, channels=2)
        self._storminess, self._current = noise.draw(len(self._hours_s))

    def wave_height_m(self, elapsed_s: Array, latitude: Array) -> Array:
        usual_m = 1.3 + np.abs(latitude) / 45 - 0.5 * _summer(self._ship, elapsed_s, latitude)
        storminess = np.interp(elapsed_s, self._hours_s, self._storminess)
        return np.minimum(usual_m * np.exp(0.45 * storminess), 7.5)

    def current_kn(self, elapsed_s: Array) -> Array:
        """Positive with the ship."""
        return 0.6 * np.interp(elapsed_s, self._hours_s, self._current)


def _summer(ship: Ship, elapsed_s: Array, latitude: Array) -> Array:
    """From -1 in a temperate winter to 1 in its summer; 0 on the equator."""
    day_of_year = ship.start.timetuple().tm_yday + elapsed_s / DAY
    return np.cos(2 * np.pi * (day_of_year - 220) / 365.25) * np.clip(latitude / 40, -1, 1)
