"""A line that the decoder cannot take as it is costs that line at most."""

import json

import polars as pl
import pytest

from analyzer.parsers.audit.columns import to_columns
from analyzer.parsers.audit.native import read_event
from analyzer.parsers.audit.pieces import from_pieces
from tests.parsers.test_audit_shapes import aks_row, as_csv, gke
from tests.support import NEW, OLD, audit_lines, compact, event, holders, problems, term

GOOD = [event(n, OLD) for n in range(3)]
PACKS = {
    "lines": lambda events: [compact(item) for item in events],
    "envelopes": lambda events: [{"log": compact(item)} for item in events],
    "document": lambda events: json.dumps({"events": [{"message": compact(item)} for item in events]}, indent=1),
    "list": lambda events: json.dumps({"items": events}, indent=1),
}


@pytest.mark.parametrize("pack", PACKS)
@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"user": "admin"}, "its field user has the wrong type"),
        ({"userAgent": ["a"]}, "its field userAgent has the wrong type"),
        ({"responseStatus": {"code": 70000}}, "its field code has the wrong type"),
        ({"verb": None}, "it has no verb or no readable time"),
        (dict.fromkeys(("stageTimestamp", "requestReceivedTimestamp"), "2024-02-30T00:00:00Z"), "no readable time"),
        ({"userAgent": "\ud800"}, "was skipped"),
        ({"objectRef": {"resource": "widgets", "name": "\ud800"}}, "was skipped"),
    ],
)
def test_a_malformed_event_is_named_and_its_neighbours_are_read(diagnose, pack, change, said):
    report = diagnose({"audit": PACKS[pack]([GOOD[0], event(9, NEW, resource="leases") | change, *GOOD[1:]])})
    assert (report.coverage.audit_events, said in problems(report)) == (len(GOOD), True)


@pytest.mark.parametrize("pack", PACKS)
@pytest.mark.parametrize(
    "change",
    [
        lambda item: item | {"impersonatedUser": None, "annotations": None},
        lambda item: item | {"responseStatus": {"code": "200"}},
        lambda item: item | {"sourceIPs": "10.0.0.1"},
        lambda item: item | {"stageTimestamp": item["stageTimestamp"].replace("Z", "+00:00")},
        lambda item: {key: value for key, value in item.items() if key != "objectRef"},
        lambda item: dict(sorted(item.items())),
        lambda item: {"kind": "Event", "apiVersion": "audit.k8s.io/v1", "responseObject": {"user": {}}} | item,
    ],
    ids=["nulls", "code as text", "one address", "offset", "no objectRef", "sorted keys", "body first"],
)
def test_an_event_written_another_way_is_read_the_same(diagnose, pack, change):
    events = [*term(OLD, 0, 20), *term(NEW, 40, 60)]
    report = diagnose({"audit": PACKS[pack]([change(item) for item in events])})
    assert (holders(report), problems(report)) == (holders(diagnose({"audit": events})), "")


def test_an_early_stage_is_counted_and_changes_nothing(diagnose):
    events = [*term(OLD, 0, 20), *term(NEW, 40, 60)]
    early = [{k: v for k, v in item.items() if k != "responseStatus"} | {"stage": "RequestReceived"} for item in events]
    report = diagnose({"audit": early + events})
    assert (holders(report), report.coverage.audit_events) == (holders(diagnose({"audit": events})), 2 * len(events))


def test_a_body_nested_too_deep_costs_one_event(diagnose):
    deep = compact(event(9, OLD, body={"a": 0})).replace('{"a":0}', "[" * 100_000 + "]" * 100_000)
    report = diagnose({"audit": [*map(compact, GOOD), deep]})
    assert (report.coverage.audit_events, "was skipped" in problems(report)) == (len(GOOD), True)


def test_a_cut_cell_of_an_aks_table_is_named(diagnose):
    rows = [aks_row(item, compact) for item in GOOD]
    rows[1]["User"] = rows[1]["User"][:30]
    report = diagnose({"export": as_csv(rows)})
    assert (report.coverage.audit_events, "its field user has the wrong type" in problems(report)) == (2, True)


def test_a_gke_entry_names_its_wrong_field(diagnose):
    entries = [gke(item) for item in GOOD]
    entries[1]["protoPayload"]["resourceName"] = 5
    report = diagnose({"export": entries})
    assert (report.coverage.audit_events, "field resourceName has the wrong type" in problems(report)) == (2, True)


RECORDED = audit_lines("baremetal-overlap-audit-only")


def taken_in_pieces(lines):
    """How many lines the quick way takes. It must read each as the decoder of whole lines does."""
    table, rest = from_pieces(pl.DataFrame({"text": lines}).with_row_index("line"))
    assert sorted([*table["line"], *rest["line"]]) == list(range(len(lines)))
    assert table.equals(to_columns((line, read_event(lines[line])) for line in table["line"]))
    return len(table)


def test_most_recorded_lines_are_read_in_pieces():
    assert taken_in_pieces(RECORDED) > len(RECORDED) / 2


@pytest.mark.parametrize("insert", ["", '"', "\\", "é", "9", "+", "}", ",", "\\u0026", RECORDED[0]], ids=range(10))
def test_a_damaged_line_is_not_misread_in_pieces(insert):
    line = next(line for line in RECORDED if '"resourceVersion"' in line and '"code":200' in line)
    places = range(line.index(',"annotations"'))  # which are read only of a refusal
    taken_in_pieces([line, *(line[:at] + insert + line[at + lost :] for at in places for lost in (0, 1))])


def test_text_beyond_ascii_is_read_in_pieces():
    assert taken_in_pieces([json.dumps(event(0, "pöd", name="größe"), separators=",:", ensure_ascii=False)]) == 1


def test_a_line_that_was_cut_and_written_over_is_reported(diagnose):
    lines = [compact(item) for item in GOOD]
    assert "cut" in problems(diagnose({"audit": [lines[0], lines[1][:-9] + lines[2]]}))
