"""False alerts and faults on two real wind turbines, from their files to gold.

R80721 is taken to be healthy, and R80711 until its gearbox runs hot. R80711 served to choose the
settings. Every alert in a healthy span counts as false, but only days after learning count as time.
"""

import argparse
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import yaml

from common import KEELWATCH, Verdicts, measure, rate
from keelwatch.lake.store import Lake
from keelwatch.lake.tables import ALERTS, VESSEL_DAYS

FAULTY, HEALTHY = "R80711", "R80721"
HOT_FROM, FIND_BY = datetime(2017, 5, 1, tzinfo=UTC), datetime(2017, 8, 16, tzinfo=UTC)
BUDGETS = (0.2, 0.05, 1.0)
BEARINGS = ("Gb1t_avg", "Db1t_avg", "Db2t_avg", "Rbt_avg")
DRIFT_K, GROWTH, FIND_WITHIN = 15, pd.Timedelta(weeks=3), pd.Timedelta(weeks=4)


def run(folder: Path, logs: dict[str, pd.DataFrame], config: dict) -> tuple[pd.DataFrame, ...]:
    """The alerts, and the days on which an engine had a baseline."""
    for name, log in logs.items():
        (folder / "landing" / name).mkdir(parents=True)
        log.to_csv(folder / "landing" / name / "log.csv", index=False)
    (folder / "fleet.yaml").write_text(yaml.safe_dump(config))
    places = [f"--{part}={folder / part}" for part in ("landing", "lake")]
    measure([*KEELWATCH, "run", *places, f"--config={folder / 'fleet.yaml'}"], folder)
    alerts, days = (Lake(folder / "lake").read(t).to_pandas() for t in (ALERTS, VESSEL_DAYS))
    days["at"] = pd.to_datetime(days["day"], utc=True)
    learnt = days[days["status"] == "learning"].groupby("vessel_id")["at"].max()
    return alerts, days[(days["at"] > days["vessel_id"].map(learnt)) & (days["coverage"] > 0)]


def healthy(rows: pd.DataFrame, time: str) -> pd.DataFrame:
    return rows[(rows["vessel_id"] == HEALTHY) | (rows[time] < HOT_FROM)]


def judge(alerts: pd.DataFrame, days: pd.DataFrame, verdicts: Verdicts) -> None:
    for alert in alerts.itertuples():
        print(f"{alert.vessel_id} {alert.raised_at:%Y-%m-%d}: {alert.summary}. {alert.diagnosis}")
    false, sound = healthy(alerts, "raised_at"), healthy(days, "at")
    for name, own in sound.groupby("vessel_id"):
        count = (false["vessel_id"] == name).sum()
        verdicts.at_most(f"{name}: false alerts a healthy month", count / len(own) * 30, 0.25)
        verdicts.at_most("Healthy days in alert, %", 100 * (own["status"] == "alert").mean(), 5)
        watched = own["monitored_hours"].sum() / own["running_hours"].sum()
        verdicts.at_least("Running hours monitored, %", 100 * watched, 80)
    hot = alerts.drop(false.index)
    verdicts.holds(f"{len(hot)} alerts once the gearbox runs hot (target 1 or 2)", 0 < len(hot) < 3)
    in_time = hot[hot["channel"].str.startswith("gear") & (hot["raised_at"] < FIND_BY)]
    verdicts.holds("One is on the gearbox, by 15 August 2017", len(in_time) > 0)


def drifting(log: pd.DataFrame, days: pd.DataFrame) -> tuple[pd.Timestamp, dict[str, pd.DataFrame]]:
    """Copies of the healthy log, each with a drift in one bearing in its best logged four weeks."""
    logged = days.loc[days["vessel_id"] == HEALTHY, "at"]
    onset = max(logged, key=lambda day: logged.between(day, day + FIND_WITHIN).sum())
    since = pd.to_datetime(log["Date_time"], utc=True) - onset
    drift = DRIFT_K * (since / GROWTH).clip(0, 1)
    return onset, {t: log.assign(**{t: log[t] + drift})[since < FIND_WITHIN] for t in BEARINGS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds both logs and fleet.yaml")
    parser.add_argument("--keep", type=Path, help="leave the lakes here")
    options, verdicts = parser.parse_args(), Verdicts()
    logs = {name: pd.read_csv(options.folder / f"{name}.csv.gz") for name in (FAULTY, HEALTHY)}
    config = yaml.safe_load((options.folder / "fleet.yaml").read_text())
    with tempfile.TemporaryDirectory() as scratch:
        work = options.keep or Path(scratch)
        for budget in BUDGETS:
            asked = config | {"alerts": {"false_alerts_per_month": budget}}
            alerts, days = run(work / str(budget), logs, asked)
            for name, own in healthy(days, "at").groupby("vessel_id"):
                count = (healthy(alerts, "raised_at")["vessel_id"] == name).sum()
                print(f"Budget {budget}, {name}: {rate(count, len(own) / 30)}")
            if budget == BUDGETS[0]:
                judge(alerts, days, verdicts)

        onset, copies = drifting(logs[HEALTHY], days)
        alerts, _ = run(work / "drifts", copies, config)
        for tag in BEARINGS:
            own = alerts[(alerts["vessel_id"] == tag) & (alerts["last_seen_at"] > onset)]
            after = [
                (max(at, onset) - onset).days for at in own["returned_at"].fillna(own["raised_at"])
            ]
            is_found = list(own["channel"]) == [config["defaults"]["tags"][tag]]
            verdicts.holds(f"A drift in {tag} gives one alert, on it; days: {after}", is_found)
    verdicts.exit()


if __name__ == "__main__":
    main()
