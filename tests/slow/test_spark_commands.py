"""Spark's own Delta commands on a finished lake, which take too long for `make test`."""

import pytest

from fleets import HEALTHY, assert_same_tables, day
from keelwatch.lake.tables import READINGS, RESIDUALS, TABLES
from keelwatch_udfs.engine.errors import KeelwatchError


def name(site, table):
    return f"delta.`{site.root / 'lake' / table.name}`"


def test_after_optimize_and_restore_a_rerun_gives_the_same_tables(copy, finished, spark):
    for table in TABLES:
        files = len(copy.lake.delta(table).file_uris())
        if table.partition and files > len(copy.lake.engine_files(table).engines):
            spark.sql(f"OPTIMIZE {name(copy, table)}")
    spark.sql(f"RESTORE TABLE {name(copy, RESIDUALS)} TO VERSION AS OF 0")

    assert copy.run(first=day(9), last=day(11)).failures == []
    assert copy.run().failures == []

    assert_same_tables(copy, finished)


def test_the_remedy_for_deletion_vectors_works_and_deleted_rows_stay_deleted(copy, spark):
    readings = name(copy, READINGS)
    spark.sql(f"ALTER TABLE {readings} SET TBLPROPERTIES ('delta.enableDeletionVectors' = true)")
    gone = f"vessel_id = '{HEALTHY}' AND day = '{day(13)}' AND hour(read_at) = 12"
    assert spark.sql(f"DELETE FROM {readings} WHERE {gone}").first()[0] > 0
    with pytest.raises(KeelwatchError, match="In Spark SQL, run: ") as refusal:
        copy.run()

    spark.sql(str(refusal.value).partition("run: ")[2])
    copy.land(f"{HEALTHY}/late.csv", f"timestamp,ME1 RPM\n{day(13)} 01:00:30,90\n")

    assert copy.run().failures == []
    assert copy.cli("maintain").exit_code == 0
    assert spark.sql(f"SELECT * FROM {readings} WHERE {gone}").count() == 0
