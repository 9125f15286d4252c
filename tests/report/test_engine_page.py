"""Engines unlike the small fleet's: long histories, other profiles, surveys and studies."""

import numpy as np
import pytest

from fleets import day
from keelwatch.lake import tables
from keelwatch.report.folder import alert_path, engine_path
from report.drafts import EXHAUST, main_engine, plot, table, texts, traces, windows

PAGE = engine_path(main_engine("ship"))


def chart(draft, times, actual, channel=EXHAUST):
    limits = {"lower_limit": -5.0, "upper_limit": 5.0, "is_flagged": np.abs(actual - 300) > 5}
    values = {"actual": actual, "expected": 300.0, "ewma": actual - 300}
    draft.series(tables.RESIDUALS, "ship", times, channel=channel, **values, **limits)


def test_a_year_is_thinned_but_keeps_its_extremes_and_anomalies(draft, visit):
    times = windows(365)
    actual = 300 + np.random.default_rng(0).normal(size=len(times))
    actual[[1234, 40_000]] = 390, 210
    chart(draft, times, actual)
    is_anomaly = np.isin(np.arange(len(times)), [7, 8, 30_001])
    draft.series(tables.SCORES, "ship", times, score=1.0, threshold=2.0, is_anomaly=is_anomaly)
    draft.series(tables.WINDOWS, "ship", times, state="under_way", ground_speed_mean_kn=actual / 30)
    draft.days("ship", "o" * 365)
    draft.alert("old", "ship", 8, ["low"] * 357)

    draft.report()
    assert traces(visit(draft.lake, PAGE), f"control-{EXHAUST}")["Actual"][0][0] > str(day(335))
    view = traces(visit(draft.lake, alert_path("old")), f"control-{EXHAUST}")
    assert ("2026-01-13T13:40:00", 390) in view["Actual"]

    draft.report(first=day(0))
    page = visit(draft.lake, PAGE)
    drawn = traces(page, f"control-{EXHAUST}")
    assert len(drawn["Actual"]) < 1000
    assert {90, -90} <= {value for _, value in drawn["Flagged"]}
    speed = traces(page, "speed")
    assert {13, 7} <= {value for _, value in speed["Ground speed"]}
    assert [time for time, _ in speed["Anomaly"]] == [t.isoformat()[:19] for t in times[is_anomaly]]


