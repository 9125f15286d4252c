"""The catalogue of canonical channels, and the names of their window statistics."""

import math
import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from keelwatch_udfs.engine.units import SUFFIXES

Role = Literal["operational", "global", "target", "ignored"]
STATISTICS = ("mean", "std", "min", "max", "coverage")


@dataclass(frozen=True)
class Channel:
    name: str
    label: str
    unit: str = ""
    role: Role = "target"
    low: float = -math.inf
    high: float = math.inf
    # The smallest lasting deviation worth an alert, in the channel's unit.
    least_deviation: float = 0.0
    # Default tags, without the engine's prefix.
    tags: tuple[str, ...] = ()
    # For a cylinder's channel, its name without the cylinder.
    family: str | None = None
    cylinder: int | None = None


RPM = "engine_speed_rpm"
LOAD = "load_pct"
POWER = "power_kw"
PITCH = "pitch_pct"
FUEL_FLOW = "fuel_flow_lph"
FUEL_TOTAL = "fuel_total_l"
FUEL_DENSITY = "fuel_density_kgm3"
FUEL_TEMP = "fuel_inlet_temp_c"
FUEL_METER_TEMP = "fuel_meter_temp_c"
FUEL_PRESS = "fuel_inlet_press_bar"
BOOST = "scav_air_press_bar"
BOOST_TWIN = "scav_air_press_ecc_bar"
RPM_TWIN = "engine_speed_ecc_rpm"
SCAV_TEMP = "scav_air_temp_c"
INTAKE_TEMP = "intake_air_temp_c"
SEA_TEMP = "sea_water_temp_c"
JACKET_IN = "jacket_inlet_temp_c"
JACKET_OUT = "jacket_outlet_temp_c"
OIL_TEMP = "lube_oil_inlet_temp_c"
OIL_PRESS = "lube_oil_inlet_press_bar"
TURBO_OIL = "turbo_oil_outlet_temp_c"
TURBINE_IN = "turbine_inlet_temp_c"
TURBINE_OUT = "turbine_outlet_temp_c"
SPEED = "ground_speed_kn"
LATITUDE = "latitude_deg"
LONGITUDE = "longitude_deg"
EXHAUST = "exhaust_temp_c"
PISTON_OIL = "piston_oil_temp_c"
COOLING_WATER = "cooling_water_temp_c"

BOOSTS = (BOOST, BOOST_TWIN)
# These describe the ship, so each of its engines gets a copy.
SHIP_WIDE = frozenset({SPEED, LATITUDE, LONGITUDE, SEA_TEMP})
# Set points and slow outside conditions, which may rightly stay put.
MAY_REST = frozenset({PITCH, SPEED, SEA_TEMP, FUEL_DENSITY})

