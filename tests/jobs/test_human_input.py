import json
import shutil

import pytest

from fleets import FAULTY, HEALTHY, Site, assert_same_tables, day
from keelwatch.lake.tables import ALERTS, EVENTS, LINEAGE, RESIDUALS, VESSEL_DAYS
from keelwatch_udfs.engine.errors import KeelwatchError


def the_alert(site):
    (alert,) = site.lake.records(ALERTS)
    return alert


def days(site, vessel_id, column="status"):
    return site.frame(VESSEL_DAYS, vessel_id=vessel_id)[column].tolist()


def test_a_verdict_survives_a_rescoring_that_moves_the_alert(copy):
    before = the_alert(copy)["alert_id"]
    copy.cli("confirm", before[:6], "--note", "Pump index stuck")
    assert the_alert(copy)["verdict"] == "confirmed"
    copy.cli("withdraw", "--vessel", FAULTY, f"--from={day(10)}T12:00", f"--to={day(10)}T13:00")
    copy.run()
    assert the_alert(copy)["alert_id"] != before
    assert the_alert(copy)["verdict"] == "confirmed"


def test_a_dismissed_deviation_is_learnt_at_the_next_retraining(copy):
    copy.cli("dismiss", the_alert(copy)["alert_id"])
    assert json.loads(copy.cli("alerts", "--open", "--format", "json").stdout) == []
    copy.run("train", vessels=(FAULTY,), first=day(12))
    copy.run()
    rows = copy.frame(RESIDUALS, vessel_id=FAULTY, channel="cyl3_exhaust_temp_c", day=day(13))
    assert (rows["actual"] - rows["expected"]).abs().max() < 8
    baseline, retrained = (
        json.loads(metrics)["signal_sigma"]["cyl3_exhaust_temp_c"]
        for metrics in copy.frame(LINEAGE, vessel_id=FAULTY)["metrics"][1:]
    )
    assert retrained < 1.5 * baseline
    assert "alert" not in days(copy, FAULTY)


def test_an_overhaul_ends_the_alert_and_can_be_taken_back(finished, copy):
    copy.cli("events", "add", "overhaul", "--vessel", FAULTY, "--at", f"{day(11)}T08:00")
    copy.run()
    ended, anew = sorted(copy.lake.records(ALERTS), key=lambda alert: alert["raised_at"])
    assert f"{ended['ended_at']:%F %R}" == f"{day(11)} 08:00"
    # The cylinder is as cold as before, which a guard finds while the engine is learnt anew.
    assert (anew["symptoms"], anew["ended_at"]) == (["guard:cyl3_exhaust_temp_c"], None)
    assert days(copy, FAULTY)[-2:] == ["alert", "alert"]
    assert copy.frame(VESSEL_DAYS, vessel_id=FAULTY)["model_id"][-2:].isna().all()
    copy.cli("events", "remove", copy.frame(EVENTS)["event_id"][0])
    copy.run()
    assert the_alert(copy) == the_alert(finished)


def test_a_csv_as_a_spreadsheet_saves_it_imports_once(copy):
    alert_id, file = the_alert(copy)["alert_id"], copy.root / "work.csv"
    rows = f"Maintenance;{HEALTHY};16.01.2026 09:30;;Filter\r\n;;;;\r\nDismissed;;;{alert_id};\r\n"
    file.write_text(f"\ufeffWork in January\r\nKind;Vessel ID;At;Alert ID;Note\r\n{rows}", "utf-8")
    copy.cli("events", "import", file)
    assert the_alert(copy)["verdict"] == "dismissed"
    assert f"{copy.frame(EVENTS, kind='maintenance')['at'][0]:%F %R}" == "2026-01-16 09:30"
    copy.cli("confirm", alert_id)
    assert "Nothing new" in copy.cli("events", "import", file).stdout
    assert the_alert(copy)["verdict"] == "confirmed"

    file.write_text(
        f"kind,vessel_id,at\noverhaul,{HEALTHY},2026-01-20\noverhaul,ship-02,2026-01-20\n"
    )
    with pytest.raises(KeelwatchError, match=r"line 3: .* Did you mean ship-002"):
        copy.cli("events", "import", file)
    assert copy.frame(EVENTS, kind="overhaul").empty


