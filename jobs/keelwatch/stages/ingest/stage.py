"""Read the files that are new or changed, merge the days they share, and commit."""

from collections import defaultdict
from contextlib import suppress
from datetime import date

from keelwatch.config.location import Location
from keelwatch.lake.engine_files import Change, DataFile, EngineFiles
from keelwatch.lake.store import Record
from keelwatch.lake.tables import FILES, OVERLAPS, READINGS, VESSELS
from keelwatch.reading.channel_lists import may_be_channel_list
from keelwatch.reading.formats import may_need_channel_list
from keelwatch.reading.tags import TagMap, day_in_name
from keelwatch.spark.tasks import Failed
from keelwatch.stages.ingest.landing import LandedFile, list_landing
from keelwatch.stages.ingest.ledger import VesselLedger
from keelwatch.stages.ingest.merge import MergeJob, merge
from keelwatch.stages.ingest.parse import Parsed, ParseJob, parse
from keelwatch.stages.run import Outcome, Run
from keelwatch_udfs.engine.digests import digest

_DAYS_PER_MERGE = 8


def ingest(run: Run, landing_root: Location) -> Outcome:
    landing = list_landing(landing_root, run.scope)
    outcome = Outcome(
        notes=[f"{name} is in no ship's folder, so it was not read" for name in landing.strays]
    )
    known = defaultdict(list)
    for record in run.lake.records(FILES, run.scope.rows):
        known[record["vessel_id"]].append(record)
    landed: dict[str, list[LandedFile]] = {vessel_id: [] for vessel_id in landing.vessels}
    for file in landing.files:
        landed[file.vessel_id].append(file)
    ledgers = {v: VesselLedger(known[v], {f.path for f in files}) for v, files in landed.items()}

    jobs = [job for v, files in landed.items() for job in _pending(run, v, files, ledgers[v])]
    written: list[DataFile] = []
    for job, result in zip(jobs, run.tasks(f"reading {len(jobs)} files", parse, jobs), strict=True):
        if isinstance(result, Failed):
            _fail(outcome, job.file, result.reason)
            continue
        ledgers[job.file.vessel_id].take(result)
        written += result.fragments
        outcome.done += "status" in result.record
        outcome.notes += _remarks(job.file, result)

    for vessel_id, tags in {j.file.vessel_id: j.tags for j in jobs if j.is_remapped}.items():
        if count := ledgers[vessel_id].out_of_reach(tags.fingerprint()):
            outcome.notes.append(
                f"{vessel_id}: {count} archived files keep the settings that they were read with. "
                "Put them back in the landing folder to have them read again"
            )
    changes = _merged(run, ledgers, outcome)
    run.lake.commit(OVERLAPS, [overlaps for _, overlaps in changes])
    run.lake.commit(READINGS, [readings for readings, _ in changes])
    run.lake.put(VESSELS, [{"vessel_id": vessel_id} for vessel_id in landing.vessels])
    run.lake.put(FILES, [ledger.records[i] for ledger in ledgers.values() for i in ledger.changed])
    for spent in set(written) - {file for readings, _ in changes for file in readings.added}:
        (run.lake.root / READINGS.name / spent.path).delete()

    for file in landing.files:
        now = ledgers[file.vessel_id].current(file.path) if file.vessel_id in ledgers else None
        if now and now["status"] == "rejected":
            _fail(outcome, file, now["reason"])
    run.record_failures(["ingest"], outcome)
    return outcome


