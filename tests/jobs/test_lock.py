import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from keelwatch.config.location import Location
from keelwatch.lake.lease import Lease
from keelwatch.lake.lock import writing
from keelwatch.lake.store import Lake

TERM = 2
HOLD_FILE_LOCK = """
import sys
from keelwatch.lake.lock import writing
from keelwatch.lake.store import Lake
with writing(Lake(sys.argv[1]), print):
    print("holding", flush=True)
    input()
"""
HOLD_LEASE = f"""
import sys
from keelwatch.lake.lease import Lease
from keelwatch.config.location import Location
lease = Lease(Location.parse(sys.argv[1]), {TERM})
lease.acquire(print)
print("holding", flush=True)
input()
lease.check()
"""


@pytest.fixture
def holder(tmp_path):
    started = []

    def start(script):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen([sys.executable, "-c", script, tmp_path], text=True, **pipes)
        started.append(process)
        assert process.stdout.readline() == "holding\n"
        return process

    yield start
    for process in started:
        process.kill()
        process.wait()


def test_on_a_disk_a_second_run_waits_and_a_kill_frees_the_lock(holder, tmp_path):
    first, told = holder(HOLD_FILE_LOCK), []

    def kill_first(message):
        told.append(message)
        first.kill()

    with writing(Lake(tmp_path), kill_first):
        assert told == ["waiting for another run on this lake to finish"]


def test_leases_taken_at_once_never_overlap(tmp_path):
    def hold(_):
        lease = Lease(Location.parse(tmp_path), TERM)
        lease.acquire(lambda: None)
        began = time.monotonic()
        time.sleep(0.05)
        ended = time.monotonic()
        lease.release()
        return began, ended

    with ThreadPoolExecutor(8) as pool:
        times = [moment for span in sorted(pool.map(hold, range(8))) for moment in span]

    assert times == sorted(times)
    assert list(tmp_path.iterdir()) == []


def test_a_lease_outlasts_its_term_while_held_and_lapses_after_a_kill(holder, tmp_path):
    first, second = holder(HOLD_LEASE), Lease(Location.parse(tmp_path), TERM)
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(second.acquire, lambda: None)
        time.sleep(1.5 * TERM)
        has_waited = not waiting.done()
        first.kill()
        waiting.result(timeout=5 * TERM)
    second.release()

    assert has_waited
    assert list(tmp_path.iterdir()) == []


def test_a_run_that_slept_through_its_term_learns_that_it_lost_the_lease(holder, tmp_path):
    first, second = holder(HOLD_LEASE), Lease(Location.parse(tmp_path), TERM)
    first.send_signal(signal.SIGSTOP)
    second.acquire(lambda: None)
    second.release()
    first.send_signal(signal.SIGCONT)
    time.sleep(TERM / 4)  # time for a renewal, which must not bring the lease back

    assert "could not renew its lock" in first.communicate("\n")[1]
