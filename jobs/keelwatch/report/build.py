"""The task that writes those of one engine's pages whose inputs have changed."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from keelwatch.config.location import Location
from keelwatch.lake.tables import ALERTS
from keelwatch.report.data.fleet import Engine, Showing, load_engine
from keelwatch.report.data.sources import Sources
from keelwatch.report.folder import alert_path, engine_path
from keelwatch.report.pages.alert import alert_page
from keelwatch.report.pages.engine import engine_page
from keelwatch.report.render import render


@dataclass(frozen=True)
class ReportJob:
    sources: Sources
    showing: Showing
    lake: Location
    writes: bool  # if not, the engine is only described, for the fleet page


@dataclass
class Reported:
    engine: Engine | None = None  # None if it has no status yet
    paths: list[str] = field(default_factory=list)
    written: int = 0
    failures: list[str] = field(default_factory=list)


def report_engine(job: ReportJob) -> Reported:
    engine, folder = load_engine(job.sources, job.showing), job.lake / "report"
    if engine is None:
        return Reported()
    described = replace(engine, models=[], events=[])
    if not job.writes:
        alerts = job.sources.files(ALERTS).read()["alert_id"].to_pylist()
        return Reported(described, [engine_path(engine.key), *map(alert_path, alerts)])
    views = [alert_page(engine, alert, job.sources, job.lake) for alert in engine.alerts]
    pages = [engine_page(engine, job.sources), *views]
    reported = Reported(described, [page.path for page in pages])
    for page in pages:
        try:
            reported.written += page.publish(folder)
        except Exception as error:
            reason = (
                f"{page.path} could not be built ({type(error).__name__}: {error}). "
                "Check the lake's files, free space and permissions, then run `keelwatch report`"
            )
            reported.failures.append(reason)
            # A notice takes the page's place, lest an old one mislead.
            with suppress(OSError):
                notice = render("unbuilt.html", engine=engine.key, reason=reason)
                (folder / page.path).write_whole(notice)
    return reported
