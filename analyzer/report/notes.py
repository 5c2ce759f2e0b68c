"""Keeps notes from burying findings: drops those that a finding speaks for, and counts the rest if they are many."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

from analyzer.model.identity import ActorRef
from analyzer.model.prose import count
from analyzer.model.report import Finding

NOTE = "log-note"
_MOST_ALIKE = 3


def without_superseded(findings: list[Finding]) -> list[Finding]:
    about: dict[ActorRef, list[Finding]] = defaultdict(list)
    for finding in findings:
        for actor in finding.actors if finding.rule != NOTE else ():
            about[actor].append(finding)

    def is_superseded(note: Finding) -> bool:
        others = about[note.actors[0]] if note.actors else []
        return any(other.object or not other.locks for other in others) if note.object else bool(others)

    return [finding for finding in findings if finding.rule != NOTE or not is_superseded(finding)]


def fold_notes(groups: Iterable[list[Finding]]) -> list[list[Finding]]:
    """Of the lone notes of one kind, the first few stay, and the last of those counts the others."""
    groups = list(groups)
    total = Counter(_kind(finding) for group in groups if _is_note(group) for finding in group)
    seen: Counter[object] = Counter()

    def kept(finding: Finding) -> list[Finding]:
        seen[kind := _kind(finding)] += 1
        if seen[kind] == _MOST_ALIKE and (more := total[kind] - _MOST_ALIKE):
            return [replace(finding, details=(*finding.details, f"{count(more, 'more note')} like it: not listed."))]
        return [finding] if seen[kind] <= _MOST_ALIKE else []

    folded = ([it for finding in group for it in kept(finding)] if _is_note(group) else group for group in groups)
    return [group for group in folded if group]


def _is_note(group: list[Finding]) -> bool:
    return all(f.severity == "info" and not (f.expected or f.suppressed or f.explained_by) for f in group)


def _kind(finding: Finding) -> object:
    return finding.rule, finding.cause
