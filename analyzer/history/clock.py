"""How far the clocks of two records can be compared."""

from analyzer.model.observation import Observation

CLOCK_TOLERANCE = 1.0  # what is left between two hosts, under NTP or once a measured offset has been taken out


def slack(one: Observation, other: Observation) -> float:
    """By how much two records' times can misstate their order. Requests that one API server logged share a clock."""
    if one.audited and other.audited and one.source == other.source:
        return 0.0
    return CLOCK_TOLERANCE + max(one.precision, other.precision)


def is_after(one: Observation, other: Observation) -> bool:
    """Surely so: by resourceVersion where both have one on the same object, and else by more than the slack."""
    if one.version and other.version and one.subject == other.subject:
        return one.version > other.version and one.sent > other.time
    return one.timed and other.timed and one.sent > other.time + slack(one, other)
