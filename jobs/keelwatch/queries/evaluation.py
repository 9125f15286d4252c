"""Judging a lake's alerts, and both papers' methods as written, against known faults."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from keelwatch.config.vessel import DEFAULT_ENGINE
from keelwatch.lake.declaration import Table
from keelwatch.lake.store import Lake, Record, by_engine
from keelwatch.lake.tables import ALERTS, LINEAGE, PREPARED_DAYS, RESIDUALS, SCORES, SEGMENTS
from keelwatch.reading.records import read_records
from keelwatch_udfs.engine.errors import KeelwatchError
from keelwatch_udfs.evaluation.matching import ENGINE, Evaluation, evaluate
from keelwatch_udfs.evaluation.paper_alerts import paper_alerts

DEFAULT = "Keelwatch"
_TIMES = ("started_at", "full_at", "ended_at")
_HOUR = pd.Timedelta(hours=1)
# Each figure's label, format and target.
_FIGURES = {
    "faults": ("Known faults while monitored", "{:.0f}", ""),
    "healthy_months": ("Healthy engine-months", "{:.1f}", ""),
    "found": ("Faults found", "{:.1%}", "at least 95%"),
    "false_alerts_per_month": ("False alerts per healthy month", "{:.2f}", "at most 0.25"),
    "sudden_delay_hours": ("Sudden faults: median delay, running hours", "{:.1f}", "at most 2"),
    "gradual_in_time": ("Gradual faults found before half size", "{:.0%}", "all"),
    "gradual_size_when_found": ("Gradual faults: median size when found", "{:.0%}", "under 50%"),
    "alerts_per_fault": ("Alerts per fault found", "{:.2f}", "at most 1.2"),
    "right_cylinder": ("Right cylinder", "{:.0%}", "at least 95%"),
    "right_component": ("Right component", "{:.0%}", "at least 95%"),
    "right_diagnosis": ("Right fault among the first two", "{:.0%}", "at least 80%"),
}


def read_faults(path: Path) -> pd.DataFrame:
    required, optional = (
        ["vessel_id", "started_at"],
        ["engine_id", "fault", "component", "cylinder", "full_at", "ended_at"],
    )
    rows = read_records(path, required, optional, _TIMES)
    faults = pd.DataFrame(rows.values(), index=list(rows), columns=required + optional)
    faults["engine_id"] = faults["engine_id"].fillna(DEFAULT_ENGINE)
    cylinder = faults["cylinder"].astype("string").str.extract(r"^(\d+)(?:[.,]0*)?$")[0]
    if (wrong := faults["cylinder"].notna() & cylinder.isna()).any():
        raise KeelwatchError(
            f"{path}, line {wrong.idxmax()}: write cylinder as a number, or leave it empty."
        )
    faults["cylinder"] = cylinder.astype("Int64")
    faults["fault"] = (
        faults["fault"].astype("string").str.lower().str.replace(r"[\s-]+", "_", regex=True)
    )
    return faults.assign(**{name: pd.to_datetime(faults[name], utc=True) for name in _TIMES})


def _frame(
    lake: Lake, table: Table, columns: list[str], where: pc.Expression | None = None
) -> pd.DataFrame:
    rows = lake.dataset(table).to_table(columns=ENGINE + columns, filter=where)
    return rows.to_pandas(coerce_temporal_nanoseconds=True)


def _judge(
    lake: Lake, faults: pd.DataFrame, alerts: dict[str, pd.DataFrame]
) -> dict[str, Evaluation]:
    running = _frame(lake, SEGMENTS, ["started_at", "ended_at"], pc.field("state") == "under_way")
    first_model = (
        _frame(lake, LINEAGE, ["valid_from"], pc.field("is_accepted"))
        .groupby(ENGINE, as_index=False)
        .min()
    )
    days = _frame(lake, PREPARED_DAYS, ["first_at", "last_at"]).dropna()
    if unknown := set(zip(faults["vessel_id"], faults["engine_id"], strict=True)) - set(
        zip(days["vessel_id"], days["engine_id"], strict=True)
    ):
        raise KeelwatchError(
            f"The faults name {'/'.join(min(unknown))}, which the lake does not hold. "
            "Check vessel_id and engine_id."
        )
    days = days.merge(first_model, on=ENGINE)
    watched = days.assign(
        started_at=days[["first_at", "valid_from"]].max(axis=1), ended_at=days["last_at"]
    )
    watched = watched[watched["ended_at"] > watched["started_at"]]
    return {name: evaluate(rows, faults, running, watched) for name, rows in alerts.items()}


def _own_alerts(lake: Lake) -> pd.DataFrame:
    return lake.read(ALERTS).to_pandas(coerce_temporal_nanoseconds=True)


def evaluate_lake(lake: Lake, faults: pd.DataFrame) -> dict[str, Evaluation]:
    scores = _frame(lake, SCORES, ["window_start", "is_anomaly"])
    steps = scores.sort_values([*ENGINE, "window_start"]).groupby(ENGINE)["window_start"].diff()
    window = steps.min() if steps.notna().any() else _HOUR
    anomalies = scores[scores["is_anomaly"]].assign(channel="")
    beyond = _frame(lake, RESIDUALS, ["window_start", "channel"], pc.field("forecast_is_flagged"))
    alerts = {
        DEFAULT: _own_alerts(lake),
        "LSCP, any flag": paper_alerts(anomalies, window, window),
        "LSCP, for 1 h": paper_alerts(anomalies, window, _HOUR),
        "Forecast EWMA, for 1 h": paper_alerts(beyond, window, _HOUR),
    }
    return _judge(lake, faults, alerts)


def figure_rows(results: dict[str, Evaluation], as_text: bool) -> tuple[list[str], list[Record]]:
    figures = {method: result.figures() for method, result in results.items()}

    def cell(method: str, key: str, pattern: str) -> object:
        value = float(figures[method][key])
        if np.isnan(value) or (method != DEFAULT and key == "right_diagnosis"):
            return "n/a" if as_text else None
        return pattern.format(value) if as_text else value

    rows = [
        {"measure": label, "target": target}
        | {method: cell(method, key, pattern) for method in results}
        for key, (label, pattern, target) in _FIGURES.items()
    ]
    return ["measure", "target", *results], rows


def fault_rows(results: dict[str, Evaluation]) -> tuple[list[str], list[Record]]:
    columns = [
        *ENGINE,
        "fault",
        "component",
        "cylinder",
        "started_at",
        "alerts",
        "delay_hours",
        "size_when_found",
        "right_diagnosis",
    ]
    faults = results[DEFAULT].faults[columns].astype(object)
    return columns, faults.where(faults.notna(), None).to_dict("records")


def alerts_beside_faults(lake: Lake, faults: pd.DataFrame) -> list[Record]:
    result = _judge(lake, faults, {DEFAULT: _own_alerts(lake)})[DEFAULT]

    def told(alerts: pd.DataFrame) -> str:
        return "\n".join(
            f"{a.raised_at:%d %b %H:%M}  {a.severity}: {a.summary}.\n{a.diagnosis}."
            for a in alerts.itertuples()
        )

    rows = [
        {
            "ship": f"{fault.vessel_id}/{fault.engine_id}",
            "planted fault": f"{fault.started_at:%d %b %H:%M}  {fault.fault.replace('_', ' ')}"
            + (f", {fault.component}" if pd.notna(fault.component) else "")
            + (f"\nat full size by {fault.full_at:%d %b %H:%M}" if fault.is_gradual else ""),
            "alert": told(result.alerts[result.alerts["fault_number"] == fault.Index]) or "MISSED",
        }
        for fault in result.faults.itertuples()
    ]
    faulty = set(zip(faults["vessel_id"], faults["engine_id"], strict=True))
    for engine in by_engine(lake.records(LINEAGE)):
        false = told(result.false_alerts[(result.false_alerts[ENGINE] == engine).all(axis=1)])
        if false or engine not in faulty:
            rows.append({"ship": str(engine), "planted fault": "none", "alert": false or "none"})
    return [
        row | {"alert": row["alert"] + "\n"} for row in sorted(rows, key=lambda row: row["ship"])
    ]
