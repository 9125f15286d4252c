import re
from collections import Counter
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from functools import cache

import numpy as np
import pandas as pd
import pytest
import yaml

from keelwatch.stages.simulation import write_fleet
from keelwatch_udfs.simulation.faults import KINDS
from keelwatch_udfs.simulation.fleet import (
    Engine,
    Fault,
    Ship,
    plan_demo_fleet,
    plan_mixed_fleet,
    running_spans,
    simulate_days,
    tag_table,
    truth_table,
)
from keelwatch_udfs.simulation.sensors import SENSORS
from keelwatch_udfs.simulation.visibility import SHOWN_BY

TANKER, FERRY, DUAL_FUEL, BULK_CARRIER, COASTER, GAS_CARRIER = plan_mixed_fleet(6, 12, seed=0)
LEFT_OUT = ("ground", "water", "lat", "lon", "sea", "engine_room", "stern", "rudder", "fuel_return")
EVERY_SENSOR = tuple(f for f in SENSORS if f.endswith(("_c", "_bar", "mbar", "rpm", "mgl", "lph")))
ENGINE = Engine(
    "ME1",
    "two_stroke",
    cylinders=6,
    sensors=tuple(f for f in EVERY_SENSOR if not f.startswith((*LEFT_OUT, "gas", "pilot"))),
    turbochargers=2,
    air_coolers=2,
)
SHIP = Ship("ship", (ENGINE,), seed=3, start=date(2026, 1, 5), days=2)
ONSET = datetime(2026, 1, 5, 20, tzinfo=UTC)


@cache
def channels(ship, engine_id="ME1", interval_s=300):
    """One engine's readings by channel, in the channels' units, without lost signals."""
    # The default style has no conversions, and the style changes nothing else.
    ship = replace(ship, style="default")
    frame = pd.concat(simulate_days(ship, interval_s)).set_index("timestamp").tz_localize("UTC")
    tags = tag_table(ship).dropna(subset="channel").query("engine_id == @engine_id")
    frame = frame[tags["tag"]].set_axis(list(tags["channel"]), axis=1)
    return frame.mask(frame.isin([999, -9999, 32767]))


def moved_by(kind, size, component=None):
    fault = Fault(kind, ONSET, ONSET, size, component=component)
    moved = channels(replace(SHIP, faults=(fault,))) - channels(SHIP)
    return moved["2026-01-06":].median()


def hours_a_day(ship):
    spans = running_spans(ship)
    lengths = (spans["ended_at"] - spans["started_at"]).groupby(spans["engine_id"]).sum()
    return lengths / timedelta(hours=ship.days)


def test_thirty_ships_pair_every_kind_with_every_style():
    fleet = plan_mixed_fleet(30, 2, seed=4, faulty_share=0)
    assert len({(ship.kind, ship.style) for ship in fleet}) == 30
    assert [(e.engine_id, e.profile) for e in GAS_CARRIER.engines] == [
        ("ME1", "two_stroke_dual_fuel"),
        ("DG1", "dual_fuel"),
        ("DG2", "dual_fuel"),
    ]
    for ship in fleet:
        tags = tag_table(ship)
        assert tags["tag"].str.lower().str.replace(r"[\W_]", "", regex=True).is_unique
        assert not tags.dropna(subset="channel").duplicated(["engine_id", "channel"]).any()


def test_the_tanker_steams_slowly():
    rpm = channels(TANKER)["engine_speed_rpm"]
    at_sea = rpm[rpm.rolling("3h", center=True).min() > 40]
    assert 44 < at_sea.min() < at_sea.max() < 63


def test_generators_take_turns_and_start_cold():
    logs = [channels(TANKER, name) for name in ("DG1", "DG2", "DG3")]
    on_load = sum(log["power_kw"].fillna(0) > 0 for log in logs)
    assert (on_load == 1).mean() > 0.85
    assert (on_load == 0).mean() < 0.002
    assert hours_a_day(TANKER)[["DG1", "DG2", "DG3"]].between(3, 14).all()
    oil_c = logs[0].groupby(logs[0]["engine_speed_rpm"] > 0)["lube_oil_inlet_temp_c"].median()
    assert oil_c[True] - oil_c[False] > 4


@pytest.mark.parametrize("seed", range(4))
def test_a_ferry_runs_17_hours_a_day_on_short_crossings(seed):
    ferry = plan_mixed_fleet(2, 2, seed)[1]
    assert list(hours_a_day(ferry)) == pytest.approx([17, 17], abs=0.5)
    at_sea = channels(ferry, "ME2", 60)["load_pct"].ffill() > 40
    minutes = at_sea.groupby((~at_sea).cumsum()).sum()
    assert 34 <= minutes[minutes > 0].median() <= 45


@pytest.mark.parametrize(
    ("ship", "engine_id"), [(TANKER, "ME1"), (TANKER, "DG2"), (COASTER, "ME1")]
)
def test_running_spans_are_when_the_shaft_turns(ship, engine_id):
    rpm = channels(ship, engine_id)["engine_speed_rpm"].dropna()
    spans = running_spans(ship).query("engine_id == @engine_id")
    within = spans["started_at"].searchsorted(rpm.index) > spans["ended_at"].searchsorted(rpm.index)
    assert (within == (rpm > 0)).mean() > 0.995


