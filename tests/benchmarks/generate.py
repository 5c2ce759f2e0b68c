"""Writes the benchmarks' data: a healthy cluster's traffic around one recorded incident, and incidents that are huge."""

import json
import random
import tarfile
import time
from contextlib import ExitStack
from datetime import datetime

from isal import igzip

from tests.support import audit_lines, compact, event

RATE = 150  # requests a second
OPERATORS = 120
INCIDENT = [
    line + "\n"
    for line in audit_lines("baremetal-overlap")
    if '"username":"system:serviceaccount:openshift-machine-api:' in line
]
END = datetime.fromisoformat(json.loads(INCIDENT[-1])["stageTimestamp"]).timestamp()


class Client:
    """Fills line templates, which is much faster than encoding each event."""

    def __init__(self, name, suffix="b7w4x", bodies=False):
        self._name, self._pod, self._bodies, self._templates = name, f"{name}-6c7d8f9b54-{suffix}", bodies, {}
        claims = ("credential-id", "node-name", "node-uid", "pod-uid")
        self._token = {f"authentication.kubernetes.io/{key}": [f"{random.getrandbits(144):036x}"] for key in claims}

    def line(self, now, verb, resource, name, code=200):
        key = verb, resource, code
        if key not in self._templates:
            self._templates[key] = self._template(*key)
        stamp = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(now))
        id = f"{random.getrandbits(128):032x}"
        micros = int(now % 1 * 1e6)
        values = {"id": f"{id[:8]}-{id[8:12]}-{id[12:16]}-{id[16:20]}-{id[20:]}", "name": name}
        return self._templates[key] % (
            values | {"sent": f"{stamp}.{max(micros - 2000, 0):06}Z", "done": f"{stamp}.{micros:06}Z"}
        )

    def _template(self, verb, resource, code):
        body = (
            {"metadata": {"name": "%(name)s"}, "spec": {f"field{n}": "%(id)s" for n in range(40)}}
            if self._bodies and verb == "update"
            else None
        )
        request = event(0, self._pod, verb, resource, "%(name)s", code, account=self._name, body=body)
        request |= {"auditID": "%(id)s", "requestReceivedTimestamp": "%(sent)s", "stageTimestamp": "%(done)s"}
        if verb in ("list", "watch") or resource.endswith("reviews"):
            request["requestURI"] = request["requestURI"].removesuffix("/%(name)s")
            request["objectRef"] = {
                "resource": resource,
                "apiGroup": "authorization.k8s.io" if verb == "create" else "",
            }
        # The rest of what an API server records of a pod.
        request["user"]["extra"] |= self._token
        request["user"]["groups"] = ["system:serviceaccounts", "system:serviceaccounts:shop", "system:authenticated"]
        request["userAgent"] += " (linux/amd64) kubernetes/$Format"
        request["annotations"]["authorization.k8s.io/reason"] = (
            f'RBAC: allowed by ClusterRoleBinding "{self._name}" of ClusterRole "{self._name}" to ServiceAccount "{self._name}/shop"'
        )
        return compact(request) + "\n"


def busy_cluster(events, bodies=False):
    """Yields an API server's number and a line. About a third are writes or could be lock traffic."""
    clients = [Client(f"operator{n}", bodies=bodies) for n in range(OPERATORS)]
    kinds = ["configmaps", "secrets", "services", "pods", "widgets"]
    for tick in range(events - len(INCIDENT)):
        now = END - (events - len(INCIDENT) - tick) / RATE
        if tick % 6 == 0:
            number = tick // 6 % OPERATORS
            yield number % 3, clients[number].line(now, "update", "leases", f"operator{number}")
            continue
        number, roll = random.randrange(OPERATORS), random.random()
        verb = (
            "get"
            if roll < 0.55
            else "watch"
            if roll < 0.73
            else "list"
            if roll < 0.78
            else "create"
            if roll < 0.9
            else "update"
        )
        resource = "subjectaccessreviews" if verb == "create" else random.choice(kinds)
        yield number % 3, clients[number].line(now, verb, resource, f"item{number}-{random.randrange(40)}")
    yield from ((0, line) for line in INCIDENT)


def write_bundle(folder, events):
    """OpenShift CI's layout: a gzipped tar of rotated, gzipped audit files, and pod logs."""
    with ExitStack() as stack:
        files = {}
        for count, (server, line) in enumerate(busy_cluster(events)):
            name = f"master-{server}-audit-{count // 450_000:03}.log.gz"
            if name not in files:
                files[name] = stack.enter_context(igzip.open(folder / name, "wt", compresslevel=2))
            files[name].write(line)
    with (
        igzip.open(folder / "audit-logs.tar", "wb", compresslevel=1) as packed,
        tarfile.open(fileobj=packed, mode="w|") as archive,
    ):
        for name in sorted(files):
            archive.add(folder / name, f"audit_logs/{name}")
            (folder / name).unlink()
    lines = events // OPERATORS // 2
    for number in range(OPERATORS):
        with (folder / f"shop_operator{number}-6c7d8f9b54-b7w4x_manager.log").open("w") as log:
            for n in range(lines):
                stamp = time.strftime("%m%d %H:%M:%S", time.gmtime(END - events / RATE * (1 - n / lines)))
                log.write(
                    f'I{stamp}.{n % 10**6:06}       1 sync.go:120] "Reconciled" controller="operator{number}" object="shop/item{n % 40}" reconcileID="{random.getrandbits(144):036x}"\n'
                )


def write_lines(path, lines):
    with igzip.open(path, "wt", compresslevel=2) if path.suffix == ".gz" else path.open("w") as file:
        file.writelines(lines)


def storm(conflicts):
    client = Client("op")
    for n in range(conflicts):
        if n % 10 == 0:
            yield client.line(END + n / 500, "update", "widgets", "main")
        yield client.line(END + (n + 0.5) / 500, "update", "widgets", "main", 409)


def contended_objects(objects):
    pair = Client("op"), Client("op", "s2l9f")
    for n in range(objects):
        yield from (
            pair[turn % 2].line(END + n / 50 + turn / 500, "update", "widgets", f"item{n}") for turn in range(4)
        )


def many_locks(locks):
    """Each has one handover that waits for expiry."""
    for n in range(locks):
        old, new, start = Client(f"op{n}"), Client(f"op{n}", "s2l9f"), END + n / 10
        steps = [(old, "update", t) for t in range(0, 21, 2)] + [(new, "get", t) for t in range(1, 37, 3)]
        steps += [(new, "update", t) for t in (37, 37.01, *range(39, 60, 2))]
        yield from (client.line(start + t, verb, "leases", f"op{n}") for client, verb, t in steps)