def test_a_route_over_the_date_line_is_one_line_between_both_shores(draft, visit):
    times = windows(10, "1h")
    longitude = (np.linspace(141, 236, len(times)) + 180) % 360 - 180
    position = {"latitude_mean_deg": 36.0, "longitude_mean_deg": longitude}
    draft.series(tables.WINDOWS, "ship", times, state="under_way", **position)
    draft.days("ship", "L" * 10)
    draft.report()
    page = visit(draft.lake, PAGE)
    drawn = traces(page, "route")
    route, land = np.array(drawn["Route"]), np.array(drawn["Shore"])
    assert np.diff(route[:, 0]) == pytest.approx(95 / 239, abs=1e-3)
    for port in (route[0], route[-1]):  # off Japan, and off California
        assert np.hypot(*(land - port).T).min() < 2.5
    assert np.hypot(*(land - route[len(route) // 2]).T).min() > 5
    assert {"160°E", "180°", "160°W"} <= set(page.locator("#route .xtick").all_text_contents())


def test_a_generic_engine_at_one_second_has_charts_and_no_voyage(draft, visit):
    times, label = windows(3, "1s"), "Flow </script><b>rate"
    actual = np.full(len(times), 300.0)
    actual[-5000] = 333
    chart(draft, times, actual, "flow")
    draft.series(tables.WINDOWS, "ship", times, state="under_way", flow_mean=actual)
    draft.days("ship", "ooo")
    vessel = {"profile": "generic", "channels": {"flow": {"label": label, "unit": "<i>l/s"}}}
    assert draft.report({"window": "1s", "defaults": vessel}).failures == []
    page = visit(draft.lake, PAGE)
    assert texts(page, "figcaption") == [label]
    assert page.locator(".ytitle").text_content() == "<i>l/s"
    assert "6 Jan 2026 to 7 Jan 2026" in texts(page, ".bar")[0]
    assert traces(page, "control-flow")["Flagged"] == [("2026-01-07T22:36:40", 33)]


def test_a_stuck_sensor_is_shown_as_it_was_logged(draft, visit):
    times = windows(2, "1h")
    logged = np.r_[np.arange(24.0), np.full(24, 88.0)]
    draft.series(tables.WINDOWS, "ship", times, state="under_way", fuel_inlet_temp_mean_c=logged)
    draft.days("ship", "oA")
    draft.alert(
        "a", "ship", 1, ["low"], channel="fuel_inlet_temp_c", likely_faults=["sensor_stuck"]
    )
    draft.report()
    page = visit(draft.lake, alert_path("a"))
    assert [value for _, value in traces(page, "reading-fuel_inlet_temp_c")["Actual"]] == list(
        logged
    )


def test_a_survey_a_study_and_quality_findings_get_their_sections(draft, visit):
    times, span = windows(2, "1h"), {"day": day(0), "last_day": day(1)}
    draft.days("ship", "oo")
    survey = {
        **{"threshold": 3.0, "percentiles": [("0.99", 2.5), ("0.998", 3.0)]},
        **{"histogram_edges": [0.0, 2.0, 4.0], "histogram_counts": [44, 4]},
        **{"lof_neighbours": [5, 50], "lof_agreement": [0.25, 1.0]},
    }
    draft.rows(tables.SURVEYS, "ship", [span | survey])
    hour = np.arange(48.0)
    sailing = {"ground_speed_kn": hour / 4, "engine_speed_rpm": 60 + hour, "latitude_deg": 50.0}
    sailing |= {"longitude_deg": -hour / 4, "near_speed_change": hour >= 45}
    verdicts = {"score": hour, "is_anomaly": hour >= 44, "cluster": 1}
    draft.series(tables.SURVEY_SCORES, "ship", times, **sailing, **verdicts)
    pattern = {"day": day(0), "cluster": 1, "size": 4, "description": "high turbine inlet"}
    draft.rows(tables.SURVEY_PATTERNS, "ship", [pattern | {"near_speed_change": 0.75}])
    errors = [("last_value", "none", 4.0), ("gru", "all", 1.0), ("rnn", "targets", 6.0)]
    fixed = span | {"window_seconds": 600.0, "channel": EXHAUST, "is_target": True}
    study = [fixed | {"model": m, "feature_set": f, "mae": mae} for m, f, mae in errors]
    draft.rows(tables.STUDY, "ship", [*study, study[1] | {"is_target": False, "mae": 99.0}])
    logged = {"channel": EXHAUST, "coverage": 1.0, "out_of_range": 2, "grade": "good"}
    poor = {"day": day(1), "coverage": 0.5, "grade": "poor", "finding": "half is missing"}
    twin = [logged | own | {"channel": "cyl4_exhaust_temp_c"} for own in ({"day": day(0)}, poor)]
    draft.rows(tables.DATA_QUALITY, "ship", [logged | {"day": day(0)}, logged | poor, *twin])
    assert draft.report().failures == []

    page = visit(draft.lake, PAGE)
    assert "75% came within an hour of a change of speed, against 0%" in texts(page, "#survey p")[0]
    assert traces(page, "survey-histogram")["Windows"] == [(1, 44), (3, 4)]
    assert plot(page, "survey-histogram", "p => p.layout.shapes.map(s => s.x0)") == [2.5, 3]
    assert traces(page, "survey-agreement")["Single LOF"] == [(5, 25), (50, 100)]
    assert traces(page, "survey-speed-rpm")["Pattern 1"][0] == (104, 11)
    assert len(traces(page, "survey-speed-rpm")["Normal"]) == 44
    assert traces(page, "survey-route")["Pattern 1"][0] == (-11, 50)
    assert table(page, "#survey") == [["1", "4", "high turbine inlet", "–", "–", "75%"]]
    ratios = traces(page, "comparison")["Error ratio"]
    assert ratios == [(0.25, "GRU, all features"), (1.5, "RNN, targets only")]
    assert texts(page, "#quality > div tbody th") == [
        "Cylinder 3 exhaust 6 Jan 2026: half is missing; likewise 1 other"
    ]
    assert table(page, "#quality")[0][1:] == ["poor", "75%", "4", "–", "–", "–"]
