"""Gross faults and silent sensors, on a made-up engine that has no model."""

from datetime import timedelta

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from keelwatch_udfs.engine.profile import KINDS
from made_up import (
    BEARINGS,
    EXHAUSTS,
    LOAD,
    MIST,
    OIL,
    OIL_INLET,
    RPM,
    THRUST,
    WATER,
    hour,
    nights,
    samples,
)

DIESELS = [kind for kind in KINDS if kind != "generic"]
WINDOW = timedelta(minutes=10)


def between(first, last):
    return slice(hour(first), hour(last) - timedelta.resolution)


@pytest.mark.parametrize("kind", DIESELS)
@pytest.mark.parametrize("step", [20, 3600])
def test_starts_stops_and_manoeuvres_raise_nothing(kind, step):
    log = samples(40, step, kind, manoeuvres=[(0, 1), (9, 10.3), (20, 22)], stops=[(10.3, 20.05)])
    watched = nights(log, kind)
    assert (watched.alerts, watched.statuses) == ([], ["learning", "learning"])


@pytest.mark.parametrize("seconds", [10, 90])
@pytest.mark.parametrize("early", [0.3, 0.9])
def test_a_stop_and_a_start_across_the_edge_of_a_window_raise_nothing(seconds, early):
    log = samples(1.5, step=1, kind="constant_speed")
    stop, start = 1800 - early * seconds, 3600 - 0.2 * seconds
    edges = [stop, stop + seconds, start, start + seconds]
    share = np.interp(np.arange(len(log)), edges, [1, 0, 0, 1])
    log[[RPM, LOAD, OIL]] *= share[:, None]
    assert nights(log, "constant_speed").alerts == []


def test_a_cylinder_that_is_hot_from_the_first_day_is_reported():
    log = samples(24)
    log[EXHAUSTS[2]] += 90
    watched = nights(log)
    (alert,) = watched.alerts
    assert (alert.component, alert.severity, alert.raised_at) == ("Cylinder 3", "high", hour(1 / 6))
    assert "on its siblings" in alert.summary
    assert watched.statuses == ["alert"]


def test_a_cylinder_that_overheats_only_in_manoeuvres_is_one_alert():
    spans = [(5, 5.5), (17, 17.5), (40, 41)]
    log = samples(48, manoeuvres=spans)
    for span in spans:
        log.loc[between(*span), EXHAUSTS[3]] += 120
    (alert,) = nights(log).alerts
    assert (alert.cylinder, alert.raised_at, alert.last_seen_at) == (4, hour(5) + WINDOW, hour(41))


@pytest.mark.parametrize("left", [0.0, 0.4])
@pytest.mark.parametrize("minutes", [3, 35])
def test_a_short_loss_of_oil_pressure_is_critical_and_says_what_to_do(left, minutes):
    log = samples(24)
    log.loc[between(10, 10 + minutes / 60), OIL] = left
    (alert,) = nights(log).alerts
    assert (alert.severity, alert.actual, alert.ended_at) == ("critical", left, None)
    assert alert.likely_faults == ["oil_pressure_loss", "sensor_drift"]
    assert "standby pump" in alert.advice


def test_a_danger_that_returns_is_a_new_alert_which_no_earlier_verdict_covers():
    log = samples(48)
    for first in (2, 5, 30):
        log.loc[between(first, first + 0.2), OIL] = 0.0
    earlier, later = nights(log).alerts
    assert (earlier.raised_at, later.raised_at) == (hour(2) + WINDOW, hour(30) + WINDOW)
    assert (earlier.ended_at, later.ended_at) == (hour(5) + 2 * WINDOW, None)


def test_a_tenth_of_the_oil_pressure_may_be_a_unit_but_is_taken_as_a_collapse():
    log = samples(24)
    log.loc[hour(10) :, OIL] /= 10
    (alert,) = nights(log).alerts
    assert alert.severity == "critical"
    assert alert.likely_faults == ["oil_pressure_loss", "unit_changed"]


def test_two_pressures_that_fall_to_a_tenth_at_once_have_changed_their_unit():
    log = samples(24).assign(jacket_press_bar=lambda log: log[OIL] + 1)
    log.loc[hour(10) :, [OIL, "jacket_press_bar"]] /= 10
    (alert,) = nights(log).alerts
    assert (alert.severity, alert.likely_faults) == ("medium", ["unit_changed"])


def test_a_bearing_with_oil_mist_is_one_critical_alert_that_names_the_bearing():
    log = samples(24)
    log.loc[hour(10) :, BEARINGS[1]] += 30
    log.loc[hour(11) :, MIST] += 0.8
    (alert,) = nights(log).alerts
    assert (alert.severity, alert.component) == ("critical", "Main bearing 2")
    assert alert.likely_faults[0] == "bearing_oil_mist"


