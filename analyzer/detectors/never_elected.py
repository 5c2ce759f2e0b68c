from collections.abc import Iterator

from analyzer.detectors.support.elections import REMEDIES, UNKNOWN_REMEDY, attempts, hopeless_waits, lasts
from analyzer.detectors.support.findings import finding
from analyzer.history.elections.causes import IN_WORDS, main_cause
from analyzer.history.history import History
from analyzer.model.observation import Kind
from analyzer.model.prose import count, duration, names, q, shorten
from analyzer.model.report import Finding
from analyzer.model.rule import Rule


def detect(history: History, rule: Rule) -> Iterator[Finding]:
    """Report each lock whose candidates only ever fail."""
    for lock in history.locks:
        waits = hopeless_waits(lock)
        failures = sorted((streak for wait in waits for streak in wait.failures), key=lambda streak: streak.first.order)
        if not failures:
            continue
        first, last = failures[0].first, max((streak.last for streak in failures), key=lambda seen: seen.time)
        if not lasts(first.time, last.time, attempts(failures), rule["seconds"]):
            continue
        cause, began = main_cause(streak.first for streak in failures), waits[0].first
        seconds = f" in {duration(last.time - first.time)}" if last.time - first.time >= 1 else ""
        yield finding(
            history,
            rule,
            summary=f"Nobody ever led {lock.phrase}: {names(wait.actor for wait in waits)} failed "
            f"{count(attempts(failures), 'time')}{seconds}, because {IN_WORDS[cause]}.",
            reasons=(f"The error: {q(shorten(last.error, 300))}",) if last.error else (),
            cause=cause.value,
            cost="The operator never started its leader-only work.",
            fix=REMEDIES.get(cause, UNKNOWN_REMEDY),
            proven=any(streak.audited for streak in failures),
            basis="Every attempt in the input failed, and it shows no holder. A pod outside the input could still "
            "lead.",
            actors=[wait.actor for wait in waits],
            locks=[lock],
            span=(first.time, last.time),
            witnesses=[
                (began if began.kind is Kind.CAMPAIGNED else None, f"{q(began.actor)} starts to campaign"),
                (first, f"The first attempt of {q(first.actor)} fails"),
                (last, f"{q(last.actor)} still fails when the record ends"),
            ],
        )
