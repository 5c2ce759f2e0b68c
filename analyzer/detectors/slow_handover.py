from collections.abc import Iterator

from analyzer.detectors.support.elections import handover_witnesses, is_rollout
from analyzer.detectors.support.findings import finding
from analyzer.history.elections.handovers import divide
from analyzer.history.elections.locks import POLL_JITTER
from analyzer.history.history import History
from analyzer.model.prose import duration, q
from analyzer.model.report import Finding
from analyzer.model.rule import Rule


def detect(history: History, rule: Rule) -> Iterator[Finding]:
    """Report each release that a waiting successor was slow to notice."""
    for lock, handover in history.handovers():
        old, new, release, period = handover.old, handover.new, handover.release, lock.retry_period
        was_polling = handover.wait and handover.wait.latest_start.time < handover.start
        if not (release and release.happened and new and was_polling):
            continue
        if divide(handover, lock).get("poll", 0) < rule["seconds"]:
            continue
        polls = (
            f"With a retry period of {duration(period)}, polls are up to {duration(period * POLL_JITTER)} apart."
            if period
            else ""
        )
        rollout = "In a rolling update the new pod makes its first poll before the old one releases, and then sleeps."
        yield finding(
            history,
            rule,
            summary=f"{q(old.actor)} released {lock.phrase}, but {q(new.actor)} was between polls and took "
            f"{duration(handover.seconds)} to take over.",
            reasons=(polls, rollout * is_rollout(history, handover)),
            fix="With one replica, use `strategy: Recreate`: the new pod then starts after the release and wins at its "
            "first poll. Otherwise shorten the retry period.",
            proven=bool(old.release),
            basis=f"The lock was released: {release.reason}.",
            actors=handover.actors,
            locks=[lock],
            span=(handover.start, handover.end),
            witnesses=handover_witnesses(handover, lock),
        )
