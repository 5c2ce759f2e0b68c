"""The record in a lock object: who holds it, since when, and its last renewal."""

import orjson

from analyzer.model.identity import Claim, ObjectRef
from analyzer.model.inventory import Inventory
from analyzer.model.observation import Channel, Kind, Observation
from analyzer.model.prose import shorten
from analyzer.model.timings import Timings
from analyzer.parsers.objects.dump import Dump
from analyzer.rulebook.libraries import FOR_LIFE

LEADER = "control-plane.alpha.kubernetes.io/leader"


def read_lease(dump: Dump, inventory: Inventory) -> None:
    library = "coordinated" if dump.has("spec", "strategy") else ""
    _read_record(dump.at("spec"), ObjectRef("", "leases", dump.namespace, dump.name), inventory, library)


def read_endpoints(dump: Dump, inventory: Inventory) -> None:
    _read_record(_annotation(dump), ObjectRef("", "endpoints", dump.namespace, dump.name), inventory)


def read_config_map(dump: Dump, inventory: Inventory) -> None:
    subject, owners = ObjectRef("", "configmaps", dump.namespace, dump.name), dump.items("metadata", "ownerReferences")
    if record := _annotation(dump):
        _read_record(record, subject, inventory)
    elif not dump.at("data") and len(owners) == 1 and owners[0].text("kind") == "Pod":
        owner = {"holderIdentity": owners[0].text("name"), "acquireTime": dump.text("metadata", "creationTimestamp")}
        _read_record(Dump(owner, dump.source), subject, inventory, FOR_LIFE)
    elif subject.path == "kube-system/bootstrap" and dump.created:  # OpenShift's installer leaves it when it is done
        text = f"ConfigMap {subject.path}: created {dump.text('metadata', 'creationTimestamp')}"
        inventory.observations.append(_seen(Kind.BOOTSTRAP_ENDED, dump.created, dump.source, text))


def _annotation(dump: Dump) -> Dump:
    try:
        return Dump(orjson.loads(dump.text("metadata", "annotations", LEADER)), dump.source)
    except orjson.JSONDecodeError:
        return Dump(None, dump.source)


def _read_record(record: Dump, subject: ObjectRef, inventory: Inventory, library: str = "") -> None:
    holder = record.text("holderIdentity")
    if holder == "null":  # how some collectors write an empty value
        holder = ""
    if not record.time("acquireTime"):  # a heartbeat has none
        return
    fields = {Kind.ACQUIRED: "acquireTime", Kind.RENEWED: "renewTime"} if holder else {Kind.RELEASED: "renewTime"}
    for kind, key in fields.items():
        if time := record.time(key):
            text = f"{subject.path}: held by {holder or 'nobody'}, {kind} {record.text(key)}"
            seen = _seen(kind, time, record.source, text, Claim(namespace=subject.namespace, identity=holder))
            seen.subject, seen.holder, seen.library = subject, holder, library
            if holder:
                seen.timings = Timings.stated("the lock's record", record.number("leaseDurationSeconds"), None, None)
            inventory.observations.append(seen)


def _seen(kind: Kind, time: float, source: str, text: str, claim: Claim | None = None) -> Observation:
    return Observation(
        kind=kind,
        channel=Channel.DUMP,
        claim=claim or Claim(),
        source=source,
        line=None,
        text=shorten(text, 400),
        time=time,
        precision=0.0 if time % 1 else 1.0,
    )
