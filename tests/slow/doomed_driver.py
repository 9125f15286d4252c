"""`keelwatch run`, killed without warning at its Nth step: a commit, or Spark tasks under way."""

import os
import signal
import sys
import threading

from deltalake import DeltaTable
from deltalake.table import TableAlterer

from keelwatch.cli.app import main
from keelwatch.config.location import Location
from keelwatch.lake import store
from keelwatch.stages import run

remaining = int(sys.argv.pop(1))


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def is_last(step):
    global remaining
    print("step:", step, flush=True)
    remaining -= 1
    return remaining == 0


def kill_after(owner, name):
    original = getattr(owner, name)

    def wrapped(*arguments, **options):
        result = original(*arguments, **options)
        if is_last(name):
            die()
        return result

    setattr(owner, name, wrapped)


def kill_during(name):
    original = getattr(run, name)

    def wrapped(*arguments):
        if not is_last(name):
            return original(*arguments)
        threading.Timer(1.5, die).start()
        original(*arguments)
        return die()

    setattr(run, name, wrapped)


kill_after(store, "write_deltalake")
kill_after(DeltaTable, "create_write_transaction")
kill_after(TableAlterer, "add_columns")
kill_after(Location, "write_whole")
kill_during("run_tasks")
kill_during("apply_by_engine")
main()
