"""### Keelwatch's weekly maintenance

Joins small files, and deletes those that no recent version of a table needs. Old second-level
readings expire only if `KEELWATCH_EXPIRE_AFTER_DAYS` is set in Airflow's environment.
"""

import json

from airflow.sdk import dag

from keelwatch_dags.wiring import DAG_SETTINGS, schedule, spark_jars, submit


@dag(
    schedule=schedule("KEELWATCH_MAINTENANCE_SCHEDULE", "0 12 * * 0"),
    doc_md=__doc__,
    **DAG_SETTINGS,
)
def keelwatch_maintenance() -> None:
    submit("maintain", [json.dumps([["maintain"]])], spark_jars())


keelwatch_maintenance()