def test_a_scavenge_fire_is_critical():
    log = samples(6)
    log = log.assign(**{f"cyl{n}_under_piston_temp_c": log[THRUST] + n for n in range(1, 7)})
    log.loc[hour(3) :, ["cyl5_under_piston_temp_c", EXHAUSTS[4]]] += 90
    (alert,) = nights(log).alerts
    assert (alert.severity, alert.cylinder, alert.likely_faults) == (
        "critical",
        5,
        ["scavenge_fire"],
    )


def test_a_makers_limit_replaces_the_profiles():
    log = samples(3)
    (alert,) = nights(log, channels={OIL: {"guard": {"below": 2.8}}}).alerts
    assert "past its limit of 2.8 bar" in alert.summary


@pytest.mark.parametrize("step", [1, 60, 3600])
@pytest.mark.parametrize(("channel", "wild"), [(OIL, 0.3), (EXHAUSTS[0], 580), (THRUST, 300)])
def test_two_samples_in_a_row_raise_and_lone_ones_do_not(step, channel, wild):
    log = samples(max(0.5, step / 300), step)
    row, column = len(log) // 2, log.columns.get_loc(channel)
    log.iloc[[row, row + 2], column] = wild
    assert nights(log).alerts == []
    log.iloc[row + 1, column], log.iloc[row + 2, column] = wild, log.iloc[row + 3, column]
    assert [alert.channel for alert in nights(log).alerts] == [channel]


@pytest.mark.parametrize(("channel", "value"), [(OIL, 0), (OIL, -9999), (EXHAUSTS[0], 999)])
def test_a_loggers_dropout_of_seconds_raises_nothing(channel, value):
    log = samples(1, step=1)
    log.loc[between(0.5, 0.51), channel] = value
    assert nights(log).alerts == []


@pytest.mark.parametrize("shift", [110, -150])
@pytest.mark.parametrize("count", [3, 4, 5])
def test_when_most_cylinders_fail_alike_no_sound_one_is_blamed(count, shift):
    log = samples(36)
    log.loc[hour(30) :, EXHAUSTS[:count]] += shift
    (alert,) = nights(log).alerts
    assert alert.symptoms == [f"guard:{name}" for name in EXHAUSTS[:count]]


def test_an_overhaul_that_goes_wrong_shows_against_the_running_before_it():
    log = samples(30, kind="constant_speed")
    log.loc[hour(24) :, OIL] *= 0.55
    (alert,) = nights(log, "constant_speed", work=[(1, None)]).alerts
    assert (alert.severity, alert.raised_at) == ("critical", hour(24) + WINDOW)


def test_a_pressure_that_sinks_over_hours_does_not_take_its_reference_with_it():
    log = samples(16, kind="constant_speed")
    log[OIL] *= np.interp(np.arange(len(log)) / 60, [2, 14], [1, 0.6])
    assert [alert.severity for alert in nights(log, "constant_speed").alerts] == ["critical"]


def test_a_bearing_shows_beside_siblings_that_rest_on_whole_degrees():
    log = samples(8, manoeuvres=[(0, 8)])
    log[BEARINGS] = [52.0, 53.0, 52.0, 51.0]
    log.loc[hour(2.7) :, BEARINGS[1]] += 25
    assert [alert.channel for alert in nights(log).alerts] == [BEARINGS[1]]


def test_a_bearing_without_siblings_shows_in_the_first_hour_and_is_not_learnt():
    log = samples(60)
    log.loc[hour(0.8) :, THRUST] += 25
    (alert,) = nights(log).alerts
    assert (alert.channel, alert.raised_at, alert.ended_at) == (THRUST, hour(5 / 6), None)


@pytest.mark.parametrize("step", [60, 3600])
def test_bearings_that_warm_up_with_cold_oil_raise_nothing(step):
    log = samples(8, step)
    cold = 35 * np.exp(-np.arange(len(log)) * step / 3600)
    log[[OIL_INLET, THRUST, *BEARINGS]] -= cold[:, None]
    assert nights(log).alerts == []


def test_a_stuck_exhaust_sensor_is_not_taken_for_a_hot_cylinder():
    log = samples(24, manoeuvres=[(12, 14)])
    log.loc[hour(2) :, EXHAUSTS[0]] = 390.0
    assert nights(log).alerts == []


@pytest.mark.parametrize("value", [np.nan, 0.0])
def test_exhausts_that_all_go_blank_are_reported_once(value):
    log = samples(72, step=300)
    log.loc[hour(26) :, EXHAUSTS] = value
    watched = nights(log)
    (alert,) = watched.alerts
    assert (alert.likely_faults, alert.started_at) == (["sensor_lost"], hour(26))
    assert alert.symptoms == [f"lost:{name}" for name in EXHAUSTS]
    assert watched.statuses == ["learning", "alert", "alert"]


