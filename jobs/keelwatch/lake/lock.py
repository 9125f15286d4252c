"""One writer at a time. Others wait their turn, and a killed run leaves nothing to clear."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from keelwatch.lake.lease import Lease
from keelwatch.lake.store import Lake
from keelwatch_udfs.engine.errors import KeelwatchError

_WAITING = "waiting for another run on this lake to finish"
_LEAST_LEASE_SECONDS = 4  # stores keep times to the second


@contextmanager
def writing(lake: Lake, announce: Callable[[str], None]) -> Iterator[None]:
    with (_file_lock if lake.root.is_local else _lease)(lake, announce):
        yield


@contextmanager
def _file_lock(lake: Lake, announce: Callable[[str], None]) -> Iterator[None]:
    """The operating system frees it when its process ends."""
    lock = FileLock(Path(lake.root.path, ".lock"))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        announce(_WAITING)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _lease(lake: Lake, announce: Callable[[str], None]) -> Iterator[None]:
    seconds = os.environ.get("KEELWATCH_LOCK_SECONDS", "120")
    if not seconds.isdecimal() or int(seconds) < _LEAST_LEASE_SECONDS:
        raise KeelwatchError(
            f"Set KEELWATCH_LOCK_SECONDS to a whole number from {_LEAST_LEASE_SECONDS} up."
        )
    lease = Lease(lake.root / ".locks", int(seconds))
    lease.acquire(lambda: announce(f"{_WAITING} (if it was killed, for {seconds} s at most)"))
    unlocked, lake.check_lock = lake.check_lock, lease.check
    try:
        yield
    finally:
        lake.check_lock = unlocked
        lease.release()
