"""A stand-in for the kubelet: it reports containers' states, and serves their logs to the API server."""

import ssl
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

PODS = "/api/v1/namespaces/shop/pods"


def now():
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%f000Z")


@dataclass
class Container:
    lines: list = field(default_factory=list)
    running: bool = True
    started: str = field(default_factory=now)

    def say(self, *texts):
        self.lines += [f"{now()} {text}\n" for text in texts]

    def repeat(self, path):
        """Take over what a real process writes to a file."""
        with path.open() as file:
            line = ""
            while self.running:
                line += file.readline()
                if line.endswith("\n"):
                    self.say(line[:-1])
                    line = ""
                else:
                    time.sleep(0.02)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        path, _, query = self.path.partition("?")
        options, pod, kubelet = dict(parse_qsl(query)), path.split("/")[3], self.server
        container = kubelet.runs[pod][-2 if options.get("previous") else -1]
        since, sent, drops = options.get("sinceTime", "")[:19], 0, kubelet.drops
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        with suppress(OSError):
            while True:
                more = options.get("follow") and container.running and drops == kubelet.drops
                lines = container.lines[sent:]
                sent += len(lines)
                if data := "".join(line for line in lines if line >= since).encode():
                    self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))
                if not more:
                    break
                kubelet.followed[pod] = sent
                time.sleep(0.05)
            self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *_):
        pass


class Kubelet(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, cluster, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(folder / "apiserver.crt", folder / "apiserver.key")
        self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.cluster, self.runs = cluster, {}
        self.followed = {}  # the lines that each pod's latest follower has been sent
        self.drops = 0  # raise it to end every stream
        status = {
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": self.server_port}},
        }
        cluster.request("/api/v1/nodes", {"metadata": {"name": "node"}, "status": status})
        cluster.request("/api/v1/namespaces/shop/serviceaccounts", {"metadata": {"name": "default"}})
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        for runs in self.runs.values():
            runs[-1].running = False
        self.shutdown()
        self.server_close()

    def create(self, pod, *lines, **container):
        spec = {"containers": [{"name": "main", "image": "none", **container}], "schedulerName": "none"}
        self.cluster.request(PODS, {"metadata": {"name": pod}, "spec": spec})
        return self.start(pod, *lines)

    def start(self, pod, *lines):
        """Start the pod's container, or restart it."""
        runs = self.runs.setdefault(pod, [])
        if runs:
            runs[-1].running = False
        else:
            self.cluster.request(f"{PODS}/{pod}/binding", {"metadata": {"name": pod}, "target": {"name": "node"}})
        runs.append(container := Container())
        container.say(*lines)
        status = {
            "name": "main",
            "restartCount": len(runs) - 1,
            "ready": True,
            "state": {"running": {"startedAt": container.started}},
            "lastState": {"terminated": {"exitCode": 1, "finishedAt": now()}} if len(runs) > 1 else {},
        }
        self.cluster.send(
            "PATCH", f"{PODS}/{pod}/status", {"status": {"phase": "Running", "containerStatuses": [status]}}
        )
        return container

    def adopt(self, pod):
        """Serve the log of one of the control plane's candidates."""
        log = self.cluster.evidence / f"shop_{pod}_main.log"
        threading.Thread(target=self.start(pod).repeat, args=(log,), daemon=True).start()

    def has_sent_all(self, pod):
        return self.followed.get(pod) == len(self.runs[pod][-1].lines)

    def delete(self, pod):
        self.runs[pod][-1].running = False
        self.cluster.send("DELETE", f"{PODS}/{pod}?gracePeriodSeconds=0")
