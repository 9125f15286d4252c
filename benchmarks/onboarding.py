"""How much `inspect` maps alone: of a simulated fleet, and of the ships in the data folder.

Those are tags/, gunnerus/ and ship_fuel/. Their expected mappings are model-labelled, and they were
also used in development.
"""

import argparse
import re
import tempfile
from collections import Counter
from pathlib import Path

from common import Verdicts
from keelwatch.config.location import Location
from keelwatch.reading.inspection.onboarding import onboard
from keelwatch.reading.tags import TagMap
from keelwatch.stages.simulation import write_fleet
from keelwatch_udfs.engine.units import conversion
from keelwatch_udfs.simulation.fleet import plan_mixed_fleet, tag_table

SHIPS = ("tags/tanker.csv", "tags/bulker.csv", "gunnerus", "ship_fuel")
SHIP_WIDE = {
    r"OVER GROUND|SHIP SPEED|SpeedKnots|Gps": "ground_speed_kn",
    r"Speedlog": "water_speed_kn",
    r"ROOM": "engine_room_temp_c",
    r"^SW": "sea_water_temp_c",
}
# The first that is found in a tag, less its dots and slashes, is right. None: it has no channel.
RULES = {
    r"hcx|KmHr|Consump2|Tot\d|Aux": None,
    r"(?:CYL |NO|exhaust_temperature)(\d)(?:.*EXH|$)": r"cyl\1_exhaust_temp_c",
    r"(?:CYL |NO)(\d).*PCO ": r"cyl\1_piston_oil_temp_c",
    r"(?:CYL |NO)(\d).*JCF?W": r"cyl\1_cooling_water_temp_c",
    r"CYL (\d) (PMAX|PCOMP)": r"cyl\1_\2_bar",
    r"CYL (\d) LINER": r"cyl\1_liner_temp_c",
    r"BEARING (\d)": r"main_bearing\1_temp_c",
    r"COOLER (\d)": r"air_cooler\1_drop_mbar",
    r"(TC\d?) EXH.* (IN|OUT)LET": r"\1_turbine_\2let_temp_c",
    r"(TC\d?) R": r"\1_turbo_speed_rpm",
    r"(TC\d?) LO": r"\1_turbo_oil_outlet_temp_c",
    r"(SCAV|CHARGE).*PRESS|boost": "scav_air_press_bar",
    r"SCAV|CHARGE": "scav_air_temp_c",
    r"LO .*PRESS|oil_press": "lube_oil_inlet_press_bar",
    r"LO .*TEMP|oil_temp": "lube_oil_inlet_temp_c",
    r"FO .*PRESS": "fuel_inlet_press_bar",
    r"FO .*TEMP": "fuel_inlet_temp_c",
    r"JCF?W INLET": "jacket_inlet_temp_c",
    r"JCW|HT FW|coolant": "jacket_outlet_temp_c",
    r"FLOW|fuel_cons": "fuel_flow_lph",
    r"Consump1": "fuel_flow_kgh",
    r"RPM|REVOLUTION|rpm|_speed": "engine_speed_rpm",
    r"POWER|Power|_load": "power_kw",
    r"TORQUE|Torque": "torque_knm",
    r"LOAD": "load_pct",
    r"INDEX": "fuel_index_pct",
    r"MIST": "oil_mist_mgl",
    r"THRUST": "thrust_bearing_temp_c",
}


def expected(tag: str) -> tuple[str, str] | None:
    """The engine and the channel."""
    text = re.sub(r"[./]", "", tag)
    for pattern, shared in SHIP_WIDE.items():
        if re.search(pattern, text):
            return "all", shared
    engine = re.search(r"DG\d|Engine\d", text)
    for pattern, channel in RULES.items():
        if match := re.search(pattern, text):
            name = channel and match.expand(channel).lower().removeprefix("tc_")
            return (engine[0] if engine else "ME1", name) if name else None
    raise ValueError(f"no rule covers {tag!r}")


def verdict(engine_id: str | None, channel: str | None, right: tuple[str, str] | None) -> str:
    if not channel or channel.startswith("tag_"):
        is_misplaced = channel and right and engine_id != right[0]
        return "wrong" if is_misplaced else "missed" if right else "without a channel"
    return "right" if (engine_id, channel) == right else "wrong"


def shown(name: str, outcomes: dict[str, str]) -> Counter[str]:
    counts = Counter(outcomes.values())
    figures = (f"{counts[v]} {v}" for v in ("right", "wrong", "missed", "without a channel"))
    print(f"{name}: {len(outcomes)} tags, {', '.join(figures)}")
    for tag, outcome in outcomes.items():
        if outcome in ("wrong", "missed"):
            print(f"  {outcome}: {tag}")
    return counts


def of_files(path: Path) -> Counter[str]:
    rows = onboard(Location.parse(path))[1].tags()
    outcomes = {r["tag"]: verdict(r["engine_id"], r["channel"], expected(r["tag"])) for r in rows}
    return shown(path.name, outcomes)


def of_simulated_fleet(seed: int) -> Counter[str]:
    """Thirty ships pair every kind with every style. A wrong unit makes a tag wrong."""
    ships, outcomes, profiles = plan_mixed_fleet(30, 5, seed, faulty_share=0), {}, []
    with tempfile.TemporaryDirectory() as scratch:
        write_fleet(ships, Path(scratch), 300, announce=lambda _: None)
        for ship in ships:
            name = ship.vessel_id
            config = onboard(Location.parse(Path(scratch, "landing", name)))[0].config()
            tags = TagMap(config, name)
            profiles += [config.profile_name(name, e.engine_id) == e.profile for e in ship.engines]
            for tag, engine_id, channel, unit in tag_table(ship).itertuples(index=False):
                to, right = tags.destination(tag, None), channel and (engine_id or "all", channel)
                outcome = verdict(to.engine_id or "all", to.channel, right)
                if outcome == "right":
                    stored = tags.profile(engine_id or ship.engine_id).channel(channel).unit
                    outcome = "right" if to.conversion == conversion(unit, stored) else "wrong"
                outcomes[f"{name} {tag}"] = outcome
    print(f"simulated: {sum(profiles)} of {len(profiles)} engines get their true profile")
    return shown("simulated", outcomes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--seed", type=int, default=90)
    options, verdicts = parser.parse_args(), Verdicts()
    results = {"simulated": of_simulated_fleet(options.seed)}
    if options.data:
        results |= {ship: of_files(options.data / ship) for ship in SHIPS}
    for name, counts in results.items():
        share = counts["right"] / (counts.total() - counts["without a channel"])
        verdicts.at_least(f"Share mapped rightly, {name}", share, 0.95)
        verdicts.at_most(f"Mapped wrongly, {name}", counts["wrong"], 0)
    verdicts.exit()


if __name__ == "__main__":
    main()
