"""`make test-histories`. The file's name keeps it out of `make test-slow`."""

import os

from histories import run_histories

COUNT = int(os.environ.get("KEELWATCH_HISTORIES", "500"))


def test_many_histories_of_mishaps_leave_what_the_model_says(tmp_path):
    finished = run_histories(tmp_path, COUNT, steps=12)
    print(f"{finished} histories passed")
    assert finished >= COUNT
