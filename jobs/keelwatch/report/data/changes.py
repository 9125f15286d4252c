"""The days on which alerts were raised, grew more severe or ended."""

from dataclasses import dataclass
from datetime import date

from keelwatch.lake.declaration import Record
from keelwatch_udfs.engine.severity import SEVERITIES


@dataclass(frozen=True)
class Change:
    alert_id: str
    day: date
    kind: str  # new, escalated or ended
    severity: str


def changes_in(snapshots: list[Record]) -> list[Change]:
    """`snapshots` are rows of gold/alert_days, each alert's in time order."""
    changes, levels = [], dict[str, int]()
    for row in snapshots:
        level, before = SEVERITIES.index(row["severity"]), levels.get(row["alert_id"])
        happened = {
            "new": before is None,
            "escalated": before is not None and level > before,
            "ended": row["ended_at"] is not None,
        }
        changes += [
            Change(row["alert_id"], row["day"], kind, row["severity"])
            for kind, did in happened.items()
            if did
        ]
        levels[row["alert_id"]] = level
    return changes
