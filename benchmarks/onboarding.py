"""How much of a ship `inspect` maps alone, on tags/, gunnerus/ and ship_fuel/ in the data folder.

The expected mappings are model-labelled, and these files were also used in development.
"""

import argparse
import re
from collections import Counter
from pathlib import Path

from keelwatch.config.location import Location
from keelwatch.reading.inspection.onboarding import onboard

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


def verdict(row: dict) -> str:
    right = expected(row["tag"])
    if not row["channel"] or row["channel"].startswith("tag_"):
        return "missed" if right else "rightly left out"
    return "right" if (row["engine_id"], row["channel"]) == right else "wrong"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    for ship in SHIPS:
        draft, found = onboard(Location.parse(str(data / ship)))
        verdicts = {row["tag"]: verdict(row) for row in found.tags()}
        counts = Counter(verdicts.values())
        figures = (f"{counts[v]} {v}" for v in ("right", "wrong", "missed", "rightly left out"))
        print(f"{ship}: {len(verdicts)} tags, {', '.join(figures)}")
        for engine_id, engine in draft.vessel["engines"].items():
            print(f"  {engine_id}: {engine['profile']}")
        for tag, outcome in verdicts.items():
            if outcome in ("wrong", "missed"):
                print(f"  {outcome}: {tag}")


if __name__ == "__main__":
    main()
