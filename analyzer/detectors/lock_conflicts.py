from collections.abc import Iterator

from analyzer.detectors.support.findings import finding
from analyzer.history.elections.lock import Lock
from analyzer.history.elections.rivalry import Rivalry, find_rivalries
from analyzer.history.history import History
from analyzer.model.prose import count, duration, q
from analyzer.model.report import Finding
from analyzer.model.rule import Rule


def detect(history: History, rule: Rule) -> Iterator[Finding]:
    """Report each run that keeps losing writes to a lock, with no change of leader and no timeout to explain it."""
    for lock in history.locks:
        for rivalry in find_rivalries(lock):
            if rivalry.count >= rule["conflicts"]:
                yield _finding(history, rule, lock, rivalry)


def _finding(history: History, rule: Rule, lock: Lock, rivalry: Rivalry) -> Finding:
    run, first, last = rivalry.run, rivalry.first, rivalry.last
    horizon = history.audit.end if last.audited and history.audit else history.horizon(run)
    pace = (last.time - first.time) / max(rivalry.count - 1, 1)
    return finding(
        history,
        rule,
        summary=f"{q(run)} lost {count(rivalry.count, 'write')} to {lock.phrase} to another writer"
        f"{f' in {duration(last.time - first.time)}' if first.timed else ''}.",
        fix="Look at the lock's `holderIdentity` and `managedFields`, and at the other pods' logs. Give each replica "
        "its own identity, and keep sync tools from writing the lock.",
        status="recovered" if horizon - last.time > max(5 * pace, run.timings.expiry_wait) else "ongoing",
        proven=first.audited,
        basis="The conflicts are on record. No change of leader, and no timeout of its own, accounts for them.",
        actors=[run.actor],
        locks=[lock],
        span=(first.time, last.time),
        witnesses=[(first, f"A write by {q(run)} to the lock gets a 409"), (last, "The last such conflict")],
    )
