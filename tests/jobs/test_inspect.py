import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from keelwatch.cli.app import app
from keelwatch.config.load import load_config

LOG = "Zeit;Exh. Temp Cyl 3;ME1 LO INLET PRESS\n" + "".join(
    f"03.04.2026 10:{minute:02};301,5;259\n" for minute in range(20)
)


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / 'MV "한라" No. 1'
    folder.mkdir()
    (folder / "log.csv").write_text(LOG)
    return folder


def inspect(*arguments):
    return CliRunner().invoke(app, ["inspect", *map(str, arguments)], catch_exceptions=False)


def test_the_starter_config_leads_to_a_readable_ship(folder, tmp_path):
    config = tmp_path / "fleet.yaml"
    first = inspect(folder, "--write-config", config)
    assert first.exit_code == 1
    assert "Set date_order" in first.stderr
    assert "do not settle date_order" in first.stderr
    assert "lube_oil_inlet_press_bar" in first.stdout
    assert list(load_config(config).vessels) == [folder.name]

    text = config.read_text("utf-8").replace("# date_order", "date_order")
    config.write_text(text, "utf-8")
    second = inspect(folder / "log.csv", "--config", config, "--format", "json")
    exhaust, oil = json.loads(second.stdout)
    assert second.exit_code == 0
    assert oil["mean"] == 2.59
    assert (exhaust["channel"], exhaust["values"], exhaust["mean"]) == (
        "cyl3_exhaust_temp_c",
        20,
        301.5,
    )


def test_a_config_with_a_wrong_unit_is_told_so(folder, tmp_path):
    (tmp_path / "fleet.yaml").write_text("defaults: {date_order: day_first}")
    assert "looks like kPa" in inspect(folder, "--config", tmp_path / "fleet.yaml").stdout


def test_it_imports_neither_spark_nor_torch(folder):
    command = [sys.executable, "-X", "importtime", "-m", "keelwatch", "inspect", folder]
    imported = subprocess.run(command, capture_output=True, text=True).stderr
    assert "keelwatch.reading.inspection.files" in imported
    assert "pyspark" not in imported
    assert "torch" not in imported
