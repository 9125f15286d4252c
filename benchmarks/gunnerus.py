"""R/V Gunnerus from its original files to gold: untouched, and with steps in one bank's exhaust."""

import argparse
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from common import EXAMPLES, Verdicts
from keelwatch.config.fleet import Config
from keelwatch.config.load import load_config
from keelwatch.config.location import Location
from keelwatch.lake.store import Lake
from keelwatch.lake.tables import ALERTS, SCORES, VESSEL_DAYS, WINDOWS
from keelwatch.stages.pipeline import run_stages
from keelwatch.stages.run import Run
from keelwatch_udfs.engine.channels import statistic_column

STEPS_K, STEP_AFTER = (20, 40), pd.Timedelta(minutes=65)
STEPPED = "Engine1/exhaust_temperature1.csv"


def read(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path, names=["at", "value", "unit"])
    return rows.assign(time=pd.to_datetime(rows["at"], format="ISO8601", utc=True))


def run(source: Path, folder: Path, config: Config, step_k: float) -> Lake:
    landed = folder / "landing/gunnerus"
    shutil.copytree(source, landed, copy_function=shutil.copyfile)
    if step_k:
        (landed / "long_export.csv").unlink(missing_ok=True)  # it holds the same readings again
        rows = read(source / STEPPED)
        rows.loc[rows["time"] >= rows["time"].min() + STEP_AFTER, "value"] += step_k
        rows[["at", "value", "unit"]].to_csv(landed / STEPPED, header=False, index=False)
    lake = Lake(folder / "lake")
    for finished in run_stages(Run(lake, config), landing=Location.parse(folder / "landing")):
        for failure in finished.outcome.failures:
            print(failure)
    return lake


def worst_mean(source: Path, lake: Lake, config: Config) -> float:
    """Against each channel held on a grid of milliseconds, as a share of its largest value."""
    windows = lake.read(WINDOWS, pc.field("engine_id") == "Engine1").to_pandas()
    windows, gaps = windows.set_index("window_start"), []
    for tag, to in config.vessel("gunnerus").engines["Engine1"].tags.items():
        logged = read(source / f"{tag}.csv").groupby("time")["value"].last() * to.scale
        first, last = logged.index[0].ceil(config.window), logged.index[-1].floor(config.window)
        grid = pd.date_range(first, last, freq="1ms", inclusive="left")
        means = logged.reindex(grid, method="ffill").resample(config.window).mean()
        ours = windows[statistic_column(to.channel, "mean")].reindex(means.index)
        gaps.append(np.abs(ours - means).max(skipna=False) / logged.max())
    return float(np.max(gaps))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds Engine1/, Engine2/ and SeapathGPSVtg/")
    source, verdicts = parser.parse_args().folder, Verdicts()
    config = load_config(EXAMPLES / "gunnerus.yaml")
    with tempfile.TemporaryDirectory() as scratch:
        lake = run(source, Path(scratch, "untouched"), config, 0)
        statuses = {row["engine_id"]: row["status"] for row in lake.records(VESSEL_DAYS)}
        print(f"Untouched: {len(lake.read(SCORES))} windows scored, {statuses}")
        verdicts.at_most("Largest error of a window mean", worst_mean(source, lake, config), 1e-4)
        verdicts.holds("The stopped engine is idle", statuses["Engine2"] == "idle")
        verdicts.at_most("Alerts on the untouched log", len(lake.read(ALERTS)), 0)

        onset = read(source / STEPPED)["time"].min() + STEP_AFTER
        for step_k in STEPS_K:
            alerts = run(source, Path(scratch, str(step_k)), config, step_k).records(ALERTS)
            for alert in alerts:
                print(
                    f"After {(alert['raised_at'] - onset).total_seconds():.0f} s:", alert["summary"]
                )
            banks = [alert["cylinder"] for alert in alerts]
            verdicts.holds(f"A step of {step_k} K gives one alert, on its bank", banks == [1])
    verdicts.exit()


if __name__ == "__main__":
    main()
