"""Files come late, twice, renamed, corrected and cut short, and nothing is lost or doubled."""

import os
from datetime import date

import pytest

from keelwatch.lake.tables import DATA_QUALITY, FILES, READINGS, VESSEL_DAYS, WINDOWS
from samples import log

pytestmark = pytest.mark.usefixtures("spark")
HOUR = 3600


def ingest(site):
    return site.run("ingest", "prepare")


def rpm(site):
    """How many instants have each value."""
    return site.frame(READINGS)["engine_speed_rpm"].value_counts().to_dict()


def ledger(site):
    files = site.frame(FILES).sort_values(["path", "landed_at"])
    parts = files[["rows_stored", "rows_duplicate", "rows_rejected"]].sum(axis="columns")
    assert parts.tolist() == files["rows_read"].tolist()
    return list(zip(files["path"], files["status"], strict=True))


def test_a_resent_touched_renamed_or_archived_file_changes_nothing(site):
    first = site.land("a/1.csv", log("2026-01-05", HOUR))
    ingest(site)
    os.utime(first)
    assert ingest(site).done == {"ingest": 0, "prepare": 0}
    site.land("a/again.csv", first.read_bytes())
    first.rename(first.with_name("renamed.csv"))
    assert ingest(site).done["prepare"] == 0
    for file in site.landing.glob("a/*"):
        file.unlink()
    ingest(site)
    assert rpm(site) == {90: 60}
    assert ledger(site) == [
        ("1.csv", "stored"),
        ("again.csv", "duplicate"),
        ("renamed.csv", "duplicate"),
    ]


def test_where_files_overlap_the_later_wins_until_it_is_corrected(site):
    site.land("a/1.csv", log("2026-01-05 00:00", HOUR, 80))
    ingest(site)
    site.land("a/2.csv", log("2026-01-05 00:30", HOUR - 60, 90))
    ingest(site)
    assert rpm(site) == {80: 30, 90: 59}
    site.land("a/2.csv", log("2026-01-05 00:30", HOUR, 95, step=120))
    ingest(site)
    assert rpm(site) == {80: 30, 90: 29, 95: 30}
    assert site.frame(WINDOWS)["engine_speed_mean_rpm"].tolist()[2:4] == [80, 92.5]


def test_a_growing_file_is_followed_and_a_shortened_one_loses_nothing(site):
    whole = log("2026-01-05 23:30", HOUR, 95.5)
    site.land("a/1.csv", whole[: whole.index("95.5", 500) + 1])
    ingest(site)
    assert list(rpm(site)) == [95.5]
    for content in (whole, whole[:300], ""):
        site.land("a/1.csv", content)
        ingest(site)
        assert rpm(site) == {95.5: 60}


def test_a_file_that_is_reused_for_each_day_keeps_the_earlier_days(site):
    for day in (5, 6):
        site.land("a/latest.csv", log(f"2026-01-0{day}", HOUR, 80 + day))
        ingest(site)
    assert rpm(site) == {85: 60, 86: 60}


def test_a_clock_that_jumps_costs_only_those_rows(site):
    jumps = "1970-01-01 00:00:07,90\n2099-01-01 00:00:00,90\n"
    file = site.land("a/1.csv", log("2026-01-05", HOUR) + jumps)
    before = file.read_bytes(), file.stat().st_mtime_ns
    assert "2 of 62 rows left out" in site.run().notes[0]
    assert site.frame(VESSEL_DAYS)["day"].tolist() == [date(2026, 1, 5)]
    assert ledger(site) == [("1.csv", "stored")]
    assert (file.read_bytes(), file.stat().st_mtime_ns) == before


def test_a_rejected_file_waits_for_a_change_in_it_or_in_the_config(site):
    site.land("a/1.csv", "time,ME1 RPM\n03/04/2026 10:00,90\n")
    site.land("a/2.csv", "")
    assert len(ingest(site).failures) == 2
    again = ingest(site)
    assert (again.done["ingest"], len(again.failures)) == (0, 2)
    site.configure(defaults={"date_order": "day_first"})
    site.land("a/2.csv", log("2026-01-05", HOUR, 80))
    assert ingest(site).failures == []
    assert rpm(site) == {80: 60, 90: 1}


def test_a_changed_mapping_redoes_that_ship_even_after_a_rename(site):
    for ship in "ab":
        site.land(f"{ship}/z.csv", log("2026-01-05", HOUR, Oil=0.25))
    site.configure(defaults={"tags": {"Oil": "fuel_inlet_press_bar"}})
    ingest(site)
    (site.landing / "a/z.csv").rename(site.landing / "a/renamed.csv")
    ingest(site)
    own = {"tags": {"Oil": {"channel": "lube_oil_inlet_press_bar", "unit": "MPa"}}}
    site.configure(defaults={"tags": {"Oil": "fuel_inlet_press_bar"}}, vessels={"a": own})
    assert ingest(site).done == {"ingest": 1, "prepare": 1}
    windows = site.frame(WINDOWS, vessel_id="a")
    assert windows["lube_oil_inlet_press_mean_bar"].tolist() == [2.5] * 6
    assert windows["fuel_inlet_press_mean_bar"].isna().all()


def test_a_value_logged_on_change_is_held_into_the_next_file_and_day(site):
    site.configure(defaults={"hold": "30min"})
    site.land("a/2026-01-06/ME1 RPM.csv", "2026-01-06 00:05:00,100\n")
    ingest(site)
    site.land("a/2026-01-05/ME1 RPM.csv", "2026-01-05 23:50:00,80\n")
    ingest(site)
    assert site.frame(WINDOWS)["engine_speed_mean_rpm"].tolist() == [80, 90]


def test_quality_names_a_vanished_channel_a_new_unit_and_repeats(site):
    oil, water = "ME1 LO INLET PRESS", "ME1 JCW INLET TEMP"
    for day, more in ((5, {oil: 2.5, water: 70}), (6, {oil: 250}), (7, {oil: 0.25})):
        text = log(f"2026-01-0{day}", 24 * HOUR, [90, 91] * 720, **more)
        site.land(f"a/{day}.csv", text + text.splitlines()[-1] * (day == 7))
    ingest(site)
    quality = site.frame(DATA_QUALITY).set_index(["channel", "day"])[["grade", "finding"]]

    def of(channel, day):
        return " / ".join(quality.loc[channel, date(2026, 1, day)].dropna())

    assert of("engine_speed_rpm", 5) == "good"
    assert of("engine_speed_rpm", 7) == "fair / 1 repeated timestamps"
    assert of("jacket_inlet_temp_c", 5) == "poor / frozen for 24 h under way"
    assert of("jacket_inlet_temp_c", 7) == "missing / vanished from the log"
    assert of("lube_oil_inlet_press_bar", 6) == "poor / looks like kPa, not bar; 100% out of range"
    assert of("lube_oil_inlet_press_bar", 7).startswith("poor / looks like MPa, not bar")
