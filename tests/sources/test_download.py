import gzip
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import analyzer
from tests.support import audit_lines, rules_fired, tar

ARCHIVE = gzip.compress(tar({"audit.log": "\n".join(audit_lines("baremetal-overlap")).encode()}))


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            answer = httpd.script.pop(0) if len(httpd.script) > 1 else httpd.script[0]
            self.send_response(answer if isinstance(answer, int) else 200)
            self.send_header("Content-Length", len(ARCHIVE))
            self.send_header("ETag", "one")
            self.end_headers()
            self.wfile.write(ARCHIVE if answer == "whole" else ARCHIVE[:5000])

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.url = f"http://me:hunter2@127.0.0.1:{httpd.server_port}/run/logs.tgz?X-Amz-Signature=abc123"
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield httpd
        httpd.shutdown()


def test_passing_faults_are_retried_and_the_download_is_cached(server):
    server.script = [503, "cut", "whole", "cut"]
    for _ in range(2):
        report = analyzer.analyze(server.url)
        assert "concurrent-writers" in rules_fired(report)
        assert report.findings[0].evidence[0].source == "logs.tgz!audit.log"


@pytest.mark.parametrize(
    ("answer", "said"), [(403, "HTTP 403, access is denied"), (404, "HTTP 404"), ("cut", "cut short")]
)
def test_a_failed_download_is_never_a_verdict(server, answer, said):
    server.script = [answer]
    with pytest.raises(analyzer.LeasehoundError, match=said) as raised:
        analyzer.analyze(server.url)
    assert "hunter2" not in str(raised.value)
    assert "abc123" not in str(raised.value)
