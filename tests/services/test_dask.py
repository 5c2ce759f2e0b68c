import os
import sys
import threading

from distributed import Client

from tests.programs import Programs, free_port, listens, wait_for
from tests.support import run

URLS = [f"s3://results/logs/job/{build}" for build in ("2", "3", "4", "1", "999")]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_cluster_that_loses_a_worker_gives_the_results_of_a_local_run(bucket, tmp_path):
    assert run("batch", *URLS, "-o", tmp_path / "local").returncode == 0
    port, dask = free_port(), (sys.executable, "-m", "dask")
    address = f"tcp://127.0.0.1:{port}"
    with Programs() as programs:
        programs.start(
            tmp_path / "scheduler.log",
            *dask,
            "scheduler",
            "--host=127.0.0.1",
            f"--port={port}",
            "--no-dashboard",
            "--dashboard-address=127.0.0.1:0",
        )
        wait_for(lambda: listens(port), "the scheduler")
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
            workers.append(programs.start(home / "log", *dask, "worker", address, *options, cwd=home, env=environment))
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
