"""The alert decision on one simulated engine, which is at sea on the days that faults begin."""

from dataclasses import replace

import numpy as np
import pytest

import names as ch
from engines import (
    PERSISTENCE,
    alerts_on,
    altered,
    at,
    baseline_of,
    fault,
    simulated,
    until,
)
from keelwatch_udfs.engine import storage
from keelwatch_udfs.engine.declaration import Fault
from keelwatch_udfs.model.training import accepting, challenge
from keelwatch_udfs.monitoring.monitor import Monitor, fit_monitor, with_sisters

ONSET = 35
EXHAUST_2, EXHAUST_TAG = "cyl2_exhaust_temp_c", "ME1 CYL2 EXH GAS OUTLET TEMP"


def test_a_healthy_engine_raises_nothing():
    assert alerts_on(simulated()) == []


@pytest.mark.parametrize(
    ("planted", "cylinder"),
    [
        (fault("injector_blocked", ONSET, -25, cylinder=2), 2),
        (fault("exhaust_valve_leak", ONSET, 25, 1, cylinder=4), 4),
        (fault("ring_blow_by", ONSET, 15, 3, cylinder=1), 1),
        (fault("turbocharger_fouling", ONSET, -10, 8), None),
        (fault("air_filter_clogged", ONSET - 2, -7, 3), None),
        (fault("jacket_cooling_weak", ONSET, 4, 0.2), None),
        (fault("jacket_cooling_strong", ONSET, -6, 0.2), None),
        (fault("lube_oil_filter_clogged", ONSET, -0.25, 3), None),
        (fault("pump_cavitation", ONSET, 3, tag="ME1 LO INLET PRESS"), None),
        (fault("sensor_drift", ONSET, 30, 3, tag="ME1 TC1 EXH INLET TEMP"), None),
        (fault("sensor_stuck", ONSET, 0, tag=EXHAUST_TAG, cylinder=2), 2),
    ],
    ids=lambda value: getattr(value, "kind", ""),
)
def test_each_fault_gives_one_alert_that_names_it(planted, cylinder):
    windows = simulated(planted)
    (alert,) = alerts_on(windows)
    waited = windows.within([(planted.full_at.timestamp(), alert.raised_at.timestamp())])
    assert planted.started_at < alert.raised_at
    assert (waited & windows.under_way).sum() * windows.seconds <= 3 * 3600
    assert (alert.cylinder, alert.ended_at) == (cylinder, None)
    assert planted.kind in alert.likely_faults[:2]


def with_hotter_gas(boost_share):
    """Every gas temperature rises by 13 K over some days."""
    windows = simulated()
    grown = np.clip((windows.start - at(ONSET).timestamp()) / (4 * 86_400), 0, 1)
    for name in windows.names:
        if name.endswith((ch.EXHAUST, ch.TURBINE_IN, ch.TURBINE_OUT)):
            windows = altered(windows, name, 0, lambda values: values + 13 * grown)
        elif name in ch.BOOSTS:
            windows = altered(windows, name, 0, lambda values: values * (1 + boost_share * grown))
    return windows


def test_boost_tells_a_fouled_air_cooler_from_hot_weather():
    # As on a ship whose history has not shown that its position explains its exhaust.
    monitor = baseline_of(simulated())
    signals = tuple(
        replace(s, hidden_reach=36) if s.name == "mean_exhaust_temp_c" else s
        for s in monitor.signals
    )
    monitor = replace(monitor, signals=signals)
    (alert,) = alerts_on(with_hotter_gas(0), monitor)
    assert (alert.likely_faults[0], alert.ended_at) == ("air_cooler_fouling", None)
    assert alerts_on(with_hotter_gas(13 / 1.6 * -0.003), monitor) == []


def test_a_remnant_keeps_an_alert_open_but_is_not_a_sighting_of_the_fault():
    windows = altered(simulated(), EXHAUST_2, ONSET, lambda values: values + 60)
    (alert,) = alerts_on(altered(windows, EXHAUST_2, ONSET + 1, lambda values: values - 42))
    assert alert.ended_at is None
    assert at(ONSET + 1) < alert.last_seen_at < at(ONSET + 1.1)


