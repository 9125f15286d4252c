"""The symptom table: how each fault moves the sensors, against healthy running at one load.

Sizes are estimates. Only their proportions matter, since a diagnosis scales them to fit.
"""

from pydantic import Field

from keelwatch_udfs.engine import channels as ch
from keelwatch_udfs.engine.settings import ChannelName, Settings


class Fault(Settings):
    title: str
    check: str
    # Shifts of whole channels; a cylinder family stands for every cylinder.
    shifts: dict[ChannelName, float] = {}
    # Shifts on the one cylinder at fault, by family.
    cylinder: dict[ChannelName, float] = {}
    # Channels of which any one may start to fluctuate.
    spread: tuple[ChannelName, ...] = ()
    either_way: bool = False
    prevalence: float = Field(default=1, gt=0)


FAULTS = {
    "injector_blocked": Fault(
        title="Blocked injector or weak fuel pump",
        check="Check this unit's fuel pump index and injector, and take an indicator card",
        cylinder={ch.EXHAUST: -40},
        shifts={ch.EXHAUST: 4, ch.TURBINE_IN: -2, ch.TURBINE_OUT: -2},
    ),
    "exhaust_valve_leak": Fault(
        title="Leaking exhaust valve or dribbling injector",
        check="Take an indicator card: low compression points to the valve, else test the injector",
        cylinder={ch.EXHAUST: 30},
        shifts={ch.TURBINE_IN: 5, ch.TURBINE_OUT: 4},
        prevalence=1.5,
    ),
    "ring_blow_by": Fault(
        title="Piston ring blow-by",
        check="Inspect rings and liner through the scavenge ports, and check compression",
        cylinder={ch.EXHAUST: 20, ch.PISTON_OIL: 4, ch.COOLING_WATER: 2},
        shifts={ch.TURBINE_IN: 3, ch.TURBINE_OUT: 3},
    ),
    "air_cooler_fouling": Fault(
        title="Fouled air cooler",
        check="Read the scavenge air temperature and the cooler's pressure drop; clean the cooler",
        shifts={ch.SCAV_TEMP: 12, ch.EXHAUST: 15, ch.TURBINE_IN: 15, ch.TURBINE_OUT: 13},
    ),
    "turbocharger_fouling": Fault(
        title="Fouled turbine or compressor",
        check="Compare turbocharger speed with sea trials; wash the turbine and compressor",
        shifts={
            ch.BOOST: -0.13,
            ch.BOOST_TWIN: -0.13,
            ch.EXHAUST: 27,
            ch.TURBINE_IN: 27,
            ch.TURBINE_OUT: 36,
        },
    ),
    "air_filter_clogged": Fault(
        title="Clogged air filter",
        check="Read the pressure drop over the turbocharger's air filter; clean or renew it",
        shifts={
            ch.BOOST: -0.07,
            ch.BOOST_TWIN: -0.07,
            ch.EXHAUST: 2,
            ch.TURBINE_IN: 2,
            ch.TURBINE_OUT: 2,
        },
    ),
    "jacket_cooling_weak": Fault(
        title="Jacket cooling too weak",
        check="Check the jacket water thermostatic valve, cooler and pump",
        shifts={ch.JACKET_IN: 6, ch.JACKET_OUT: 6, ch.COOLING_WATER: 6},
    ),
    "jacket_cooling_strong": Fault(
        title="Jacket cooling too strong",
        check="Check the jacket water thermostatic valve and its set point",
        shifts={ch.JACKET_IN: -10, ch.JACKET_OUT: -10, ch.COOLING_WATER: -10},
    ),
    "lube_oil_filter_clogged": Fault(
        title="Clogged lube oil filter",
        check="Read the pressure drop over the lube oil filter; change over and clean it",
        shifts={ch.OIL_PRESS: -0.4},
        prevalence=2,
    ),
    "pump_cavitation": Fault(
        title="Pump cavitation or pulsation",
        check="Check the pump's suction strainer and tank level, and vent the line",
        spread=(ch.OIL_PRESS, ch.FUEL_PRESS, ch.JACKET_IN, ch.JACKET_OUT),
        prevalence=2,
    ),
    "fuel_meter_drift": Fault(
        title="Drifting fuel meter or load signal",
        check="Compare the fuel meter with tank soundings and shaft power",
        shifts={
            ch.BOOST: -0.17,
            ch.BOOST_TWIN: -0.17,
            ch.EXHAUST: -6,
            ch.TURBINE_IN: -7,
            ch.TURBINE_OUT: 3,
            ch.PISTON_OIL: -0.7,
            ch.TURBO_OIL: -2,
        },
        either_way=True,
        prevalence=0.2,
    ),
}
