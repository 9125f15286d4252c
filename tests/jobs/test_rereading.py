"""After an upgrade, files that now read differently are listed, and read again only on request."""

from keelwatch.config.load import load_config
from keelwatch.lake.tables import FILES, READINGS, WINDOWS
from keelwatch.planning.settings import Digests
from samples import log

HOUR = 3600


def read_otherwise(site, **settings):
    """As a new release does: files read differently, under the digest that the ledger holds."""
    site.configure(**settings)
    marker = site.lake.marker()
    digests = Digests(load_config(site.config), marker["digests"])
    digests.reading("a", site.frame(FILES)["config_hash"][0])
    site.lake.write_marker(marker)


def test_only_the_files_that_differ_are_listed_and_read_again(site):
    site.land("a/right.csv", log("2026-01-05 00:30", HOUR, note="calm"))
    wrong = site.land("a/wrong.csv", log("2026-01-05", HOUR, Oil=0.28))
    site.land("a/moved.csv", log("2026-01-06", HOUR, Oil=0.28))
    site.land("a/refused.csv", "time,ME1 RPM\n07/01/2026 00:00,90\n")
    oil = {"channel": "lube_oil_inlet_press_bar"}
    site.configure(defaults={"tags": {"Oil": oil}})
    site.run("ingest")
    wrong.with_name("moved.csv").rename(wrong.with_name("renamed.csv"))
    site.run("ingest", "prepare")

    tags = {"Oil": oil | {"unit": "MPa"}}
    read_otherwise(site, defaults={"tags": tags, "date_order": "day_first"})
    listed = site.cli("reread").stdout
    assert [
        name for name in ("right", "wrong", "renamed", "refused") if f"{name}.csv" in listed
    ] == ["wrong", "renamed", "refused"]
    assert "ME1 lube_oil_inlet_press_bar" in listed
    assert site.run("ingest").done == {"ingest": 0}

    assert "3 files read" in site.cli("reread", "--apply").stdout
    for table, name in ((READINGS, "press_bar"), (WINDOWS, "press_mean_bar")):
        assert set(site.frame(table)[f"lube_oil_inlet_{name}"].dropna().round(6)) == {2.8}
    assert site.frame(READINGS)["engine_speed_rpm"].count() == 90 + 60 + 1
    assert "Every landed file reads as" in site.cli("reread").stdout
    assert site.run("ingest").done == {"ingest": 0}
