"""A bucket server on loopback, for what only the real services do: their errors, encodings and odd keys."""

import threading
from contextlib import contextmanager, suppress
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote
from xml.sax.saxutils import escape

PAGE = 3


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        with suppress(ConnectionError):
            if not self.server.intercept(self):
                self.serve()

    do_HEAD = do_POST = do_GET

    def serve(self):
        path, _, query = self.path.partition("?")
        key = unquote(path).split("/", 2)[2:]
        if not key:
            return self.answer(200, self.listing({name: values[0] for name, values in parse_qs(query).items()}))
        if (data := self.server.objects.get(key[0])) is None:
            return self.answer(404, b"<Error><Code>NoSuchKey</Code></Error>")
        return self.answer(200, data, {"ETag": sha256(data).hexdigest()})

    def listing(self, query):
        objects, start = self.server.objects, int(query.get("continuation-token", 0))
        keys = sorted(key for key in objects if key.startswith(query.get("prefix", "")))
        entries = [
            f"<Contents><Key>{escape(key)}</Key><ETag>{sha256(objects[key]).hexdigest()}</ETag><Size>{len(objects[key])}</Size></Contents>"
            for key in keys[start : start + PAGE]
        ]
        entries += [f"<NextContinuationToken>{start + PAGE}</NextContinuationToken>"] * (start + PAGE < len(keys))
        return f"<ListBucketResult xmlns='http://doc.s3.amazonaws.com/2006-03-01'>{''.join(entries)}</ListBucketResult>".encode()

    def answer(self, status, body=b"", headers=None):
        headers = headers or {}
        if "Transfer-Encoding" in headers:
            body = b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body)
        else:
            headers = {"Content-Length": len(body)} | headers
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)
        return True

    def log_message(self, *_):
        pass


@contextmanager
def serving(monkeypatch):
    """Every bucket has the same `objects`. `intercept` may answer a request itself, and then returns True."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.objects, server.requests, server.intercept = {}, [], lambda request: False
        server.url = f"http://127.0.0.1:{server.server_port}"
        for variable in ("AWS_ENDPOINT_URL", "LEASEHOUND_GCS_ENDPOINT"):
            monkeypatch.setenv(variable, server.url)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def log_of(lock):
    """A log that tells by its lock's name which file was read."""
    return f"2024-03-20T12:00:00.000001Z I0320 12:00:00.000001       1 leaderelection.go:250] successfully acquired lease shop/{lock}\n".encode()


def locks_in(report):
    return sorted({term.lock.removeprefix("shop/") for term in report.terms})
