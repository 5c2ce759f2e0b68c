"""Reduces millions of requests on locks, and a watch's versions of them, to a few streaks."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import median

import polars as pl

from analyzer.history.actors.actor import Actor, Run
from analyzer.history.actors.cast import Cast
from analyzer.history.audit.requests import Requests, changes
from analyzer.history.elections.causes import cause_of
from analyzer.history.elections.rhythm import PAIR_LOCK, RENEWAL, SILENT_PERIODS
from analyzer.history.elections.traffic import LockTraffic
from analyzer.model.identity import ObjectRef
from analyzer.model.observation import Channel, Kind, Observation
from analyzer.model.timings import SLOWEST_TIMINGS
from analyzer.parsers.errors import Cause

FAILURES = (Kind.DENIED, Kind.FAILED, Kind.RENEWAL_FAILED, Kind.RELEASE_FAILED)


@dataclass(eq=False)
class Streak:
    """Like records of one run on one lock, in a row. A log line or an Event is a streak of one."""

    kind: Kind
    run: Run
    first: Observation
    last: Observation
    count: int = 1
    opens: bool = False  # begins as an acquisition does: a create, or two writes at once
    period: float | None = None
    ends_off_beat: bool = False
    retries: bool = False  # polls on a leader's beat, right after its renewals
    watched: bool = False  # from a watch, which shows every renewal
    rows: pl.Series | None = None  # of audited failures, so that a timeline can draw each at its time

    @property
    def actor(self) -> Actor:
        return self.run.actor

    @property
    def audited(self) -> bool:
        return self.first.audited

    @property
    def logged(self) -> bool:
        return self.first.channel is Channel.LOG

    @property
    def cause(self) -> Cause:
        return cause_of(self.first)

    @property
    def is_failure(self) -> bool:
        """Losing a race for the lock is how elections work."""
        return self.kind in FAILURES and self.cause not in (Cause.RIVAL, Cause.CANCELED)


def last_record(streaks: list[Streak]) -> Observation:
    return max((streak.last for streak in streaks), key=lambda seen: seen.order)


def attempts(streaks: list[Streak]) -> int:
    """A request that both the audit log and the pod log show counts once."""
    return max(sum(s.count for s in streaks if s.audited is audited) for audited in (True, False))


def audited_streaks(traffic: LockTraffic, requests: Requests, cast: Cast) -> Iterator[tuple[ObjectRef, Streak]]:
    rows = traffic.rows
    silence = (pl.col("pause") > SILENT_PERIODS * pl.col("period") + 0.5).fill_null(False)
    stopped_polling = ~RENEWAL & (pl.col("sent").diff() > SLOWEST_TIMINGS.longest_poll)
    outcome = pl.when(~RENEWAL).then("code")
    differs = changes("pair", "step", pl.col("holder").to_physical(), "retries", outcome)
    begins = rows.select((differs | pl.col("opens") | silence | stopped_polling).fill_null(True)).to_series()
    starts = pl.concat([begins.arg_true(), _restarts(traffic, requests, cast)]).unique().sort()
    ends = (starts.shift(-1).fill_null(len(rows)) - 1).cast(pl.UInt32)
    heads, tails = rows[starts], rows[ends]
    firsts, lasts = requests.observations(heads["row"]), requests.observations(tails["row"])
    described = heads.select("pair", "step", "opens", "period", "retries").iter_rows()
    for first, last, start, count, pause, head in zip(
        firsts, lasts, starts, ends - starts + 1, tails["pause"], described, strict=True
    ):
        pair, step, opens, period, retries = head
        lock = traffic.locks[pair // PAIR_LOCK]
        run = cast.requester(first.claim, lock.name).run_at(first.sent)
        early = bool(period and pause and count > 1 + opens and pause < 0.9 * period - 0.05)
        failed = rows["row"].slice(start, count) if count > 1 and Kind(step) in FAILURES else None
        yield lock, Streak(Kind(step), run, first, last, count, opens, period, early, retries, rows=failed)


def _restarts(traffic: LockTraffic, requests: Requests, cast: Cast) -> pl.Series:
    """The first row of each run."""
    places: list[int] = []
    claims = {traffic.voice_of(claim): claim for claim in requests.claims.values()}
    for use in traffic.uses:
        if len(runs := cast.requester(claims[use.voice], use.lock.name).runs) > 1:
            found = traffic.rows["sent"][use.rows].search_sorted(pl.Series([run.since for run in runs[1:]]), "left")
            places += [use.rows.start + place for place in found if use.rows.start + place < use.rows.stop]
    return pl.Series(places, dtype=pl.UInt32)


def recorded_streaks(records: list[Observation], cast: Cast) -> Iterator[Streak]:
    """Of one lock's Events and dumped versions."""
    distinct = {(record.kind, record.time, record.holder, record.channel): record for record in reversed(records)}
    ordered = sorted(distinct.values(), key=lambda record: record.order)
    renewals = [list(group) for _, group in groupby((r for r in ordered if r.kind is not Kind.ELECTOR_EXITED), _tenure)]
    watched = any(len(group) > 3 for group in renewals)
    for record in ordered:
        if record.kind is not Kind.RENEWED and (record.holder or watched):
            yield Streak(record.kind, cast.attribute(record), record, record, watched=watched)
    for group in renewals:
        if group[0].kind is Kind.RENEWED:
            pauses = [later.time - earlier.time for earlier, later in pairwise(group)]
            period = median(pauses) if len(pauses) > 2 else None
            run = cast.attribute(group[0])
            yield Streak(Kind.RENEWED, run, group[0], group[-1], len(group), period=period, watched=watched)


def _tenure(record: Observation) -> tuple[Kind, str | None]:
    return record.kind, record.holder
