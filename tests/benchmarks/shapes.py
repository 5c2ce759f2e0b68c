"""Inputs whose cost does not lie in their number of audit events."""

import io
import tarfile

from isal import igzip

from tests.support import MODIFIED, compact, event, klog, stamp


def pod_name(number, workload="op"):
    return f"{workload}-6c7d8f9b54-" + "".join("bcdfghjklmnpqrstvwxz"[number // 20**k % 20] for k in range(5))


def conflict_lines(count):
    for n in range(count):
        entry = {"level": "error", "ts": stamp(n / 5), "msg": "Reconciler error", "reconcileID": n, "error": MODIFIED}
        yield f"{stamp(n / 5)} stderr F {compact(entry)}\n"


def terms(count):
    """One lock that changes hands without a release."""
    steps = [(-4, "get"), (-2, "get"), (0, "update"), (2, "update"), (3, "write"), (4, "update"), (6, "update")]
    for n in range(count):
        for offset, verb in steps:
            request = ("update", "widgets") if verb == "write" else (verb, "leases", "lock")
            yield compact(event(n * 24 + offset, pod_name(n), *request, sourceIPs=[f"10.0.{n >> 8}.{n & 255}"])) + "\n"


def pods_yaml(names, namespace="shop"):
    """What `kubectl get pods -o yaml` prints: 4 kB for each pod."""
    env = "".join(f"      - name: SETTING_{k}\n        value: value-{k}\n" for k in range(80))
    yield "apiVersion: v1\nitems:\n"
    for name in names:
        yield (
            f"- apiVersion: v1\n  kind: Pod\n  metadata:\n    name: {name}\n    namespace: {namespace}\n"
            f"  spec:\n    containers:\n    - name: app\n      env:\n{env}  status:\n    phase: Running\n"
        )
    yield "kind: List\n"


def _pod_log(namespace, number, lines):
    """Its path in a must-gather, and its text. Every tenth pod leads."""
    lock = f"{namespace}/app{number}"
    election = [f"attempting to acquire leader lease {lock}...", f"successfully acquired lease {lock}"]
    messages = election * (number % 10 == 0) + [f'"Synced" object="{namespace}/item{k}"' for k in range(lines)]
    path = f"namespaces/{namespace}/pods/{pod_name(0, f'app{number}')}/app/app/logs/current.log"
    return path, "".join(f"{stamp(k)} {klog(k, message)}\n" for k, message in enumerate(messages))


def write_small_files(folder, count):
    for number in range(count):
        path, text = _pod_log("shop", number, 18)
        (folder / path).parent.mkdir(parents=True)
        (folder / path).write_text(text)


def write_useless_files(folder, count):
    """Binaries that are passed over, beside one log."""
    write_small_files(folder, 1)
    for number in range(count):
        (folder / f"core.{number}").write_bytes(bytes(range(256)) * 2048)


def write_must_gather(folder, namespaces):
    """Each namespace is 1.5 MB: ten pods with their logs, and a list of them."""
    with igzip.open(folder / "must-gather.tar.gz", "wb") as packed, tarfile.open(fileobj=packed, mode="w|") as archive:
        for namespace in (f"team{n}" for n in range(namespaces)):
            pods = "".join(pods_yaml((pod_name(0, f"app{number}") for number in range(10)), namespace))
            logs = [_pod_log(namespace, number, 1300) for number in range(10)]
            for path, text in [(f"namespaces/{namespace}/core/pods.yaml", pods), *logs]:
                member = tarfile.TarInfo(f"must-gather/{path}")
                member.size = len(text)
                archive.addfile(member, io.BytesIO(text.encode()))
