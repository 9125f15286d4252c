"""SKAB under its published protocol, through the nightly code, with examples/skab.yaml.

One model per file, from its first 400 rows. Counts are point-wise and pooled, with no adjustment.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from common import EXAMPLES, Verdicts
from keelwatch.config.fleet import Config
from keelwatch.config.load import load_config
from keelwatch.reading.tags import TagMap
from keelwatch_udfs.alerting.watch import Watch, WatchState
from keelwatch_udfs.monitoring.monitor import fit_monitor
from keelwatch_udfs.preparation.day import prepare_day
from keelwatch_udfs.preparation.windows import Windows

TRAINING_ROWS, USUAL_ROWS = 400, 1100
LABELS = ["anomaly", "changepoint"]


def flags(rows: pd.DataFrame, config: Config) -> np.ndarray:
    """For each row after training, whether an open alert's fault was seen in it."""
    tags, profile = TagMap(config, "rig"), config.profile("rig", "ME1")
    times = pd.DatetimeIndex(rows.index).as_unit("us").asi8
    sensors = rows.drop(columns=LABELS, errors="ignore")
    values = {tags.destination(tag, None).channel: sensors[tag].to_numpy() for tag in sensors}
    days = [
        prepare_day(day, times, values, profile, config.window)
        for day in np.unique(rows.index.date)
    ]
    windows = Windows.from_days(days, profile, config.window)
    tested = windows.start.searchsorted(times[TRAINING_ROWS:] // 10**6)
    first, persistence = tested[0], config.persistence_windows
    monitor = fit_monitor(windows[:first], windows.start[first], persistence)
    watched = Watch(monitor, profile, config.alerts, persistence).step(WatchState(), windows, first)
    return watched.showing[tested - first]


def read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, sep=";", index_col="datetime", parse_dates=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="SKAB's data folder")
    parser.add_argument("--config", type=Path, default=EXAMPLES / "skab.yaml")
    options = parser.parse_args()
    config, verdicts = load_config(options.config), Verdicts()

    healthy = read(options.folder / "anomaly-free/anomaly-free.csv")
    starts = range(0, len(healthy) - USUAL_ROWS, TRAINING_ROWS)
    false = np.mean([flags(healthy[start:][:USUAL_ROWS], config) for start in starts])
    verdicts.at_most(
        f"Anomaly-free recording, in {len(starts)} stretches, % flagged", 100 * false, 10
    )
    files = [read(path) for path in sorted(options.folder.glob("*/[0-9]*.csv"))]
    outcomes = [
        np.stack([rows["anomaly"].to_numpy(bool)[TRAINING_ROWS:], flags(rows, config)])
        for rows in files
    ]
    # Every third file served to choose the setting.
    unseen = [outcome for number, outcome in enumerate(outcomes) if number % 3]
    for name, some in ((f"All {len(files)}", outcomes), (f"The {len(unseen)} unseen", unseen)):
        truth, flagged = np.hstack(some)
        print(f"{name} files: missed alarm rate {1 - flagged[truth].mean():.2%}")
        verdicts.at_least("F1", 2 * (truth & flagged).sum() / (truth.sum() + flagged.sum()), 0.82)
        verdicts.at_most("False alarm rate, %", 100 * flagged[~truth].mean(), 10)
    verdicts.exit()


if __name__ == "__main__":
    main()
