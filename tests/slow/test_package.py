import json
import re
import subprocess

import pytest

from launching import CHECKOUT, UV, outside_checkout, run

NEWEST_PYTHON = "3.15"


@pytest.fixture
def from_git(tmp_path):
    """pip installs the last commit on the newest Python, with no lock file.

    pip chooses every version, since uv ignores upper bounds on Python. uv then unpacks pip's
    choice, only to save time.
    """
    python = run(UV, "python", "find", "--system", NEWEST_PYTHON, cwd=tmp_path).strip()
    run(python, "-m", "venv", tmp_path / "venv")
    programs, report = tmp_path / "venv" / "bin", tmp_path / "report.json"
    install = programs / "pip", "install", f"git+{CHECKOUT.as_uri()}"
    run(*install, "--dry-run", f"--report={report}", env=outside_checkout())
    chosen = [item for item in json.loads(report.read_text())["install"] if not item["requested"]]
    pins = ["{name}=={version}".format_map(item["metadata"]) for item in chosen]
    run(UV, "pip", "install", "--python", programs / "python", "--no-deps", *pins)
    run(*install, env=outside_checkout())
    return programs


@pytest.mark.parametrize("source", ["installed", "from_git"])
def test_a_new_environment_runs_the_demo_quietly_and_holds_the_dags(source, request, tmp_path):
    programs = request.getfixturevalue(source)
    outside = {"cwd": tmp_path, "env": outside_checkout()}

    demo = subprocess.run(
        [programs / "keelwatch", "demo"], capture_output=True, text=True, timeout=900, **outside
    )

    assert demo.returncode == 0, demo.stdout + demo.stderr
    listed = run(programs / "keelwatch", "alerts", "--lake=demo/lake", "--format=json", **outside)
    planted = (tmp_path / "demo" / "faults.csv").read_text()
    assert any(alert["vessel_id"] in planted for alert in json.loads(listed))
    (packages,) = programs.parent.glob("lib/python*/site-packages")
    shipped = {file.name for file in (packages / "keelwatch_dags").iterdir()}
    assert {"nightly.py", "maintenance.py", "wiring.py", "job.py"} <= shipped
    for source in (CHECKOUT / "udfs", CHECKOUT / "jobs"):
        assert all((packages / f.relative_to(source)).exists() for f in source.rglob("*.yaml"))
    assert not (packages / "airflow").exists()
    assert demo.stderr == ""
    assert not re.search(r"Warning:|WARN", demo.stdout)
