"""Every labelled case gives its labelled answer, with evidence that can be looked up."""

import json
import re
import subprocess

import pytest

from tests.support import DATA, alarms, audit_lines, case, files_of, report_of, rules_fired

TRUTHS = {path.stem: json.loads(path.read_text()) for path in sorted((DATA / "truth").glob("*.json"))}


def satisfies(finding, want):
    low, high = want.get("seconds", (None, None))
    return (
        finding.rule == want["rule"]
        and want.get("lock", finding.lock) == finding.lock
        and ("object" not in want or finding.object.name == want["object"])
        and set(want.get("pods", [])) <= set(finding.pods)
        and want.get("cause", finding.cause) == finding.cause
        and (low is None or low <= finding.duration_seconds <= high)
        and all(word in finding.summary + finding.fix for word in want.get("mentions", []))
    )


@pytest.mark.parametrize("name", TRUTHS)
def test_labelled_answer(name):
    truth, report = TRUTHS[name], report_of(name)
    for want in truth["expect"]:
        assert any(satisfies(finding, want) for finding in alarms(report)), want
    unexpected = set(rules_fired(report)) - {want["rule"] for want in truth["expect"]}
    assert unexpected <= set(truth.get("allow", unexpected)) - set(truth.get("forbid", []))
    roots = sorted(incident.root_cause for incident in report.incidents if incident.severity != "info")
    assert roots == truth.get("root_causes", roots)
    assert report.coverage.audit_events == truth.get("audit_events", report.coverage.audit_events)
    assert not report.coverage.problems


@pytest.mark.parametrize("name", [name for name, truth in TRUTHS.items() if truth["expect"]])
def test_every_quote_is_on_its_line(name):
    cited = [item for finding in report_of(name).findings for item in finding.evidence if item.line]
    assert cited
    for item in cited:
        line = files_of(name)[item.source].decode().split("\n")[item.line - 1]
        assert (item.audit_id or item.text.rstrip("…")) in line


def test_the_printed_command_prints_the_evidence():
    for item in report_of("baremetal-overlap").findings[0].evidence:
        printed = subprocess.run(
            item.command, shell=True, cwd=case("baremetal-overlap"), capture_output=True, text=True, check=True
        )
        assert json.loads(printed.stdout)["auditID"] == item.audit_id


@pytest.mark.parametrize(
    ("name", "root"),
    [
        ("baremetal-fixed", "lease-not-released"),
        ("baremetal-lease-forbidden", "lease-rbac-denied"),
        ("endpoints-lock", "lease-not-released"),
        ("etcd-stall", "control-plane-outage"),
        ("leader-for-life-upgrade", "rollout-deadlock"),
        ("lock-renamed", "split-brain"),
        ("paused-leader", "split-brain"),
        ("slow-rolling-handover", "slow-handover"),
        ("standby-starts-at-shutdown", "write-without-lease"),
        ("clean-handover", None),
        ("clean-rolling-update", None),
        ("healthy-ha", None),
        ("standby-stops-cleanly", None),
    ],
)
def test_the_audit_log_alone(diagnose, name, root):
    report = diagnose({"audit.log": audit_lines(name)})
    assert [i.root_cause for i in report.incidents if i.severity != "info"] == [root] * bool(root)


@pytest.mark.parametrize(
    ("name", "root"),
    [
        ("baremetal-overlap", "concurrent-writers"),
        ("endpoints-lock", "lease-not-released"),
        ("etcd-stall", "control-plane-outage"),
        ("leader-for-life-upgrade", "rollout-deadlock"),
        ("paused-leader", "split-brain"),
        ("self-conflict", "conflict-storm"),
        ("standby-starts-at-shutdown", "unelected-start"),
        ("clean-handover", None),
        ("clean-rolling-update", None),
        ("healthy-ha", None),
        ("standby-stops-cleanly", None),
    ],
)
def test_pod_logs_alone(diagnose, name, root):
    logs = {
        path.replace("!", "/"): data
        for path, data in files_of(name).items()
        if re.search(r"(?<!audit)\.log$", path) and b'"auditID"' not in data
    }
    report = diagnose(logs)
    assert [i.root_cause for i in report.incidents if i.severity != "info"] == [root] * bool(root)