@pytest.mark.parametrize("step", [60, 3600])
@pytest.mark.parametrize("is_at_zero", [False, True])
def test_a_logger_that_sticks_at_sea_is_reported_once_as_that(is_at_zero, step):
    log = samples(72, step)
    log.loc[hour(10) :] = 0.0 if is_at_zero else log.loc[hour(10)].to_numpy()
    watched = nights(log)
    (alert,) = watched.alerts
    assert (alert.likely_faults, alert.started_at) == (["logger_frozen"], hour(10))
    assert watched.statuses == ["alert"] * 3


@pytest.mark.parametrize("is_at_zero", [False, True])
def test_an_engines_logger_may_stick_while_the_ships_speed_comes_in(is_at_zero):
    log = samples(72, step=300, stops=[(10, 14)])
    speed = log[THRUST] / 4
    log.loc[hour(30) :] = 0.0 if is_at_zero else log.loc[hour(30)].to_numpy()
    (alert,) = nights(log.assign(ground_speed_kn=speed)).alerts
    assert (alert.likely_faults, alert.started_at) == (["logger_frozen"], hour(30))


def test_a_generator_whose_sensors_are_switched_off_with_it_is_idle():
    log = samples(72, step=300, kind="constant_speed")
    speed = log[THRUST] / 4
    log.loc[between(10, 20)] = log.loc[hour(40) :] = 0.0
    watched = nights(log.assign(ground_speed_kn=speed), "constant_speed")
    assert (watched.alerts, watched.statuses[-1]) == ([], "idle")


def test_an_engine_that_stands_still_is_idle():
    watched = nights(samples(72, step=300, stops=[(20, 72)]))
    assert (watched.alerts, watched.statuses) == ([], ["learning", "idle", "idle"])


@settings(max_examples=60, phases=[Phase.generate])
@given(
    kind=st.sampled_from(DIESELS),
    step=st.sampled_from([1, 10, 60, 300, 600, 1800, 3600]),
    seed=st.integers(0, 1000),
    channel=st.sampled_from([OIL, *EXHAUSTS[:2], *BEARINGS[:2]]) | st.just(OIL),
    is_cold=st.booleans(),
    excess=st.floats(1, 1.5) | st.just(1.0),
    onset=st.floats(0, 1) | st.floats(0, 0.05),
    manoeuvres=st.floats(0, 1) | st.none(),
    missing=st.sets(st.sampled_from([RPM, LOAD, OIL, WATER, THRUST, *EXHAUSTS, *BEARINGS])),
    goes_missing=st.floats(0, 1) | st.just(0.0),
)
def test_a_gross_fault_on_a_running_engine_always_shows(
    kind, step, seed, channel, is_cold, excess, onset, manoeuvres, missing, goes_missing
):
    """Invariant 9. What would show it stays: its sensor, a sibling and a sign of running."""
    hours = 1 if step == 1 else 30
    spans = [] if manoeuvres is None else [(manoeuvres * hours, manoeuvres * hours + 2)]
    log = samples(hours + (9 if kind == "four_stroke" else 4), step, kind, seed, spans)
    family = next((own for own in (EXHAUSTS, BEARINGS) if channel in own), [channel])
    siblings = [name for name in family if name != channel]
    kept = [name for name in siblings if name not in missing] or siblings[-1:]
    signs = [name for name in (RPM, LOAD, *EXHAUSTS) if name not in missing] or [LOAD]
    # A share of the pressure can only be told from two samples of the whole. If the pump is on
    # the engine, they must be from about that speed, so steady running may have to come first.
    wait = timedelta(hours=4 * (channel == OIL and kind == "four_stroke"))
    began = log.index[max(int(onset * hours * 3600 / step), 2 * (channel == OIL))] + wait
    if channel == OIL:
        log.loc[began:, OIL] *= 1 - 0.4 * excess
    else:
        size = 25 if family is BEARINGS else -100 if is_cold else 100
        log.loc[began:, channel] = log.loc[began:, kept].median(axis="columns") + size * excess
    log.loc[hour(goes_missing * hours) :, sorted(missing - {channel, *kept, *signs})] = np.nan

    watched = nights(log, kind)

    shown = [a for a in watched.alerts if any(f"guard:{name}" in a.symptoms for name in family)]
    assert began < shown[0].raised_at <= began + timedelta(seconds=step) + 2 * WINDOW + wait
    assert f"guard:{channel}" in shown[0].symptoms or len(kept) == 1
    assert watched.statuses[-1] == "alert"
