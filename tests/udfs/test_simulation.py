from collections import Counter
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from functools import cache

import numpy as np
import pandas as pd
import pytest

from keelwatch_udfs.simulation.faults import DEFAULT_KINDS
from keelwatch_udfs.simulation.fleet import (
    Engine,
    Fault,
    Ship,
    plan_fleet,
    simulate_days,
    truth_table,
)
from keelwatch_udfs.simulation.voyage import plan_voyage

FUEL_FLOW = "ME1 FO FLOW HOUR INLET"
FUEL_DENSITY = "ME1 FO DENSITY INLET"
RPM = "ME1 RPM"
BOOST = "ME1 SCAV AIR PRESS"
FUEL_TEMP = "ME1 FO INLET TEMP"
FUEL_PRESSURE = "ME1 FO INLET PRESS"
JACKET_INLET = "ME1 JCW INLET TEMP"
JACKET_OUTLET = "ME1 JCW INLET OUTLET"
LUBE_TEMP = "ME1 LO INLET TEMP"
LUBE_PRESSURE = "ME1 LO INLET PRESS"
TURBO_OIL = "ME1 TC LO OUTLET TEMP"
TURBINE_INLET = "ME1 TC1 EXH INLET TEMP"
TURBINE_OUTLET = "ME1 TC1 EXH OUTLET TEMP"
CONTROL_ROOM_RPM = "ME1 RPM ECC"
LOAD = "ME1 LOAD"
PITCH = "ME1 PITCH"

ENGINE = Engine("ME1", "two_stroke", cylinders=5)
SHIP = Ship("ship", (ENGINE,), seed=3, start=date(2026, 1, 5), days=8)
PITCH_DRIVE = Engine("ME1", "constant_speed", 5, (*ENGINE.sensors, "load_pct", "pitch_pct"))
EXHAUSTS = [f"ME1 CYL{n} EXH GAS OUTLET TEMP" for n in range(1, 6)]
JACKETS = [JACKET_INLET, JACKET_OUTLET, *(f"ME1 CYL{n} CFW OUT TEMP" for n in range(1, 6))]
ONSET = datetime(2026, 1, 7, tzinfo=UTC)
FULL = ONSET + timedelta(days=2)
LONG_RUNS = [replace(SHIP, seed=seed, days=90) for seed in range(4)]


@cache
def logged(ship, interval_s):
    frame = pd.concat(simulate_days(ship, interval_s)).set_index("timestamp")
    return frame.tz_localize("UTC")


def valid(ship, interval_s=300):
    frame = logged(ship, interval_s)
    lost = frame.isin([999, -9999, 32767]).any(axis=1)
    return frame[~lost & (frame.filter(regex="TEMP|OUTLET|INLET PRESS|DENSITY") != 0).all(axis=1)]


@cache
def cruising(ship, interval_s=300):
    """Rows after four hours at sea speed, when the engine has warmed through."""
    frame = valid(ship, interval_s)
    warm = frame[BOOST].rolling("4h").min() > 0.3
    return frame[warm & (frame[[RPM, FUEL_FLOW]] > 0).all(axis=1)]


def change(fault, ship=SHIP):
    return (cruising(replace(ship, faults=(fault,))) - cruising(ship)).dropna()


def test_header_is_the_default_one():
    frame = next(simulate_days(SHIP, 600))
    cylinder = ["EXH GAS OUTLET TEMP", "PCO OUTLET TEMP", "CFW OUT TEMP"]
    engine = [
        *["FO FLOW HOUR INLET", "FO TOTALIZER INLET", "FO TEMP INLET", "FO DENSITY INLET", "RPM"],
        *["SCAV AIR PRESS", "FO INLET TEMP", "FO INLET PRESS", "JCW INLET TEMP"],
        *["JCW INLET OUTLET", "LO INLET TEMP", "LO INLET PRESS", "TC LO OUTLET TEMP"],
        *[f"CYL{n} {name}" for n in range(1, 6) for name in cylinder],
        *["TC1 EXH INLET TEMP", "TC1 EXH OUTLET TEMP", "RPM ECC", "SCAV AIR PRESS ECC"],
    ]
    navigation = ["GROUND SPEED", "LATITUDE", "LONGITUDE"]
    assert list(frame) == ["timestamp", *[f"ME1 {name}" for name in engine], *navigation]
    assert frame["timestamp"][0] == pd.Timestamp("2026-01-05")
    assert "ME1 CYL7 CFW OUT TEMP" in next(
        simulate_days(replace(SHIP, engines=(replace(ENGINE, cylinders=7),)), 600)
    )


