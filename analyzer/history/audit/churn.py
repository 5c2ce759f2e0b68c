"""Tells the ordinary churn of a busy cluster from a fault. Neither the rate of writes nor their share of 409s does."""

import polars as pl

from analyzer.history.audit.activity import STORED, Activity
from analyzer.history.audit.bursts import SUBJECT, Burst, on_subjects_of
from analyzer.history.audit.requests import changes
from analyzer.history.audit.writes import Writes
from analyzer.history.surroundings import Surroundings
from analyzer.model.report import Status


def without_stock_retries(writes: Writes, rows: pl.DataFrame, patience: float) -> pl.DataFrame:
    """The conflicts among `rows`, but for those of stock controllers whose retries soon succeed.

    Such a controller loses races by design. One that only loses for longer than `patience` is stuck.
    """
    stock = pl.col("who").is_in([number for number, actor in enumerate(writes.actors) if actor.is_stock])
    own = on_subjects_of(rows, rows.filter(~STORED, stock)).filter(stock).sort(SUBJECT, "who", maintain_order=True)
    streak = (changes(SUBJECT, "who") | STORED | (pl.col("time").diff() > patience)).cum_sum()
    lost = own.with_columns(streak=streak).filter(~STORED, pl.col("row") < writes.first_logged)
    stuck = lost.filter((pl.max("time") - pl.min("time")).over("streak") > patience)["row"]
    return rows.filter(~STORED, ~stock | pl.col("row").is_in(stuck.implode()))


def longest_losing_streak(activity: Activity) -> float:
    """The longest time for which one writer got nothing but conflicts."""
    streak = STORED.cum_sum().over("who")
    lost = activity.rows.with_columns(streak=streak).filter(~STORED)
    spans = lost.group_by("who", "streak").agg(seconds=pl.max("time") - pl.min("time"))
    return float(spans.select(pl.max("seconds")).item() or 0.0)


def follows_other_changes(burst: Burst, own: Activity) -> bool:
    """Other writers changed at least as much beside it meanwhile, as when a controller tracks the pods of a rollout."""
    others = own.writes.nearby(burst.subject, burst.start, burst.end).filter(pl.col("who") != burst.who)
    return len(others) >= len(own)


def status_of(activity: Activity, window: float, around: Surroundings) -> Status:
    """Writes are over once the record has gone on without them for a window, or for far longer than their pace."""
    if activity.audited and around.audit:
        horizon = around.audit.end
    else:
        runs = [run for actor in activity.actors for run in actor.logged_runs]
        horizon = max(map(around.horizon, runs), default=activity.end)
    pause = pl.col("time").diff()
    longest_pause = float(activity.rows.select(pause.tail(len(activity) // 2 + 1).max()).item() or 0.0)  # of late
    quiet = horizon - activity.end
    if quiet > window or (len(activity) >= 10 and quiet > max(5 * longest_pause, window / 6)):
        return "recovered"
    return "ongoing" if len(activity) > 1 and quiet <= max(2 * longest_pause, 1) else "unknown"
