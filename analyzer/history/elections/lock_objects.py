"""Tells the objects that are used for an election from all the others."""

import re
from collections.abc import Collection

import polars as pl

from analyzer.history.audit.requests import SENT, Requests, changes, code_of
from analyzer.model.identity import ObjectRef
from analyzer.model.observation import Kind

_LOCK_WORD = re.compile(r"(?:^|[-._])(?:lock|leader|election)(?:$|[-._])")


def is_heartbeat(subject: ObjectRef) -> bool:
    identity = subject.namespace == "kube-system" and re.match(r"(kube-)?apiserver-[a-z0-9-]{20,}$", subject.name)
    return subject.namespace == "kube-node-lease" or bool(identity)


def find_locks(requests: Requests, subjects: dict[int, ObjectRef], named: Collection[str]) -> tuple[set[int], set[int]]:
    """Return the codes of all lock objects, and of the leader-for-life ones among them.

    Every Lease is a lock. Without bodies, a ConfigMap or Endpoints needs an elector's rhythm and one more hint.
    """
    leases = {code for code, s in subjects.items() if s.resource == "leases" and not is_heartbeat(s)}
    old = [code for code, s in subjects.items() if s.resource in ("configmaps", "endpoints") and s.name]
    known = {subjects[code].path for code in leases}.union(named)
    rows = requests.select(
        code_of("subject").is_in(old), "kind", "verb", "electing", code_of("subject"), code_of("actor"),
        sent=SENT, record=pl.col("holder").is_not_null(),
    ).sort("subject", "actor", "sent")  # fmt: skip
    update, denied = (pl.col("verb") == "update") & (pl.col("kind") == Kind.WROTE), pl.col("kind") == Kind.DENIED
    hints = rows.group_by("subject").agg(
        pl.col("record", "electing").any(),
        denials=denied.sum(),
        reads=(pl.col("kind") == Kind.READ).sum(),
    )
    steady, polled = _steady(rows.filter(update)), _polled(rows)
    locks = set(leases)
    for code, record, electing, denials, reads in hints.iter_rows():
        subject = subjects[code]
        hinted = electing or subject.path in known or bool(_LOCK_WORD.search(subject.name))
        refused = denials >= 2 and not reads and hinted
        if record or refused or (code in steady and (hinted or code in polled)):
            locks.add(code)
    for_life = _backing_off(rows.filter(pl.col("kind") == Kind.FOUND_EXISTING))
    for_life = {code for code in for_life if subjects[code].resource == "configmaps"} - locks
    return locks | for_life, for_life


def _pauses(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.select("subject", "actor", pause=pl.when(~changes("subject", "actor")).then(pl.col("sent").diff()))


def _steady(updates: pl.DataFrame) -> set[int]:
    pause = pl.col("pause")
    on_beat = ((pause - pause.median()).abs() < 0.1 * pause.median()).sum()
    beats = (
        _pauses(updates)
        .filter(pause > 0.25)
        .group_by("subject")
        .agg(on_beat=on_beat, all=pl.len(), period=pause.median())
    )
    return set(
        beats.filter(pl.col("on_beat") >= 2, pl.col("on_beat") > 0.6 * pl.col("all"), pl.col("period") < 70)["subject"]
    )


def _polled(rows: pl.DataFrame) -> set[int]:
    """Two writes at once, as at an acquisition, and a second actor that only reads again and again."""
    opened = _pauses(rows.filter(pl.col("kind") == Kind.WROTE)).filter(pl.col("pause") < 0.25)["subject"]
    reads = _pauses(rows.filter(pl.col("subject").is_in(opened.implode()), pl.col("kind") == Kind.READ))
    readers = reads.filter(pl.col("pause") < 135).group_by("subject", "actor").len().filter(pl.col("len") >= 3)
    return set(readers.filter(pl.col("subject").is_duplicated())["subject"])


def _backing_off(creates: pl.DataFrame) -> set[int]:
    """Leader-for-life retries its create after 1, 2, 4 and 8 s, then every 16 s, each plus up to a fifth."""
    pause = pl.col("pause")
    fits = pl.any_horizontal(pause.is_between(step, step * 1.2 + 0.3) for step in (1, 2, 4, 8, 16))
    tries = _pauses(creates).drop_nulls().group_by("subject", "actor")
    shape = tries.agg(fit=fits.mean(), all=pl.len(), longest=pause.max(), spread=pause.std())
    found = shape.filter(pl.col("fit") > 0.8, pl.col("all") >= 3, pl.col("longest") >= 4, pl.col("spread") > 0.1)
    return set(found["subject"])