def test_a_seed_fixes_the_fleet_and_its_data():
    assert plan_fleet(4, 60, 1) == plan_fleet(4, 60, 1) != plan_fleet(4, 60, 2)
    longer = pd.concat(simulate_days(replace(SHIP, days=10), 300)).set_index("timestamp")
    pd.testing.assert_frame_equal(longer.tz_localize("UTC")[:"2026-01-12"], logged(SHIP, 300))


def test_an_odd_interval_stays_regular_over_midnight():
    days = list(simulate_days(replace(SHIP, days=2), 7))
    assert [set(day["timestamp"].dt.day) for day in days] == [{5}, {6}]
    assert days[1]["timestamp"].iloc[0] - days[0]["timestamp"].iloc[-1] == pd.Timedelta("7s")


def test_every_interval_samples_the_same_voyage_with_the_same_noise():
    ship = replace(SHIP, days=2)
    fine, coarse = valid(ship, 1), valid(ship, 120)
    gap = (coarse - fine).dropna()
    assert gap["LATITUDE"].abs().max() < 1e-4
    assert gap[EXHAUSTS[0]].mean() == pytest.approx(0, abs=0.2)
    # Samples two minutes apart are as good as independent, at either interval.
    at_sea = [frame.loc["2026-01-06", EXHAUSTS[0]] for frame in (fine, coarse)]
    assert at_sea[0].diff(120).std() == pytest.approx(at_sea[1].diff().std(), rel=0.2)


@pytest.mark.parametrize(
    ("load", "boost", "exhaust", "turbine_in", "turbine_out", "piston_oil", "turbo_oil"),
    [(0.5, 1.05, 300, 345, 260, 53, 60), (0.75, 1.85, 315, 365, 238, 56, 68)],
)
def test_two_strokes_follow_the_load_table(
    load, boost, exhaust, turbine_in, turbine_out, piston_oil, turbo_oil
):
    fleet = pd.concat(cruising(ship) for ship in LONG_RUNS)
    rows = fleet[(fleet[BOOST] - boost).abs() < 0.08].mean()
    assert rows[RPM] == pytest.approx(127 * load ** (1 / 3), rel=0.05)
    fuel_kg_h = rows[FUEL_FLOW] * rows[FUEL_DENSITY] / 1000
    assert fuel_kg_h == pytest.approx(5 * 1580 * load * 0.171, rel=0.2)
    gas = [rows[EXHAUSTS].mean(), rows[TURBINE_INLET], rows[TURBINE_OUTLET]]
    assert gas == pytest.approx([exhaust, turbine_in, turbine_out], abs=15)
    oil = [rows["ME1 CYL1 PCO OUTLET TEMP"], rows[TURBO_OIL]]
    assert oil == pytest.approx([piston_oil, turbo_oil], abs=4)


def test_a_constant_speed_engine_takes_its_load_from_pitch():
    ship = replace(SHIP, engines=(PITCH_DRIVE,), days=60)
    frame = valid(ship)
    running = frame[frame[RPM] > 0]
    assert running[RPM].std() < 2
    assert running[LOAD].corr(running[PITCH] ** 3) > 0.9
    rows = running[(running[LOAD] - 75).abs() < 2].mean()
    assert rows[BOOST] == pytest.approx(3.3 - 1.013, rel=0.1)
    assert rows[TURBINE_OUTLET] == pytest.approx(307, abs=25)
    assert [rows[JACKET_OUTLET], rows[LUBE_TEMP]] == pytest.approx([90, 65], abs=3)


def test_positions_agree_with_ground_speed_across_the_date_line():
    frame = valid(replace(SHIP, route="yokohama_los_angeles", days=45))
    longitude = frame["LONGITUDE"]
    assert -180 <= longitude.min() < -179.9
    assert 179.9 < longitude.max() <= 180
    east = ((longitude.diff() + 180) % 360 - 180) * np.cos(np.radians(frame["LATITUDE"]))
    hours = frame.index.to_series().diff().dt.total_seconds() / 3600
    knots = 60 * np.hypot(east, frame["LATITUDE"].diff()) / hours
    assert knots.max() < 20
    assert (knots - frame["GROUND SPEED"]).abs().quantile(0.95) < 0.6
    assert 0.03 < (frame[RPM] == 0).mean() < 0.4


