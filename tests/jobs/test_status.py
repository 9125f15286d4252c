"""Statuses, verdicts and the rows of a wrong clock, without Spark."""

from collections import Counter
from dataclasses import replace
from datetime import date, timedelta

import pytest

from fleets import day
from keelwatch.lake.engine_files import EngineKey, midnight
from keelwatch.planning.history import History
from keelwatch.planning.schedule import Schedule
from keelwatch.planning.status import Day, status_of, status_rows
from keelwatch.planning.verdicts import as_judged, is_dismissed
from keelwatch_udfs.model.options import Learning

AT_SEA = Day(running=24, steady=22, monitored=22)
AT_REST = {"running": 0, "steady": 0, "monitored": 0}


@pytest.mark.parametrize(
    ("facts", "status", "reason"),
    [
        ({}, "ok", None),
        ({"unfamiliar": 12}, "ok", "loads that the model has not seen"),
        ({"running": 4, "steady": 2, "monitored": 2}, "ok", None),
        ({"failure": "disk full", "open_alerts": 1}, "failed", "disk full"),
        ({"is_received": False}, "no_data", "nothing was received"),
        ({"has_values": False}, "no_data", "no valid value"),
        ({"known": 0, **AT_REST}, "no_data", "neither engine speed nor load"),
        ({"monitored": 10}, "no_data", "missing or frozen"),
        ({"open_alerts": 1, "has_model": False}, "alert", None),
        ({"open_alerts": 1, **AT_REST}, "alert", None),
        ({"has_model": False}, "learning", None),
        ({"has_model": False, "why_learning": "too few windows"}, "learning", "too few windows"),
        (AT_REST, "idle", None),
        ({"known": 18, **AT_REST}, "idle", None),
        ({"known": 2, "owed": 2, **AT_REST}, "idle", None),
        ({"known": 2, **AT_REST}, "unwatched", "the log says nothing for 22.0 h"),
        ({"frozen": 20, **AT_REST}, "unwatched", "the logger was frozen for 20.0 h"),
        ({"known": 5, "running": 5, "steady": 5, "monitored": 5}, "unwatched", "for 19.0 h"),
        ({"steady": 8, "monitored": 8}, "unwatched", "only 8.0 of its 24.0 running hours"),
        ({"running": 1, "steady": 0, "monitored": 0}, "unwatched", "only 0.0 of its 1.0"),
        ({"unwatched_sensors": "oil mist: not learnt yet"}, "unwatched", "oil mist"),
    ],
)
def test_the_rules(facts, status, reason):
    given, why = status_of(replace(AT_SEA, **facts))
    assert given == status
    assert reason in why if reason else why is None


def prepared(when, hours):
    first = midnight(when)
    return {
        "day": when,
        "output_hash": "some",
        "first_at": first,
        "last_at": first + timedelta(hours=hours),
        "coverage": hours / 24,
        **dict.fromkeys(("known_hours", "running_hours", "under_way_hours"), hours),
    }


def history_of(*days):
    return History(EngineKey("ship", "ME1"), list(days), [], [], [])


def test_one_row_dated_2001_neither_shortens_the_baseline_nor_makes_years_of_silence():
    stray = date(2001, 1, 1)
    history = history_of(prepared(stray, 0.2), *(prepared(day(n), 24) for n in range(40)))
    assert Schedule(Learning()).next_baseline(history) == midnight(day(30))
    assert Schedule(Learning()).next_due(history).trained_from == midnight(day(0))
    rows = status_rows(history, day(39), (), [], Counter())
    assert [row["day"] for row in rows] == [stray, *map(day, range(40))]


def test_models_fall_due_by_running_hours_and_not_by_the_calendar():
    history = history_of(*(prepared(day(3 * n), 4) for n in range(40)))
    assert Schedule(Learning()).next_due(history).valid_from == midnight(day(34))  # 48 h
    assert Schedule(Learning()).next_baseline(history) == midnight(day(106))  # 144 h


LOW = {
    "channel": "cyl2_exhaust_temp_c",
    "symptoms": ["cyl2_exhaust_temp_c"],
    "severity": "low",
    "actual": 318.0,
    "expected": 300.0,
    "peak": 20.0,
}


@pytest.mark.parametrize(
    ("since", "stands"),
    [
        ({}, True),
        ({"peak": 29.0, "severity": "medium"}, True),
        ({"peak": 31.0}, False),
        ({"peak": 108.0, "severity": "high"}, False),
        ({"symptoms": [*LOW["symptoms"], "cyl2_piston_oil_temp_c"]}, False),
    ],
)
def test_a_dismissal_covers_the_alert_as_it_was(since, stands):
    verdict = {"kind": "dismiss", "channel": LOW["channel"]} | as_judged(LOW)
    assert is_dismissed(LOW | since, verdict) == stands
