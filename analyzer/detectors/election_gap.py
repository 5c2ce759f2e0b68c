from collections.abc import Iterator

from analyzer.detectors.support.elections import handover_witnesses
from analyzer.detectors.support.findings import finding
from analyzer.history.elections.handovers import divide
from analyzer.history.elections.locks import End, Handover, Lock
from analyzer.history.history import History
from analyzer.model.prose import duration, listing, q
from analyzer.model.report import Finding, Share
from analyzer.model.rule import Rule

_PARTS = {
    "restart": "until the successor was running",
    "errors": "while its requests failed",
    "expiry": "waiting for the lease to expire",
    "expiry-or-poll": "waiting for expiry or for its next poll",
    "poll": "waiting for its next poll",
}
_AUDITED = "The audit log shows no write to the lock in between."
_LOGGED = "Both ends are on record. That no other pod led in between is inferred from the length of the wait."
_HEARSAY = "Only an Event tells of the old leader. Events get lost, and a lost one would hide another leader."


def detect(history: History, rule: Rule) -> Iterator[Finding]:
    """Report each long time without a leader, and where the seconds went."""
    for lock, handover in history.handovers():
        if handover.seconds < rule["seconds"]:
            continue
        old, new, shares = handover.old, handover.new, divide(handover, lock)
        until = f"{q(new.actor)} acquired it" if new else "the input ends"
        if new and new.actor == old.actor:
            until = "it acquired it again"
        audited = old.audited and bool(new and new.audited)
        parts = listing((f"{duration(seconds)} {_PARTS[part]}" for part, seconds in shares.items()), 5)
        yield finding(
            history,
            rule,
            summary=f"{lock.phrase[0].upper()}{lock.phrase[1:]} had no leader for {'' if new else 'at least '}"
            f"{duration(handover.seconds)}, from when {q(old.actor)} stopped leading until {until}.",
            reasons=(f"Of that, {parts}.",) if parts else (),
            shares=tuple(Share(part, round(seconds, 3)) for part, seconds in shares.items()),
            cost=f"{duration(handover.seconds)} without a leader.",
            fix=" ".join(_savings(handover, lock, shares)),
            harmless=handover.is_hearsay,
            proven=audited,
            basis=_AUDITED if audited else _HEARSAY if handover.is_hearsay else _LOGGED,
            actors=handover.actors,
            locks=[lock],
            span=(handover.start, handover.end),
            witnesses=handover_witnesses(handover, lock),
        )


def _savings(handover: Handover, lock: Lock, shares: dict[str, float]) -> Iterator[str]:
    saved = {part: duration(seconds) for part, seconds in shares.items() if seconds >= 1}
    graceful = handover.old.ended_by not in (End.LOST, End.EXITED)
    if "expiry" in saved and graceful:
        both = duration(shares["expiry"] + shares.get("poll", 0))
        yield f"Releasing the lock at shutdown (`ReleaseOnCancel`) would save up to {both}."
    elif "expiry" in saved:
        now = f" than {duration(lock.likely_duration)}" if lock.likely_duration else ""
        yield f"A shorter lease duration{now} would cut the {saved['expiry']} of expiry, but tolerates less trouble."
    if "expiry-or-poll" in saved:
        yield f"Release the lock at shutdown and keep the retry period short, to save up to {saved['expiry-or-poll']}."
    if "poll" in saved:
        now = f" than {duration(lock.retry_period)}" if lock.retry_period else ""
        yield f"A shorter retry period{now} would save up to {saved['poll']}."
    if "restart" in saved:
        yield f"A second replica, already waiting, would save up to {saved['restart']}."
    if "errors" in saved:
        yield f"No election setting helps with the {saved['errors']} of failing requests: mend their cause."
    if not saved:
        yield "Release the lock at shutdown. The successor's log would show where the time went."
