"""The design's invariants, on the small fleet."""

import shutil
from datetime import timedelta

import pandas as pd
import pytest
from deltalake import DeltaTable

from fleets import DAYS, FAULT_AT, FAULTY, HEALTHY, Site, assert_same_tables, day
from keelwatch.lake.engine_files import EngineKey
from keelwatch.lake.store import Lake
from keelwatch.lake.tables import (
    ALERTS,
    FAILURES,
    LINEAGE,
    PATTERNS,
    REGISTRY,
    RESIDUALS,
    RUNS,
    SCORES,
    TABLES,
    VESSEL_DAYS,
)
from keelwatch.spark import tasks
from keelwatch.stages import run as running
from keelwatch.stages.monitor import stage as monitoring
from keelwatch_udfs.engine.errors import KeelwatchError
from samples import log


def deliver(source, target, days):
    for number in days:
        for file in source.landing.glob(f"*/{day(number)}.csv"):
            (target.landing / file.parent.name).mkdir(exist_ok=True)
            shutil.copy2(file, target.landing / file.parent.name)


def statuses(site, vessel_id):
    return site.frame(VESSEL_DAYS, vessel_id=vessel_id)["status"].tolist()


def test_the_planted_fault_is_the_one_alert(finished):
    (alert,) = finished.lake.records(ALERTS)
    assert (alert["vessel_id"], alert["cylinder"], alert["unit"]) == (FAULTY, 3, "°C")
    assert abs(alert["started_at"] - FAULT_AT) <= timedelta(minutes=20)
    assert FAULT_AT < alert["raised_at"] <= FAULT_AT + timedelta(hours=1)
    assert alert["actual"] - alert["expected"] == pytest.approx(-66, abs=8)
    assert (alert["likely_faults"][0], alert["ended_at"]) == ("injector_blocked", None)
    assert statuses(finished, FAULTY)[6:] == ["learning", "ok", "ok", "idle", *["alert"] * 4]


def test_anomalies_have_a_pattern_and_contributions(finished):
    scores = finished.frame(SCORES, vessel_id=FAULTY)
    assert (scores["is_anomaly"] == (scores["score"] > scores["threshold"])).all()
    anomalies = scores[scores["is_anomaly"]]
    patterns = anomalies.merge(finished.frame(PATTERNS), on=["model_id", "cluster"])
    assert len(patterns) == len(anomalies) > 0
    assert all("low cylinder 3 exhaust" in words for words in patterns["description"])
    leading = {max(shares, key=lambda share: share[1])[0] for shares in anomalies["contributions"]}
    assert leading == {"cyl3_exhaust_temp_c"}


def test_no_window_is_scored_by_a_model_that_saw_it(finished):
    models = finished.frame(REGISTRY)[["model_id", "valid_from"]]
    for table, count in ((SCORES, 4), (RESIDUALS, 6)):  # an early model gives no LSCP score
        rows = finished.frame(table).merge(models, on="model_id", how="left")
        assert (rows["window_start"] >= rows["valid_from"]).all()
        assert rows["model_id"].nunique() == count


def test_night_by_night_in_other_partitions_equals_one_catch_up(finished, site, monkeypatch):
    monkeypatch.setattr(tasks, "_TASKS_PER_CORE", 1)
    deliver(finished, site, range(6))
    for number in range(6, DAYS):
        deliver(finished, site, [number])
        assert site.run("ingest", "prepare", "train", "score").failures == []
    assert_same_tables(site, finished)


def test_a_catch_up_is_one_pass_and_bookkeeping_on_executors_changes_nothing(
    finished, site, monkeypatch
):
    monkeypatch.setattr(running, "_MOST_ERRANDS_BESIDE_SPARK", 0)
    deliver(finished, site, range(DAYS))

    lines = site.cli("run").stdout.splitlines()

    assert lines.count("... training and scoring 2 engines") == 1
    assert {"... listing the files of 2 ships", "... writing the report"} <= set(lines)
    assert_same_tables(site, finished)
    pages = [sorted(p.name for p in (s.root / "lake/report").rglob("*")) for s in (site, finished)]
    assert pages[0] == pages[1]


def test_retrainings_that_fell_due_in_a_silence_are_made_when_data_returns(finished, site, copy):
    days = [*range(9), 13]
    for numbers in (days[:-1], days[-1:]):
        deliver(finished, site, numbers)
        site.run("ingest", "prepare", "score")
    shutil.rmtree(copy.root / "lake")
    shutil.rmtree(copy.landing)
    copy.landing.mkdir()
    deliver(finished, copy, days)
    copy.run("ingest", "prepare", "score")

    assert len(site.frame(LINEAGE, kind="retrained")) == 2
    assert_same_tables(site, copy)


def test_a_second_run_commits_nothing(copy):
    def versions():
        return [copy.lake.delta(table).version() for table in TABLES if table is not RUNS]

    copy.run("ingest")  # copying may have rounded the files' times
    before = versions()
    assert set(copy.run("ingest", "prepare", "train", "score").done.values()) == {0}
    assert versions() == before


def test_redoing_and_retraining_give_the_same_rows_and_ids(finished, copy):
    assert copy.run(first=day(9), last=day(11)).done["score"] == 6
    assert copy.run("train", vessels=(FAULTY,), first=day(0)).done["train"] >= 1
    copy.run()
    assert_same_tables(copy, finished)