# Lower bounds sit just above zero wherever zero can only mean a lost signal.
# fmt: off
_CATALOGUE = (
    Channel(RPM, "Engine speed", "rpm", "operational", -300, 3000, 0, ("RPM",)),
    Channel(RPM_TWIN, "Engine speed (control room)", "rpm", "operational", -300, 3000, 0,
            ("RPM ECC",)),
    Channel(LOAD, "Load", "%", "operational", -10, 130, 0, ("LOAD",)),
    Channel(POWER, "Power", "kW", "operational", -1000, 100_000, 0, ("POWER",)),
    Channel(PITCH, "Propeller pitch", "%", "operational", -110, 110, 0, ("PITCH",)),
    Channel(FUEL_FLOW, "Fuel flow", "l/h", "operational", 0, 20_000, 0, ("FO FLOW HOUR INLET",)),
    Channel(FUEL_TOTAL, "Fuel totaliser", "l", "ignored", 0, 1e12, 0, ("FO TOTALIZER INLET",)),
    Channel(FUEL_METER_TEMP, "Fuel temperature at the meter", "°C", "global", 1, 180, 0,
            ("FO TEMP INLET",)),
    Channel(FUEL_DENSITY, "Fuel density", "kg/m³", "global", 700, 1050, 0, ("FO DENSITY INLET",)),
    Channel(FUEL_TEMP, "Fuel inlet temperature", "°C", "global", 1, 180, 0, ("FO INLET TEMP",)),
    Channel(FUEL_PRESS, "Fuel inlet pressure", "bar", "global", 0.01, 30, 0.4, ("FO INLET PRESS",)),
    Channel(BOOST, "Scavenge air pressure", "bar", "target", -0.2, 6, 0.012, ("SCAV AIR PRESS",)),
    Channel(BOOST_TWIN, "Scavenge air pressure (control room)", "bar", "global", -0.2, 6, 0.04,
            ("SCAV AIR PRESS ECC", )),
    Channel(SCAV_TEMP, "Scavenge air temperature", "°C", "target", 1, 150, 4, ("SCAV AIR TEMP",)),
    Channel(INTAKE_TEMP, "Intake air temperature", "°C", "global", -40, 70, 0,
            ("INTAKE AIR TEMP", "AMBIENT TEMP")),
    Channel(JACKET_IN, "Jacket water inlet", "°C", "global", 1, 130, 1.4, ("JCW INLET TEMP",)),
    Channel(JACKET_OUT, "Jacket water outlet", "°C", "target", 1, 130, 1.4,
            ("JCW INLET OUTLET", "JCW OUTLET TEMP")),
    Channel(OIL_TEMP, "Lube oil inlet temperature", "°C", "global", 1, 130, 3, ("LO INLET TEMP",)),
    Channel(OIL_PRESS, "Lube oil pressure", "bar", "target", 0.01, 12, 0.08, ("LO INLET PRESS",)),
    Channel(TURBO_OIL, "Turbocharger oil outlet", "°C", "target", 1, 160, 3,
            ("TC LO OUTLET TEMP",)),
    Channel(TURBINE_IN, "Turbine inlet", "°C", "target", 1, 750, 6, ("TC1 EXH INLET TEMP",)),
    Channel(TURBINE_OUT, "Turbine outlet", "°C", "target", 1, 750, 4, ("TC1 EXH OUTLET TEMP",)),
    Channel(SPEED, "Ground speed", "kn", "operational", -5, 50, 0, ("GROUND SPEED",)),
    Channel(LATITUDE, "Latitude", "deg", "ignored", -90, 90, 0, ("LATITUDE",)),
    Channel(LONGITUDE, "Longitude", "deg", "ignored", -180, 360, 0, ("LONGITUDE",)),
    Channel(SEA_TEMP, "Sea water temperature", "°C", "global", -3, 45, 0, ("SEA WATER TEMP",)),
)
_FAMILIES = (
    Channel(EXHAUST, "exhaust", "°C", "target", 1, 750, 6, ("EXH GAS OUTLET TEMP",)),
    Channel(PISTON_OIL, "piston oil", "°C", "target", 1, 130, 0.8, ("PCO OUTLET TEMP",)),
    Channel(COOLING_WATER, "cooling water", "°C", "target", 1, 130, 1.2, ("CFW OUT TEMP",)),
)
# fmt: on
CATALOGUE = {channel.name: channel for channel in _CATALOGUE}
FAMILIES = {channel.name: channel for channel in _FAMILIES}


@lru_cache(maxsize=4096)
def split_cylinder(name: str) -> tuple[int | None, str]:
    """`cyl3_exhaust_temp_c` gives (3, `exhaust_temp_c`); other names have no cylinder."""
    match = re.fullmatch(r"cyl([1-9]\d?)_(.+)", name)
    return (int(match[1]), match[2]) if match else (None, name)


@lru_cache(maxsize=4096)
def of_cylinder(family: Channel, cylinder: int) -> Channel:
    return replace(
        family,
        name=f"cyl{cylinder}_{family.name}",
        label=f"Cylinder {cylinder} {family.label}",
        family=family.name,
        cylinder=cylinder,
    )


@lru_cache(maxsize=4096)
def statistic_column(channel: str, statistic: str) -> str:
    """The column of `silver/windows` with a channel's statistic. The unit stays last."""
    stem, _, suffix = channel.rpartition("_")
    if not stem or suffix not in SUFFIXES.values() or statistic == "coverage":
        return f"{channel}_{statistic}"
    return f"{stem}_{statistic}_{suffix}"


def channels_of(columns: list[str]) -> list[str]:
    """The names of the channels that a table of windows has columns for."""
    return sorted(c.removesuffix("_coverage") for c in columns if c.endswith("_coverage"))


def describe(name: str) -> str:
    """A channel's label and unit, as far as its name alone tells."""
    cylinder, family = split_cylinder(name)
    known = of_cylinder(FAMILIES[family], cylinder) if cylinder and family in FAMILIES else None
    channel = known or CATALOGUE.get(name)
    return f"{channel.label} ({channel.unit})" if channel else f"The channel {name}"


def describe_statistic(column: str) -> str:
    match = re.fullmatch(rf"(.+)_({'|'.join(STATISTICS)})(_[a-z0-9]+)?", column)
    return f"{describe(match[1] + (match[3] or ''))}: {match[2]}" if match else column