def test_the_tropics_raise_the_exhaust_at_the_same_rpm():
    rows = cruising(LONG_RUNS[0])
    inputs = np.column_stack([np.ones(len(rows)), rows[RPM], rows["LATITUDE"] ** 2])
    *_, per_square_degree = np.linalg.lstsq(inputs, rows[EXHAUSTS].mean(axis=1))[0]
    assert 15 < -per_square_degree * (50**2 - 5**2) < 55


def test_weather_draught_and_fouling_move_the_load_at_a_given_rpm():
    rows = pd.concat(cruising(ship).assign(seed=ship.seed) for ship in LONG_RUNS)
    effort = np.log(rows[FUEL_FLOW] * rows[FUEL_DENSITY] / rows[RPM] ** 3)
    assert effort.groupby(rows["seed"]).std().between(0.025, 0.12).all()


def test_a_changeover_moves_fuel_temperature_density_and_pressure():
    rows = cruising(LONG_RUNS[0])
    on_gas_oil = rows[FUEL_TEMP] < 85
    moved = rows[on_gas_oil].median() - rows[~on_gas_oil].median()
    assert moved[FUEL_TEMP] == pytest.approx(-90, abs=10)
    assert moved[FUEL_DENSITY] == pytest.approx(-70, abs=25)
    assert moved[FUEL_PRESSURE] == pytest.approx(-0.4, abs=0.12)


def test_some_baselines_lack_a_changeover_or_a_later_cruising_speed():
    runs = [(cruising(ship)[:"2026-02-03"], cruising(ship)["2026-02-04":]) for ship in LONG_RUNS]
    assert any(old[FUEL_TEMP].min() > 100 > new[FUEL_TEMP].min() for old, new in runs)
    # Quantiles, because every arrival passes briefly through the low speeds.
    slowest = [[rows[RPM].quantile(0.01) for rows in run] for run in runs]
    assert any(new < old - 8 for old, new in slowest)


def test_cylinder_offsets_are_wide_vary_with_load_and_wander():
    rows = cruising(LONG_RUNS[1])
    offsets = rows[EXHAUSTS].sub(rows[EXHAUSTS].mean(axis=1), axis=0)
    assert 28 < np.ptp(offsets.mean()) < 62
    slope, level = np.polyfit(rows[BOOST], offsets, 1)
    assert np.ptp(slope) > 4
    unexplained = offsets - level - np.outer(rows[BOOST], slope)
    assert unexplained.resample("1D").mean().std().between(0.7, 3).all()


def test_oil_warms_up_more_slowly_than_boost_rises():
    full_away = SHIP.time_at(plan_voyage(SHIP).passages[0].full_away_s)
    frame = valid(SHIP, 60)
    later = frame.asof(full_away + timedelta(hours=5)) - frame.asof(full_away)
    assert later[BOOST] == pytest.approx(0, abs=0.1)
    assert later[LUBE_TEMP] > 0.5
    assert later[JACKET_OUTLET] > 1.5


def test_noise_is_autocorrelated_and_quantised():
    exhaust = valid(replace(SHIP, days=2), 1).loc["2026-01-06", EXHAUSTS[0]]
    assert 0.15 < exhaust.diff().std() < 0.6 * exhaust.diff(60).std()
    assert (exhaust == exhaust.round(1)).all()


def test_the_logger_drops_rows_and_writes_every_sentinel():
    frames = [logged(ship, 300) for ship in LONG_RUNS]
    assert all(0.98 < len(frame) / (90 * 288) < 1 for frame in frames)
    temperatures = pd.concat(frames).filter(like="TEMP").to_numpy()
    assert set(temperatures[(temperatures < 5) | (temperatures > 600)]) == {0, 999, -9999, 32767}


def gas_path(exhausts):
    mean = np.mean(exhausts)
    turbine = {TURBINE_INLET: mean, TURBINE_OUTLET: 0.83 * mean}
    return {tag: k for tag, k in zip(EXHAUSTS, exhausts, strict=True) if k} | turbine