def test_imported_events_keep_their_ship_engine_and_notes(copy):
    file, ship = copy.root / "work.csv", HEALTHY.upper()
    file.write_text(f"kind,vessel_id,engine,at\noverhaul,{ship},DG1,2026-01-20\n")
    with pytest.raises(KeelwatchError, match="line 2: Name the engine"):
        copy.cli("events", "import", file)
    jobs = [f"maintenance,{ship},me1,2026-01-20,{note}\n" for note in ("filter", "injector")]
    file.write_text("kind,vessel_id,engine,at,note\n" + "".join(jobs))
    copy.cli("events", "import", file)
    assert sorted(copy.frame(EVENTS, vessel_id=HEALTHY)["note"]) == ["filter", "injector"]


def test_roll_back_pin_and_unpin(copy):
    _early, baseline, retrained = copy.frame(LINEAGE, vessel_id=HEALTHY)["model_id"]
    copy.cli("models", "rollback", "--vessel", HEALTHY, "--from", day(11))
    listed = json.loads(copy.cli("models", "list", "--vessel", HEALTHY, "--format", "json").stdout)
    assert [model["state"] for model in listed] == ["earlier", "pinned", "earlier"]
    copy.cli("models", "unpin", "--vessel", HEALTHY, "--from", day(13))
    copy.run()
    assert days(copy, HEALTHY, "model_id")[10:] == [retrained, baseline, baseline, retrained]
    with pytest.raises(KeelwatchError, match="cannot score earlier days"):
        copy.cli("models", "pin", retrained, "--from", day(8))


@pytest.mark.parametrize("is_sister_late", [False, True])
def test_a_new_ship_borrows_and_is_monitored_within_a_week(finished, site, is_sister_late):
    learning = {"span": "7d", "borrow_after": "3d", "retrain_every_days": None}
    site.configure(learning=learning, vessels={"new": {"borrow_from_sisters": True}})
    shutil.copytree(finished.landing / HEALTHY, site.landing / HEALTHY)
    for number in range(5, 12):
        site.land(
            f"new/{number}.csv", (finished.landing / FAULTY / f"{day(number)}.csv").read_bytes()
        )
    if is_sister_late:
        site.run(vessels=("new",))
    site.run()
    (model,) = site.frame(LINEAGE, vessel_id="new").itertuples()
    assert (model.kind, model.valid_from.date()) == ("borrowed", day(8))
    assert HEALTHY in model.reason
    assert (the_alert(site)["vessel_id"], the_alert(site)["cylinder"]) == ("new", 3)


def test_ships_that_all_may_borrow_get_in_a_catch_up_what_the_nights_give(finished, site, tmp_path):
    """The second borrows from the first, and then lends to the third."""
    learning = {"span": "3d", "borrow_after": "1d", "retrain_every_days": None}
    nightly, starts = Site(tmp_path / "nightly"), {"c": 0, "b": 3, "a": 6}
    for own in (site, nightly):
        own.configure(learning=learning, defaults={"borrow_from_sisters": True})
    for number in range(9):
        for ship in (ship for ship, start in starts.items() if start <= number):
            content = (finished.landing / HEALTHY / f"{day(number)}.csv").read_bytes()
            for own in (site, nightly):
                own.land(f"{ship}/{number}.csv", content)
        nightly.run("ingest", "prepare", "score")

    assert site.run("ingest", "prepare", "score").failures == []

    borrowed = site.frame(LINEAGE, kind="borrowed")
    assert borrowed["reason"].tolist() == ["with limits from b, c", "with limits from c"]
    assert_same_tables(site, nightly, ("models", "gold/scores", "gold/residuals", "gold/alert"))


def test_evaluate_scores_the_default_and_both_papers(finished):
    result = finished.cli("evaluate", "--faults", finished.root / "faults.csv", "--format", "json")
    figures = {row["measure"]: row for row in json.loads(result.stdout)}
    assert figures["Faults found"]["Keelwatch"] == figures["Right cylinder"]["Keelwatch"] == 1
    false = figures["False alerts per healthy month"]
    assert false["Keelwatch"] == 0
    assert figures["Faults found"]["LSCP, any flag"] == 1
    assert "Forecast EWMA, for 1 h" in false
