"""The beat of a leader's renewals, and what falls on it or off it."""

from collections.abc import Sequence

import polars as pl

from analyzer.history.audit.requests import changes
from analyzer.model.identity import Claim
from analyzer.model.observation import Kind
from analyzer.model.partition import Partition
from analyzer.model.timings import SLOWEST_TIMINGS

AT_ONCE = 0.25  # two requests of one attempt
SILENT_PERIODS = 2.5  # more than one renewal is missing
PAIR_LOCK = 1 << 32  # a pair is a lock's number times this, plus a voice's
RENEWAL, POLL = pl.col("step") == Kind.RENEWED, pl.col("step") == Kind.POLLED

_PAUSE, _PERIOD, _SENT = pl.col("pause"), pl.col("period"), pl.col("sent")
_LONGEST_PERIOD = SILENT_PERIODS * SLOWEST_TIMINGS.slowest.retry


def moved_voices(rows: pl.DataFrame, voices: Sequence[Claim]) -> dict[Claim, Claim]:
    """Renewals that keep one beat are one leader's, from whichever address they come."""
    podless = [number for number, voice in enumerate(voices) if not voice.pod]
    writes = rows.filter(RENEWAL, (pl.col("pair") % PAIR_LOCK).is_in(podless)).select(
        "sent", "holder", lock=pl.col("pair") // PAIR_LOCK, voice=pl.col("pair") % PAIR_LOCK
    )
    writes = writes.sort("lock", "sent").with_columns(pause=pl.when(~changes("lock")).then(_SENT.diff()))
    period = _PAUSE.filter(_PAUSE > AT_ONCE).median().over("lock")
    opens = (_PAUSE.shift(-1) < AT_ONCE).fill_null(False)
    kept_beat = ((_PAUSE - period).abs() < 0.1 * period) & ~opens & ~changes("holder")
    moves = writes.with_columns(before=pl.col("voice").shift()).filter(changes("voice"), kept_beat)
    joined = Partition(len(voices))
    for voice, before in moves.select("voice", "before").unique().sort("voice", "before").iter_rows():
        if voices[voice].user == voices[before].user:
            joined.join(voice, before)
    return {voices[number]: voices[joined.root(number)] for number in podless if joined.root(number) != number}


def without_preparation(rows: pl.DataFrame) -> pl.DataFrame:
    """A read that another request follows at once prepares that request. The reads that remain were in vain."""
    pause = _SENT.shift(-1) - _SENT - pl.col("took")
    at_once = pause < pl.when(pl.col("reads").shift(-1)).then(0.1).otherwise(1.5)  # a write may be throttled
    follows = (pl.col("pair").shift(-1) == pl.col("pair")) & at_once
    return rows.filter(~(pl.col("reads") & POLL & follows).fill_null(False))


def with_rhythm(rows: pl.DataFrame) -> pl.DataFrame:
    """Add to each row its voice's `period`, and to each write its `pause` since the last and whether it `opens` a term.

    Polls between two renewals are dropped, and mark the second as `crowded`. Those after the last are `retries` while
    they keep the beat.
    """
    same = ~changes("pair")
    last_write = pl.when(RENEWAL).then(_SENT).when(~same).then(float("-inf")).forward_fill().shift()
    rows = rows.with_columns(pause=pl.when(RENEWAL & same).then(_SENT - last_write).cast(pl.Float32))
    rows = rows.with_columns(period=_periods(rows))
    next_pause = pl.when(RENEWAL).then(_PAUSE.fill_null(float("inf"))).backward_fill()
    amid_renewals = (POLL & (next_pause < 1.5 * _PERIOD)).fill_null(False)
    polled = amid_renewals & pl.col("reads") & (pl.col("code") == 200)
    rows = rows.with_columns(crowded=polled.shift(fill_value=False)).filter(~(amid_renewals & pl.col("reads")))
    off_beat = ((_PAUSE - _PERIOD).abs() > 0.1 * _PERIOD + 0.1).fill_null(True)
    doubled = (_PAUSE.shift(-1) - pl.col("took") < AT_ONCE).fill_null(False)
    opens = RENEWAL & (pl.col("creates") | (doubled & off_beat & ~(_PAUSE < AT_ONCE).fill_null(False)))
    return rows.with_columns(opens=opens, retries=_retries())


def _periods(rows: pl.DataFrame) -> pl.Expr:
    """A voice with too few renewals to show its own takes that of the lock's busiest."""
    beats = rows.select("pair", "pause").filter(_PAUSE.is_between(AT_ONCE, _LONGEST_PERIOD))
    own = beats.group_by("pair").agg(own=_PAUSE.quantile(0.5, "higher"), beats=pl.len())
    shared = pl.col("own").sort_by("beats", "own").drop_nulls().last().over(pl.col("pair") // PAIR_LOCK)
    periods = (
        rows.select(pl.col("pair").unique())
        .join(own, on="pair", how="left")
        .select("pair", period=pl.when(pl.col("beats") >= 3).then("own").otherwise(shared))
    )
    return pl.col("pair").replace_strict(periods["pair"], periods["period"], return_dtype=pl.Float32)


def _retries() -> pl.Expr:
    """A leader that finds another holder tries again on its exact beat. A standby's polls are jittered upwards."""
    step = _SENT.diff()
    on_beat = step.is_between(0.98 * _PERIOD - 0.05, _PERIOD + 0.02).fill_null(False)
    first = RENEWAL.shift(fill_value=False) & ~changes("pair")
    broken = ~POLL | changes("pair") | ~on_beat
    return POLL & pl.when(first).then(True).when(broken).then(False).forward_fill()
