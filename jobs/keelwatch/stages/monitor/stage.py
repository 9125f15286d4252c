"""Find the engines that have work, take each through it in one Spark job, and commit."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import date, datetime

import pyarrow.compute as pc

from keelwatch.lake.declaration import Record
from keelwatch.lake.engine_files import Change, EngineKey
from keelwatch.lake.tables import LINEAGE, REGISTRY
from keelwatch.planning.bookmark import earliest
from keelwatch.planning.history import MODEL_EVENTS
from keelwatch.planning.schedule import possible_lenders
from keelwatch.planning.scope import Scope
from keelwatch.planning.settings import scoring_hash, training_hash
from keelwatch.queries.bookmarks import Bookmarks
from keelwatch.queries.ledgers import events_by_engine, ledgers_of
from keelwatch.spark.tasks import Failed
from keelwatch.stages.monitor.job import READ, WRITTEN, Monitored, MonitorJob, Sisters
from keelwatch.stages.monitor.task import monitor_engine
from keelwatch.stages.run import Outcome, Run
from keelwatch_udfs.engine.digests import digest


@dataclass
class Monitoring:
    training: Outcome = field(default_factory=Outcome)
    scoring: Outcome = field(default_factory=Outcome)
    task_seconds: float = 0.0
    training_seconds: float = 0.0

    @property
    def training_share(self) -> float:
        return self.training_seconds / self.task_seconds if self.task_seconds else 0.0


def monitor(run: Run, scores: bool) -> Monitoring:
    """With --from it scores that span again or, if it only trains, trains its models again."""
    total, bookmarks = Monitoring(), Bookmarks(run.lake)
    engines = [e for e, own in bookmarks.prepare.items() if own.through and run.scope.has(e[0])]
    waiting = _pass(run, bookmarks, dict.fromkeys(engines, Sisters()), scores, total)
    # An engine that may borrow waits for its sisters' baselines, as it would night by night.
    later = run if scores else replace(run, scope=Scope(run.scope.vessels, last=run.scope.last))
    while waiting:
        waiting = _pass(later, bookmarks, _sisters(run, waiting), scores, total)
    failures = total.training.failures + total.scoring.failures
    run.record_failures(["train", "score"] if scores else ["train"], Outcome(failures=failures))
    return total


def _pass(
    run: Run,
    bookmarks: Bookmarks,
    engines: dict[EngineKey, Sisters],
    scores: bool,
    total: Monitoring,
) -> dict[EngineKey, datetime]:
    """Gives the engines that wait, each with the time from which it could itself lend."""
    jobs = _jobs(run, bookmarks, engines, scores)
    if not jobs:
        return {}
    sizes = [job.ledgers.days_from(job.since) for job in jobs]
    doing = "training and scoring" if scores else "training"
    results = run.engine_tasks(f"{doing} {len(jobs):,} engines", monitor_engine, jobs, sizes)
    done = [
        (job, _lost(job, result) if isinstance(result, Failed) else result)
        for job, result in zip(jobs, results, strict=True)
    ]
    _commit(run, bookmarks, done)
    for job, result in done:
        total.training.done += result.models
        total.scoring.done += result.days
        total.task_seconds += result.seconds
        total.training_seconds += result.training_seconds
        for stage, (day, reason) in result.failures.items():
            outcome = total.training if stage == "train" else total.scoring
            outcome.fail(stage, *job.engine, day, reason)
    return {job.engine: result.lends_from for job, result in done if result.lends_from}


def _settings(training: str, scoring: str, events: list[Record]) -> str:
    return digest(training, scoring, [e["event_id"] for e in events if e["kind"] in MODEL_EVENTS])


def _jobs(
    run: Run, bookmarks: Bookmarks, engines: dict[EngineKey, Sisters], scores: bool
) -> list[MonitorJob]:
    config, events, scoring = run.config, events_by_engine(run.lake), scoring_hash(run.config)
    pending: dict[EngineKey, tuple[date, str]] = {}
    for engine in engines:
        training = training_hash(config, engine)
        settings = _settings(training, scoring, events[engine])
        if since := bookmarks.score[engine].start(settings, run.scope):
            pending[engine] = since, training
    if not pending:
        return []
    ledgers, stored = ledgers_of(run.lake, events), {t.name: run.lake.engine_files(t) for t in READ}
    return [
        MonitorJob(
            engine,
            ledgers(engine),
            {name: files(engine) for name, files in stored.items()},
            since,
            bookmarks.score[engine],
            run.scope,
            scores,
            config.profile(*engine),
            config.methods,
            training,
            scoring,
            engines[engine] if config.vessel(engine.vessel_id).borrow_from_sisters else None,
        )
        for engine, (since, training) in pending.items()
    ]


def _lost(job: MonitorJob, failed: Failed) -> Monitored:
    """A task that failed as a whole, as when it cannot write, has done nothing."""
    first = max(
        job.since, min((f.first_day for f in job.ledgers.prepared.files), default=job.since)
    )
    stage = "score" if job.scores else "train"
    owed_from = job.scope.first if job.scores else None
    return Monitored(
        left_from=job.since, owed_from=owed_from, failures={stage: (first, failed.reason)}
    )


def _commit(run: Run, bookmarks: Bookmarks, done: list[tuple[MonitorJob, Monitored]]) -> None:
    for job, result in done:
        own, published = bookmarks.score[job.engine], bookmarks.publish[job.engine]
        bookmarks.score[job.engine] = own.back_to(result.changed_from).distrusting(
            result.rescored_from
        )
        bookmarks.publish[job.engine] = published.back_to(
            earliest(result.changed_from, own.redo_from)
        )
    bookmarks.save()
    for table in WRITTEN:
        run.lake.commit(table, [result.changes.get(table.name, Change()) for _, result in done])
    for job, result in done:
        settings = _settings(job.training_hash, job.scoring_hash, job.ledgers.events)
        finished = job.bookmark.finished(settings, result.left_from)
        bookmarks.score[job.engine] = finished.distrusting(result.owed_from)
    bookmarks.save()


def _sisters(run: Run, waiting: dict[EngineKey, datetime]) -> dict[EngineKey, Sisters]:
    """A waiting engine may go on as far as the first baseline that is still to be trained."""
    profile_of, registry = run.config.profile_name, run.lake.engine_files(REGISTRY)
    is_baseline = (pc.field("kind") == "baseline") & pc.field("is_accepted")
    baselines: dict[str, dict[EngineKey, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for model in run.lake.records(LINEAGE, is_baseline):
        engine = EngineKey(model["vessel_id"], model["engine_id"])
        baselines[profile_of(*engine)][engine].append(model | {"metrics": None})
    known_until: dict[str, datetime] = {}
    for engine, lends_from in sorted(waiting.items(), key=lambda item: item[1]):
        known_until.setdefault(profile_of(*engine), lends_from)
    sisters = {}
    for engine in waiting:
        profile = profile_of(*engine)
        others = [m for other, own in baselines[profile].items() if other != engine for m in own]
        lent = possible_lenders(others)
        days = defaultdict(set)
        for model in lent:
            days[EngineKey(model["vessel_id"], model["engine_id"])].add(model["valid_from"].date())
        registries = {other: registry(other).around(own) for other, own in days.items()}
        sisters[engine] = Sisters(lent, registries, known_until[profile])
    return sisters
