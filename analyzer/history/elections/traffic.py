"""The audit log's requests on locks, as one table with each voice's rhythm. Python sees only a few of its rows."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import inf

import polars as pl

from analyzer.history.audit.requests import SENT, Requests, changes, code_of
from analyzer.history.elections.rhythm import PAIR_LOCK, RENEWAL, moved_voices, with_rhythm, without_preparation
from analyzer.model.identity import Claim, ObjectRef
from analyzer.model.observation import Kind
from analyzer.parsers.audit.observations import KIND


@dataclass(eq=False)
class Use:
    """One voice's requests on one lock."""

    voice: Claim
    lock: ObjectRef
    rows: slice
    first: float
    openings: list[float]  # when it began to renew
    holders: list[str]
    is_crowded: bool  # standbys poll between its renewals

    def nearest(self, time: float, opening: bool) -> float | None:
        """The opening nearest to a time, or else its first request."""
        at = bisect_left(self.openings, time)
        near = self.openings[max(at - 1, 0) : at + 1] if opening else [self.first]
        return min(near, key=lambda request: abs(request - time), default=None)


class LockTraffic:
    """`rows` are sorted by `pair`, which numbers a lock and a voice, and then by time."""

    def __init__(self, requests: Requests, locks: Mapping[int, ObjectRef]) -> None:
        """`locks` is keyed by subject code. A multilock's objects are one lock."""
        by_path = {lock.path: lock for lock in sorted(locks.values(), key=lambda lock: lock.resource == "leases")}
        self.locks = sorted(by_path.values(), key=lambda lock: lock.path)
        self._voices = sorted({claim.voice for claim in requests.claims.values()}, key=repr)
        self._moved: dict[Claim, Claim] = {}
        rows = self._select(requests, locks)
        if moved := moved_voices(rows, self._voices):
            self._moved = moved
            rows = self._select(requests, locks)
        self.rows = with_rhythm(without_preparation(rows))
        self.reads_audited = bool(rows["reads"].any())

    def voice_of(self, claim: Claim) -> Claim:
        """Behind a load balancer, one leader's requests come from several addresses."""
        return self._moved.get(claim.voice, claim.voice)

    @cached_property
    def uses(self) -> list[Use]:
        opening = RENEWAL & (pl.col("opens") | pl.col("pause").is_infinite() | pl.col("pause").is_null())
        found = (
            self.rows.with_row_index("place")
            .group_by("pair")
            .agg(
                pl.first("place", "sent"),
                size=pl.len(),
                openings=(pl.col("sent") + pl.col("took")).filter(opening),
                holders=pl.col("holder").filter(RENEWAL).drop_nulls().unique().cast(pl.String),
                crowded=pl.col("crowded").any(),
            )
            .sort("sent", "pair")
        )
        return [
            Use(self._voices[pair % PAIR_LOCK], self.locks[pair // PAIR_LOCK], slice(place, place + size), first, *rest)
            for pair, place, first, size, *rest in found.iter_rows()
        ]

    @cached_property
    def start(self) -> float:
        return float(self.rows.select(pl.min("sent")).item() or inf)

    @cached_property
    def end(self) -> float:
        return float(self.rows.select(pl.max("sent")).item() or -inf)

    def has_request(self, use: Use, time: float, within: float) -> bool:
        return bool(self.rows["sent"][use.rows].is_between(time - within, time + within).any())

    def shift(self, offset: float) -> None:
        self.rows = self.rows.with_columns(pl.col("sent") + offset)
        for cached in ("uses", "start", "end"):
            self.__dict__.pop(cached, None)

    def _select(self, requests: Requests, locks: Mapping[int, ObjectRef]) -> pl.DataFrame:
        paths = {lock.path: number for number, lock in enumerate(self.locks)}
        numbers = {voice: number for number, voice in enumerate(self._voices)}
        voices = {code: numbers[self.voice_of(claim)] for code, claim in requests.claims.items()}
        subject = code_of("subject")
        rows = requests.select(
            subject.is_in(list(locks)) & (pl.col("part") == ""),
            *("took", "code", "holder"),
            lock=_mapped(subject, {code: paths[lock.path] for code, lock in locks.items()}),
            voice=_mapped(code_of("claim"), voices),
            sent=SENT,
            step=_step(),
            creates=pl.col("verb") == "create",
            reads=pl.col("verb") == "get",
            lease=subject.is_in([code for code, lock in locks.items() if lock.resource == "leases"]),
        )
        if unnamed := [number for number, lock in enumerate(self.locks) if not lock.name]:
            rows = _with_refused_creates(rows, unnamed)
        rows = rows.with_columns(pair=pl.col("lock") * PAIR_LOCK + pl.col("voice")).drop("lock", "voice")
        if len(paths) < len(locks):  # a multilock's Lease speaks for it
            failed = (pl.col("code") > 404) | (pl.col("code") == 403)
            rows = rows.filter(pl.col("lease") | failed | ~pl.col("lease").any().over("pair"))
        return rows.drop("lease").sort("pair", "sent")


def _mapped(codes: pl.Expr, numbers: Mapping[int, int]) -> pl.Expr:
    return codes.replace_strict(numbers, return_dtype=pl.UInt64) if numbers else codes.cast(pl.UInt64)


def _step() -> pl.Expr:
    kind = pl.col("kind")
    gives_up = (pl.col("verb") == "delete") | (pl.col("holder") == "")
    return (
        pl.when(kind == Kind.WROTE, gives_up).then(pl.lit(Kind.RELEASED.value, KIND))
        .when(kind == Kind.WROTE).then(pl.lit(Kind.RENEWED.value, KIND))
        .when(kind.is_in([Kind.DENIED.value, Kind.FAILED.value])).then(kind)
        .otherwise(pl.lit(Kind.POLLED.value, KIND))
    )  # fmt: skip


def _with_refused_creates(rows: pl.DataFrame, unnamed: list[int]) -> pl.DataFrame:
    """A refused create has no name. It wanted the lock that its caller had just failed to find.

    A process with several locks may have several such reads open, which its creates then follow in order.
    """
    nameless = pl.col("lock").is_in(unnamed)
    refused, missed = nameless & pl.col("creates") & (pl.col("code") >= 400), pl.col("reads") & (pl.col("code") == 404)
    volley = (changes("voice") | (pl.col("sent").diff() > 1.5) | (missed & refused.shift())).cum_sum()
    tries = rows.filter(refused | missed).sort("voice", "sent").with_columns(volley=volley)
    tries = tries.with_columns(turn=pl.int_range(pl.len()).over("volley", "creates"))
    reads = tries.filter(missed).select("volley", "turn", wanted="lock")
    creates = tries.filter(refused).join(reads, on=["volley", "turn"]).with_columns(lock="wanted")
    return pl.concat([rows.filter(~nameless), creates.select(rows.columns)])
