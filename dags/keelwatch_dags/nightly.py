"""### Keelwatch's night

Reads what has landed, and brings the gold tables and the report up to date.

To redo something, trigger it with an **action**, and optionally some **vessels** and **days**.
Clearing a task or backfilling is safe: each stage does only what is still pending.
"""

import json
from datetime import UTC, date, timedelta
from typing import Any

from airflow.sdk import Param, chain, dag, get_current_context, task

from keelwatch_dags.wiring import DAG_SETTINGS, POOL, gold, keelwatch, schedule, spark_jars, submit

# The commands that each action tells to redo finished days. Later ones follow by themselves.
ACTIONS = {
    "pending": (),
    "rescore": ("score",),
    "retrain": ("train",),
    "re-ingest": ("ingest", "prepare", "score"),
}
GOLD = gold("scores", "residuals", "alerts", "vessel_days", "patterns")
PARAMS = {
    "action": Param(
        "pending",
        type="string",
        enum=list(ACTIONS),
        title="Action",
        description="Anything but pending redoes finished days, and needs a first day.",
    ),
    "vessels": Param(
        [],
        type=["array", "null"],
        items={"type": "string", "minLength": 1, "maxLength": 255, "pattern": r"^[^/\x00-\x1f]+$"},
        title="Vessels",
        description="One per line. Leave empty for the whole fleet.",
    ),
    "first_day": Param(None, type=["string", "null"], format="date", title="First day to redo"),
    "last_day": Param(None, type=["string", "null"], format="date", title="Last day to redo"),
}


def task_arguments(params: dict[str, Any], expected: date | None) -> dict[str, list[str]]:
    first, last = (
        params[name] and date.fromisoformat(params[name]) for name in ("first_day", "last_day")
    )
    redone = ACTIONS[params["action"]]
    if bool(redone) != bool(first) or (last and not first):
        raise ValueError("To redo days, choose an action and a first day; otherwise, neither.")
    if last and last < first:
        raise ValueError(f"The last day, {last}, is before the first, {first}.")
    vessels = [f"--vessel={vessel}" for vessel in params["vessels"] or ()]
    span = [f"--from={first}"] + ([f"--to={last}"] if last else [])

    def command(name: str, *more: str) -> list[str]:
        return [name, "--defer-failures", *vessels, *span * (name in redone), *more]

    # `score` trains the models that fall due, so `train` runs only to redo some.
    training = [command("train")] if "train" in redone else []
    scoring = command("score", *[f"--expect-through={expected}"] * bool(expected))
    commands = [command("ingest"), command("prepare"), *training, scoring]
    # The report and the notifications are always the whole fleet's, and up to date.
    return {"score": [json.dumps(commands)], "check": ["check", *vessels]}


@task(retries=0, multiple_outputs=True)
def plan() -> dict[str, list[str]]:
    context = get_current_context()
    run = context["dag_run"]
    yesterday = run.run_after.astimezone(UTC).date() - timedelta(days=1)
    return task_arguments(
        dict(context["params"]), yesterday if run.run_type == "scheduled" else None
    )


@task(pool=POOL)
def report() -> None:
    keelwatch("report", "--defer-failures")


@task(pool=POOL)
def notify() -> None:
    keelwatch("notify")


@task(retries=0)
def check(arguments: list[str]) -> None:
    """Turns the run red if any ship failed, once all the others have finished."""
    keelwatch(*arguments)


@dag(
    schedule=schedule("KEELWATCH_NIGHTLY_SCHEDULE", "0 2 * * *"),
    params=PARAMS,
    doc_md=__doc__,
    **DAG_SETTINGS,
)
def keelwatch_nightly() -> None:
    arguments: Any = plan()
    # Starting Spark takes longer than most stages, so those that need it share one.
    shown = "ingest, prepare, train and score"
    score = submit("score", arguments["score"], spark_jars(), outlets=GOLD, task_display_name=shown)
    chain(score, report(), notify(), check(arguments["check"]))


keelwatch_nightly()