def test_a_hot_cylinder_is_told_from_a_sensor_that_reads_high():
    (real,) = alerts_on(simulated(fault("exhaust_valve_leak", ONSET, 50, cylinder=2)))
    (false,) = alerts_on(altered(simulated(), EXHAUST_2, ONSET, lambda v: v + 50))
    assert (real.likely_faults[0], false.likely_faults[0]) == ("exhaust_valve_leak", "sensor_drift")
    assert real.deviation == pytest.approx(50, abs=5)
    assert real.summary.startswith("Cylinder 2 exhaust is ")


def test_an_alert_outlasts_port_stays_and_ends_with_the_repair():
    windows = simulated(fault("injector_blocked", ONSET, -40, until=46, cylinder=2))
    assert not windows.under_way[
        windows.within([(at(ONSET).timestamp(), at(46).timestamp())])
    ].all()
    (alert,) = alerts_on(windows)
    assert at(46) <= alert.ended_at < at(48)


def test_severity_grows_with_the_deviation_and_the_id_stays():
    windows = simulated(fault("exhaust_valve_leak", ONSET - 2, 60, 10, cylinder=2))
    (early,), (late,) = alerts_on(until(windows, ONSET + 1)), alerts_on(windows)
    assert (early.severity, late.severity) == ("low", "high")
    assert (early.alert_id, early.raised_at) == (late.alert_id, late.raised_at)


def test_an_open_alert_hides_no_second_fault():
    faults = (
        fault("injector_blocked", ONSET, -40, cylinder=2),
        fault("lube_oil_filter_clogged", ONSET + 1, -0.4),
        fault("exhaust_valve_leak", ONSET + 2, 30, cylinder=5),
    )
    found = [alert.channel for alert in alerts_on(simulated(*faults))]
    assert found == [EXHAUST_2, ch.OIL_PRESS, "cyl5_exhaust_temp_c"]


@pytest.mark.parametrize("later", [-0.15, -0.3, -0.6])
def test_a_witness_that_has_not_moved_joins_no_two_faults(later):
    windows = simulated(fault("air_cooler_fouling", ONSET, 25))
    monitor = baseline_of(windows)
    # As on an engine whose exhaust and oil pressure both follow its oil temperature.
    names = [signal.name for signal in monitor.signals]
    slopes = monitor.expectations[0].slopes.mean
    slopes[names.index("mean_exhaust_temp_c"), 2], slopes[names.index(ch.OIL_PRESS), 0] = 2, -0.03
    alerts = alerts_on(altered(windows, ch.OIL_PRESS, ONSET + 1, lambda bar: bar + later), monitor)
    assert [alert.likely_faults[0] for alert in alerts] == [
        "air_cooler_fouling",
        "lube_oil_filter_clogged",
    ]


@pytest.mark.parametrize("size", [18, 50, -40])
def test_two_faulty_cylinders_of_five_get_no_sound_one_blamed(size):
    windows = altered(simulated(), EXHAUST_2, ONSET, lambda values: values + size)
    windows = altered(windows, "cyl4_exhaust_temp_c", ONSET + 1, lambda values: values + size)
    assert [alert.cylinder for alert in alerts_on(windows)] == [2, 4]


@pytest.mark.parametrize("lost", [ch.FUEL_FLOW, ch.TURBINE_IN, "cyl1_exhaust_temp_c"])
def test_the_rest_is_monitored_when_a_channel_vanishes(lost):
    windows = simulated(fault("injector_blocked", ONSET, -40, cylinder=2))
    *gone, alert = alerts_on(altered(windows, lost, 32, lambda values: values * np.nan))
    assert alert.channel == EXHAUST_2
    assert [a.symptoms for a in gone] == [[f"lost:{lost}"]] * (lost != ch.FUEL_FLOW)


def test_a_switch_of_unit_is_reported_as_that():
    windows = simulated(fault("injector_blocked", ONSET, -40, cylinder=2))
    switched, real = alerts_on(altered(windows, ch.OIL_PRESS, 32, lambda bar: bar / 10))
    assert switched.likely_faults == ["unit_changed"]
    assert switched.summary.startswith("Lube oil pressure reads as if logged in MPa")
    assert real.channel == EXHAUST_2


