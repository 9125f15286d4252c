import json
import os
import shutil
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable

from fleets import DAYS, FAULTY, HEALTHY, Site, assert_same_tables, day
from keelwatch.config.load import load_config
from keelwatch.lake.engine_files import DataFile, EngineKey
from keelwatch.lake.tables import (
    EXPIRED_DAYS,
    OVERLAPS,
    READINGS,
    RUNS,
    SEGMENTS,
    TABLES,
    WINDOWS,
)
from keelwatch.stages.maintenance.compaction import groups_to_join
from keelwatch.stages.maintenance.stage import maintain
from keelwatch.stages.maintenance.vacuum import vacuum
from keelwatch.stages.pipeline import holding_lake
from keelwatch.stages.run import Run

ENGINE = EngineKey(HEALTHY, "ME1")
WEEK = timedelta(days=7)
DERIVED = ("silver", "models", "gold")


def maintained(site, history=WEEK, keep_from=None):
    run = Run(site.lake, load_config(site.config))
    with holding_lake(run):
        return maintain(run, history, keep_from)


def files(site, table=READINGS):
    return sorted(site.lake.engine_files(table)(ENGINE).files, key=lambda file: file.first_day)


def on_disk(site, table=READINGS):
    return set((site.root / "lake" / table.name).glob("[!_]*/*.parquet"))


def held(site, table=READINGS):
    return set(map(Path, site.lake.delta(table).file_uris()))


def age(paths, days):
    for path in paths:
        os.utime(path, (time.time() - days * 86_400,) * 2)


def land_late_rows(site, number):
    """The day's first hour again, with another value of one channel."""
    rows = pd.read_csv(site.landing / HEALTHY / f"{day(number)}.csv", nrows=60)
    rows[rows.columns[-1]] += 0.5
    file = site.land(f"{HEALTHY}/late-{number}.csv", rows.to_csv(index=False))
    os.utime(file, (4e9, 4e9))


def days_with_readings(site, table=READINGS, vessel_id=HEALTHY):
    return sorted(set(site.frame(table, vessel_id=vessel_id)["day"]))


@pytest.mark.parametrize(
    ("size", "rows", "expected"),
    [
        (20_000, 1440, [31, 12]),
        (5 << 20, 1440, [3] * 14),
        (1000, 86_400, [7] * 6),
        (9 << 20, 1, []),
    ],
)
def test_files_are_joined_up_to_a_month_a_size_or_a_week_of_seconds(size, rows, expected):
    daily = [DataFile(ENGINE, str(n), size, rows, day(n), day(n)) for n in range(50)]
    groups = groups_to_join(daily[::-1], timedelta(days=31))
    assert list(map(len, groups)) == expected
    assert [file for group in groups for file in group] == daily[: sum(expected)]


def test_compaction_keeps_the_rows_and_their_statistics_and_leaves_nothing_pending(copy, finished):
    result = copy.cli("maintain")

    assert result.exit_code == 0, result.output
    spans = [(file.first_day, file.last_day) for file in files(copy)]
    assert spans == [(day(0), day(6))] + [(day(n), day(n)) for n in range(7, DAYS)]
    for file in files(copy):
        days = pq.read_table(copy.root / "lake" / READINGS.name / file.path)["day"].to_pylist()
        assert (days[0], days[-1], len(days)) == (file.first_day, file.last_day, file.rows)
    assert len(held(copy, RUNS)) == 2  # the joined one, and this run's own record
    assert_same_tables(copy, finished)
    assert {copy.lake.delta(table).protocol().min_reader_version for table in TABLES} == {1}
    assert not any(copy.run("ingest", "prepare", "train", "score").done.values())
    joined = held(copy)
    maintained(copy)
    assert held(copy) == joined


def test_late_files_and_reruns_give_the_same_tables_with_and_without_compaction(copy, tmp_path):
    plain = Site(shutil.copytree(copy.root, tmp_path / "plain"))
    for site in (copy, plain):
        for number in (2, 2, 4):
            land_late_rows(site, number)
            site.run("ingest", "prepare")
            if site is copy:
                maintained(site)
        site.run("ingest", "prepare", first=day(1), last=day(3))

    assert days_with_readings(copy, OVERLAPS) == [day(2), day(4)]
    assert len(files(copy)) < len(files(plain))
    assert_same_tables(copy, plain)


def test_a_damaged_file_is_reported_and_the_other_ship_is_compacted(copy):
    (copy.root / "lake" / READINGS.name / files(copy)[0].path).write_bytes(b"damaged")

    result = copy.cli("maintain")

    assert result.exit_code == 1
    assert f"FAILED {ENGINE}: compacting bronze/readings" in result.output
    assert len(files(copy)) == DAYS
    assert len(copy.lake.engine_files(READINGS)(EngineKey(FAULTY, "ME1")).files) == 8


def test_vacuum_spares_recent_history_and_deletes_old_strays(copy, finished):
    version, stored = copy.lake.delta(READINGS).version(), copy.lake.engine_files(READINGS)(ENGINE)
    folder = copy.root / "lake" / READINGS.name
    old_stray = folder / stored.write(stored.read([day(0)])).path
    age(on_disk(copy), days=400)
    new_stray = folder / stored.write(stored.read([day(0)])).path
    before = on_disk(copy)

    for _ in range(2):  # the second starts from the first one's checkpoint
        maintained(copy)

    assert before - on_disk(copy) == {old_stray}
    assert new_stray.exists()
    earlier = DeltaTable(copy.lake.uri(READINGS), version).to_pyarrow_dataset().to_table()
    assert len(earlier) == len(finished.frame(READINGS))


