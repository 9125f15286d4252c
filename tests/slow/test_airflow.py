"""Airflow as `make airflow` starts it, driven in Chromium."""

import re
import shutil
import sys
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import pandas as pd
import psutil
import pyarrow as pa
import pytest
from playwright.sync_api import Page, expect, sync_playwright

from browsers import launch_chromium
from fleets import FAULTY, HEALTHY, Site, assert_same_tables, day
from keelwatch.lake.engine_files import EngineKey
from keelwatch.lake.tables import READINGS, RESIDUALS, SCORES, VESSEL_DAYS
from launching import CHECKOUT, free_ports, listening_addresses, running, wait_for, wait_for_line

NIGHTLY = "/dags/keelwatch_nightly"
# Airflow asks for a retry while the scheduler holds SQLite's lock, and a backfill that lost that
# race may stand in the way of the next for a moment.
BUSY = (503, 409)
MARKED = {SCORES: "threshold", RESIDUALS: "actual"}


@dataclass
class Airflow:
    site: Site
    process: psutil.Process
    page: Page

    def call(self, path, data=None):
        """Airflow's REST API, as the user who is logged in."""
        method = "GET" if data is None else "POST"

        def answer():
            response = self.page.request.fetch(f"/api/v2{path}", method=method, data=data)
            return None if response.status in BUSY else response

        response = wait_for(answer, pause=1)
        assert response.ok, response.text()
        return response.json()

    def finished_run(self, run_type, dag=NIGHTLY):
        def ended():
            runs = self.call(f"{dag}/dagRuns?run_type={run_type}")["dag_runs"]
            return next((run for run in runs if run["state"] in ("success", "failed")), None)

        run = wait_for(ended, pause=2)
        assert run["state"] == "success"
        return run["dag_run_id"]


@pytest.fixture(scope="module")
def airflow(finished, tmp_path_factory):
    """After the runs that each DAG's schedule owes."""
    site = Site(shutil.copytree(finished.root, tmp_path_factory.mktemp("airflow") / "fleet"))
    log, (port,) = site.root / "launcher.log", free_ports(1)
    launch = [sys.executable, CHECKOUT / "infra" / "local_airflow.py", f"--fleet={site.root}"]
    with running([*launch, f"--port={port}"], log) as process, sync_playwright() as playwright:
        wait_for_line(process, log, "Ctrl-C")
        page = launch_chromium(playwright).new_page(
            base_url=f"http://127.0.0.1:{port}", viewport={"width": 1200, "height": 1250}
        )
        page.set_default_timeout(90_000)
        page.goto("/")
        page.locator("[name=username]").fill("admin")
        page.locator("[name=password]").fill(re.search(r"password (\S+)", log.read_text())[1])
        page.locator("[type=submit]").click()
        page.wait_for_url(lambda url: "login" not in url)
        airflow = Airflow(site, process, page)
        airflow.finished_run("scheduled")
        airflow.finished_run("scheduled", "/dags/keelwatch_maintenance")
        yield airflow


def mark_every_row(site):
    """Scoring never gives -1 here, so a row without it has been rewritten."""
    for table, column in MARKED.items():
        for vessel_id in (FAULTY, HEALTHY):
            stored = site.lake.engine_files(table)(EngineKey(vessel_id, "ME1"))
            rows = stored.read().drop_columns(column)
            marked = rows.append_column(column, pa.repeat(-1.0, len(rows)))
            site.lake.commit(table, [stored.replace_all(marked)])


def test_it_listens_on_loopback_and_asks_for_the_password(airflow):
    stranger = airflow.page.context.browser.new_page()
    address = re.match(r"http://[^/]+", airflow.page.url)[0]

    assert stranger.request.get(f"{address}/api/v2/dags").status == 401
    assert listening_addresses(airflow.process) == {"127.0.0.1"}


def test_the_scheduled_runs_notice_silence_and_compact_the_lake(airflow, finished):
    last = airflow.site.frame(VESSEL_DAYS).iloc[-1]

    assert last["status"] == "no_data"
    assert last["day"] >= datetime.now(UTC).date() - timedelta(days=2)
    compacted, before = (len(s.lake.delta(READINGS).file_uris()) for s in (airflow.site, finished))
    assert compacted < before
    events = airflow.call("/assets/events?source_task_id=score")["asset_events"]
    assert "keelwatch_gold_alerts" in {event["name"] for event in events}


def test_clearing_a_task_and_backfilling_change_no_rows(airflow, tmp_path):
    before = Site(shutil.copytree(airflow.site.root / "lake", tmp_path / "lake").parent)
    night = airflow.finished_run("scheduled")

    clear = {"dag_run_id": night, "task_ids": ["score"], "only_failed": False, "dry_run": False}
    airflow.call(f"{NIGHTLY}/clearTaskInstances", clear)
    score = f"{NIGHTLY}/dagRuns/{night}/taskInstances/score"
    wait_for(lambda: airflow.call(score)["state"] == "success", pause=2)
    airflow.finished_run("scheduled")
    span = {"from_date": f"{day(9)}T00:00:00Z", "to_date": f"{day(9)}T23:00:00Z"}
    airflow.call("/backfills", {"dag_id": "keelwatch_nightly", **span})
    airflow.finished_run("backfill")

    assert airflow.call(score)["try_number"] == 2
    assert_same_tables(airflow.site, before)


def test_the_form_reruns_one_ship_for_three_days_and_nothing_else(airflow, finished, tmp_path):
    site, page = airflow.site, airflow.page
    mark_every_row(site)

    page.goto(NIGHTLY)
    page.get_by_role("button", name="Trigger").first.click()
    form = page.get_by_role("dialog")
    form.get_by_role("combobox", name="Action").fill("rescore")
    page.get_by_role("option", name="rescore").click()
    form.locator("[name=element_vessels]").fill(FAULTY)
    form.locator("[name=element_first_day]").fill(str(day(9)))
    form.locator("[name=element_last_day]").fill(str(day(11)))
    form.locator("[name=element_last_day]").blur()
    form.screenshot(path=tmp_path / "airflow-rerun.png")
    form.get_by_role("button", name="Trigger", exact=True).click()
    rerun = airflow.finished_run("manual")

    for table, column in MARKED.items():
        expected = finished.frame(table)
        is_rerun = (expected["vessel_id"] == FAULTY) & expected["day"].between(day(9), day(11))
        assert 0 < is_rerun.sum() < len(expected)
        expected.loc[~is_rerun, column] = -1.0
        pd.testing.assert_frame_equal(site.frame(table), expected, check_exact=True)
    page.goto(f"{NIGHTLY}/runs/{rerun}/tasks/score")
    expect(page.get_by_text("3 engine-days scored")).to_be_visible(timeout=60_000)
    page.screenshot(path=tmp_path / "airflow-log.png")
