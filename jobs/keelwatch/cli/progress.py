"""Showing a run's progress and what each stage did."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from keelwatch.cli.output import console, say

if TYPE_CHECKING:
    from keelwatch.stages.pipeline import Finished

_DONE = {
    "ingest": "files read",
    "prepare": "engine-days prepared",
    "train": "models trained",
    "score": "engine-days scored",
    "report": "pages written",
    "notify": "messages sent",
    "survey": "engines surveyed",
    "study": "engines studied",
}
_MOST_LINES = 20


@contextmanager
def activity() -> Iterator[Callable[[str], None]]:
    """A spinner on a terminal, and plain lines in a log."""
    terminal = console()
    if not terminal.is_terminal:
        yield lambda doing: say(f"... {doing}")
        return
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    with Progress(*columns, console=terminal, transient=True) as progress:
        task = progress.add_task("")
        yield lambda doing: progress.reset(task, description=doing)


def summarise(finished: Finished) -> None:
    outcome = finished.outcome
    failed = f", {len(outcome.failures)} failed" if outcome.failures else ""
    done = f"{outcome.done:,} {_DONE[finished.stage]}"
    say(f"{finished.stage:<8}{done}{failed} ({finished.seconds:.1f} s)", "bold")
    notes = list(dict.fromkeys(outcome.notes))
    for note in notes[:_MOST_LINES]:
        say(f"  {note}")
    if len(notes) > _MOST_LINES:
        say(f"  and {len(notes) - _MOST_LINES} more; see bronze/files")
    list_failures(outcome.failures)


def list_failures(failures: list[dict[str, object]]) -> None:
    for failure in failures[:_MOST_LINES]:
        say(
            f"  FAILED {failure['vessel_id']}/{failure['subject']}: {failure['reason']}",
            "red",
            stderr=True,
        )
    if len(failures) > _MOST_LINES:
        say(f"  and {len(failures) - _MOST_LINES} more; see ops/failures", "red", stderr=True)
