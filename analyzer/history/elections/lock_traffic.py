"""Reduces millions of requests on locks to a few streaks."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from analyzer.history.audit.requests import SENT, Requests, changes, code_of
from analyzer.history.elections.locks import Streak
from analyzer.model.identity import ObjectRef
from analyzer.model.observation import Kind
from analyzer.parsers.audit.observations import KIND

AT_ONCE = 0.25
SILENT_PERIODS = 2.5


@dataclass(frozen=True)
class VersionClock:
    """resourceVersions grow across the whole cluster, so the renewals of all locks date them."""

    times: list[float]
    lowest_from: list[int]

    def issued_after(self, version: int, time: float) -> bool | None:
        """None where the clock cannot tell."""
        at = bisect_right(self.times, time)
        return self.lowest_from[at] < version if at < len(self.times) else None


def reduce_traffic(
    requests: Requests, locks: Mapping[int, ObjectRef], who: Mapping[int, int]
) -> tuple[list[Streak], VersionClock]:
    """`locks` is keyed by subject code; `who` gives the actor codes of one actor the same number."""
    if not locks:
        return [], VersionClock([], [])
    numbers = {path: number for number, path in enumerate(sorted({lock.path for lock in locks.values()}))}
    subject = code_of("subject")
    lock = subject.replace_strict({code: numbers[s.path] for code, s in locks.items()}, return_dtype=pl.UInt32)
    rows = requests.select(
        subject.is_in(list(locks)) & (pl.col("part") == ""),
        "took",
        "code",
        "version",
        code_of("holder"),
        pair=lock.cast(pl.UInt64) * (1 << 32) + code_of("actor").replace_strict(who, return_dtype=pl.UInt32),
        sent=SENT,
        step=_step(),
        creates=pl.col("verb") == "create",
        reads=pl.col("verb") == "get",
        lease=subject.is_in([code for code, s in locks.items() if s.resource == "leases"]),
    )
    if len({s.path for s in locks.values()}) < len(locks):  # a multilock is one election: its Lease speaks for it
        rows = rows.filter(
            pl.col("lease") | (pl.col("code") > 404) | (pl.col("code") == 403) | ~pl.col("lease").any().over("pair")
        )
    rows = _without_preparation(rows.sort("pair", "sent"))
    rows = _with_rhythm(rows)
    return list(_streaks(rows, requests)), _version_clock(rows)


def _step() -> pl.Expr:
    kind = pl.col("kind")
    gives_up = (pl.col("verb") == "delete") | (pl.col("holder") == "")
    return (
        pl.when(kind == Kind.WROTE, gives_up).then(pl.lit(Kind.RELEASED.value, KIND))
        .when(kind == Kind.WROTE).then(pl.lit(Kind.RENEWED.value, KIND))
        .when(kind.is_in([Kind.DENIED.value, Kind.FAILED.value])).then(kind)
        .otherwise(pl.lit(Kind.POLLED.value, KIND))
    )  # fmt: skip


def _without_preparation(rows: pl.DataFrame) -> pl.DataFrame:
    """A read that another request follows at once prepares that request. The reads that remain were in vain."""
    pause = pl.col("sent").shift(-1) - pl.col("sent") - pl.col("took")
    follows = (pl.col("pair").shift(-1) == pl.col("pair")) & (
        pause < pl.when(pl.col("reads").shift(-1)).then(0.1).otherwise(1.5)
    )
    return rows.filter(~(pl.col("reads") & (pl.col("step") == Kind.POLLED) & follows).fill_null(False))


def _with_rhythm(rows: pl.DataFrame) -> pl.DataFrame:
    """Add each write's distance from the actor's last one, its usual distance, and whether it opens a term."""
    renewed, same = pl.col("step") == Kind.RENEWED, ~changes("pair")
    last_write = pl.when(renewed).then("sent").when(~same).then(float("-inf")).forward_fill().shift()
    rows = rows.with_columns(pause=pl.when(renewed & same).then(pl.col("sent") - last_write).cast(pl.Float32))
    pause, period = pl.col("pause"), pl.col("period")
    beats = rows.select("pair", "pause").filter(pause.is_between(AT_ONCE, 600))
    usual = pause.quantile(0.5, "higher")
    own = beats.group_by("pair").agg(own=usual, beats=pl.len(), lock=pl.col("pair").first() // (1 << 32))
    periods = (
        rows.select(pl.col("pair").unique())
        .join(own, on="pair", how="left")
        .with_columns(lock=pl.col("pair") // (1 << 32))
        .with_columns(shared=pl.col("own").sort_by("beats", "own").drop_nulls().last().over("lock"))
        .select("pair", period=pl.when(pl.col("beats") >= 3).then("own").otherwise("shared"))
    )
    rows = rows.with_columns(period=pl.col("pair").replace_strict(periods["pair"], periods["period"]))
    off_beat = ((pause - period).abs() > 0.1 * period + 0.1).fill_null(True)
    doubled = (pause.shift(-1) - pl.col("took") < AT_ONCE).fill_null(False)
    return rows.with_columns(
        off_beat=off_beat,
        opens=renewed & (pl.col("creates") | (doubled & off_beat & ~(pause < AT_ONCE).fill_null(False))),
    )


def _streaks(rows: pl.DataFrame, requests: Requests) -> Iterator[Streak]:
    silence = (pl.col("pause") > SILENT_PERIODS * pl.col("period") + 0.5).fill_null(False)
    failure_pause = (pl.col("step") != Kind.RENEWED) & (pl.col("sent").diff() > 150)
    outcome = pl.when(pl.col("step") != Kind.RENEWED).then("code")
    begins = changes("pair", "step", "holder", outcome) | pl.col("opens") | silence | failure_pause
    starts = rows.select(begins.fill_null(True)).to_series().arg_true()
    ends = (starts.shift(-1).fill_null(len(rows)) - 1).cast(pl.UInt32)
    heads, tails = rows[starts], rows[ends]
    firsts, lasts = requests.observations(heads["row"]), requests.observations(tails["row"])
    columns = zip(heads["step"], firsts, lasts, ends - starts + 1, heads["opens"], heads["period"], strict=True)
    for (step, first, last, count, opens, period), pause in zip(columns, tails["pause"], strict=True):
        early = bool(period and pause and count > 1 + opens and pause < 0.9 * period - 0.05)
        yield Streak(Kind(step), first, last, count, opens, period, ends_off_beat=early)


def _version_clock(rows: pl.DataFrame) -> VersionClock:
    """A renewal carries the version that the one before it produced."""
    points = (
        rows.lazy()
        .filter(pl.col("lease"), pl.col("pause") < SILENT_PERIODS * pl.col("period"), pl.col("version").is_not_null())
        .group_by(time=(pl.col("sent") - pl.col("pause")).floor())
        .agg(pl.col("version").min())
        .sort("time")
        .collect()
    )
    backwards = points.select((pl.col("version").diff() <= 0).mean()).item()
    if backwards is None or backwards > 0.05:  # more than one cluster
        return VersionClock([], [])
    return VersionClock(points["time"].to_list(), points["version"].cum_min(reverse=True).to_list())
