import os
import subprocess
import sys

import pytest

NEEDS_JAVA = "Keelwatch needs Java 25 or newer: install a JDK, or set JAVA_HOME.\n"


def keelwatch(folder, *arguments, **variables):
    inherited = {name: value for name, value in os.environ.items() if name != "JAVA_HOME"}
    return subprocess.run(
        [sys.executable, "-m", "keelwatch", *arguments],
        env=inherited | {"PATH": str(folder)} | variables,
        cwd=folder,
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("command", ["demo", "jars", "run --landing=landing --lake=lake"])
def test_a_missing_java_gives_one_line(tmp_path, command):
    (tmp_path / "landing" / "ship").mkdir(parents=True)
    (tmp_path / "landing" / "ship" / "day.csv").write_text("timestamp,rpm\n")

    result = keelwatch(tmp_path, *command.split())

    assert (result.returncode, result.stderr) == (2, NEEDS_JAVA)


@pytest.mark.parametrize("release", ["1.8.0_402-b06", "21.0.4+7"])
def test_an_old_java_gives_the_same_line(tmp_path, release):
    java = tmp_path / "bin" / "java"
    java.parent.mkdir()
    java.write_text(f"#!/bin/sh\necho 'openjdk full version \"{release}\"' >&2\n")
    java.chmod(0o755)

    result = keelwatch(tmp_path, "jars", JAVA_HOME=str(tmp_path))

    assert (result.returncode, result.stderr) == (2, NEEDS_JAVA)
