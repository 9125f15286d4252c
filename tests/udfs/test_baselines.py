"""What is learnt and what counts as watched, on a made-up engine with a model."""

from datetime import timedelta

import numpy as np
import pytest

from engines import altered, at, baseline_of, simulated, until
from keelwatch_udfs.engine.profile import profile_of
from keelwatch_udfs.model.healthy import is_gross
from keelwatch_udfs.model.training import accepting
from made_up import EXHAUSTS, LOAD, OIL, RPM, WATER, hour, nights, samples

HOT = EXHAUSTS[1]


def days(count, **more):
    return samples(24 * count, step=300, **more)


def test_a_healthy_engine_is_ok_with_every_sensor_judged():
    watched = nights(days(6), train_on=[4])
    assert (watched.alerts, watched.statuses[3:]) == ([], ["learning", "ok", "ok"])
    assert (watched.days[-1]["running_hours"], watched.days[-1]["sensors_judged"]) == (24, 1)
    assert watched.days[-1]["monitored_hours"] > 20


@pytest.mark.parametrize("step", [60, 3600])
@pytest.mark.parametrize("size", [40, -40])
def test_a_step_of_40_k_shows_after_72_running_hours(size, step):
    log = samples(84, step)
    log.loc[hour(72) :, HOT] += size
    (alert,) = nights(log, train_on=[2], is_early=True).alerts
    assert (alert.channel, alert.deviation) == (HOT, pytest.approx(size, abs=5))
    assert hour(72) < alert.raised_at <= hour(75)


@pytest.mark.parametrize(("channel", "scale", "shift"), [(HOT, 1, 150), (OIL, 0.5, 0)])
@pytest.mark.parametrize("onset", [20, 100])
def test_a_gross_fault_in_the_baseline_is_reported_and_never_learnt(channel, scale, shift, onset):
    log = days(9)
    log.loc[hour(onset) :, channel] = scale * log.loc[hour(onset) :, channel] + shift
    log.loc[hour(24 * 8) :, EXHAUSTS[4]] += 25
    gross, slight = nights(log, train_on=[7]).alerts
    assert (gross.channel, gross.started_at, gross.ended_at) == (channel, hour(onset), None)
    assert (slight.channel, slight.deviation) == (EXHAUSTS[4], pytest.approx(25, abs=4))


@pytest.mark.parametrize("growth_hours", [0.1, 72])
def test_a_step_or_drift_too_small_for_a_guard_is_left_out_of_the_baseline(growth_hours):
    log = days(8)
    log[HOT] += np.interp(np.arange(len(log)) / 12, [60, 60 + growth_hours], [0, 40])
    watched = nights(log, train_on=[7])
    assert list(watched.model.monitor.left_out) == ["Cylinder 2 exhaust"]
    (alert,) = watched.alerts
    assert (alert.channel, alert.deviation) == (HOT, pytest.approx(40, abs=5))


@pytest.mark.parametrize("first_logged", [0, 48])
def test_a_step_just_after_a_first_model_outlasts_the_next_ones(first_logged):
    log = days(11)
    log.loc[: hour(first_logged), HOT] = np.nan
    log.loc[hour(first_logged + 50) :, HOT] += 40
    (alert,) = nights(log, train_on=[2, 4, 8, 10], is_early=True).alerts
    assert (alert.channel, alert.ended_at) == (HOT, None)
    assert alert.deviation == pytest.approx(40, abs=5)


def test_a_limit_too_wide_for_a_gross_fault_does_not_count_as_watching():
    watched = nights(days(5), train_on=[4], channels={OIL: {"least_deviation": 1.5}})
    assert (watched.statuses[-1], watched.days[-1]["sensors_judged"] < 1) == ("unwatched", True)
    assert watched.days[-1]["reason"].startswith("lube oil pressure: judged too coarsely")


def test_a_sensor_that_starts_after_the_baseline_is_unwatched_until_it_is_learnt():
    log = days(5)
    log.loc[: hour(100), OIL] = np.nan
    last = nights(log, train_on=[4]).days[-1]
    assert (last["status"], last["reason"]) == ("unwatched", "lube oil pressure: not learnt yet")


@pytest.mark.parametrize("left", [[RPM, LOAD, WATER], [RPM], [OIL, RPM, LOAD, WATER, *EXHAUSTS]])
def test_days_on_which_sensors_that_matter_are_gone_are_never_ok(left):
    log = days(6)
    log.loc[hour(96) :, log.columns.difference(left)] = np.nan
    assert [alert.likely_faults for alert in nights(log, train_on=[4]).alerts] == [["sensor_lost"]]
    for day in nights(log, train_on=[4], dismissed=True).days[4:]:
        assert day["status"] == ("unwatched" if len(left) > 1 else "no_data")
        assert "missing or frozen" in day["reason"]
        assert day["sensors_judged"] < 0.7


