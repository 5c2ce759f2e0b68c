"""How long each lock's renewals took, and how far apart they were, in bounded form."""

from dataclasses import dataclass

import polars as pl

from analyzer.history.audit.requests import Requests
from analyzer.history.elections.rhythm import PAIR_LOCK, RENEWAL
from analyzer.history.elections.traffic import LockTraffic
from analyzer.model.observation import Observation

_SLOWEST = 20
_NOTABLE = 1.0  # seconds; a tenth of the shortest usual renew deadline


@dataclass(frozen=True)
class SlowRenewal:
    write: Observation  # that succeeded in the end
    interval: float  # since the one before
    used: float  # of the renew deadline, which starts a retry period after the one before


@dataclass(frozen=True)
class Renewals:
    count: int = 0
    usual_latency: float = 0.0
    slowest: tuple[SlowRenewal, ...] = ()  # in time order; one that follows a pause in leading is among them


def measure_renewals(traffic: LockTraffic, requests: Requests) -> dict[str, Renewals]:
    """By the lock's path."""
    interval = (pl.col("pause") + pl.col("took")).alias("interval")
    rows = traffic.rows.filter(RENEWAL).with_columns(lock=pl.col("pair") // PAIR_LOCK)
    used = (pl.col("interval") - pl.col("period") - pl.col("took").shift()).alias("used")
    slow = rows.with_columns(interval).with_columns(used)
    slow = slow.filter(~pl.col("opens"), pl.col("used").is_finite(), pl.col("used") > _NOTABLE)
    slow = slow.filter(pl.col("used").rank("ordinal", descending=True).over("lock") <= _SLOWEST).sort("sent")
    slowest: dict[int, list[SlowRenewal]] = {}
    for write, (lock, *seconds) in zip(
        requests.observations(slow["row"]), slow.select("lock", "interval", "used").iter_rows(), strict=True
    ):
        slowest.setdefault(lock, []).append(SlowRenewal(write, *seconds))
    totals = rows.group_by("lock").agg(pl.len(), usual=pl.median("took"))
    return {
        traffic.locks[lock].path: Renewals(count, usual, tuple(slowest.get(lock, ())))
        for lock, count, usual in totals.iter_rows()
    }
