"""Writes and conflicts that only a pod's log shows."""

from collections import defaultdict
from dataclasses import replace

import polars as pl

from analyzer.history.actors.actor import Actor
from analyzer.history.audit.activity import STORED
from analyzer.model.identity import UNNAMED, ObjectRef
from analyzer.model.observation import Observation
from analyzer.parsers.errors import Sign, read_error

Authored = tuple[Observation, Actor]


def unaudited(logged: list[Authored], audited: pl.DataFrame, actors: list[Actor]) -> list[Authored]:
    """Complete each line's object from what else is known, and drop the lines that the audit log covers."""
    # Without times there is no rate, but one refused apply is enough.
    logged = [(line, by) for line, by in logged if line.timed or Sign.FIELD_OWNERSHIP in read_error(line.error).signs]
    if not logged:
        return []
    covered: dict[object, tuple[float, float]] = {}
    namespaces: dict[ObjectRef, set[str]] = defaultdict(set)
    spans = audited.filter(~STORED).group_by("subject", "who").agg(start=pl.min("time"), end=pl.max("time"))
    for key, who, start, end in spans.iter_rows():
        subject = ObjectRef.from_key(key)
        namespaces[replace(subject, namespace="")].add(subject.namespace)
        for mark in ((subject.resource, subject.name), actors[who]):
            known = covered.get(mark, (start, end))
            covered[mark] = min(start, known[0]), max(end, known[1])
    for subject in {line.subject for line, _ in logged if line.subject and line.subject.namespace}:
        namespaces[replace(subject, namespace="")].add(subject.namespace)
    kept = []
    for line, author in logged:
        subject = line.subject or ObjectRef(name=UNNAMED)
        if not subject.namespace and len(homes := namespaces.get(subject, ())) == 1:
            subject = replace(subject, namespace=min(homes))
        line.subject = subject
        shown = (covered.get(mark) for mark in ((subject.resource, subject.name), author))
        if not any(span and span[0] - 5 <= line.time <= span[1] + 5 for span in shown):
            kept.append((line, author))
    return kept
