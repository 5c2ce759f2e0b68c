"""Tells the objects that are used for an election from all the others."""

import re
from collections.abc import Collection

import polars as pl

from analyzer.history.audit.requests import SENT, Requests, changes, code_of
from analyzer.history.elections.rhythm import AT_ONCE
from analyzer.model.identity import Claim, ObjectRef
from analyzer.model.observation import Kind
from analyzer.model.timings import SLOWEST_TIMINGS

_LOCK_WORD = re.compile(r"(?:^|[-._])(?:lock|leader|election)(?:$|[-._])")


def is_heartbeat(subject: ObjectRef) -> bool:
    identity = subject.namespace == "kube-system" and re.match(r"(kube-)?apiserver-[a-z0-9-]{20,}$", subject.name)
    return subject.namespace == "kube-node-lease" or bool(identity)


def is_elector(claim: Claim) -> bool:
    """By convention, an elector's client says so in its user agent."""
    return claim.agent.endswith("leader-election")


def find_locks(requests: Requests, subjects: dict[int, ObjectRef], named: Collection[str]) -> set[int]:
    """Return the codes of the objects that leaders renew, and of the nameless creates that may have wanted one.

    Every Lease is a lock. Without bodies, a ConfigMap or Endpoints needs an elector's rhythm and one more hint.
    """
    leases = {code for code, s in subjects.items() if s.resource == "leases" and not is_heartbeat(s)}
    old = [code for code, s in subjects.items() if s.resource in ("configmaps", "endpoints") and s.name]
    known = {subjects[code].path for code in leases}.union(named)
    electors = [code for code, claim in requests.claims.items() if is_elector(claim)]
    rows = requests.select(
        code_of("subject").is_in(old), "kind", "verb", code_of("subject"), actor=code_of("claim"),
        electing=code_of("claim").is_in(electors), missed=pl.col("code") == 404,
        sent=SENT, record=pl.col("holder").is_not_null(),
    ).sort("subject", "actor", "sent")  # fmt: skip
    update, denied = (pl.col("verb") == "update") & (pl.col("kind") == Kind.WROTE), pl.col("kind") == Kind.DENIED
    hints = rows.group_by("subject").agg(
        pl.col("record", "electing").any(),
        denials=denied.sum(),
        reads=((pl.col("kind") == Kind.READ) & ~pl.col("missed")).sum(),
        misses=pl.col("missed").sum(),
    )
    steady, polled = _steady(rows.filter(update)), _polled(rows)
    locks = set(leases)
    for code, record, electing, denials, reads, misses in hints.iter_rows():
        subject = subjects[code]
        named_so = electing or subject.path in known or subject.name in known  # some logs leave out the namespace
        hinted = named_so or bool(_LOCK_WORD.search(subject.name))
        refused = (denials >= 2 and (named_so or (hinted and not reads))) or (misses >= 2 and named_so and not reads)
        if record or refused or (code in steady and (hinted or code in polled)):
            locks.add(code)
    homes = {(subjects[code].resource, subjects[code].namespace) for code in locks}
    unnamed = {code for code, s in subjects.items() if not s.name and (s.resource, s.namespace) in homes}
    return locks | unnamed


def pauses(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.select("subject", "actor", pause=pl.when(~changes("subject", "actor")).then(pl.col("sent").diff()))


def _steady(updates: pl.DataFrame) -> set[int]:
    pause = pl.col("pause")
    on_beat = ((pause - pause.median()).abs() < 0.1 * pause.median()).sum()
    beats = (
        pauses(updates)
        .filter(pause > AT_ONCE)
        .group_by("subject")
        .agg(on_beat=on_beat, all=pl.len(), period=pause.median())
    )
    slowest = 1.1 * SLOWEST_TIMINGS.slowest.retry
    return set(
        beats.filter(pl.col("on_beat") >= 2, pl.col("on_beat") > 0.6 * pl.col("all"), pl.col("period") < slowest)[
            "subject"
        ]
    )


def _polled(rows: pl.DataFrame) -> set[int]:
    """Two writes at once, as at an acquisition, and a second actor that only reads again and again."""
    opened = pauses(rows.filter(pl.col("kind") == Kind.WROTE)).filter(pl.col("pause") < AT_ONCE)["subject"]
    reads = pauses(rows.filter(pl.col("subject").is_in(opened.implode()), pl.col("kind") == Kind.READ))
    polls = reads.filter(pl.col("pause") < SLOWEST_TIMINGS.longest_poll)
    readers = polls.group_by("subject", "actor").len().filter(pl.col("len") >= 3)
    return set(readers.filter(pl.col("subject").is_duplicated())["subject"])
