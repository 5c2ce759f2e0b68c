"""Starts real programs on loopback for a test, and stops them after it."""

import shutil
import socket
import subprocess
import time

import pytest


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_for(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            pytest.fail(f"gave up waiting for {what}")
        time.sleep(0.1)


class Programs:
    def __init__(self):
        self._started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in reversed(self._started):
            process.kill()
            process.wait()

    def start(self, log, program, *arguments, **options):
        if not shutil.which(program):
            pytest.fail(f"{program} is not on PATH; the make target for these tests installs it")
        with log.open("ab") as output:
            self._started.append(
                subprocess.Popen([program, *map(str, arguments)], stdout=output, stderr=output, **options)
            )
        return self._started[-1]