def test_a_varying_speed_four_stroke_follows_its_propeller():
    rows = channels(COASTER).query("load_pct > 25")
    assert rows["load_pct"].corr(rows["engine_speed_rpm"] ** 3) > 0.85


def test_the_bulk_carrier_logs_hourly_whatever_is_asked():
    day = next(simulate_days(BULK_CARRIER, 10))
    assert day["timestamp"].diff().min() == timedelta(hours=1)
    assert len(day.columns) < 20


def test_gas_moves_exhaust_and_boost_and_all_but_stops_the_liquid_fuel():
    rows = channels(replace(DUAL_FUEL, days=30)).query("load_pct > 45").dropna()
    inputs = np.column_stack([np.vander(rows["load_pct"], 3), rows["fuel_mode"]])
    outputs = [rows["cyl1_exhaust_temp_c"], np.log(rows["scav_air_press_bar"].clip(0.1))]
    exhaust_k, boost = np.linalg.lstsq(inputs, np.column_stack(outputs))[0][-1]
    assert 25 < exhaust_k < 80
    assert -0.28 < np.expm1(boost) < -0.12
    by_mode = rows.groupby("fuel_mode").median()
    assert 0.004 < by_mode["fuel_flow_lph"][1] / by_mode["fuel_flow_lph"][0] < 0.02
    assert by_mode["gas_flow_kgh"][0] == 0 < by_mode["gas_flow_kgh"][1]


def test_parts_give_their_names_to_channels():
    assert {
        *("cyl3_pmax_bar", "main_bearing7_temp_c", "crosshead_bearing2_temp_c", "oil_mist_mgl"),
        *("thrust_bearing_temp_c", "tc2_turbine_inlet_temp_c", "air_cooler2_drop_mbar"),
    } < set(channels(SHIP))
    assert "cylb3_exhaust_temp_c" in set(tag_table(FERRY)["channel"])
    assert "turbine_inlet_temp_c" in set(tag_table(DUAL_FUEL)["channel"])


@pytest.mark.parametrize(
    ("style", "pattern"),
    [
        ("dotted", r"M/E No\.2 T/C REV"),
        ("instrument", r"ST4\d+ (Main Engine|ME) Speed \w+ 2 \[rpm\]"),
        ("camel", r"(mainEngine|me)/\w+2/speed"),
        ("terse", r"ME_TC2_(RPM|SPD)"),
        ("snake", r"(main_engine|me)\.\w+_2\.speed"),
    ],
)
def test_each_maker_has_its_style(style, pattern):
    tags = tag_table(replace(SHIP, style=style)).set_index("channel")["tag"]
    assert re.match(pattern, tags["tc2_turbo_speed_rpm"])


def test_a_value_is_in_the_unit_that_its_tag_states():
    ship = replace(SHIP, style="dotted")
    tag, _, _, unit = tag_table(ship).query("channel == 'lube_oil_inlet_press_bar'").iloc[0]
    assert (tag[-5:], unit) == ("(MPa)", "MPa")
    in_bar = channels(SHIP)["lube_oil_inlet_press_bar"].median()
    assert pd.concat(simulate_days(ship, 300))[tag].median() == pytest.approx(in_bar / 10, abs=1e-3)


@pytest.mark.parametrize(
    ("kind", "size", "component", "expected"),
    [
        ("exhaust_valve_leak", 60, "Cylinder 2", {"cyl2_pcomp_bar": (-14, -10)}),
        ("injector_dribbling", 60, "Cylinder 2", {"cyl2_pcomp_bar": (0, 0)}),
        (
            "worn_rings",
            -10,
            "Cylinder 2",
            {"cyl2_pcomp_bar": (-10.1, -9.9), "cyl2_exhaust_temp_c": (10, 25)},
        ),
        (
            "late_injection",
            -10,
            "Cylinder 2",
            {"cyl2_pmax_bar": (-10.1, -9.9), "cyl2_pcomp_bar": (0, 0)},
        ),
        ("liner_scuffing", 40, "Cylinder 2", {"cyl2_liner_temp_c": (37, 43)}),
        (
            "dead_cylinder",
            -160,
            "Cylinder 2",
            {
                "cyl2_exhaust_temp_c": (-161, -159),
                "cyl1_exhaust_temp_c": (9, 23),
                "cyl2_piston_oil_temp_c": (-4.2, -1.9),
            },
        ),
        (
            "scavenge_fire",
            80,
            "Cylinder 2",
            {"cyl2_under_piston_temp_c": (79, 81), "cyl2_exhaust_temp_c": (20, 48)},
        ),
        (
            "bearing_overheating",
            25,
            "Main bearing 5",
            {"main_bearing5_temp_c": (24.9, 25.1), "oil_mist_mgl": (0.3, 1.8)},
        ),
        (
            "bearing_overheating",
            8,
            "Thrust bearing",
            {"thrust_bearing_temp_c": (7.9, 8.1), "oil_mist_mgl": (0, 0)},
        ),
        (
            "turbocharger_bearing",
            10,
            "TC2",
            {"tc2_turbo_oil_outlet_temp_c": (9.9, 10.1), "tc1_turbo_oil_outlet_temp_c": (0, 0)},
        ),
        (
            "air_cooler_fouling",
            12,
            "Air cooler 2",
            {"air_cooler2_air_outlet_temp_c": (11.9, 12.3), "scav_air_temp_c": (5.9, 6.3)},
        ),
    ],
)
def test_a_fault_moves_its_own_part(kind, size, component, expected):
    moved = moved_by(kind, size, component)
    for channel, (low, high) in expected.items():
        assert low <= moved[channel] <= high, channel


