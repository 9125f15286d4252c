"""Trading routes, as waypoints at sea between ports."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from keelwatch_udfs.simulation.signals import Array

Waypoints = tuple[tuple[float, float], ...]

# One (latitude, longitude) list per passage. Longitude runs on past 180 over the date line.
# fmt: off
ROUTES: dict[str, tuple[Waypoints, ...]] = {
    "rotterdam_abidjan": (
        ((52.0, 4.0), (51.9, 3.0), (51.1, 1.65), (50.5, 0.8), (49.9, -2.9), (48.7, -5.8),
         (43.3, -9.9), (38.65, -9.8), (38.65, -9.35)),
        ((38.65, -9.35), (38.3, -9.8), (28.13, -15.35)),
        ((28.13, -15.35), (27.6, -15.2), (21.0, -17.8), (14.6, -17.8), (14.62, -17.4)),
        ((14.62, -17.4), (11.0, -17.6), (7.0, -13.5), (4.0, -8.0), (4.2, -6.5), (5.2, -4.0)),
    ),
    "yokohama_los_angeles": (
        ((35.4, 139.72), (35.25, 139.78), (34.8, 139.65), (34.7, 140.2), (33.0, 160.0),
         (25.0, 180.0), (21.1, 201.7), (21.28, 202.12)),
        ((21.28, 202.12), (21.2, 202.4), (21.6, 203.0), (29.0, 222.0), (32.6, 242.1),
         (33.7, 241.8)),
    ),
    "busan_singapore": (
        ((35.05, 129.1), (34.0, 128.3), (32.5, 127.0), (31.1, 122.6)),
        ((31.1, 122.6), (30.3, 123.5), (27.0, 121.5), (24.3, 119.2), (22.3, 115.5),
         (22.15, 114.35)),
        ((22.15, 114.35), (15.0, 112.0), (10.0, 110.0), (4.0, 105.3), (1.4, 104.55),
         (1.27, 104.2), (1.24, 103.92)),
    ),
    "new_york_cartagena": (
        ((40.5, -73.95), (40.2, -73.6), (37.0, -75.2), (36.97, -76.0)),
        ((36.97, -76.0), (36.6, -75.3), (35.0, -74.9), (31.0, -79.5), (27.0, -79.8),
         (25.76, -80.08)),
        ((25.76, -80.08), (24.7, -80.2), (24.1, -82.0), (23.0, -84.8), (21.7, -85.5),
         (18.0, -82.0), (15.0, -78.5), (10.3, -75.62)),
    ),
    "montevideo_recife": (
        ((-35.0, -56.2), (-35.2, -54.5), (-33.0, -51.5), (-28.5, -48.0), (-24.05, -46.3)),
        ((-24.05, -46.3), (-24.3, -45.0), (-23.3, -41.7), (-22.0, -40.0), (-18.0, -37.8),
         (-13.05, -38.55)),
        ((-13.05, -38.55), (-13.1, -38.0), (-10.5, -35.6), (-8.5, -34.6), (-8.06, -34.83)),
    ),
}
# fmt: on
FERRY_ROUTES: dict[str, Waypoints] = {
    "puttgarden_rodby": ((54.5, 11.23), (54.65, 11.35)),
    "naples_procida": ((40.83, 14.26), (40.78, 14.19), (40.77, 14.03)),
    "singapore_batam": ((1.26, 103.82), (1.13, 103.93)),
}


@dataclass(frozen=True)
class Course:
    """The waypoints of one passage, with the miles sailed on reaching each."""

    latitude: Array
    longitude: Array
    distance_nm: Array

    @classmethod
    def through(cls, waypoints: Waypoints) -> Course:
        latitude, longitude = np.array(waypoints).T
        legs = [_miles_between(*pair) for pair in pairwise(waypoints)]
        return cls(latitude, longitude, np.cumsum([0.0, *legs]))

    @property
    def length_nm(self) -> float:
        return float(self.distance_nm[-1])

    def position(self, sailed_nm: Array) -> tuple[Array, Array]:
        return (
            np.interp(sailed_nm, self.distance_nm, self.latitude),
            np.interp(sailed_nm, self.distance_nm, self.longitude),
        )


def round_trip(route: str) -> list[Course]:
    outward = ROUTES[route]
    homeward = [passage[::-1] for passage in reversed(outward)]
    return [Course.through(passage) for passage in (*outward, *homeward)]


def _miles_between(start: tuple[float, float], end: tuple[float, float]) -> float:
    narrowing = np.cos(np.radians((start[0] + end[0]) / 2))
    return float(60 * np.hypot(end[0] - start[0], (end[1] - start[1]) * narrowing))
