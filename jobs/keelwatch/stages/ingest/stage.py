"""Read the files that are new or changed, merge the days they share, and commit."""

from collections import defaultdict
from contextlib import suppress
from datetime import date

from keelwatch.config.location import Location
from keelwatch.lake.engine_files import Change, EngineKey
from keelwatch.lake.journal import commit_together
from keelwatch.lake.snapshot import Snapshot
from keelwatch.lake.tables import FILES, READINGS, VESSELS, WITHDRAWALS
from keelwatch.queries.bookmarks import Bookmarks
from keelwatch.reading.tags import TagMap, day_in_name
from keelwatch.spark.tasks import Failed
from keelwatch.stages.future import last_day
from keelwatch.stages.ingest.landing import LandedFile, list_vessels
from keelwatch.stages.ingest.ledger import Entered, EntryJob, enter
from keelwatch.stages.ingest.merging import merge_days
from keelwatch.stages.ingest.parse import Parsed, ParseJob, parse
from keelwatch.stages.ingest.scan import ScanJob, scan
from keelwatch.stages.run import Outcome, Run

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
    run.lake.put(VESSELS, [{"vessel_id": vessel_id} for vessel_id in vessels])
    commit_together(run.lake, changes | {FILES.name: [own.change for own in entered.values()]})
    written = {fragment for _, result in parsed for fragment in result.fragments}
    for spent in written - set(Change.total(changes[READINGS.name]).added):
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
    withdrawals = run.lake.engine_files(WITHDRAWALS)
    jobs = [
        EntryJob(
            landing / v, ledgers(EngineKey(v)), withdrawals(EngineKey(v)), own, settings.get(v)
        )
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


def _merged(run: Run, entered: dict[str, Entered], outcome: Outcome) -> dict[str, list[Change]]:
    """By table. A ship whose merge fails is left wholly pending."""
    fragments = {engine: new for own in entered.values() for engine, new in own.fragments.items()}
    changes, failed = merge_days(run, fragments, {v: own.rules for v, own in entered.items()})
    for vessel_id, (day, reason) in failed.items():
        outcome.fail("ingest", vessel_id, _NEW_FILES, day, reason)
        del entered[vessel_id]
    return changes


def _fail(outcome: Outcome, vessel_id: str, path: str, reason: str) -> None:
    day = None
    with suppress(ValueError):
        day = date.fromisoformat(day_in_name(path) or "")
    outcome.fail("ingest", vessel_id, path, day if day and day <= last_day() else None, reason)


def _remarks(file: LandedFile, parsed: Parsed) -> list[str]:
    record, remarks = parsed.record, []
    if record.get("status") == "stored" and record["rows_rejected"]:
        counts = f"{record['rows_rejected']:,} of {record['rows_read']:,}"
        remarks.append(f"{file.vessel_id}/{file.path}: {counts} rows left out: {record['reason']}")
    if tags := record.get("unmapped_tags"):
        some = ", ".join(tags[:3]) + (f" and {len(tags) - 3} more" if len(tags) > 3 else "")
        remarks.append(f"{file.vessel_id}: kept but not monitored, for want of a mapping: {some}")
    return remarks
