"""Read the files that are new or changed, merge the days they share, and commit."""

from collections import defaultdict
from contextlib import suppress
from datetime import date

from keelwatch.config.location import Location
from keelwatch.lake.engine_files import Change, EngineFiles, EngineKey
from keelwatch.lake.snapshot import Snapshot
from keelwatch.lake.tables import FILES, OVERLAPS, READINGS, VESSELS
from keelwatch.queries.bookmarks import Bookmarks
from keelwatch.reading.tags import TagMap, day_in_name
from keelwatch.spark.tasks import Failed
from keelwatch.stages.ingest.landing import LandedFile, list_vessels
from keelwatch.stages.ingest.ledger import Entered, EntryJob, enter
from keelwatch.stages.ingest.merge import MergeJob, merge
from keelwatch.stages.ingest.parse import Parsed, ParseJob, parse
from keelwatch.stages.ingest.scan import ScanJob, scan
from keelwatch.stages.run import Outcome, Run

_DAYS_PER_MERGE = 8
_NEW_FILES = "new files"


def ingest(run: Run, landing: Location) -> Outcome:
    vessels, strays = list_vessels(landing, run.scope)
    outcome = Outcome(notes=[f"{s} is in no ship's folder, so it was not read" for s in strays])
    ledgers = run.lake.engine_files(FILES)
    jobs = _pending(run, landing, vessels, ledgers, outcome)
    parsed = _parsed(run, jobs, outcome)
    entered = _entered(run, landing, ledgers, parsed, outcome)
    changes = _merged(run, entered, outcome)

    bookmarks = Bookmarks(run.lake)
    for engine, day in (pair for own in entered.values() for pair in own.changed_from.items()):
        bookmarks.prepare[engine] = bookmarks.prepare[engine].back_to(day)
    bookmarks.save()
    run.lake.commit(OVERLAPS, [overlaps for _, overlaps in changes])
    run.lake.commit(READINGS, [readings for readings, _ in changes])
    run.lake.put(VESSELS, [{"vessel_id": vessel_id} for vessel_id in vessels])
    run.lake.commit(FILES, [own.change for own in entered.values()])
    written = {fragment for _, result in parsed for fragment in result.fragments}
    for spent in written - {file for readings, _ in changes for file in readings.added}:
        (run.lake.root / READINGS.name / spent.path).delete()
    run.record_failures(["ingest"], outcome)
    return outcome


def _pending(
    run: Run, landing: Location, vessels: list[str], ledgers: Snapshot, outcome: Outcome
) -> list[ParseJob]:
    readings = run.lake.root / READINGS.name
    scans = [
        ScanJob(
            landing / vessel_id,
            ledgers(EngineKey(vessel_id)),
            TagMap(run.config, vessel_id),
            run.digests.reading(vessel_id),
            readings,
            run.scope,
        )
        for vessel_id in vessels
    ]
    rows, jobs = sum(job.ledger.rows for job in scans), []
    results = run.errands(f"listing the files of {len(scans):,} ships", scan, scans, rows)
    for vessel_id, result in zip(vessels, results, strict=True):
        if isinstance(result, Failed):
            outcome.fail("ingest", vessel_id, _NEW_FILES, None, result.reason)
            continue
        jobs += result.jobs
        for path, reason in result.rejected.items():
            _fail(outcome, vessel_id, path, reason)
    return jobs


def _parsed(run: Run, jobs: list[ParseJob], outcome: Outcome) -> list[tuple[ParseJob, Parsed]]:
    sizes, parsed = [job.file.size for job in jobs], []
    results = run.tasks(f"reading {len(jobs):,} files", parse, jobs, sizes)
    for job, result in zip(jobs, results, strict=True):
        if isinstance(result, Failed):
            _fail(outcome, job.file.vessel_id, job.file.path, result.reason)
            continue
        parsed.append((job, result))
        outcome.done += "status" in result.record
        outcome.notes += _remarks(job.file, result)
    return parsed


