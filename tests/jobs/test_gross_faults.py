"""Guards, late sensors, dismissals and work on a part, from files to gold."""

import json
from datetime import date

import numpy as np
import pandas as pd
import pytest

from fleets import DAYS, FAULTY, HEALTHY, day
from keelwatch.lake.tables import ALERTS, EVENTS, LINEAGE, RESIDUALS, VESSEL_DAYS
from keelwatch_udfs.engine.errors import KeelwatchError
from recording import recording_server

OIL, EXHAUST = "ME1 LO INLET PRESS", "ME1 CYL3 EXH GAS OUTLET TEMP"


@pytest.fixture
def office():
    with recording_server() as server:
        server.notify = {"office": {"url": server.url.replace("http", "json")}}
        yield server


def shift_exhaust(site, first_day, kelvins):
    for number in range(first_day, DAYS):
        file = site.landing / FAULTY / f"{day(number)}.csv"
        rows = pd.read_csv(file)
        rows.loc[rows[EXHAUST].between(100, 600), EXHAUST] += kelvins
        rows.to_csv(file, index=False)


def deviation(site, number):
    rows = site.frame(RESIDUALS, vessel_id=FAULTY, channel="cyl3_exhaust_temp_c", day=day(number))
    return (rows["actual"] - rows["expected"]).median()


def test_a_hot_cylinder_an_oil_loss_a_stray_row_and_a_late_sensor(finished, site, office):
    files = sorted(finished.landing.glob(f"{HEALTHY}/*.csv"))
    log = pd.concat(map(pd.read_csv, files), ignore_index=True)[::5]
    at = log["timestamp"]
    hot = log[at < str(day(8))].copy()
    hot[EXHAUST] += 90
    hot.loc[at.between(f"{day(6)} 10:00", f"{day(6)} 10:35"), OIL] = 0
    site.land("hot/log.csv", hot.to_csv(index=False))
    site.land("hot/stray.csv", hot[-1:].assign(timestamp="2001-01-01 12:00").to_csv(index=False))
    log[OIL] = np.where(at < str(day(8)), np.nan, log[OIL] - 0.5 * (at >= str(day(13))))
    site.land("late/log.csv", log.to_csv(index=False))
    site.configure(learning={"span": "7d", "retrain_every_days": None}, notify=office.notify)

    assert site.run().failures == []

    cylinder, oil = site.frame(ALERTS, vessel_id="hot").sort_values("raised_at").itertuples()
    assert (cylinder.component, cylinder.raised_at.date()) == ("Cylinder 3", day(0))
    assert (oil.severity, f"{oil.raised_at:%F %R}") == ("critical", f"{day(6)} 10:10")
    days = site.frame(VESSEL_DAYS, vessel_id="hot")
    assert days["day"].tolist() == [date(2001, 1, 1), *map(day, range(DAYS))]
    assert set(days["status"][1:9]) == {"alert"}
    (baseline,) = site.frame(LINEAGE, vessel_id="hot", kind="baseline").itertuples()
    assert (baseline.trained_from.date(), baseline.valid_from.date()) == (day(0), day(7))

    days = site.frame(VESSEL_DAYS, vessel_id="late")
    assert days["status"].tolist()[7:] == ["ok", *["unwatched"] * 4, "ok", "alert"]
    assert days["reason"][11] == "lube oil pressure: not learnt yet"
    assert days["sensors_judged"][11] < days["sensors_judged"][12] == 1
    (late,) = site.frame(ALERTS, vessel_id="late").itertuples()
    assert late.actual - late.expected == pytest.approx(-0.5, abs=0.1)
    (body,) = office.bodies
    assert json.loads(body)["message"].startswith("New, critical: hot")


def test_an_outgrown_dismissal_notifies_and_a_gross_level_is_never_learnt(copy, office):
    copy.configure(notify=office.notify)
    copy.run("notify")
    (alert_id,) = copy.frame(ALERTS)["alert_id"]
    copy.cli("dismiss", alert_id)

    shift_exhaust(copy, 11, -45)
    copy.run("ingest", "prepare", "score", "notify")

    words = [json.loads(body)["message"].partition(",")[0] for body in office.bodies]
    assert words == ["New", "Reopened"]
    assert copy.frame(VESSEL_DAYS, vessel_id=FAULTY)["status"].tolist()[10:] == [
        "ok",
        *["alert"] * 3,
    ]

    copy.cli("dismiss", alert_id)
    copy.run("train", vessels=(FAULTY,), first=day(12))
    copy.run("score", "notify")

    assert (copy.frame(ALERTS)["verdict"].tolist(), len(office.bodies)) == (["dismissed"], 2)
    assert deviation(copy, 13) == pytest.approx(-113, abs=8)


def test_after_work_on_a_part_only_that_part_is_learnt_anew(copy):
    work = "events", "add", "maintenance", "--vessel", FAULTY, "--at", f"{day(10)}T23:59"
    with pytest.raises(KeelwatchError, match="logs no part or sensor 'Cylinder 9'"):
        copy.cli(*work, "--component", "Cylinder 9")
    copy.cli(*work, "--component", "cyl3")
    shift_exhaust(copy, 11, 45)

    assert copy.run("ingest", "prepare", "score").failures == []

    assert copy.frame(EVENTS)["component"].tolist() == ["Cylinder 3"]
    (alert,) = copy.lake.records(ALERTS)
    assert f"{alert['ended_at']:%F %R}" == f"{day(10)} 23:59"
    days = copy.frame(VESSEL_DAYS, vessel_id=FAULTY)[11:]
    assert days["status"].tolist() == ["unwatched", "ok", "ok"]  # it is retrained on day 12
    assert days["reason"][11].endswith("cylinder 3 exhaust, cylinder 3 piston oil: not learnt yet")
    assert days["monitored_hours"].min() > 23
    assert abs(deviation(copy, 13)) < 5
