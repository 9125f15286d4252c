"""What fixes a simulated ship and its engines. Everything else follows from its seed."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal, get_args

import numpy as np

from keelwatch_udfs.simulation import tags
from keelwatch_udfs.simulation.faults import KINDS, Fault
from keelwatch_udfs.simulation.parts import Part
from keelwatch_udfs.simulation.routes import FERRY_ROUTES, ROUTES
from keelwatch_udfs.simulation.signals import Stream, generator

EngineType = Literal[
    "two_stroke", "constant_speed", "four_stroke", "dual_fuel", "two_stroke_dual_fuel"
]
Style = Literal["default", "dotted", "instrument", "camel", "terse", "snake"]


@dataclass(frozen=True)
class Engine:
    engine_id: str
    profile: EngineType
    cylinders: int
    sensors: tuple[str, ...] = tuple(tags.ENGINE_TAGS)  # the families that it logs
    is_vee: bool = False
    turbochargers: int = 1
    air_coolers: int = 1
    rated_rpm: float | None = None  # None for about the usual speed of its type
    cylinder_kw: float | None = None

    def __post_init__(self) -> None:
        if self.profile not in get_args(EngineType):
            raise ValueError(f"profile must be one of {get_args(EngineType)}.")
        if self.cylinders < 2:
            raise ValueError(f"An engine needs at least 2 cylinders, not {self.cylinders}.")
        if self.is_vee and self.cylinders % 2:
            raise ValueError(f"A V engine needs two equal banks, not {self.cylinders} cylinders.")

    @property
    def is_generator(self) -> bool:
        return self.engine_id.startswith("DG")

    @property
    def is_two_stroke(self) -> bool:
        return self.profile in ("two_stroke", "two_stroke_dual_fuel")

    @property
    def has_constant_speed(self) -> bool:
        return self.profile in ("constant_speed", "dual_fuel")

    @property
    def burns_gas(self) -> bool:
        return self.profile in ("dual_fuel", "two_stroke_dual_fuel")

    def count(self, kind: str) -> int:
        throws = self.cylinders // 2 if self.is_vee else self.cylinders
        return {
            "cylinder": self.cylinders,
            "main_bearing": throws + 1,
            "crankpin_bearing": throws,
            "crosshead_bearing": throws if self.is_two_stroke else 0,
            "thrust_bearing": 0 if self.is_generator else 1,
            "turbocharger": self.turbochargers,
            "air_cooler": self.air_coolers,
        }[kind]

    def parts(self, kind: str) -> list[Part]:
        count = self.count(kind)
        if kind == "cylinder" and self.is_vee:
            return [Part(kind, f"{bank}{n + 1}") for bank in "AB" for n in range(count // 2)]
        return [Part(kind, str(n + 1) if count > 1 else "") for n in range(count)]

    def part_with(self, fault: Fault) -> Part | None:
        """Where a fault sits; None if it is the whole engine's or a sensor's."""
        parts = [part for kind in KINDS[fault.kind].sits_on for part in self.parts(kind)]
        for part in parts:
            if part.label == fault.label:
                return part
        if parts:
            choices = ", ".join(str(part.label) for part in parts)
            raise ValueError(
                f"{fault.kind} is on {fault.label}, which {self.engine_id} lacks. "
                f"Choose its component from: {choices}."
            )
        return None


@dataclass(frozen=True)
class Ship:
    vessel_id: str
    engines: tuple[Engine, ...]
    seed: int
    start: date
    days: int
    faults: tuple[Fault, ...] = ()
    route: str = "rotterdam_abidjan"
    kind: str = "cargo_ship"
    style: Style = "default"
    sensors: tuple[str, ...] = tuple(tags.SHIP_TAGS)  # those that belong to no engine
    sea_speeds: tuple[float, float] | None = None  # shares of full speed, if it steams slowly
    logs_hourly: bool = False

    def __post_init__(self) -> None:
        if self.route not in (routes := [*ROUTES, *FERRY_ROUTES]):
            raise ValueError(f"Unknown route {self.route!r}. Choose from: {', '.join(routes)}.")
        if self.style not in get_args(Style):
            raise ValueError(f"style must be one of {get_args(Style)}.")
        for fault in self.faults:
            self.engine(fault.engine_id).part_with(fault)

    @property
    def engine_id(self) -> str:
        """Of the first main engine."""
        return self.engines[0].engine_id

    @property
    def engine_type(self) -> EngineType:
        """Of the first main engine."""
        return self.engines[0].profile

    @property
    def is_ferry(self) -> bool:
        return self.route in FERRY_ROUTES

    def engine(self, engine_id: str) -> Engine:
        for engine in self.engines:
            if engine.engine_id == engine_id:
                return engine
        raise ValueError(f"{self.vessel_id} has no engine {engine_id!r}.")

    def generator_for(self, engine: Engine, stream: Stream, *parts: int) -> np.random.Generator:
        """Random numbers of that engine's own."""
        return generator(self.seed, stream, self.engines.index(engine), *parts)

    def time_at(self, elapsed_s: float) -> datetime:
        """The UTC time so many seconds into the run."""
        return datetime.combine(self.start, time(), UTC) + timedelta(seconds=round(elapsed_s))
