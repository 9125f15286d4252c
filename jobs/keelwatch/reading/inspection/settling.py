"""Settling how a ship's files are written, by reading them in each way that they could be."""

import re
from collections.abc import Callable
from datetime import timedelta

from keelwatch.reading.inspection.files import Inspection

_FAR_SHORTER = 5


def settled_inspection(read: Callable[[dict[str, str]], Inspection]) -> Inspection:
    """`read` inspects the files with the given settings."""
    found = read({})
    tried = set[str]()
    while setting := next((name for name in found.needs if name not in tried), None):
        tried.add(setting)
        # Ignoring quality codes loses no rows, which does not make it right.
        choices = [choice for choice in found.needs[setting] if choice != "ignore"]
        trials = [read(found.settled | {setting: choice}) for choice in choices]
        best = [trial for trial in trials if _losses(trial) == min(map(_losses, trials))]
        if setting == "date_order":
            # With day and month swapped, a few days in a row are spread over months.
            shortest = min(map(_span, best))
            best = [trial for trial in best if _span(trial) <= _FAR_SHORTER * shortest]
        elif setting == "encoding" and _is_western(best[0]):
            best = best[:1]
        if len(best) == 1:
            found = best[0]
    return found


def _losses(trial: Inspection) -> tuple[int, int]:
    """Files that only wait for another setting have still been seen."""
    return not trial.seen, sum(f["rejected"] or f["status"] == "rejected" for f in trial.files)


def _span(trial: Inspection) -> timedelta:
    times = [seen.times[end] for seen in trial.seen.values() if seen.count for end in (0, -1)]
    return timedelta(microseconds=int(max(times, default=0) - min(times, default=0)))


def _is_western(trial: Inspection) -> bool:
    """Korean that is read as cp1252 turns into runs of accented letters."""
    text = " ".join(f"{tag} {unit}" for tag, unit in trial.seen)
    return trial.settled["encoding"] == "cp1252" and not re.search(r"[^\x00-\x7f]{3}", text)
