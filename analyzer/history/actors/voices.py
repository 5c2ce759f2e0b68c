"""What the audit log shows of each voice: the requests that seem to come from one process."""

from dataclasses import dataclass, field

import polars as pl

from analyzer.history.audit.requests import Requests, code_of
from analyzer.history.elections.traffic import LockTraffic
from analyzer.model.identity import Claim, ObjectRef
from analyzer.model.observation import Kind


@dataclass
class Voice:
    first: float
    last: float
    claims: list[Claim] = field(default_factory=list)
    locks: dict[tuple[str, str], None] = field(default_factory=dict)  # as namespace and name, in order
    conflicts: set[str] = field(default_factory=set)  # the names of the objects on which it got a 409
    holders: set[str] = field(default_factory=set)  # that its renewals name
    is_crowd: bool = False


def find_voices(requests: Requests, traffic: LockTraffic) -> dict[Claim, Voice]:
    voices: dict[Claim, Voice] = {}
    spans = requests.select(pl.lit(True), "time", code_of("claim")).group_by("claim")
    for code, first, last in spans.agg(first=pl.min("time"), last=pl.max("time")).sort("first", "last").iter_rows():
        voice = voices.setdefault(traffic.voice_of(requests.claims[code]), Voice(first, last))
        voice.last = max(voice.last, last)
        voice.claims.append(requests.claims[code])
    conflicts = requests.select(pl.col("kind") == Kind.CONFLICTED, code_of("claim"), "subject").drop("row").unique()
    for code, subject in conflicts.iter_rows():
        voices[traffic.voice_of(requests.claims[code])].conflicts.add(ObjectRef.from_key(subject).name)
    for use in traffic.uses:
        voice = voices[use.voice]
        voice.locks[use.lock.namespace, use.lock.name] = None
        voice.holders.update(use.holders)
        voice.is_crowd |= use.is_crowded
    return voices
