"""One self-contained page. The verdicts and evidence are plain HTML; scripts add timelines, filters and copying."""

from collections import Counter
from dataclasses import dataclass
from functools import cache
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from analyzer.model import prose
from analyzer.model.data import data_folder
from analyzer.model.figure import OVERVIEW, Figure, Mark
from analyzer.model.report import Finding, Incident, Report
from analyzer.model.times import rfc3339
from analyzer.outputs import html_text, phrases
from analyzer.outputs.markdown import incident_markdown
from analyzer.report.selection import namespaces_of

# Prow inlines the whole file, so each part has a share of 3 MB. What does not fit is counted instead.
_FINDING_BYTES = 1_200_000
_FIGURE_BYTES = 900_000
_MOST_ROWS = 200


@dataclass(frozen=True)
class Card:
    incident: Incident
    root: Finding
    shown: list[Finding]
    left_out: Counter[str]  # by rule


def render_html(report: Report) -> str:
    members = phrases.members(report)
    cards = _cards(report, members)
    wanted = [card.incident.id for card in cards]
    figures = _figures(
        {id: report._figures[id] for id in (*wanted[:3], OVERVIEW, *wanted[3:]) if id in report._figures}
    )
    incidents = {
        card.incident.id: {
            "severity": card.incident.severity,
            "rules": sorted({finding.rule for finding in members[card.incident.id]}),
            "namespaces": sorted({name for finding in members[card.incident.id] for name in namespaces_of(finding)})[
                :200
            ],
            "markdown": incident_markdown(report, card.incident, members[card.incident.id]),
        }
        for card in cards
    }
    return (
        _environment()
        .get_template("report.html.j2")
        .render(
            report=report,
            coverage=report.coverage,
            alarms=[card for card in cards if card.incident.severity != "info"],
            notes=[card for card in cards if card.incident.severity == "info"],
            left_out=Counter(incident.root_cause for incident in report.incidents[len(cards) :]),
            figures=figures,
            data={"incidents": incidents, "figures": figures},
            most=_MOST_ROWS,
        )
    )


def render_index(index: object) -> str:
    return _environment().get_template("index.html.j2").render(index=index)


def _cards(report: Report, members: dict[str, list[Finding]]) -> list[Card]:
    """Root causes come first in the budget, then the findings that they explain."""
    budget = _FINDING_BYTES
    fitting: list[Incident] = []
    for incident in report.incidents:
        if budget < _FINDING_BYTES // 3:
            break
        budget -= 3 * _weight(members[incident.id][0])  # it is also told in the account and the Markdown
        fitting.append(incident)
    cards = []
    for incident in fitting:
        root, *others = members[incident.id]
        shown = [finding for finding in others if (budget := budget - _weight(finding)) > 0]
        cards.append(Card(incident, root, [root, *shown], Counter(finding.rule for finding in others[len(shown) :])))
    return cards


def _weight(finding: Finding) -> int:
    quoted = "".join(item.text + item.source + (item.command or "") + item.note for item in finding.evidence)
    return (
        1800
        + 350 * len(finding.evidence)
        + len(html_text.text(quoted + finding.summary + finding.why + "".join(finding.details)))
    )


def _figures(figures: dict[str, Figure]) -> dict[str, Any]:
    packed, budget = {}, _FIGURE_BYTES
    for id, figure in figures.items():
        for quotes in (True, False):
            size = len(html_text.script_data(candidate := _pack(figure, quotes)))
            if size <= budget:
                packed[id], budget = candidate, budget - size
                break
    return packed


def _pack(figure: Figure, quotes: bool) -> dict[str, Any]:
    numbers = {source: number for number, (source, _) in enumerate(figure.commands)}

    def row(mark: Mark) -> list[object]:
        cited = mark.citation
        place = [numbers[cited.source], cited.line, phrases.inert(cited.text) if quotes else ""] if cited else []
        return [
            mark.kind,
            round(mark.start, 6),
            round(mark.end, 6),
            mark.count,
            phrases.inert(prose.plain(mark.note)),
            *place,
        ]

    return {
        "start": figure.start,
        "end": figure.end,
        "rate": figure.rate,
        "note": figure.note + ("" if quotes else " To keep the file small, marks give their line but not its text."),
        "sources": figure.commands,
        "lanes": [
            {"label": phrases.inert(lane.label), "marks": [row(mark) for mark in lane.marks]} for lane in figure.lanes
        ],
    }


@cache
def _environment() -> Environment:
    folder = data_folder("templates")
    environment = Environment(
        loader=FileSystemLoader(folder),
        autoescape=True,
        finalize=html_text.text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"prose": html_text.prose, "script_data": html_text.script_data, "rfc3339": rfc3339}
    environment.globals |= {"say": phrases, "count": prose.count, "duration": prose.duration}
    environment.globals["asset"] = lambda name: Markup((folder / name).read_text(encoding="utf-8"))
    return environment
