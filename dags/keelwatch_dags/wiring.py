"""What the DAGs share: the fleet's location, the Spark submission and the failure report."""

import logging
import os
import subprocess
import sys
from collections import deque
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from airflow.providers.apache.spark.operators.spark_submit import SparkSubmitOperator
from airflow.sdk import Asset, BaseHook, Context, task

LAKE = os.environ.get("KEELWATCH_LAKE", "")
CONNECTION = os.environ.get("KEELWATCH_SPARK_CONNECTION", "keelwatch_spark")
# One slot, so that nights, reruns, backfills and maintenance take turns on the lake.
POOL = "keelwatch_lake"
_PYTHON = os.environ.get("KEELWATCH_PYTHON", sys.executable)
# Python does the work, so the JVM's optimising compiler would only take a core from it.
_JAVA_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=240m"
_LINES_IN_AN_ERROR = 25
log = logging.getLogger(__name__)


def schedule(variable: str, default: str) -> str | None:
    """A cron expression, or `none` for a DAG that runs only when triggered."""
    cron = os.environ.get(variable) or default
    return None if cron == "none" else cron


def keelwatch(*arguments: str) -> str:
    """Runs a command, logs it as it goes, and gives its last line. No shell: text stays text."""
    command = [_PYTHON, "-u", "-m", "keelwatch", *arguments]
    last: deque[str] = deque(maxlen=_LINES_IN_AN_ERROR)
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        try:
            for line in process.stdout or ():
                last.append(line.rstrip())
                log.info("%s", last[-1])
        except BaseException:  # Airflow's timeout, which must not wait for the command to end
            process.kill()
            raise
    if process.returncode:
        raise RuntimeError(f"keelwatch {arguments[0]}: " + "\n".join(last))
    return last[-1] if last else ""


def report_failure(context: Context) -> None:
    run = context["ti"]
    message = f"Keelwatch task {run.task_id} of {run.dag_id} failed in run {run.run_id}."
    log.error(message)
    keelwatch("notify", f"--message={message}")


DAG_SETTINGS: dict[str, Any] = {
    "start_date": datetime(2026, 1, 1, tzinfo=UTC),
    "catchup": False,
    "max_active_runs": 1,
    "tags": ["keelwatch"],
    "default_args": {
        "retries": 2,
        "retry_delay": timedelta(minutes=5),
        "execution_timeout": timedelta(hours=3),
        "on_failure_callback": report_failure,
    },
}


def gold(*tables: str) -> list[Asset]:
    root = LAKE if "://" in LAKE else Path(LAKE).absolute().as_uri()
    return [Asset(f"keelwatch_gold_{name}", f"{root.rstrip('/')}/gold/{name}") for name in tables]


@task(task_id="check_setup", retries=0)
def spark_jars() -> str:
    """Fails early and clearly: without its connection, the operator would try YARN."""
    if not LAKE or not os.environ.get("KEELWATCH_LANDING"):
        raise RuntimeError("Set KEELWATCH_LAKE and KEELWATCH_LANDING in Airflow's environment.")
    BaseHook.get_connection(CONNECTION)
    return keelwatch("jars")


def submit(name: str, arguments: Any, jars: Any, **more: Any) -> SparkSubmitOperator:
    return SparkSubmitOperator(
        task_id=name,
        name=f"keelwatch-{name}",
        conn_id=CONNECTION,
        application=str(Path(__file__).with_name("job.py")),
        application_args=arguments,
        jars=jars,
        properties_file=os.environ.get("KEELWATCH_SPARK_PROPERTIES"),
        conf={"spark.driver.defaultJavaOptions": _JAVA_OPTIONS},
        env_vars={
            "PYSPARK_PYTHON": _PYTHON,
            "PYTHONUNBUFFERED": "1",
            "PATH": os.pathsep.join([str(Path(_PYTHON).parent), os.environ.get("PATH", "")]),
        },
        pool=POOL,
        **more,
    )
