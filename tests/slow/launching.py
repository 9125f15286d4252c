"""Starting servers and new environments for the slow checks."""

import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

CHECKOUT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")
OWN_JAVA = Path(sys.prefix, "lib", "jvm")


def free_ports(count):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in held]


def wait_for(condition, seconds=300, pause=0.2):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(pause)
    return result


def run(*command, **options):
    """Gives all that the command printed."""
    result = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=900, **options
    )
    assert result.returncode == 0, result.stdout[-6000:]
    return result.stdout


def outside_checkout():
    """An environment in which only installed packages can be imported."""
    dropped = ("PYTHONPATH", "PYSPARK_", "SPARK_HOME", "KEELWATCH_LA", "PYTHONDONTWRITEBYTECODE")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    # The new environment has no Java of its own, and this one may have.
    return kept | ({"JAVA_HOME": str(OWN_JAVA)} if OWN_JAVA.exists() else {})


def new_environment(folder, *requirements):
    """Gives its bin folder. It is cheap, because uv links the packages from its cache."""
    run(UV, "venv", "--python", sys.executable, folder)
    pinned = "--constraint", CHECKOUT / "requirements.lock"
    run(UV, "pip", "install", "--python", folder / "bin" / "python", *pinned, *requirements)
    return folder / "bin"


@contextmanager
def running(command, log, seconds_to_stop=20, **options):
    with log.open("w") as output:
        process = psutil.Popen(command, stdout=output, stderr=output, **options)
    try:
        yield process
    finally:
        family = family_of(process)
        with suppress(psutil.NoSuchProcess):
            process.terminate()
        for survivor in psutil.wait_procs(family, timeout=seconds_to_stop)[1]:
            with suppress(psutil.NoSuchProcess):
                survivor.kill()


def wait_for_line(process, log, text):
    wait_for(lambda: text in log.read_text() or process.poll() is not None)
    assert text in log.read_text(), log.read_text()[-6000:]


def family_of(process):
    try:
        return [process, *process.children(recursive=True)]
    except psutil.NoSuchProcess:
        return []


def listening_addresses(process):
    addresses = set()
    for member in family_of(process):
        with suppress(psutil.NoSuchProcess):
            sockets = member.net_connections()
            addresses |= {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN}
    return {address.removeprefix("::ffff:") for address in addresses}
