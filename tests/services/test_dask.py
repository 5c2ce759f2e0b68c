import os
import sys
import threading

import pytest
from distributed import Client

from analyzer import LeasehoundError
from analyzer.workflows.batch import executors
from tests.programs import Programs, free_port, listens, wait_for
from tests.support import run

DASK = (sys.executable, "-m", "dask")
URLS = [f"s3://results/logs/job/{build}" for build in ("2", "3", "4", "1", "999")]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def start_scheduler(programs, folder):
    options = (
        "--host=127.0.0.1",
        f"--port={(port := free_port())}",
        "--no-dashboard",
        "--dashboard-address=127.0.0.1:0",
    )
    programs.start(folder / "scheduler.log", *DASK, "scheduler", *options)
    wait_for(lambda: listens(port), "the scheduler")
    return f"tcp://127.0.0.1:{port}"


def test_a_scheduler_without_workers_gets_a_message(tmp_path, monkeypatch):
    monkeypatch.setattr(executors, "_WORKER_WAIT_SECONDS", 2)
    told = []
    with Programs() as programs, pytest.raises(LeasehoundError, match=r"has no workers\. Start one: dask worker tcp:"):
        list(executors.on_dask(abs, [-1], start_scheduler(programs, tmp_path), told.append))
    assert told == ["the scheduler has no workers; waiting up to 2 s for one"]


def test_a_cluster_that_loses_a_worker_gives_the_results_of_a_local_run(bucket, tmp_path):
    assert run("batch", *URLS, "-o", tmp_path / "local").returncode == 0
    with Programs() as programs:
        address = start_scheduler(programs, tmp_path)
        workers = []
        for number in range(2):  # each has a folder and a cache of its own
            (home := tmp_path / f"worker{number}").mkdir()
            options = (
                "--host=127.0.0.1",
                "--nthreads=1",
                "--no-nanny",
                "--no-dashboard",
                "--dashboard-address=127.0.0.1:0",
            )
            environment = os.environ | {"LEASEHOUND_CACHE": str(home / "cache")}
            workers.append(programs.start(home / "log", *DASK, "worker", address, *options, cwd=home, env=environment))
        with Client(address) as client:
            client.wait_for_workers(2, timeout=60)

        both_busy, seen = threading.Barrier(2, action=workers[0].kill), set()

        def kill_one_in_the_middle_of_a_download(_, path):
            if "audit-logs" in path and path not in seen and len(seen) < 2:
                seen.add(path)
                both_busy.wait(60)

        bucket.fault = kill_one_in_the_middle_of_a_download
        done = run("batch", *URLS, "-o", tmp_path / "remote", "--scheduler", address)
        assert (done.returncode, workers[0].poll(), workers[1].poll()) == (0, -9, None)
    assert "4 analysed, 1 failed" in done.stdout
    assert contents(tmp_path / "remote") == contents(tmp_path / "local")