@pytest.mark.parametrize(
    ("kind", "size", "place", "expected"),
    [
        ("exhaust_valve_leak", 40, {"cylinder": 2}, gas_path([0, 40, 0, 0, 0])),
        ("injector_dribbling", 20, {"cylinder": 5}, gas_path([0, 0, 0, 0, 20])),
        ("jacket_cooling_weak", 6, {}, dict.fromkeys(JACKETS, 6)),
        ("jacket_cooling_strong", -9, {}, dict.fromkeys(JACKETS, -9)),
        ("lube_oil_filter_clogged", -0.4, {}, {LUBE_PRESSURE: -0.4}),
        ("sensor_drift", 30, {"tag": EXHAUSTS[1]}, {EXHAUSTS[1]: 30}),
    ],
)
@pytest.mark.parametrize("engine", [ENGINE, PITCH_DRIVE])
def test_a_fault_moves_its_symptoms_and_nothing_else(kind, size, place, expected, engine):
    moved = change(Fault(kind, ONSET, FULL, size, **place), replace(SHIP, engines=(engine,)))
    assert (moved[:ONSET] == 0).all(axis=None)
    at_full_size = moved[FULL:].mean()
    assert at_full_size[at_full_size != 0].to_dict() == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize(
    ("kind", "size", "boost_share", "exhaust_k"),
    [
        ("air_cooler_fouling", 10, (0.002, 0.02), (9, 16)),
        ("turbocharger_fouling", -15, (-0.155, -0.145), (32, 48)),
        ("air_filter_clogged", -6, (-0.065, -0.055), (1.2, 5.4)),
    ],
)
def test_air_faults_move_boost_and_every_exhaust(kind, size, boost_share, exhaust_k):
    moved = change(Fault(kind, ONSET, FULL, size))[FULL:].mean()
    boost = cruising(SHIP)[FULL:][BOOST].mean()
    assert boost_share[0] < moved[BOOST] / boost < boost_share[1]
    assert moved[[*EXHAUSTS, TURBINE_INLET]].between(*exhaust_k).all()
    less_drop = moved[TURBINE_OUTLET] > moved[TURBINE_INLET]
    assert less_drop == (kind == "turbocharger_fouling")


def test_no_two_engines_share_a_fault_pattern():
    blow_by = Fault("ring_blow_by", ONSET, ONSET, 20, cylinder=2)
    blocked = Fault("injector_blocked", ONSET, ONSET, -40, cylinder=2)
    ships = [replace(SHIP, seed=seed, days=5) for seed in range(8)]
    hot = pd.DataFrame(change(blow_by, ship)[ONSET:].mean() for ship in ships)
    assert list(hot[EXHAUSTS[1]]) == pytest.approx([20] * 8, abs=0.5)
    assert hot["ME1 CYL2 PCO OUTLET TEMP"].between(2.4, 5.7).all()
    assert np.ptp(hot["ME1 CYL2 PCO OUTLET TEMP"]) > 1.5
    assert np.ptp(hot["ME1 CYL2 CFW OUT TEMP"]) > 1
    cold = pd.DataFrame(change(blocked, ship)[ONSET:].mean() for ship in ships)
    assert list(cold[EXHAUSTS[1]]) == pytest.approx([-40] * 8, abs=1)
    assert cold[EXHAUSTS[0]].between(1.8, 7.2).all()


def test_no_two_engines_answer_warm_air_alike():
    engine = replace(ENGINE, sensors=(*ENGINE.sensors, "power_kw", "intake_air_temp_c"))
    slopes = []
    for seed in range(8):
        rows = cruising(replace(SHIP, engines=(engine,), seed=seed, days=25), 600)
        power = rows["ME1 power_kw"] / 1000
        inputs = np.column_stack([np.vander(power, 4), rows["ME1 intake_air_temp_c"]])
        slopes.append(np.linalg.lstsq(inputs, rows[EXHAUSTS].mean(axis=1))[0][-1])
    assert 0.7 < min(slopes) < 1.4
    assert 1.9 < max(slopes) < 2.8


def test_noise_has_heavy_tails():
    steps = valid(replace(SHIP, days=2), 10).loc["2026-01-06", FUEL_PRESSURE].diff()
    # Normal noise passes four standard deviations once in 16,000 samples.
    assert 0.0005 < (steps.abs() > 4 * steps.std()).mean() < 0.01