def test_an_oil_pressure_of_zero_is_critical_under_a_model_too():
    log = days(7)
    log.loc[hour(100) :, OIL] = 0.0
    watched = nights(log, train_on=[4])
    (alert,) = watched.alerts
    assert (alert.severity, alert.likely_faults[0]) == ("critical", "oil_pressure_loss")
    assert watched.statuses[4:] == ["alert"] * 3


def test_a_tenth_of_the_oil_pressure_is_critical_under_a_model_too():
    log = days(6)
    log.loc[hour(100) :, OIL] /= 10
    (alert,) = nights(log, train_on=[4]).alerts
    assert alert.severity == "critical"
    assert alert.likely_faults == ["oil_pressure_loss", "unit_changed"]


@pytest.mark.parametrize("is_at_zero", [False, True])
def test_a_logger_that_sticks_under_a_model_is_still_one_alert(is_at_zero):
    log = days(6)
    log.loc[hour(100) :] = 0.0 if is_at_zero else log.loc[hour(100)].to_numpy()
    watched = nights(log, train_on=[4])
    assert [alert.likely_faults for alert in watched.alerts] == [["logger_frozen"]]
    last = nights(log, train_on=[4], dismissed=True).days[-1]
    assert (last["status"], last["monitored_hours"]) == ("unwatched", 0)
    assert "the logger was frozen" in last["reason"]


def test_one_wild_value_in_an_hourly_log_raises_nothing():
    log = samples(24 * 8, step=3600)
    for when, channel, wild in ((150, HOT, 560), (160, OIL, 0.3), (170, WATER, 120)):
        log.loc[hour(when), channel] = wild
    watched = nights(log, train_on=[6])
    assert (watched.alerts, watched.statuses[6:]) == ([], ["ok", "ok"])


@pytest.mark.parametrize("shift", [45, -45, 120])
@pytest.mark.parametrize("count", [4, 5])
def test_when_most_cylinders_fail_alike_the_model_blames_no_sound_one(count, shift):
    log = days(6)
    log.loc[hour(110) :, EXHAUSTS[:count]] += shift
    (alert,) = nights(log, train_on=[4]).alerts
    assert not [name for name in alert.symptoms if name.endswith(tuple(EXHAUSTS[count:]))]
    assert np.sign(alert.deviation) == np.sign(shift)
    assert "Cylinder 1" in alert.component
    assert "Cylinder 6" not in alert.component


def test_a_renewed_part_is_left_to_its_guards_while_the_rest_stay_monitored():
    log = days(8)
    log.loc[hour(100) :, HOT] += 30
    log.loc[hour(170) :, EXHAUSTS[4]] -= 30
    log.loc[hour(180) :, HOT] += 90
    watched = nights(log, train_on=[4], work=[(5, "Cylinder 2")])
    repaired, other, gross = watched.alerts
    assert (repaired.cylinder, repaired.ended_at) == (2, hour(120))
    assert (watched.statuses[6], watched.days[6]["monitored_hours"] > 20) == ("unwatched", True)
    assert watched.days[6]["reason"] == "cylinder 2 exhaust: not learnt yet"
    assert (other.cylinder, other.raised_at < hour(172)) == (5, True)
    assert (gross.symptoms, gross.raised_at - hour(180)) == (
        [f"guard:{HOT}"],
        timedelta(minutes=10),
    )


@pytest.mark.parametrize(
    ("symptoms", "peak", "expected"),
    [
        ([HOT], 40, False),
        ([f"guard:{HOT}"], 70, False),
        ([HOT, f"guard:{HOT}"], 100, True),
        ([f"guard:{OIL}"], 1, True),
        (["logger"], 0, True),
    ],
)
def test_the_span_of_a_gross_alert_stays_out_of_training_whatever_the_verdict(
    symptoms, peak, expected
):
    assert is_gross(profile_of(), symptoms, peak) == expected


def test_dismissals_do_not_add_up_to_a_gross_level():
    once = altered(simulated(), HOT, 35, lambda values: values + 50)
    twice = altered(once, HOT, 42, lambda values: values + 50)
    monitor = accepting(baseline_of(once), until(once, 42), [(at(35).timestamp(), [HOT])])
    assert monitor.accepted == {HOT: pytest.approx(50, abs=5)}
    assert accepting(monitor, twice, [(at(42).timestamp(), [HOT])]).accepted == monitor.accepted
