"""What each detector adds: the alert decision with one more or one less, on a prepared lake.

Each engine keeps its baseline model throughout, so the figures differ a little from a full run's.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import pandas as pd
import pyarrow.compute as pc
from threadpoolctl import threadpool_limits

from keelwatch.cli.output import print_rows
from keelwatch.config.fleet import Config
from keelwatch.config.load import load_config
from keelwatch.lake.engine_files import EngineKey
from keelwatch.lake.store import Lake, by_engine
from keelwatch.lake.tables import PREPARED_DAYS, SEGMENTS, WINDOWS
from keelwatch.queries.evaluation import read_faults
from keelwatch_udfs.alerting.options import Alerting
from keelwatch_udfs.alerting.watch import Watch, WatchState
from keelwatch_udfs.alerting.wording import alert_row
from keelwatch_udfs.evaluation.matching import evaluate
from keelwatch_udfs.model.engine_model import opinion_columns
from keelwatch_udfs.model.flagging import anomaly_values
from keelwatch_udfs.model.training import complete_model
from keelwatch_udfs.monitoring.monitor import fit_monitor
from keelwatch_udfs.preparation.windows import Windows

DEFAULT = Alerting().detectors
# Each variant's detectors, and the features of its LSCP ensemble.
VARIANTS = {
    "default": (DEFAULT, "paper"),
    **{f"without {one}": (tuple(d for d in DEFAULT if d != one), "paper") for one in DEFAULT},
    "with forecaster": ((*DEFAULT, "forecaster"), "paper"),
    "with lscp": ((*DEFAULT, "lscp"), "paper"),
    "with lscp, load-corrected": ((*DEFAULT, "lscp"), "load_corrected"),
}


def alerts_of(uri: str, config: Config, engine: EngineKey) -> tuple[dict, dict[str, list[dict]]]:
    """The span in which the engine was watched, and each variant's alerts."""
    threadpool_limits(1)
    frame = Lake(uri).engine_files(WINDOWS)(engine).read().sort_by("window_start").to_pandas()
    profile, persistence = config.profile(*engine), config.persistence_windows
    windows = Windows.from_frame(frame, profile, config.window)
    learnt_at = windows.start[0] + config.learning.span.total_seconds()
    first = int(windows.start.searchsorted(learnt_at))
    monitor, consulted = fit_monitor(windows[:first], learnt_at, persistence), {}
    for features in ("paper", "load_corrected"):
        lscp = config.lscp.model_copy(update={"features": features})
        methods = config.methods.model_copy(update={"lscp": lscp})
        model = complete_model(monitor, windows[:first], methods, seed=0)
        targets, values = (
            model.forecast.targets,
            anomaly_values(windows, model.anomalies.features, monitor),
        )
        forecast = model.forecast.forecaster.forecast(windows, targets)[first:]
        scores = model.anomalies.score(values[first:])
        consulted[features] = (
            model.opinions,
            opinion_columns(windows[first:].means(targets), forecast, scores),
        )

    alerts = {}
    for name, (detectors, features) in VARIANTS.items():
        settings, state = config.alerts.model_copy(update={"detectors": detectors}), WatchState()
        opinions, columns = consulted[features]
        watch, ended = Watch(monitor, profile, settings, persistence, opinions), []
        # By the week, since an open alert's diagnosis is brought up to date after each step.
        for start in range(first, len(windows), 1008):
            context, rows = max(0, start - 36), slice(start - first, start - first + 1008)
            week = windows[context : start + 1008]
            ended += watch.step(
                state, week, start - context, (columns[0][rows], columns[1][rows])
            ).ended
        alerts[name] = [alert_row(episode, *engine) for episode in ended + state.episodes]
    times = frame["window_start"]
    return {**engine._asdict(), "started_at": times[first], "ended_at": times.iloc[-1]}, alerts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fleet", type=Path, help="holds fleet.yaml, faults.csv and lake/")
    folder = parser.parse_args().fleet
    lake, config = Lake(folder / "lake"), load_config(folder / "fleet.yaml")
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        work = partial(alerts_of, str(folder / "lake"), config)
        spans, alerts = zip(*pool.map(work, by_engine(lake.records(PREPARED_DAYS))), strict=True)
    running = lake.read(SEGMENTS, pc.field("state") == "under_way")
    running = running.to_pandas(coerce_temporal_nanoseconds=True)
    watched = pd.DataFrame(spans).astype(
        dict.fromkeys(["started_at", "ended_at"], "datetime64[ns, UTC]")
    )
    rows = []
    for name in VARIANTS:
        raised = pd.DataFrame([alert for of_engine in alerts for alert in of_engine[name]])
        result = evaluate(
            raised,
            read_faults(folder / "faults.csv"),
            running,
            watched,
        )
        rows.append({"detectors": name, **result.figures()})
    print_rows(list(rows[0]), rows, "csv")


if __name__ == "__main__":
    main()
