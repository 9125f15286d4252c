"""CSV to bronze to windows: Keelwatch beside Spark's own reader and aggregates, and DuckDB.

Each contender runs in a fresh process. Its clock starts once its Spark session is up.
With --paper, one ship goes on to the LSCP paper's cluster labels, timed from the process's start.
"""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
from deltalake import DeltaTable

from common import Verdicts, measure
from keelwatch.config.fleet import Config
from keelwatch.config.location import Location
from keelwatch.lake.store import Lake
from keelwatch.lake.tables import SURVEYS
from keelwatch.spark.session import start_spark
from keelwatch.stages.pipeline import run_stages
from keelwatch.stages.run import Run
from keelwatch.stages.simulation import write_fleet
from keelwatch.stages.survey import survey
from keelwatch_udfs.engine.digests import seed_for
from keelwatch_udfs.simulation.fleet import plan_fleet
from peers import channels_by_tag, duckdb_windows, peer_spark, pyod_labels, spark_windows

PAPER_DAYS = 261  # 22.5 million rows
SHIPS = 3  # the first three simulated ships all have five cylinders, and so one header


def write_landing(folder: Path, ships: int, ship_days: int, seed: int, is_long: bool) -> None:
    fleet = plan_fleet(ships, -(-ship_days // ships), seed, constant_speed_share=0)
    write_fleet(fleet, folder, 1, announce=lambda _: None)
    files = sorted((folder / "landing").glob("*/*.csv"))
    (folder / "tags.json").write_text(json.dumps(list(pd.read_csv(files[0], nrows=0))[1:]))
    for path in files if is_long else ():
        rows = "UNPIVOT read_csv($path) ON COLUMNS(* EXCLUDE timestamp) INTO NAME tag VALUE value"
        duckdb.sql(rows.replace("$path", f"'{path}'")).write_csv(f"{path}.long")
        Path(f"{path}.long").replace(path)


def contend(who: str, folder: Path, is_long: bool, is_paper: bool) -> float:
    landing, lake = folder / "landing", folder / who
    channels = channels_by_tag(json.loads((folder / "tags.json").read_text()))
    run = Run(Lake(lake), Config())
    spark = peer_spark() if who == "spark" else None
    if who == "keelwatch":
        start_spark(run.config.spark)
    began = time.perf_counter()
    if who == "keelwatch":
        list(run_stages(run, ("ingest", "prepare"), Location.parse(landing)))
    elif spark:
        windows = spark_windows(spark, landing, lake, channels, is_long)
    else:
        duckdb_windows(landing, lake, channels)
    seconds = time.perf_counter() - began
    if is_paper and who == "keelwatch":
        survey(run, pooled=False)
    elif is_paper and spark:
        (found,) = Lake(folder / "keelwatch").records(SURVEYS)
        pyod_labels(windows, lake, found["features"], seed_for(*found["engines"]))
    return seconds


def shared_anomalies(folder: Path) -> float:
    ours, theirs = (
        set(read(folder / table).query("is_anomaly")["window_start"])
        for table in ("keelwatch/gold/survey_scores", "spark/labels")
    )
    print(f"Anomalies: ours {len(ours)}, PyOD's {len(theirs)}")
    return len(ours & theirs) / len(ours | theirs)


def read(table: Path) -> pd.DataFrame:
    return DeltaTable(table).to_pyarrow_dataset().to_table().to_pandas()


def worst_difference(ours: pd.DataFrame, theirs: pd.DataFrame) -> float:
    key = ["vessel_id", "window_start"]
    ours, theirs = (frame.sort_values(key, ignore_index=True) for frame in (ours, theirs))
    # A plain mean of longitudes is wrong at the date line, and we drop positions of exactly 0.
    columns = [c for c in theirs if c not in key and not c.startswith(("longitude", "latitude"))]
    a, b = (frame[columns].to_numpy(float) for frame in (ours, theirs))
    if a.shape != b.shape or (np.isnan(a) != np.isnan(b)).any():
        return np.inf
    return float(np.nanmax(np.abs(a - b) / np.maximum(np.abs(b), 1)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ship-days", type=int, default=99)
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--long", action="store_true", help="rows of time, tag and value")
    parser.add_argument("--paper", action="store_true", help="261 days of one ship, to labels")
    parser.add_argument("--contender", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.contender:
        who, folder = options.contender
        print(contend(who, Path(folder), options.long, options.paper))
        return

    verdicts, seconds, whole = Verdicts(), {}, {}
    with tempfile.TemporaryDirectory() as scratch:
        folder, size = (
            Path(scratch),
            (1, PAPER_DAYS) if options.paper else (SHIPS, options.ship_days),
        )
        write_landing(folder, *size, options.seed, options.long)
        for who in ("keelwatch", "spark", "duckdb")[: 2 if options.long else 3]:
            result = measure([sys.executable, *sys.argv, "--contender", who, scratch], folder)
            seconds[who], whole[who] = result.reported, result.seconds
            print(f"{who}: {seconds[who]:.1f} s to windows, {whole[who]:.1f} s in all", flush=True)
        ours, theirs = read(folder / "keelwatch/silver/windows"), read(folder / "spark/windows")
        rows = DeltaTable(folder / "keelwatch/bronze/readings").count()
        print(f"{rows:,} instants, {len(ours):,} windows")
        stored = sum(file.stat().st_size for file in folder.glob("keelwatch/bronze/**/*.parquet"))
        print(f"bronze: {stored / 1e6:.0f} MB")
        verdicts.at_most(
            "Largest relative difference of windows", worst_difference(ours, theirs), 1e-6
        )
        ratio = seconds["spark"] / seconds["keelwatch"]
        verdicts.at_least("Times as fast as Spark", ratio, 6 if options.paper else 4)
        if options.paper:
            verdicts.at_most("Time over DuckDB's", seconds["keelwatch"] / seconds["duckdb"], 1.5)
            verdicts.at_least("Share of anomalies in common", shared_anomalies(folder), 0.9)
            verdicts.at_least(
                "The whole job, times as fast", whole["spark"] / whole["keelwatch"], 12
            )
    verdicts.exit()


if __name__ == "__main__":
    main()