@pytest.mark.parametrize(
    ("kind", "size", "component", "channel", "share"),
    [
        ("oil_pressure_loss", -60, None, "lube_oil_inlet_press_bar", -0.6),
        ("fuel_meter_drift", 5, None, "fuel_flow_lph", 0.05),
        ("air_cooler_air_side", 80, "Air cooler 1", "air_cooler1_drop_mbar", 0.8),
    ],
)
def test_a_fault_in_per_cent_scales_its_reading(kind, size, component, channel, share):
    healthy = channels(SHIP)["2026-01-06":][channel].median()
    assert moved_by(kind, size, component)[channel] / healthy == pytest.approx(share, rel=0.06)


def test_a_fouled_turbocharger_falls_behind_its_twin():
    moved = moved_by("turbocharger_fouling", -10, "TC2")
    assert moved["tc2_turbo_speed_rpm"] < moved["tc1_turbo_speed_rpm"] - 200 < -200
    assert moved["tc2_turbine_inlet_temp_c"] > moved["tc1_turbine_inlet_temp_c"] + 4


def test_surging_widens_the_spread_of_one_rotor():
    fault = Fault("turbocharger_surging", ONSET, ONSET, 6, component="TC1")
    faulty, healthy = (
        channels(ship)["2026-01-06":].diff().abs().median()
        for ship in (replace(SHIP, faults=(fault,)), SHIP)
    )
    assert faulty["tc1_turbo_speed_rpm"] > 2.5 * healthy["tc1_turbo_speed_rpm"]
    assert faulty["tc2_turbo_speed_rpm"] == healthy["tc2_turbo_speed_rpm"]


def test_every_kind_is_dealt_where_it_shows_and_while_its_engine_runs():
    fleet = plan_mixed_fleet(18, 70, seed=1, faulty_share=1, faults_per_engine=2)
    dealt = Counter(truth_table(fleet)["fault"])
    assert set(dealt) == set(KINDS) == set(SHOWN_BY)
    assert max(dealt.values()) <= 5
    for ship in fleet:
        spans = running_spans(ship)
        for fault in ship.faults:
            assert set(SHOWN_BY[fault.kind]) & set(ship.engine(fault.engine_id).sensors)
            assert fault.started_at >= datetime(2026, 2, 7, tzinfo=UTC)
            own = spans[spans["engine_id"] == fault.engine_id]
            assert (
                (own["started_at"] < fault.started_at) & (fault.started_at < own["ended_at"])
            ).any()
            times = own[["started_at", "ended_at"]].clip(fault.full_at, fault.ended_at)
            assert (times["ended_at"] - times["started_at"]).sum() >= timedelta(days=3)


def test_the_truth_table_names_parts_as_the_crew_does():
    fleet = plan_demo_fleet()
    truth = truth_table([*fleet, replace(SHIP, faults=(Fault("worn_rings", ONSET, ONSET, -5, 3),))])
    assert truth[["engine_id", "component", "cylinder"]].to_csv(index=False).split("\n")[1:-1] == [
        "ME1,Main bearing 5,",
        "DG2,,",
        "ME1,Cylinder B3,",
        "ME2,TC2,",
        "ME1,Cylinder 3,3",
    ]
    assert sum(len(ship.engines) for ship in fleet) == 8


def test_the_written_config_holds_the_true_engines_tags_and_units(tmp_path):
    write_fleet([replace(TANKER, days=1)], tmp_path, 3600, announce=lambda _: None)
    vessel = yaml.safe_load((tmp_path / "fleet.yaml").read_text("utf-8"))["vessels"]["ship-001"]
    assert list(vessel["engines"]) == ["ME1", "DG1", "DG2", "DG3"]
    assert vessel["engines"]["DG2"]["profile"] == "constant_speed"
    assert vessel["engines"]["ME1"]["tags"]["M/E SCAV. AIR PRESS. (MPa)"] == {
        "channel": "scav_air_press_bar",
        "unit": "MPa",
    }
    assert vessel["tags"]["SHIP SPEED (O.G.)"]["channel"] == "ground_speed_kn"


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (Fault("turbocharger_bearing", ONSET, ONSET, 9), "Choose its component from: TC1, TC2"),
        (Fault("oil_pressure_loss", ONSET, ONSET, -50, engine_id="DG1"), "no engine 'DG1'"),
    ],
)
def test_a_misplaced_fault_says_what_is_wrong(fault, message):
    with pytest.raises(ValueError, match=message):
        replace(SHIP, faults=(fault,))
