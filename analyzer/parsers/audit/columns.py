"""Turns events into columns."""

from collections.abc import Sequence

import polars as pl

from analyzer.parsers.audit.event import NO_BODY, Event
from analyzer.parsers.audit.targets import target_of

LINE = pl.col("text")


def to_columns(events: Sequence[Event], lines: Sequence[int] | pl.Series) -> pl.DataFrame:
    """A time is null unless it is in UTC and RFC 3339."""
    targets = [e.target if e.target.resource else target_of(e) for e in events]
    # A proxy passes on the pod that it acts for. A pod that impersonates for its own ends is the author itself.
    pods = [e.impersonated if e.impersonated.extra.pod else e.user for e in events]
    texts = {
        "id": [e.id for e in events],
        "stage": [e.stage for e in events],
        "verb": [e.verb for e in events],
        "uri": [e.uri for e in events],
        "group": [target.api_group for target in targets],
        "version": [target.resource_version for target in targets],
        "resource": [target.resource for target in targets],
        "namespace": [target.namespace for target in targets],
        "name": [target.name for target in targets],
        "subresource": [target.subresource for target in targets],
        "reason": [e.status.reason for e in events],
        "message": [e.status.message for e in events],
        "user": [e.impersonated.username or e.user.username for e in events],
        "pod": [names[0] if (names := pod.extra.pod) else None for pod in pods],
        "pod_uid": [uids[0] if (uids := pod.extra.pod_uid) else None for pod in pods],
        "pod_account": [pod.username for pod in pods],
        "address": [e.addresses[0] if e.addresses else None for e in events],
        "agent": [e.agent for e in events],
        "decision": [e.notes.decision for e in events],
        "body": [None if e.body is NO_BODY else str(e.body, "utf-8") for e in events],
    }
    return pl.DataFrame(
        [
            *(pl.Series(name, values, pl.String) for name, values in texts.items()),
            _seconds("time", [e.time for e in events]),
            _seconds("sent", [e.sent for e in events]),
            pl.Series("code", [e.status.code for e in events], pl.Int16),
            pl.Series("line", lines, pl.UInt32),
        ]
    )


def _seconds(name: str, times: list[str]) -> pl.Series:
    parsed = pl.col(name).str.to_datetime("%Y-%m-%dT%H:%M:%S%.fZ", time_unit="us", strict=False, cache=False)
    return pl.Series(name, times, pl.String).to_frame().select(parsed.cast(pl.Int64) / 1e6).to_series()