def _entered(
    run: Run,
    landing: Location,
    ledgers: Snapshot,
    parsed: list[tuple[ParseJob, Parsed]],
    outcome: Outcome,
) -> dict[str, Entered]:
    files: dict[str, dict[str, Parsed]] = defaultdict(dict)
    for job, result in parsed:
        files[job.file.vessel_id][job.file.path] = result
    remapped = {job.file.vessel_id for job, _ in parsed if job.is_remapped}
    settings = {vessel_id: run.digests.reading(vessel_id) for vessel_id in remapped}
    jobs = [
        EntryJob(landing / v, ledgers(EngineKey(v)), own, settings.get(v))
        for v, own in files.items()
    ]
    results = run.errands("updating ledgers", enter, jobs, sum(job.ledger.rows for job in jobs))
    entered = {}
    for vessel_id, own in zip(files, results, strict=True):
        if isinstance(own, Failed):
            outcome.fail("ingest", vessel_id, _NEW_FILES, None, own.reason)
            continue
        entered[vessel_id] = own
        for path, reason in own.rejected.items():
            _fail(outcome, vessel_id, path, reason)
        if own.out_of_reach:
            outcome.notes.append(
                f"{vessel_id}: {own.out_of_reach} archived files keep the settings that they were "
                "read with. Put them back in the landing folder to have them read again"
            )
    return entered


def _merged(run: Run, entered: dict[str, Entered], outcome: Outcome) -> list[tuple[Change, Change]]:
    """Changes to readings and overlaps. A ship whose merge fails is left wholly pending."""
    if not any(own.fragments for own in entered.values()):
        return []
    snapshots = run.lake.engine_files(READINGS), run.lake.engine_files(OVERLAPS)
    changes: dict[str, list[tuple[Change, Change]]] = defaultdict(list)
    jobs = []
    for vessel_id, own in entered.items():
        for engine, fragments in own.fragments.items():
            tables = [files(engine, min(fragments)).around(fragments) for files in snapshots]
            contested = []
            for day, new in sorted(fragments.items()):
                rivals = [fragment for fragment in new if not fragment.is_sequel]
                if len(rivals) > 1 or any(file.touches([day]) for t in tables for file in t.files):
                    contested.append(day)
                else:
                    changes[vessel_id].append((Change(added=new), Change()))
            for days in _batches(contested, tables):
                ranks = {i: rank for day in days for i, rank in own.precedence[day].items()}
                stored, shared = (table.around(days) for table in tables)
                merged = {day: fragments[day] for day in days}
                jobs.append(MergeJob(stored, shared, merged, own.withdrawn, ranks))

    for job, result in zip(jobs, run.tasks("merging files", merge, jobs), strict=True):
        vessel_id = job.readings.engine.vessel_id
        if isinstance(result, Failed):
            outcome.fail("ingest", vessel_id, _NEW_FILES, min(job.fragments), result.reason)
            entered.pop(vessel_id, None)
        else:
            changes[vessel_id].append(result)
    return [change for vessel_id in entered for change in changes[vessel_id]]


def _batches(days: list[date], tables: list[EngineFiles]) -> list[list[date]]:
    """Days to merge together. Only one task may rewrite a compacted file of several days."""
    if any(f.first_day != f.last_day and f.touches(days) for table in tables for f in table.files):
        return [days]
    return [days[i : i + _DAYS_PER_MERGE] for i in range(0, len(days), _DAYS_PER_MERGE)]


def _fail(outcome: Outcome, vessel_id: str, path: str, reason: str) -> None:
    day = None
    with suppress(ValueError):
        day = date.fromisoformat(day_in_name(path) or "")
    outcome.fail("ingest", vessel_id, path, day, reason)


def _remarks(file: LandedFile, parsed: Parsed) -> list[str]:
    record, remarks = parsed.record, []
    if record.get("status") == "stored" and record["rows_rejected"]:
        counts = f"{record['rows_rejected']:,} of {record['rows_read']:,}"
        remarks.append(f"{file.vessel_id}/{file.path}: {counts} rows left out: {record['reason']}")
    if tags := record.get("unmapped_tags"):
        some = ", ".join(tags[:3]) + (f" and {len(tags) - 3} more" if len(tags) > 3 else "")
        remarks.append(f"{file.vessel_id}: kept but not monitored, for want of a mapping: {some}")
    return remarks