def test_cavitation_widens_the_spread_but_not_the_mean():
    fault = Fault("pump_cavitation", ONSET, ONSET, 4, tag=FUEL_PRESSURE)
    faulty, healthy = (
        cruising(ship)[ONSET:][FUEL_PRESSURE] for ship in (replace(SHIP, faults=(fault,)), SHIP)
    )
    assert faulty.mean() == pytest.approx(healthy.mean(), abs=0.01)
    assert faulty.diff().std() / healthy.diff().std() == pytest.approx(4, rel=0.15)


def test_a_stuck_sensor_holds_one_value_for_days():
    fault = Fault("sensor_stuck", ONSET, ONSET, 0, tag=EXHAUSTS[0])
    held = valid(replace(SHIP, faults=(fault,)))[ONSET:][EXHAUSTS[0]]
    assert set(held) == {valid(SHIP).loc[ONSET, EXHAUSTS[0]]}
    assert (change(fault).drop(columns=EXHAUSTS[0]) == 0).all(axis=None)


def test_a_fault_grows_linearly_and_ends_with_its_repair():
    repair = FULL + timedelta(days=2)
    fault = Fault("lube_oil_filter_clogged", ONSET, FULL, -0.6, ended_at=repair)
    moved = (valid(replace(SHIP, faults=(fault,))) - valid(SHIP))[LUBE_PRESSURE]
    daily = [moved.asof(ONSET + timedelta(days=day)) for day in range(6)]
    assert daily == pytest.approx([0, -0.3, -0.6, -0.6, 0, 0], abs=0.011)


def test_faults_are_dealt_evenly_start_at_sea_and_are_repaired_in_port():
    fleet = plan_fleet(13, 100, 5, faulty_share=1, faults_per_ship=2)
    truth = truth_table(fleet)
    assert Counter(truth["fault"]) == dict.fromkeys(DEFAULT_KINDS, 2)
    assert truth["started_at"].min() >= pd.Timestamp("2026-02-07", tz="UTC")
    assert truth["full_at"].max() < pd.Timestamp("2026-04-12", tz="UTC")
    assert 0 < truth["ended_at"].count() < len(truth)
    pairs = [ship.faults for ship in fleet]
    assert any(a.ended_at is None or a.ended_at > b.started_at for a, b in pairs)
    assert all(a.cylinder is None or a.cylinder != b.cylinder for a, b in pairs)
    for ship in fleet[:3]:
        rpm = logged(ship, 600)[CONTROL_ROOM_RPM]
        assert all(rpm.asof(fault.started_at) > 70 for fault in ship.faults)
        assert all(rpm.asof(fault.ended_at) == 0 for fault in ship.faults if fault.ended_at)


def test_chosen_kinds_come_in_order_and_small_means_small():
    kinds = ["injector_blocked", "lube_oil_filter_clogged", "sensor_stuck"]
    truth = truth_table(plan_fleet(4, 60, 2, kinds=kinds, size="small"))
    assert list(truth["fault"]) == kinds
    assert list(truth["size"]) == pytest.approx([-23, -0.22, 0], rel=0.14)
    assert list(truth["unit"][:2]) == ["K", "bar"]
    assert list(truth["tag"].notna()) == [False, False, True]
    assert list(truth["full_at"] == truth["started_at"]) == [True, False, True]


def test_a_short_run_has_an_empty_truth_table_with_the_usual_types():
    truth = truth_table(plan_fleet(4, 20, 1))
    assert truth.empty
    assert truth.dtypes.equals(truth_table(plan_fleet(2, 60, 1)).dtypes)
    assert str(truth["ended_at"].dt.tz) == "UTC"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plan_fleet(0, 10, 1), "ships must be at least 1"),
        (lambda: plan_fleet(2, 10, 1, faulty_share=2), "faulty_share"),
        (lambda: plan_fleet(2, 10, 1, kinds=["rust"]), "Unknown fault 'rust'"),
        (lambda: plan_fleet(1, 60, 1, faults_per_ship=12), "Lower faults_per_ship"),
        (lambda: simulate_days(SHIP, 3601), "from 1 to 3600"),
        (lambda: Fault("ring_blow_by", ONSET, FULL, 20), "needs a cylinder"),
        (
            lambda: change(Fault("ring_blow_by", ONSET, FULL, 20, cylinder=6)),
            "Cylinder 6, which ME1 lacks",
        ),
        (lambda: change(Fault("sensor_drift", ONSET, FULL, 5, tag="X")), "lacks"),
    ],
)
def test_bad_arguments_say_what_is_wrong(call, message):
    with pytest.raises(ValueError, match=message):
        call()
