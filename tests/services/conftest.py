"""A real S3-compatible server (rclone) behind a proxy that records requests and injects faults.

GCS's XML API lists and serves objects as S3 does, so the same server stands in for both.
"""

import http.client
import shutil
import threading
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.programs import Programs, free_port, listens, wait_for
from tests.support import case, write

RUNS = {"1": "baremetal-overlap", "2": "healthy-ha", "3": "baremetal-fixed", "4": "paused-leader"}


class Proxy(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.command, self.path, self.headers["Authorization"]))
        fault = self.server.fault(self.command, self.path)
        if isinstance(fault, int):
            return self.send_error(fault)
        with (
            closing(http.client.HTTPConnection("127.0.0.1", self.server.upstream)) as connection,
            suppress(ConnectionError),
        ):
            connection.request(
                self.command, self.path, headers={k: v for k, v in self.headers.items() if k.lower() == "range"}
            )
            response = connection.getresponse()
            body = response.read()
            self.send_response(response.status)
            for name, value in response.getheaders():
                if name not in ("Transfer-Encoding", "Date"):
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(
                body[: len(body) // 2] if fault == "cut" and response.status == 200 else b"" if fault == "cut" else body
            )
        return None

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def rclone(tmp_path_factory):
    root, port = tmp_path_factory.mktemp("buckets"), free_port()
    job = root / "data/results/logs/job"
    for build, name in RUNS.items():
        shutil.copytree(case(name), job / build / "artifacts/e2e")
    # They sort before the evidence, which pushes it to the second page.
    write(
        job,
        {f"1/artifacts/a-metrics/{n}.prom": "up 1" for n in range(1100)}
        | {"latest-build.txt": "1\n", "1/build-log.txt": "x"},
    )
    with Programs() as programs:
        programs.start(
            root / "rclone.log",
            "rclone",
            "serve",
            "s3",
            root / "data",
            f"--addr=127.0.0.1:{port}",
            f"--config={root}/none",
        )
        wait_for(lambda: listens(port), "rclone")
        yield port


@pytest.fixture
def bucket(rclone, monkeypatch, no_cloud_credentials):
    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        proxy.upstream, proxy.requests, proxy.fault = rclone, [], lambda method, path: None
        for variable in ("AWS_ENDPOINT_URL", "LEASEHOUND_GCS_ENDPOINT"):
            monkeypatch.setenv(variable, f"http://127.0.0.1:{proxy.server_port}")
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        yield proxy
        proxy.shutdown()
