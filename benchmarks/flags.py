"""Whether the flags and labels in gold/scores of a finished lake mean what they say."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from common import Verdicts
from keelwatch.lake.declaration import Table
from keelwatch.lake.store import Lake
from keelwatch.lake.tables import PATTERNS, SCORES, WINDOWS
from keelwatch.queries.evaluation import read_faults
from keelwatch_udfs.evaluation.matching import ENGINE, FOREVER

WINDOW = [*ENGINE, "window_start"]


def read(
    lake: Lake, table: Table, columns: list[str], where: pc.Expression | None = None
) -> pd.DataFrame:
    rows = lake.dataset(table).to_table(columns=columns, filter=where)
    return rows.to_pandas(coerce_temporal_nanoseconds=True)


def windows_under_way(lake: Lake) -> pd.DataFrame:
    """From each engine's first score on, whether they have one or not."""
    scores = read(lake, SCORES, [*WINDOW, "is_anomaly", "cluster", "model_id"])
    names = read(lake, PATTERNS, [*ENGINE, "model_id", "cluster", "description"])
    windows = read(lake, WINDOWS, WINDOW, pc.field("state") == "under_way")
    windows = windows.merge(scores, "left", WINDOW).sort_values(WINDOW)
    windows = windows.merge(names, "left", [*ENGINE, "model_id", "cluster"], validate="m:1")
    windows["is_scored"] = windows["is_anomaly"].notna()
    windows["is_anomaly"] = windows["is_anomaly"].eq(True)
    return windows[windows.groupby(ENGINE)["is_scored"].cummax()]


def judged(windows: pd.DataFrame, faults: pd.DataFrame) -> pd.DataFrame:
    """One engine's windows, with what was true of each. Prints each fault's own figures."""
    start, flagged = windows["window_start"], windows["is_anomaly"]
    end = start + start.diff().min()
    healthy, developed, with_its_own = (np.full(len(windows), v) for v in (True, False, False))
    for fault in faults.fillna({"full_at": faults["started_at"], "ended_at": FOREVER}).itertuples():
        during = (end > fault.started_at) & (start < fault.ended_at)
        full = during & (start >= fault.full_at)
        share_of_cluster = during.groupby(windows["cluster"]).transform("mean")
        healthy, developed = healthy & ~during, developed | full
        with_its_own = with_its_own | (during & (share_of_cluster > 0.5))
        names = windows.loc[full & flagged, "description"].value_counts(normalize=True)
        commonest = f"; {names.iloc[0]:.0%} of them as '{names.index[0]}'" if len(names) else ""
        print(
            f"{fault.vessel_id}/{fault.engine_id} {fault.fault}: "
            f"{flagged[full].sum()} of {full.sum()} windows flagged{commonest}"
        )
    return windows.assign(healthy=healthy, developed=developed, with_its_own=with_its_own)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fleet", type=Path, help="holds lake/ and, if any are known, faults.csv")
    parser.add_argument("--vessel", action="append", help="only this one; may be repeated")
    parser.add_argument("--until", help="only the windows before this day")
    options, verdicts = parser.parse_args(), Verdicts()
    windows, known = windows_under_way(Lake(options.fleet / "lake")), options.fleet / "faults.csv"
    if options.vessel:
        windows = windows[windows["vessel_id"].isin(options.vessel)]
    if options.until:
        windows = windows[windows["window_start"] < pd.Timestamp(options.until, tz="UTC")]
    if windows.empty:
        parser.error("the lake has no scores for those vessels and days")
    if known.exists():
        faults = read_faults(known)
        windows = pd.concat(
            judged(own, faults[(faults[ENGINE] == list(engine)).all(axis=1)])
            for engine, own in windows.groupby(ENGINE)
        )
    else:
        windows = windows.assign(healthy=True, developed=False)

    # A window without a score counts against both targets: as not flagged only in a fault.
    print(f"Windows under way with a score: {windows['is_scored'].mean():.1%} of {len(windows)}")
    healthy = windows.query("healthy and is_scored")
    shares = healthy.groupby(ENGINE)["is_anomaly"].agg(["mean", "sum", "size"])
    for engine, share, count, size in shares.nlargest(5, "mean").itertuples():
        print(f"{'/'.join(engine)}: {count} of {size} healthy windows flagged, {share:.2%}")
    print(f"Healthy windows flagged, all {len(shares)} engines: {healthy['is_anomaly'].mean():.3%}")
    verdicts.at_most("Healthy windows flagged, worst engine", shares["mean"].max(), 0.01)
    flagged = windows[windows["is_anomaly"]]
    verdicts.holds("Every flagged window has a name", flagged["description"].notna().all())
    if windows["developed"].any():
        found = windows.loc[windows["developed"], "is_anomaly"].mean()
        verdicts.at_least("Windows flagged in a developed fault", found, 0.8)
        own = flagged["with_its_own"].mean()
        verdicts.at_least("Flagged windows whose cluster is mostly their own fault", own, 0.9)
    verdicts.exit()


if __name__ == "__main__":
    main()
