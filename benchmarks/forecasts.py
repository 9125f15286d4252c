"""The forecasters beside repeating the last value, and how often the forecast's chart flags.

It reads a lake on which `keelwatch run` and `keelwatch study` have finished. The nightly rows are
all held out, since a model scores only windows that are later than its training.
"""

import argparse
from datetime import date
from pathlib import Path

import pandas as pd
import pyarrow.compute as pc

from common import Verdicts
from keelwatch.lake.engine_files import EngineKey, midnight
from keelwatch.lake.store import Lake, of_engine
from keelwatch.lake.tables import RESIDUALS, STUDY, WINDOWS
from keelwatch.queries.evaluation import read_faults
from keelwatch_udfs.engine.channels import statistic_column
from keelwatch_udfs.evaluation.matching import ENGINE
from keelwatch_udfs.forecasting.forecaster import CELLS

MOST_RATIO, MOST_FLAGGED_PCT = 0.85, 1
_COLUMNS = ["window_start", "channel", "forecast", "forecast_ewma", "forecast_is_flagged"]


def nightly_rows(lake: Lake, engine: EngineKey) -> pd.DataFrame:
    """The charted forecasts, each with the reading and the one before it."""
    charted = of_engine(engine) & pc.is_finite(pc.field("forecast_ewma"))
    rows = lake.dataset(RESIDUALS).to_table(_COLUMNS, charted).to_pandas()
    if rows.empty:
        return rows
    names = {statistic_column(name, "mean"): name for name in rows["channel"].unique()}
    windows = lake.engine_files(WINDOWS)(engine).read().to_pandas().set_index("window_start")
    means = windows.sort_index()[list(names)].rename(columns=names).rename_axis(columns="channel")
    readings = pd.DataFrame({"actual": means.stack(), "last": means.shift().stack()})
    return rows.join(readings, on=["window_start", "channel"])


def healthy(rows: pd.DataFrame, faults: pd.DataFrame | None, engine: EngineKey) -> pd.DataFrame:
    for fault in () if faults is None else faults.itertuples():
        if (fault.vessel_id, fault.engine_id) == engine:
            # A fault may start within a window, and none is longer than an hour.
            is_before = rows["window_start"] <= fault.started_at - pd.Timedelta(hours=1)
            rows = rows[is_before | (rows["window_start"] > fault.ended_at)]
    return rows


def mse_ratios(rows: pd.DataFrame) -> pd.Series:
    """For each target. One that has fallen back has a ratio of 1, which is a miss."""
    squares = rows[["forecast", "last"]].sub(rows["actual"], axis=0) ** 2
    errors = squares.groupby(rows["channel"]).mean()
    return (errors["forecast"] / errors["last"]).dropna()


def judge_nightly(
    lake: Lake, faults: pd.DataFrame | None, until: date | None, verdicts: Verdicts
) -> None:
    ratios: dict[str, list[pd.Series]] = {}
    for engine in sorted(lake.engine_files(WINDOWS).engines):
        rows = nightly_rows(lake, engine)
        rows = rows[rows["window_start"] < midnight(until)] if until else rows
        rows, own = healthy(rows, faults, engine), ratios.setdefault(engine.vessel_id, [])
        if rows.empty:
            print(f"{engine}: no healthy window has a forecast")
            continue
        own.append(mse_ratios(rows))
        repeats = (rows["forecast"] - rows["last"]).abs() <= 1e-6 * rows["last"].abs()
        fallen = (repeats.groupby(rows["channel"]).mean() > 0.5).sum()
        flagged = rows.groupby("window_start")["forecast_is_flagged"].any()
        print(
            f"{engine}: {len(flagged):,} windows, MSE {own[-1].median():.2f} of the last value's; "
            f"of {len(own[-1])} targets {(own[-1] > 1.001).sum()} lose and {fallen} fell back"
        )
        what = f"{engine}, healthy windows with any target flagged, %"
        verdicts.at_most(what, 100 * flagged.mean(), MOST_FLAGGED_PCT)
    for ship, own in ratios.items():
        ratio = pd.concat(own).median() if own else float("nan")
        verdicts.at_most(f"{ship}, nightly MSE over the last value's", ratio, MOST_RATIO)


def judge_study(lake: Lake, verdicts: Verdicts) -> None:
    """On the feature set that the paper recommends, each of its three networks must win."""
    rows, key = lake.read(STUDY, pc.field("is_target")).to_pandas(), [*ENGINE, "channel"]
    if rows.empty:
        verdicts.holds("There is a study; `keelwatch study` makes one", False)
        return
    is_baseline = rows["model"] == "last_value"
    rows = rows[~is_baseline].join(rows[is_baseline].set_index(key)["mse"].rename("last"), on=key)
    ratios = rows.assign(ratio=rows["mse"] / rows["last"])
    for ship in sorted({engine.vessel_id for engine in lake.engine_files(WINDOWS).engines}):
        own = ratios[ratios["vessel_id"] == ship]
        if own.empty:
            verdicts.holds(f"{ship} has a study; `keelwatch study` makes one", False)
            continue
        table = own.pivot_table("ratio", "feature_set", "model", "median")
        print(f"{ship}, study, MSE over the last value's:\n{table.round(2).to_string()}")
        worst = table.loc["well_fitted", list(CELLS)].max()
        verdicts.at_most(f"{ship}, study, worst network on well-fitted features", worst, MOST_RATIO)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lake")
    parser.add_argument("--faults", type=Path, help="leave these spans out of the nightly rows")
    parser.add_argument("--until", type=date.fromisoformat, help="and the days from this one on")
    options, verdicts = parser.parse_args(), Verdicts()
    lake = Lake(options.lake).check()
    judge_nightly(lake, options.faults and read_faults(options.faults), options.until, verdicts)
    judge_study(lake, verdicts)
    verdicts.exit()


if __name__ == "__main__":
    main()
