import json
import re
import shutil
import signal
import time
from contextlib import suppress
from urllib.request import urlopen

import psutil

from fleets import Site, assert_same_tables
from launching import (
    CHECKOUT,
    family_of,
    free_ports,
    listening_addresses,
    outside_checkout,
    run,
    running,
    wait_for,
    wait_for_line,
)


def training_worker(cluster):
    """A worker one of whose Python processes has begun to load torch, and its executor's id."""
    for worker in cluster.children():
        for executor in worker.children():
            with suppress(psutil.NoSuchProcess):
                maps = (m for process in executor.children(True) for m in process.memory_maps())
                if any("libtorch" in mapped.path for mapped in maps):
                    return worker, re.search(r"--executor-id (\d+)", " ".join(executor.cmdline()))[
                        1
                    ]
    return None


def unfinished_tasks(log, executor):
    """Each as its number and stage, from the driver's log."""
    text = log.read_text()
    task = r"task (\d+)\.0 in stage (\d+)\."
    started = re.findall(rf"Starting {task}.*executor {executor},", text)
    return set(started) - set(re.findall(f"Finished {task}", text))


def signal_all(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def kill_in_a_task(worker, executor, log):
    """Freezes the worker first, so that its task cannot finish just before the kill."""
    family = family_of(worker)
    signal_all(family, signal.SIGSTOP)
    try:
        time.sleep(2)  # for a result that was already on its way
        return wait_for(lambda: unfinished_tasks(log, executor), seconds=50)
    finally:
        signal_all(family, signal.SIGKILL)


def test_the_wheel_gives_local_modes_tables_although_a_worker_is_killed(
    installed, finished, tmp_path
):
    site = Site(tmp_path / "site")
    shutil.copytree(finished.landing, site.landing, dirs_exist_ok=True)
    env = outside_checkout() | {"PYSPARK_PYTHON": str(installed / "python")}
    outside = {"cwd": tmp_path, "env": env}
    port, ui_port = free_ports(2)
    launch = [installed / "python", CHECKOUT / "infra" / "local_cluster.py", "--cores=1"]
    launch += [f"--port={port}", f"--ui-port={ui_port}"]
    (application,) = installed.parent.glob("lib/*/site-packages/keelwatch/__main__.py")
    submit = [installed / "spark-submit", "--master", f"spark://127.0.0.1:{port}"]
    submit += ["--conf", "spark.log.level=INFO"]
    submit += ["--jars", run(installed / "keelwatch", "jars", **outside).strip(), application]
    submit += ["run", "--landing", site.landing, "--lake", site.root / "lake"]
    submit += ["--config", site.config]
    cluster_log, job_log = tmp_path / "cluster.log", tmp_path / "job.log"

    with running(launch, cluster_log, **outside) as cluster:
        wait_for_line(cluster, cluster_log, "Spark is ready")
        with running(submit, job_log, **outside) as job:
            wait_for_line(job, job_log, "training and scoring 2 engines")
            assert listening_addresses(cluster) == listening_addresses(job) == {"127.0.0.1"}
            lost = kill_in_a_task(*wait_for(lambda: training_worker(cluster)), job_log)
            assert job.wait(900) == 0, job_log.read_text()[-6000:]
        with urlopen(f"http://127.0.0.1:{ui_port}/json/") as response:
            master = json.load(response)
        servers = family_of(cluster)

    for task, stage in lost:
        # The words depend on whether the executor or its worker is missed first.
        named = rf"task {task}\.0 in stage {stage}\."
        assert re.search(f"Lost {named}|{named}.* its executor exited", job_log.read_text())
    assert master["aliveworkers"] == 1
    assert not any(server.is_running() for server in servers)
    assert_same_tables(site, finished, ("silver", "models", "gold"))
