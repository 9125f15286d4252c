"""A first config for a ship. Each guess stands as a comment, for a person to check."""

import json
import re

import numpy as np

from keelwatch.reading.inspection.files import Inspection


def _quoted(text: str) -> str:
    """JSON's strings are YAML's too, once characters that YAML takes for line ends are escaped."""
    quoted = json.dumps(text, ensure_ascii=False)
    return re.sub("[\x7f-\x9f\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", quoted)


def starter_config(found: Inspection) -> str:
    vessel, tags = found.config.vessel(found.vessel_id), found.tags()
    lines = [
        "# Lines that start with # are guesses or questions. Check each, then remove its #.",
        "vessels:",
        f"  {_quoted(found.vessel_id)}:",
        f"    profile: {_quoted(vessel.profile)}  # two_stroke, constant_speed or generic",
        f"    time_zone: {vessel.time_zone}  # of times that do not state their own",
    ]
    for setting, choices in found.needs.items():
        lines.append(
            f"    # {setting}: {_quoted(choices[0])}  # needed; or {', '.join(choices[1:])}"
        )
    if hold := _hold_minutes(found):
        lines.append(f"    # hold: {hold}min  # if values are logged only when they change")
    open_tags = {row["tag"]: None for row in tags if row["values"] and not row["channel"]}
    if open_tags:
        lines += [
            "    # For several engines, put each one's tags under engines: <id>: tags:",
            "    tags:",
        ]
    for tag, guess in open_tags.items():
        lines.append(f"      # {_quoted(tag)}: {guess or 'CHANNEL'}")
    return "\n".join(lines) + "\n"


def _hold_minutes(found: Inspection) -> int | None:
    """Uneven gaps suggest logging on change, and the longest is then the heartbeat."""
    spans = [
        np.quantile(seen.gaps, [0.25, 0.95]) for seen in found.seen.values() if len(seen.gaps) > 10
    ]
    uneven = [long for short, long in spans if long > 3 * short]
    return int(np.ceil(2 * max(uneven) / 60)) if 3 * len(uneven) > len(spans) else None
