import csv
import io
import json
import shlex

import pytest

from analyzer.workflows.query import Query, run_query
from tests.support import OLD, audit_lines, case, event, report_of, run, write


def requests_of(name):
    """Each request's last stage, by plain json."""
    order = {"RequestReceived": 0, "ResponseStarted": 1, "ResponseComplete": 2}
    events = sorted(map(json.loads, audit_lines(name)), key=lambda event: order[event["stage"]])
    return list({event["auditID"]: event for event in events}.values())


def code(event):
    return event.get("responseStatus", {}).get("code")


def target(event, key):
    return event.get("objectRef", {}).get(key, "")


@pytest.mark.parametrize(
    ("patterns", "wanted"),
    [
        ({}, lambda e: True),
        ({"verb": ["watch"]}, lambda e: e["verb"] == "watch"),
        ({"verb": ["!get,!list", "-watch"]}, lambda e: e["verb"] not in ("get", "list", "watch")),
        ({"code": ["4xx", "!404"]}, lambda e: code(e) and code(e) // 100 == 4 and code(e) != 404),
        ({"code": ["!2*"]}, lambda e: code(e) and code(e) // 100 != 2),
        (
            {"resource": ["leases.coordination.k8s.io"], "namespace": ["shop", "billing"]},
            lambda e: target(e, "resource") == "leases" and target(e, "namespace") in ("shop", "billing"),
        ),
        (
            {"resource": ["pods/status"]},
            lambda e: (target(e, "resource"), target(e, "subresource")) == ("pods", "status"),
        ),
        (
            {"name": ["*-operator"], "subresource": [""]},
            lambda e: target(e, "name").endswith("-operator") and not target(e, "subresource"),
        ),
        (
            {"user": ["system:kube-*"], "agent": ["*leader-election"]},
            lambda e: (
                e["user"].get("username", "").startswith("system:kube-") and e["userAgent"].endswith("leader-election")
            ),
        ),
        ({"pod": ["widget-*"]}, lambda e: '"widget-' in json.dumps(e["user"].get("extra", {}))),
    ],
)
def test_filters_agree_with_plain_json(patterns, wanted):
    rows, _ = run_query([case("healthy-ha")], Query(patterns), None)
    expected = sorted(
        (e["requestReceivedTimestamp"], e["auditID"], code(e)) for e in requests_of("healthy-ha") if wanted(e)
    )
    assert expected
    assert rows.select("time", "audit_id", "code").rows() == expected


def test_the_conflicts_of_one_object_show_their_pods():
    done = run(
        "query",
        case("baremetal-overlap"),
        "--resource",
        "clusteroperators",
        "--name",
        "baremetal",
        "--verb",
        "update",
        "--code",
        "409",
    )
    header, *rows = done.stdout.splitlines()
    assert (header.split()[-1], len(rows), rows == sorted(rows)) == ("POD", 15, True)
    assert {row[-5:] for row in rows} == {"rdbzk", "xxns5"}


def test_top_counts_with_latency():
    done = run(
        "query",
        case("etcd-stall"),
        "--resource",
        "leases",
        "--min-duration",
        "1s",
        "--top",
        "code",
        "--format",
        "jsonl",
    )
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert rows[0]["count"] == sum(
        code(e) == rows[0]["code"] and target(e, "resource") == "leases" for e in requests_of("etcd-stall")
    )
    assert 1000 <= rows[0]["p50_ms"] <= rows[0]["p99_ms"]


@pytest.mark.parametrize("name", ["paused-leader", "lock-renamed"])
def test_a_findings_query_lists_its_evidence(name):
    for finding in report_of(name).findings:
        listing = run(*shlex.split(finding.query.replace("INPUT", str(case(name))))[1:], "--format", "jsonl").stdout
        assert all(item.audit_id in listing for item in finding.evidence if item.audit_id)


def test_csv_holds_neither_formulas_nor_credentials(tmp_path):
    write(tmp_path, {"audit.log": [event(0, OLD, userAgent='=cmd|"x",y', query="?token=abcdef123")]})
    (row,) = csv.DictReader(io.StringIO(run("query", tmp_path, "--format", "csv").stdout))
    assert (row["user_agent"], row["uri"].partition("?")[2]) == ('\'=cmd|"x",y', "token=[hidden]")


def test_no_match_and_no_audit_log_are_told_apart():
    nothing, logs = (
        run("query", case("hot-loop"), "--name", "absent", "--top", "pod"),
        run("query", case("java-renew-deadline")),
    )
    assert (nothing.returncode, nothing.stderr, logs.returncode) == (0, "No request matches.\n", 2)
