"""Analysts and platforms run Delta's own commands on the lake's tables."""

import os
import shutil
from datetime import UTC, datetime

import pandas as pd
import pytest
from deltalake import DeltaTable, TableFeatures

from fleets import day
from keelwatch.lake.engine_files import EngineKey
from keelwatch.lake.store import Lake
from keelwatch.lake.tables import (
    BOOKMARKS,
    DATA_QUALITY,
    FILES,
    PREPARED_DAYS,
    READINGS,
    SEGMENTS,
    VESSEL_DAYS,
    WINDOWS,
)
from keelwatch.lake.transaction import ConflictError
from keelwatch_udfs.engine.errors import KeelwatchError
from mishaps import NIGHT, SmallSite, after_each_commit, optimize
from samples import log

HOUR, SHIPS, ENGINE = 3600, ("Måløy", "O'Neil 1.5 %20"), EngineKey("a", "ME1")


def land_days(site, ships, numbers, rpm):
    for ship in ships:
        for number in numbers:
            site.land(f"{ship}/{number}.csv", log(day(number), HOUR, rpm + number))
    assert site.run(*NIGHT).failures == []


def assert_same_rows(one, other, tables):
    for table in tables:
        frames = (site.frame(table).dropna(axis="columns", how="all") for site in (one, other))
        pd.testing.assert_frame_equal(*frames, obj=table.name)


def test_sparks_optimize_of_ships_with_odd_names_doubles_no_row(small, spark, tmp_path):
    plain, place = SmallSite(tmp_path / "plain"), small.root / "lake" / READINGS.name
    for site in (small, plain):
        site.land("other/1.csv", log(day(0), HOUR, **{"ME1 LO INLET PRESS": 2.5}))
        land_days(site, SHIPS, range(3), 80)
    spark.sql(f"OPTIMIZE delta.`{place}`")
    assert len(small.lake.delta(READINGS).file_uris()) == 3

    for site in (small, plain):
        land_days(site, SHIPS, [1], 90)

    assert small.values() == {80: 120, 91: 120, 82: 120, 90: 60}
    assert spark.read.format("delta").load(str(place)).count() == 420
    assert_same_rows(small, plain, (WINDOWS, DATA_QUALITY, VESSEL_DAYS))


def test_optimize_between_any_two_commits_of_a_run_doubles_no_row(small, tmp_path):
    plain, tables = SmallSite(tmp_path / "plain"), (READINGS, FILES, WINDOWS, PREPARED_DAYS)
    for site in (small, plain):
        land_days(site, SHIPS, range(3), 80)

    with after_each_commit(lambda: optimize(small.lake, *tables)):
        land_days(small, SHIPS, [1, 3], 90)
    land_days(plain, SHIPS, [1, 3], 90)

    assert "OPTIMIZE" in {commit["operation"] for commit in small.lake.delta(READINGS).history()}
    assert_same_rows(small, plain, (READINGS, WINDOWS, PREPARED_DAYS, VESSEL_DAYS))


def segments(lake, number, speed):
    rows = SEGMENTS.from_records([{"day": day(number), "mean_speed_kn": speed}] * 2)
    return lake.engine_files(SEGMENTS)(ENGINE).replace([day(number)], [rows], fold=False)


def test_optimize_at_the_very_moment_of_a_commit_doubles_no_row(small, monkeypatch):
    lake, original = small.lake.create(), DeltaTable.create_write_transaction
    for number in range(2):
        lake.commit(SEGMENTS, [segments(lake, number, 10)])

    def overtaken(*arguments, **options):
        optimize(lake, SEGMENTS)
        original(*arguments, **options)

    monkeypatch.setattr(DeltaTable, "create_write_transaction", overtaken)
    lake.commit(SEGMENTS, [segments(lake, 1, 12)])

    assert sorted(small.frame(SEGMENTS)["mean_speed_kn"]) == [10, 10, 12, 12]


def test_rows_that_another_writer_changed_meanwhile_are_not_committed_over(small):
    lake = small.lake.create()
    lake.commit(SEGMENTS, [segments(lake, 0, 10)])
    change = segments(lake, 0, 12)
    DeltaTable(lake.uri(SEGMENTS)).update({"mean_speed_kn": "11"})

    with pytest.raises(ConflictError, match="Run again"):
        lake.commit(SEGMENTS, [change])
    assert small.frame(SEGMENTS)["mean_speed_kn"].tolist() == [11, 11]


def test_a_table_with_deletion_vectors_is_refused_with_the_remedy(small):
    land_days(small, "a", [0], 80)
    DeltaTable(small.lake.uri(READINGS)).alter.add_feature(TableFeatures.DeletionVectors, True)

    with pytest.raises(KeelwatchError, match="readings` DROP FEATURE deletionVectors"):
        small.run(*NIGHT)


@pytest.mark.parametrize("table", [READINGS, WINDOWS, VESSEL_DAYS, BOOKMARKS], ids=lambda t: t.name)
def test_a_restored_table_gets_its_later_rows_again(small, table):
    land_days(small, "a", [0], 80)
    version = small.lake.delta(table).version()
    land_days(small, "a", [0, 1], 90)
    wanted = small.frame(table)
    shutil.rmtree(small.landing / "a")
    DeltaTable(small.lake.uri(table)).restore(version)
    assert not small.frame(table).equals(wanted)

    assert f"{table.name} was restored" in small.run(*NIGHT).told[0]

    pd.testing.assert_frame_equal(small.frame(table), wanted)
    assert small.run(*NIGHT).told == []


def test_as_of_goes_by_the_commits_own_times_in_a_copied_lake(small, tmp_path):
    land_days(small, "a", [0], 80)
    between = datetime.now(UTC)
    land_days(small, "a", [1], 80)
    copied = shutil.copytree(small.root / "lake", tmp_path / "copied")
    for file in copied.rglob("*.json"):
        os.utime(file)

    assert Lake(copied).dataset(READINGS, between).count_rows() == 60
    with pytest.raises(KeelwatchError, match="starts after"):
        Lake(copied).dataset(READINGS, between.replace(year=2020, day=1))
