"""Plan a fleet, generate its sensor data, and list what is hidden in it."""

from keelwatch_udfs.simulation.days import simulate_days
from keelwatch_udfs.simulation.demo import plan_demo_fleet
from keelwatch_udfs.simulation.faults import Fault
from keelwatch_udfs.simulation.planning import plan_fleet, plan_mixed_fleet
from keelwatch_udfs.simulation.ship import Engine, Ship
from keelwatch_udfs.simulation.truth import running_spans, tag_table, truth_table

__all__ = [
    "Engine",
    "Fault",
    "Ship",
    "plan_demo_fleet",
    "plan_fleet",
    "plan_mixed_fleet",
    "running_spans",
    "simulate_days",
    "tag_table",
    "truth_table",
]
