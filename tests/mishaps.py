"""What tests of mishaps share: a site that needs no JVM, and cutting into a run's commits."""

import pickle
from contextlib import contextmanager, suppress

import pytest
from deltalake import DeltaTable

from fleets import Site
from keelwatch.config.location import Location
from keelwatch.lake import store
from keelwatch.lake.tables import READINGS
from keelwatch.spark.tasks import attempt
from keelwatch.stages.pipeline import holding_lake
from keelwatch.stages.run import Run

NIGHT = ("ingest", "prepare", "score")
_COMMITS = (
    (store, "write_deltalake"),
    (DeltaTable, "create_write_transaction"),
    (Location, "write_whole"),
)


class RunInProcess(Run):
    """The same tasks on the same Delta tables, with jobs that have crossed as they do to Spark."""

    cores = 1

    def tasks(self, activity, work, jobs, sizes=None):
        return [attempt(work, pickle.loads(pickle.dumps(job))) for job in jobs]

    engine_tasks = tasks


class SmallSite(Site):
    runner = RunInProcess

    @contextmanager
    def held(self):
        run = self.start()
        with holding_lake(run):
            yield run

    def values(self, column="engine_speed_rpm", **equal):
        """How many instants have each value."""
        rows = self.frame(READINGS, **equal)
        return rows[column].round(9).value_counts().to_dict() if column in rows else {}


class Killed(BaseException):
    """Nothing catches it, and nothing that writes is in a `finally`."""


@contextmanager
def after_each_commit(act):
    def following(original):
        def commit(*arguments, **options):
            original(*arguments, **options)
            act()

        return commit

    with pytest.MonkeyPatch.context() as patch:
        for owner, name in _COMMITS:
            patch.setattr(owner, name, following(getattr(owner, name)))
        yield


@contextmanager
def killed_when(is_time):
    def act():
        if is_time():
            raise Killed

    with suppress(Killed), after_each_commit(act):
        yield


def killed_after(commits):
    left = iter(range(commits - 1, -1, -1))
    return killed_when(lambda: not next(left))


def optimize(lake, *tables):
    for table in tables:
        DeltaTable(lake.uri(table)).optimize.compact()
