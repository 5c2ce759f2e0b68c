"""Marks the disruption that planned work explains, and that healed, as expected."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache

from analyzer.model.report import Expected, Finding
from analyzer.model.rule import Rule


def settle_expected(group: list[Finding], rules: Mapping[str, Rule], keep_severity: bool) -> list[Finding]:
    """A cause is expected if planned work explains it and it healed. An effect is, if its causes are.

    Neither holds for an operator's own fault, nor for what still goes on.
    """
    by_id = {finding.id: finding for finding in group}

    @cache
    def excuse(id: str) -> Expected | None:
        finding = by_id[id]
        if not rules[finding.rule].disruption or finding.status == "ongoing":
            return None
        if not finding.explained_by:
            return finding.expected if finding.status == "recovered" else None
        inherited = [excuse(cause) for cause in finding.explained_by]
        # An outage accounts for a loss, and so for its gap, even where that loss's own recovery is not seen.
        outages = (excuse(cause) for cause in finding.explained_by if rules[by_id[cause].rule].shared_fate)
        return next(filter(None, outages), inherited[0] if all(inherited) else None)

    return [
        replace(f, expected=excuse(f.id), severity="info" if excuse(f.id) and not keep_severity else f.severity)
        if excuse(f.id) or f.expected
        else f
        for f in group
    ]
