"""Detection on a simulated fleet of every kind, onboarded by `inspect` alone."""

import argparse
from pathlib import Path

import pandas as pd
import pyarrow.compute as pc
import yaml

from common import KEELWATCH, Verdicts, measure, rate
from keelwatch.cli.output import print_rows
from keelwatch.lake.store import Lake
from keelwatch.lake.tables import LINEAGE, RESIDUALS, VESSEL_DAYS
from keelwatch.queries.evaluation import DEFAULT, evaluate_lake, figure_rows, read_faults
from keelwatch.stages.simulation import write_fleet
from keelwatch_udfs.evaluation.matching import ENGINE, Evaluation
from keelwatch_udfs.forecasting.options import PAPER
from keelwatch_udfs.guarding.findings import GUARD, LOGGER, LOST
from keelwatch_udfs.model.options import Methods
from keelwatch_udfs.simulation.fleet import plan_mixed_fleet

STEP_K = 40


def step_coverage(lake: Lake, window_hours: float) -> pd.Series:
    """By engine, the share of running hours after learning with limits under STEP_K."""
    own = lake.read(LINEAGE, pc.field("kind") == "baseline").to_pandas()
    learnt = own.groupby(ENGINE)["valid_from"].min().dt.date.rename("learnt")

    def after_learning(rows: pd.DataFrame) -> pd.DataFrame:
        return rows.join(learnt, on=ENGINE, how="inner").query("day >= learnt")

    is_cylinder = pc.match_substring_regex(pc.field("channel"), r"^cyl\w+_exhaust_temp_c$")
    is_sharp = (pc.field("upper_limit") < STEP_K) & (pc.field("lower_limit") > -STEP_K)
    sharp = lake.dataset(RESIDUALS).to_table([*ENGINE, "day", "channel"], is_cylinder & is_sharp)
    windows = after_learning(sharp.to_pandas()).groupby([*ENGINE, "channel"]).size()
    running = after_learning(lake.read(VESSEL_DAYS).to_pandas()).groupby(ENGINE)["running_hours"]
    return (windows.groupby(ENGINE).mean() * window_hours / running.sum()).fillna(0)


def judge_false_alerts(result: Evaluation, most: float, verdicts: Verdicts) -> None:
    false, months = result.false_alerts, result.healthy_months
    for alert in false.itertuples():
        print(f"False: {alert.vessel_id} {alert.engine_id}: {alert.summary}")
    guarded = sum(own[0].startswith((GUARD, LOST, LOGGER)) for own in false["symptoms"])
    print(f"False alerts: {rate(len(false), months)}; of guards: {rate(guarded, months)}")
    verdicts.at_most("False alerts per healthy month", len(false) / months, most)
    verdicts.at_most("The same, of guards", guarded / months, 0.02)


def judge_faults(result: Evaluation, verdicts: Verdicts) -> None:
    for fault in result.faults.query("alerts == 0").itertuples():
        print(f"Missed: {fault.vessel_id} {fault.engine_id}: {fault.fault}")
    figures = result.figures()
    verdicts.at_least("Faults found, %", 100 * figures["found"], 95)
    verdicts.at_least("Right component, %", 100 * figures["right_component"], 95)
    verdicts.at_most("Sudden faults: median delay, running hours", figures["sudden_delay_hours"], 1)
    verdicts.at_most("Gradual faults: median size, %", 100 * figures["gradual_size_when_found"], 45)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="gets the fleet, its drafted config and its lake")
    parser.add_argument("--ships", type=int, default=21)
    parser.add_argument("--days", type=int, default=100)
    parser.add_argument("--seed", type=int, default=2030)
    parser.add_argument("--window", type=pd.Timedelta, default="10min")
    parser.add_argument("--healthy", action="store_true", help="plant no faults")
    parser.add_argument("--papers", action="store_true", help="run both papers' own settings")
    options, verdicts = parser.parse_args(), Verdicts()
    folder, share = options.folder, 0 if options.healthy else 0.85
    ships = plan_mixed_fleet(
        options.ships, options.days, options.seed, faulty_share=share, faults_per_engine=2
    )
    write_fleet(ships, folder, 120, "parquet", announce=lambda _: None)
    drafted, config = folder / "drafted.yaml", folder / "fleet.yaml"
    drafted.unlink(missing_ok=True)
    measure([*KEELWATCH, "inspect", folder / "landing", f"--write-config={drafted}"], folder)
    settings = {"window": f"{options.window.total_seconds():.0f}s"}
    if options.papers:
        settings |= {"lscp": {"features": "paper"}, "forecaster": PAPER.model_dump()}
    config.write_text(yaml.safe_dump(yaml.safe_load(drafted.read_text()) | settings))
    places = [f"--{part}={folder / part}" for part in ("landing", "lake")]
    print(measure([*KEELWATCH, "run", *places, f"--config={config}"], folder))

    lake = Lake(folder / "lake")
    results = evaluate_lake(lake, read_faults(folder / "faults.csv"))
    print_rows(*figure_rows(results, as_text=True), "csv")
    # At another window than the default, the promise is that the budget holds.
    most = 0.1 if options.window == Methods().window else Methods().alerts.false_alerts_per_month
    judge_false_alerts(results[DEFAULT], most, verdicts)
    if not options.healthy:
        judge_faults(results[DEFAULT], verdicts)
        covered = 100 * step_coverage(lake, options.window / pd.Timedelta(hours=1))
        is_ferry = covered.index.isin([s.vessel_id for s in ships if s.is_ferry], level="vessel_id")
        print(f"Hours that would show {STEP_K} K on a cylinder: median {covered.median():.0f} %")
        verdicts.at_least("The least, ferries apart", covered[~is_ferry].min(), 80)
        verdicts.at_least("The least on a ferry", covered[is_ferry].min(), 50)
    verdicts.exit()


if __name__ == "__main__":
    main()