def _pending(
    run: Run, vessel_id: str, files: list[LandedFile], ledger: VesselLedger
) -> list[ParseJob]:
    tags, folder, jobs = TagMap(run.config, vessel_id), run.lake.root / READINGS.name, []
    lists = [file for file in files if may_be_channel_list(file.path)]
    locations = {file.path: file.location for file in lists}
    settings = tags.fingerprint()
    with_lists = settings + digest([(f.path, f.size, f.modified_at) for f in lists]) * bool(lists)
    for file in sorted(files, key=lambda file: (file.modified_at, file.path)):
        record = ledger.current(file.path)
        config_hash = with_lists if may_need_channel_list(file.path) else settings
        # A list that has been archived takes nothing back from the packages read with it.
        is_remapped = bool(record and not record["config_hash"].startswith(config_hash))
        if is_remapped or (record and _asked_again(run, record)):
            record = None
        if record and (record["size_bytes"], record["modified_at"]) == (
            file.size,
            file.modified_at,
        ):
            continue
        known_hash = record["content_hash"] if record else None
        jobs.append(ParseJob(file, tags, locations, config_hash, folder, known_hash, is_remapped))
    return jobs


def _asked_again(run: Run, record: Record) -> bool:
    if run.scope.first is None:
        return False
    return record["status"] == "rejected" or any(map(run.scope.redoes, record["days"] or ()))


def _merged(
    run: Run, ledgers: dict[str, VesselLedger], outcome: Outcome
) -> list[tuple[Change, Change]]:
    """Changes to readings and overlaps. A ship whose merge fails is left wholly pending."""
    if not any(ledger.fragments for ledger in ledgers.values()):
        return []
    readings, overlaps = run.lake.engine_files(READINGS), run.lake.engine_files(OVERLAPS)
    changes: dict[str, list[tuple[Change, Change]]] = defaultdict(list)
    jobs = []
    for vessel_id, ledger in ledgers.items():
        for engine, fragments in ledger.fragments.items():
            tables = [t(engine).around(fragments.keys()) for t in (readings, overlaps)]
            contested = []
            for day, new in sorted(fragments.items()):
                if len(new) > 1 or any(file.touches([day]) for t in tables for file in t.files):
                    contested.append(day)
                else:
                    changes[vessel_id].append((Change(added=new), Change()))
            for days in _batches(contested, tables):
                ranks = ledger.precedence(set(days))
                stored, shared = (table.around(days) for table in tables)
                jobs.append(
                    MergeJob(
                        stored,
                        shared,
                        {day: fragments[day] for day in days},
                        ledger.withdrawn,
                        ranks,
                    )
                )

    for job, result in zip(jobs, run.tasks("merging files", merge, jobs), strict=True):
        vessel_id = job.readings.engine.vessel_id
        if isinstance(result, Failed):
            outcome.fail("ingest", vessel_id, "new files", min(job.fragments), result.reason)
            ledgers.pop(vessel_id, None)
        else:
            changes[vessel_id].append(result)
    return [change for vessel_id in ledgers for change in changes[vessel_id]]


def _batches(days: list[date], tables: list[EngineFiles]) -> list[list[date]]:
    """Days to merge together. Only one task may rewrite a compacted file of several days."""
    if any(f.first_day != f.last_day and f.touches(days) for table in tables for f in table.files):
        return [days]
    return [days[i : i + _DAYS_PER_MERGE] for i in range(0, len(days), _DAYS_PER_MERGE)]


def _fail(outcome: Outcome, file: LandedFile, reason: str) -> None:
    day = None
    with suppress(ValueError):
        day = date.fromisoformat(day_in_name(file.path) or "")
    outcome.fail("ingest", file.vessel_id, file.path, day, reason)


def _remarks(file: LandedFile, parsed: Parsed) -> list[str]:
    record, remarks = parsed.record, []
    if record.get("status") == "stored" and record["rows_rejected"]:
        counts = f"{record['rows_rejected']:,} of {record['rows_read']:,}"
        remarks.append(f"{file.vessel_id}/{file.path}: {counts} rows left out: {record['reason']}")
    if tags := record.get("unmapped_tags"):
        some = ", ".join(tags[:3]) + (f" and {len(tags) - 3} more" if len(tags) > 3 else "")
        remarks.append(f"{file.vessel_id}: kept but not monitored, for want of a mapping: {some}")
    return remarks