def test_a_sensor_is_not_blamed_without_another_that_contradicts_it():
    windows = altered(simulated(), "fuel_inlet_press_bar", ONSET, lambda bar: bar + 3)
    (alert,) = alerts_on(windows)
    assert (alert.likely_faults[0], alert.diagnosis[:17]) == ("unexplained", "Unexplained (fuel")


def test_users_can_add_to_the_symptom_table():
    own = Fault(title="Oil starvation", check="Look", shifts={ch.TURBO_OIL: 8}, prevalence=2)
    windows = altered(simulated(), ch.TURBO_OIL, ONSET, lambda values: values + 9)
    (alert,) = alerts_on(windows, faults={"starved": own})
    assert alert.diagnosis.startswith("Oil starvation")


def test_a_drift_too_slow_for_any_one_retraining_is_held_against_the_baseline():
    """Invariant 7: 0.15 K a day, retrained on all of it every 15 days."""
    windows = simulated(fault("exhaust_valve_leak", 30, 15, 100, cylinder=2), days=130)
    monitor = baseline_of(windows)
    for day in range(45, 121, 15):
        times = at(30).timestamp(), at(day - 15).timestamp()
        monitor = challenge(monitor, until(windows, day), *times, PERSISTENCE).monitor
    (alert,) = alerts_on(windows, monitor, first_day=120)
    assert (alert.channel, alert.deviation) == (EXHAUST_2, pytest.approx(14, abs=4))


def test_a_worse_model_does_not_take_over():
    def contest(windows):
        end = at(30).timestamp()
        return challenge(baseline_of(simulated()), windows, end, end, PERSISTENCE)

    healthy = simulated()
    load = np.nan_to_num(healthy.column(ch.RPM) - 100)[:, None]
    spoilt = healthy.within([(at(30).timestamp(), at(43).timestamp())])[:, None]
    is_target = np.array([channel.role == "target" for channel in healthy.channels])
    assert contest(healthy).is_won
    assert not contest(replace(healthy, mean=healthy.mean + spoilt * is_target * load)).is_won


def test_a_dismissed_level_becomes_the_new_normal():
    windows = altered(simulated(), EXHAUST_2, ONSET, lambda values: values + 30)
    monitor = accepting(
        baseline_of(windows), until(windows, 42), [(at(ONSET).timestamp(), [EXHAUST_2])]
    )
    assert alerts_on(windows, monitor, first_day=42) == []
    assert len(alerts_on(windows, first_day=42)) == 1


def test_five_days_and_a_sisters_limits_are_enough_for_a_large_fault():
    windows = simulated(fault("injector_blocked", ONSET, -40, cylinder=2))
    recent = windows[windows.start >= at(28).timestamp()]
    own = fit_monitor(until(recent, 33), at(33).timestamp(), PERSISTENCE)
    (alert,) = alerts_on(recent, with_sisters(own, [baseline_of(windows)]), first_day=33)
    assert alert.channel == EXHAUST_2


def test_a_stored_monitor_judges_alike():
    windows = simulated(fault("injector_blocked", ONSET, -40, cylinder=2))
    restored = storage.load(Monitor, *storage.dump(baseline_of(windows)))
    assert alerts_on(windows, restored) == alerts_on(windows) != []


def test_of_two_banks_the_one_that_jumped_is_blamed_even_towards_its_curve():
    windows = simulated()
    for cylinder in (3, 4, 5):
        windows = altered(
            windows, f"cyl{cylinder}_exhaust_temp_c", 0, lambda values: values * np.nan
        )
    for cylinder in (1, 2):  # cold air
        windows = altered(windows, f"cyl{cylinder}_exhaust_temp_c", 33, lambda values: values - 25)
    alerts = alerts_on(altered(windows, EXHAUST_2, ONSET, lambda values: values + 35))
    assert [alert.cylinder for alert in alerts if alert.cylinder] == [2]