def test_training_again_from_the_baselines_own_day_gives_the_same_baseline(finished, copy):
    assert copy.run("train", first=day(7)).done["train"] >= 2
    copy.run()
    assert_same_tables(copy, finished)


def test_a_catch_up_that_commits_in_parts_gives_the_same_tables(finished, copy, monkeypatch):
    monkeypatch.setattr(monitoring, "_DAYS_PER_CORE", 1)
    assert "1 engines, part 2 of 2" in copy.cli("score", "--from", day(8)).stdout
    assert_same_tables(copy, finished)


def test_a_late_day_is_scored_and_carried_forward(copy, finished, tmp_path):
    site = Site(tmp_path / "late")
    for lake in (site, copy):  # a retraining that lacked the day would rightly stay in force
        lake.configure(learning={"span": "7d", "retrain_every_days": None})
    shutil.rmtree(copy.root / "lake")
    copy.run()
    deliver(finished, site, set(range(DAYS)) - {12})
    site.run()
    assert statuses(site, FAULTY)[12] == "no_data"
    deliver(finished, site, [12])
    assert site.run().done["score"] == 4
    assert_same_tables(site, copy, ("bronze", "silver", "gold"))


def test_a_corrected_file_takes_its_alert_back_with_the_models_in_force(copy):
    models = copy.frame(LINEAGE)
    for number in range(10, DAYS):
        file = copy.landing / FAULTY / f"{day(number)}.csv"
        rows = pd.read_csv(file)
        rows.loc[rows["timestamp"] >= f"{FAULT_AT:%F %T}", "ME1 CYL3 EXH GAS OUTLET TEMP"] += 66
        rows.to_csv(file, index=False)
    copy.run()
    assert "cyl3_exhaust_temp_c" not in copy.frame(ALERTS)["channel"].tolist()
    pd.testing.assert_frame_equal(copy.frame(LINEAGE), models)


def test_a_bad_file_and_a_damaged_model_stop_only_their_own_ships(finished, copy):
    copy.land(f"broken/{day(13)}.csv", "not a log")
    files = copy.lake.engine_files(REGISTRY)(EngineKey(FAULTY, "ME1"))
    for file in files.files:
        (files.folder / file.path).write(b"damaged")
    result = copy.cli("run", "--from", day(12))
    assert result.exit_code == 1
    assert f"broken/{day(13)}.csv: no row" in result.stderr
    assert "is damaged or missing in models/registry" in result.stderr
    assert statuses(copy, "broken") == ["failed"]
    assert statuses(copy, FAULTY)[-2:] == ["failed", "failed"]
    assert statuses(copy, HEALTHY) == statuses(finished, HEALTHY)
    assert copy.cli("check").exit_code == 1

    shutil.rmtree(copy.landing / "broken")
    copy.run("train", vessels=(FAULTY,), first=day(0))
    copy.run()
    assert copy.frame(FAILURES).empty
    assert statuses(copy, FAULTY) == statuses(finished, FAULTY)


def test_silence_rest_and_too_little_history_each_have_a_status(site):
    for number in (0, 2):
        site.land(f"gap/{number}.csv", log(day(number), 86_400))
        site.land(f"port/{number}.csv", log(day(number), 86_400, rpm=0))
    site.land("quiet/0.csv", log(day(0), 86_400))
    (site.landing / "never").mkdir()
    site.cli("run", "--expect-through", day(3))
    assert statuses(site, "gap") == ["learning", "no_data", "learning", "no_data"]
    assert statuses(site, "port") == ["idle", "no_data", "idle", "no_data"]
    assert statuses(site, "quiet") == ["learning", *["no_data"] * 3]
    assert statuses(site, "never") == ["no_data"]


def test_alerted_windows_stay_out_of_retraining(finished):
    _early, baseline, retrained = finished.frame(LINEAGE, vessel_id=FAULTY).itertuples()
    scores = finished.frame(SCORES, vessel_id=FAULTY)
    before_fault = (scores["window_start"] < FAULT_AT).sum()
    assert baseline.windows < retrained.windows <= baseline.windows + before_fault
    rows = finished.frame(RESIDUALS, model_id=retrained.model_id, channel="cyl3_exhaust_temp_c")
    assert (rows["actual"] - rows["expected"]).median() < -55


def test_delta_rs_opens_every_table_and_keys_are_unique(finished):
    for table in TABLES:
        path = str(finished.root / "lake" / table.name)
        assert DeltaTable(path).protocol().min_reader_version == 1
        rows = DeltaTable(path).to_pyarrow_dataset().to_table()
        assert len(rows.group_by(list(table.key)).aggregate([])) == len(rows)


def test_a_newer_lake_is_refused(site):
    site.lake.create()
    (site.root / "lake/keelwatch.json").write_text('{"format_version": 3}')
    with pytest.raises(KeelwatchError, match="Upgrade Keelwatch"):
        site.run()
    with pytest.raises(KeelwatchError, match="no Keelwatch lake"):
        Lake(site.root / "elsewhere").check()


def test_odd_names_and_paths_work_from_files_to_gold(finished, spark, tmp_path):
    name, site = 'MV "한라" O\'Neil 1.5 %20', Site(tmp_path / "a b'c")
    shutil.copytree(finished.landing / FAULTY, site.landing / name)
    assert site.cli("run", "--vessel", name).exit_code == 0
    assert site.frame(ALERTS)[["vessel_id", "cylinder"]].to_numpy().tolist() == [[name, 3]]
    assert name in site.cli("sql", "SELECT DISTINCT vessel_id FROM gold.scores").stdout