def test_vacuum_deletes_replaced_files_once_history_no_longer_needs_them(copy, finished):
    maintained(copy)
    assert on_disk(copy) > held(copy)

    maintained(copy, history=timedelta(0))

    assert on_disk(copy) == held(copy)
    assert_same_tables(copy, finished)


def test_the_log_stays_bounded(site):
    lake = site.lake.create()
    for number in range(45):
        stored = lake.engine_files(SEGMENTS)(ENGINE)
        row = {**ENGINE._asdict(), "day": day(0), "mean_speed_kn": number}
        lake.commit(SEGMENTS, [stored.replace([day(0)], [SEGMENTS.from_records([row])])])
    log = site.root / "lake" / SEGMENTS.name / "_delta_log"
    assert json.loads((log / "_last_checkpoint").read_text())["version"] == 39
    age(log.iterdir(), days=31)

    vacuum(lake.delta(SEGMENTS), timedelta(0))

    # Checkpoint 39 stays, as the base of the versions that are not yet a month old.
    assert min(int(file.name[:20]) for file in log.glob("0*")) == 39
    latest = max(log.glob("*.checkpoint.parquet"))
    assert len(pq.read_table(latest)) == 3  # protocol, metadata and the one file
    assert list(site.frame(SEGMENTS)["mean_speed_kn"]) == [44]


def test_a_lake_from_before_a_table_existed_gains_it(copy, finished):
    shutil.rmtree(copy.root / "lake" / EXPIRED_DAYS.name)
    (copy.root / "lake" / "keelwatch.json").write_text('{"format_version": 2}')

    maintained(copy)

    assert_same_tables(copy, finished)


@pytest.mark.parametrize("option", ["--history-days=6", "--expire-after-days=0"])
def test_less_than_a_week_is_refused(site, option):
    site.lake.create()
    result = site.cli("maintain", option)
    assert result.exit_code == 2
    assert option.partition("=")[0] in result.output


def test_expiry_removes_old_readings_but_keeps_the_next_days_lead_in(copy, finished):
    maintained(copy)  # so that the cut goes through a joined file
    age_in_days = (datetime.now(UTC).date() - day(5)).days

    result = copy.cli("maintain", f"--expire-after-days={age_in_days}")

    assert "the readings of 8 engine-days removed" in result.output
    assert days_with_readings(copy) == [day(n) for n in range(4, DAYS)]
    assert list(copy.frame(EXPIRED_DAYS, vessel_id=HEALTHY)["day"]) == [day(n) for n in range(4)]
    assert copy.run("prepare", first=day(5), last=day(5)).done == {"prepare": 2}
    assert_same_tables(copy, finished, DERIVED)


def test_no_rerun_or_late_file_thins_expired_days(copy):
    land_late_rows(copy, 2)
    copy.run("ingest")
    maintained(copy, keep_from=day(10))
    # Days 2 and 3 wait to be prepared, and day 1 is their lead-in.
    assert days_with_readings(copy)[:4] == [day(1), day(2), day(3), day(9)]

    copy.run("prepare")
    maintained(copy, keep_from=day(10))
    assert days_with_readings(copy)[0] == day(9)
    assert days_with_readings(copy, OVERLAPS) == []
    expired = Site(shutil.copytree(copy.root, copy.root.with_name("expired")))

    land_late_rows(copy, 8)
    ran = copy.run("ingest", "prepare")
    assert ran.done == {"ingest": 1, "prepare": 0}
    assert ran.notes == [
        f"{ENGINE}: 2 days from {day(8)} to {day(9)} stay as they were, "
        "because readings that they need have expired"
    ]
    assert copy.run("prepare", first=day(0)).done == {"prepare": 8}
    assert_same_tables(copy, expired, DERIVED)

    maintained(copy, keep_from=day(10))
    assert days_with_readings(copy)[0] == day(9)


def test_new_settings_apply_only_to_days_that_still_have_their_readings(copy, finished):
    maintained(copy, keep_from=day(10))
    copy.configure(defaults={"hold": "10s"})

    assert copy.run("prepare").done == {"prepare": 8}

    before, after = (
        site.frame(WINDOWS, vessel_id=HEALTHY).groupby("day")["coverage"].sum()
        for site in (finished, copy)
    )
    assert list(after[: day(9)]) == list(before[: day(9)])
    assert (after[day(10) :] < before[day(10) :] / 2).all()


def test_nothing_expires_under_settings_that_it_was_not_prepared_with(copy):
    copy.configure(window="5min")

    notes = maintained(copy, keep_from=day(10)).notes

    assert days_with_readings(copy)[0] == day(0)
    assert any(note.startswith("expiry: 20 old engine-days are kept") for note in notes)


def test_a_day_that_arrives_after_its_neighbours_expired_has_its_lead_in(site, finished):
    def land(*numbers):
        for name in (f"{HEALTHY}/{day(number)}.csv" for number in numbers):
            site.land(name, (finished.landing / name).read_bytes())
        site.run("ingest", "prepare")

    land(0, 1, 3, 4)
    maintained(site, keep_from=day(100))
    assert days_with_readings(site) == [day(1), day(4)]

    land(2, 5)

    for number in (2, 5):
        late, usual = (
            s.frame(WINDOWS, vessel_id=HEALTHY, day=day(number)).dropna(axis=1, how="all")
            for s in (site, finished)
        )
        pd.testing.assert_frame_equal(late, usual, check_exact=True)
