"""What a night costs as history and the fleet grow, each as one `keelwatch run` from a cold start.

History is logged every two minutes, which is quick to simulate and gives the same ledgers and
windows. The timed night is logged at 1 Hz.
"""

import argparse
import shutil
import statistics
import sys
import tempfile
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from common import KEELWATCH, Measured, Verdicts, measure
from keelwatch.lake.store import Lake
from keelwatch.lake.tables import LINEAGE
from keelwatch.stages.simulation import write_fleet
from keelwatch_udfs.simulation.fleet import plan_fleet

TONIGHT, INTERVAL = date(2026, 12, 1), pd.Timedelta(minutes=2)
READ_A_TABLE = """
import sys
from keelwatch.config.fleet import SparkSettings
from keelwatch.spark.session import start_spark
print(start_spark(SparkSettings()).read.format("delta").load(sys.argv[1]).count())
"""


def run(folder: Path) -> Measured:
    paths = [f"--{name}={folder / name}" for name in ("landing", "lake")]
    return measure([*KEELWATCH, "run", *paths, f"--config={folder / 'fleet.yaml'}"], folder)


def at_one_hertz(source: Path, target: Path) -> None:
    """Each second takes one of its window's rows, so that means and spreads stay as they were."""
    rows = pd.read_csv(source, index_col="timestamp", parse_dates=True)
    seconds = pd.date_range(TONIGHT, periods=86_400, freq="s", name="timestamp")
    sampled = seconds.floor("10min") + np.random.default_rng(0).integers(5, size=86_400) * INTERVAL
    rows = rows.reindex(sampled).set_axis(seconds.as_unit("s")).reset_index()
    pyarrow.csv.write_csv(pa.Table.from_pandas(rows), target)


def prepare(folder: Path, ships: int, days: int, seed: int) -> None:
    """A lake that is up to date, and tonight's files at 1 Hz in tonight/."""
    fleet = plan_fleet(ships, days + 1, seed, start=TONIGHT - timedelta(days=days))
    write_fleet(fleet, folder, INTERVAL.seconds, announce=lambda _: None)
    for file in folder.glob(f"landing/*/{TONIGHT}.csv"):
        (folder / "tonight" / file.parent.name).mkdir(parents=True)
        at_one_hertz(file, folder / "tonight" / file.parent.name / file.name)
        file.unlink()
    caught_up = run(folder)
    print(f"{ships} ships, catching up {days} days: {caught_up}", flush=True)


def with_tonight(folder: Path, name: str) -> Path:
    """A fresh copy of the fleet, in which tonight's files have landed."""
    copy = folder / name
    shutil.rmtree(copy, ignore_errors=True)
    for part in ("landing", "lake"):
        shutil.copytree(folder / part, copy / part)
    shutil.copy(folder / "fleet.yaml", copy)
    shutil.copytree(folder / "tonight", copy / "landing", dirs_exist_ok=True)
    return copy


def night(folder: Path, repeats: int) -> Measured:
    """The median of some runs, each on a fresh copy. The last copy stays, in night/."""
    results = [run(with_tonight(folder, "night")) for _ in range(repeats)]
    due = Lake(folder / "night/lake").read(
        LINEAGE, pc.field("valid_from").cast("date32") == TONIGHT
    )
    result = replace(results[-1], seconds=statistics.median(r.seconds for r in results))
    print(*(line for line in result.output.splitlines() if line[0].isalpha()), sep="\n")
    print(f"The night, with {len(due)} retrainings: {result}", flush=True)
    return result


def stored(lake: Path) -> None:
    for layer in sorted(path for path in lake.iterdir() if path.is_dir()):
        sizes = [file.stat().st_size for file in layer.rglob("*") if file.is_file()]
        print(f"{layer.name}: {sum(sizes) / 1e6:.1f} MB in {len(sizes):,} files")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("growth", choices=["history", "fleet"])
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="keep the fleets here, and reuse them")
    options, verdicts, nights = parser.parse_args(), Verdicts(), []
    sizes = [(4, 40), (4, 365)] if options.growth == "history" else [(10, 40), (100, 40)]
    with tempfile.TemporaryDirectory() as scratch:
        for ships, days in sizes:
            folder = (options.keep or Path(scratch)) / f"{ships}x{days}"
            if not (folder / "lake").exists():
                prepare(folder, ships, days, options.seed)
            nights.append(night(folder, options.repeats))
        small, large = nights
        stored(folder / "night/lake")
        idle = run(folder / "night")
        peer = measure([sys.executable, "-c", READ_A_TABLE, folder / "lake/gold/alerts"], folder)
    if options.growth == "history":
        verdicts.at_most("A year of history over 40 days", large.seconds / small.seconds, 1.25)
    else:
        verdicts.at_most("100 ships over 10, time", large.seconds / small.seconds, 10)
        verdicts.at_most(
            "100 ships over 10, driver's memory", large.driver_gb / small.driver_gb, 1.5
        )
        verdicts.at_most("100 ships, seconds", large.seconds, 180)
        verdicts.at_most("100 ships, GB", large.total_gb, 8)
    verdicts.at_most("The largest Python worker, GB", large.worker_gb, 2)
    verdicts.at_most("Seconds with nothing new, against Spark's", idle.seconds, peer.seconds)
    verdicts.exit()


if __name__ == "__main__":
    main()
