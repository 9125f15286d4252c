"""Starts a Spark standalone master and two workers on loopback, until interrupted.

Run it with the Python that has Keelwatch installed: the executors use the same one.
"""

import argparse
import json
import os
import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

from keelwatch.spark.jars import java
from keelwatch_udfs.engine.errors import KeelwatchError
from servers import LOOPBACK, Servers, is_listening, require_free

WORKERS = 2
BIN = Path(sys.executable).parent


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, default=Path("demo/cluster"), help="logs and scratch")
    parser.add_argument("--port", type=int, default=7077)
    parser.add_argument("--ui-port", type=int, default=8090)
    parser.add_argument("--cores", type=int, default=max(1, (os.cpu_count() or 1) // WORKERS))
    parser.add_argument("--memory", default="2g", help="for each worker's executors")
    return parser.parse_args()


def workers_alive(ui_port: int) -> int:
    try:
        with build_opener(ProxyHandler({})).open(f"http://{LOOPBACK}:{ui_port}/json/") as response:
            return int(json.load(response)["aliveworkers"])
    except HTTPError:  # the master listens before its pages are there
        return 0


def daemon(name: str, *arguments: str) -> list[str]:
    """pip's pyspark has no start-master.sh, which would only run this."""
    return [str(BIN / "spark-class"), f"org.apache.spark.deploy.{name}", *arguments]


def main() -> None:
    given = options()
    java()
    require_free(given.port, "--port")
    require_free(given.ui_port, "--ui-port")
    home, master = given.home.absolute(), f"spark://{LOOPBACK}:{given.port}"
    env = os.environ | {
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_LOCAL_IP": LOOPBACK,  # where the UIs listen
        "SPARK_LOCAL_DIRS": str(home / "scratch"),
        "SPARK_DAEMON_MEMORY": "512m",
        "SPARK_DAEMON_JAVA_OPTS": "-Dspark.master.rest.enabled=false -XX:TieredStopAtLevel=1",
    }
    with Servers(home, env) as servers:
        ports = "--port", str(given.port), "--webui-port", str(given.ui_port)
        servers.start("master", daemon("master.Master", "--host", LOOPBACK, *ports))
        servers.wait_until(lambda: is_listening(given.ui_port))
        for name in (f"worker-{number + 1}" for number in range(WORKERS)):
            arguments = ["--host", LOOPBACK, "--webui-port", "0", "--work-dir", str(home / name)]
            arguments += ["--cores", str(given.cores), "--memory", given.memory, master]
            servers.start(name, daemon("worker.Worker", *arguments))
        servers.wait_until(lambda: workers_alive(given.ui_port) == WORKERS)
        print(f"Spark is ready at {master}, with its UI at http://{LOOPBACK}:{given.ui_port}")
        print("Ctrl-C stops it.", flush=True)
        servers.serve(vital=["master"])


if __name__ == "__main__":
    try:
        main()
    except KeelwatchError as error:
        sys.exit(str(error))
