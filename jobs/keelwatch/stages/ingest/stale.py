"""The task that finds which of one ship's stored files today's tags would map otherwise."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from itertools import pairwise

from keelwatch.lake.declaration import Record
from keelwatch.lake.engine_files import EngineFiles, EngineKey, midnight
from keelwatch.lake.tables.bronze import NO_ENGINE
from keelwatch.planning.mapping import Remapping, Stated, from_json, inferred, remapping
from keelwatch.planning.sources import is_final, with_rows
from keelwatch.reading.tags import TagMap

_DAY = timedelta(days=1)

Break = tuple[EngineKey, str, datetime]  # at which a channel's reading changes


@dataclass(frozen=True)
class StaleJob:
    ledger: EngineFiles
    expired: dict[str, EngineFiles]  # by engine
    tags: TagMap
    settings_hash: str
    format_1: tuple[TagMap, str] | None  # the tags at the lake's upgrade, and their digest


@dataclass
class Stale:
    movable: list[tuple[Record, Remapping]] = field(default_factory=list)
    settled: list[Record] = field(default_factory=list)  # nothing can or need be done to them
    archived: int = 0
    stuck: int = 0
    # No model may span these: around days that are final, and around those of stuck files.
    final_breaks: set[Break] = field(default_factory=set)
    stuck_breaks: set[Break] = field(default_factory=set)


def find_stale(job: StaleJob) -> Stale:
    files, stale = job.ledger.records(), Stale()
    holding = {file["file_id"] for file in with_rows(files)}
    listings = {file["mapping"] for file in files if file["mapping"]}
    seen = {m.stated for listing in listings for m in from_json(listing)}
    expired = {name: set(own.read()["day"].to_pylist()) for name, own in job.expired.items()}
    final: dict[tuple[str, str], set[date]] = defaultdict(set)
    stuck: dict[tuple[str, str], set[date]] = defaultdict(set)
    plans: dict[str, Remapping | None] = {}
    for file in files:
        alike = str([file[n] for n in ("mapping", "channels", "unmapped_tags", "config_hash")])
        if file["days"] and alike not in plans:
            plans[alike] = _plan(job, file, seen)
        plan, holds_rows = plans[alike] if file["days"] else None, file["file_id"] in holding
        is_stuck = holds_rows and plan is not None and not plan.is_possible
        is_checked = (file["mapped_with"] or file["config_hash"]).startswith(job.settings_hash)
        if plan and plan.is_possible:
            stale.movable.append((file, plan))
        elif not is_checked and not (plan and plan.awaits_units):
            stale.settled.append(file)
        stale.archived += holds_rows and not is_stuck and not is_checked
        stale.stuck += is_stuck
        for owner, channel in plan.misread if plan and holds_rows else ():
            for engine_id in {owner} if owner else set(file["engine_ids"]) - {NO_ENGINE}:
                gone = expired.get(engine_id, set())
                final[engine_id, channel] |= {day for day in file["days"] if is_final(day, gone)}
                stuck[engine_id, channel].update(file["days"] if is_stuck else ())
    days = sorted({day for file in files for day in file["days"] or ()})
    stale.final_breaks = _breaks(job.ledger.engine.vessel_id, final, days)
    stale.stuck_breaks = _breaks(job.ledger.engine.vessel_id, stuck, days)
    return stale


def _plan(job: StaleJob, file: Record, seen: set[Stated]) -> Remapping | None:
    if file["mapping"]:
        return remapping(file, from_json(file["mapping"]), job.tags)
    if job.format_1 and file["config_hash"].startswith(job.format_1[1]):
        stored, guessed = inferred(file, job.format_1[0], job.tags, seen)
        return remapping(file, stored, job.tags, guessed)
    return None


def _breaks(
    vessel_id: str, misread: dict[tuple[str, str], set[date]], days: list[date]
) -> set[Break]:
    return {
        (EngineKey(vessel_id, engine_id), channel, midnight(day + _DAY))
        for (engine_id, channel), old in misread.items()
        for day, following in pairwise([*days, date.max])
        if (day in old) != (following in old)
    }
