import base64
import csv
import gzip
import io
import json
from datetime import datetime

import pytest

from analyzer.model import limits
from tests.support import audit_lines, compact, only, problems, report_of, rules_fired, verdicts, write

CASE = "baremetal-overlap-audit-only"
LINES = [line for line in audit_lines(CASE) if "openshift-machine-api:" in line]
EVENTS = [json.loads(line) for line in LINES]


def as_csv(rows):
    buffer = io.StringIO()
    csv.writer(buffer).writerows([list(rows[0]), *(row.values() for row in rows)])
    return buffer.getvalue()


def aks_row(event, cell=lambda value: value):
    names = {
        "AuditId": "auditID",
        "Stage": "stage",
        "RequestUri": "requestURI",
        "Verb": "verb",
        "UserAgent": "userAgent",
    }
    names |= {"RequestReceivedTime": "requestReceivedTimestamp", "StageReceivedTime": "stageTimestamp"}
    dynamic = {"User": "user", "SourceIps": "sourceIPs", "ObjectRef": "objectRef", "ResponseStatus": "responseStatus"}
    return {
        "PodName": "kube-apiserver-0",
        **{k: event[v] for k, v in names.items()},
        **{k: cell(event.get(v, {})) for k, v in dynamic.items()},
    }


def portal_csv(write_time):
    rows = [aks_row(event, compact) for event in EVENTS]
    for row in rows:
        for column in ("RequestReceivedTime", "StageReceivedTime"):
            row[f"{column} [UTC]"] = write_time(datetime.fromisoformat(row.pop(column)))
    return as_csv(rows)


def subscription():
    return compact(
        {
            "messageType": "DATA_MESSAGE",
            "logEvents": [{"id": "1", "timestamp": 1710936000000, "message": line} for line in LINES],
        }
    )


EXPORTS = {
    "EventList": lambda: compact(
        {"kind": "EventList", "apiVersion": "audit.k8s.io/v1", "metadata": {}, "items": EVENTS}
    ),
    "array": lambda: compact(EVENTS),
    "jq": lambda: "\n".join(json.dumps(event, indent=2) for event in EVENTS),
    "timestamp prefix": lambda: [f"2024-01-02T03:04:05.678Z {line}" for line in LINES],
    "filter-log-events": lambda: {
        "events": [{"logStreamName": "kube-apiserver-audit-1", "timestamp": 1, "message": line} for line in LINES]
    },
    "firehose": lambda: '{"messageType":"CONTROL_MESSAGE","logEvents":[]}' + subscription(),
    "lambda": lambda: [{"awslogs": {"data": base64.b64encode(gzip.compress(subscription().encode())).decode()}}],
    "insights": lambda: {
        "results": [
            [{"field": "@timestamp", "value": "2020-01-09 16:29:26.000"}, {"field": "@message", "value": line}]
            for line in LINES
        ]
    },
    "insights console": lambda: json.dumps(
        [{"@timestamp": "2020-01-09 16:29:26.000", "@message": event} for event in EVENTS], indent=4
    ),
    "insights csv": lambda: as_csv([{"@timestamp": "2020-01-09 16:29:26.000", "@message": line} for line in LINES]),
    "azure monitor": lambda: [
        {"category": "kube-audit", "properties": {"log": line, "pod": "kube-apiserver-0"}} for line in LINES
    ],
    "event hub": lambda: {"records": [{"category": "kube-audit", "properties": {"log": line}} for line in LINES]},
    "aks table": lambda: [aks_row(event) for event in EVENTS],
    "aks csv": lambda: as_csv([aks_row(event, compact) for event in EVENTS]),
    "aks csv with blanks": lambda: as_csv([aks_row(event, compact) for event in EVENTS]).replace(",", ", "),
    "aks cli": lambda: json.dumps(
        [aks_row(event, lambda cell: compact(cell) if cell else "None") | {"Annotations": "None"} for event in EVENTS],
        indent=2,
    ),
    "aks portal": lambda: portal_csv(lambda t: f"{t.month}/{t.day}/{t.year}, {t:%I:%M:%S.%f}\u202f{t:%p}"),
    "aks portal in German": lambda: portal_csv(lambda t: f"{t:%d.%m.%Y, %H:%M:%S,%f}"),
    "azure query api": lambda: {
        "tables": [
            {
                "columns": [{"name": name} for name in aks_row(EVENTS[0])],
                "rows": [list(aks_row(event, compact).values()) for event in EVENTS],
            }
        ]
    },
    "unknown key": lambda: [{"shipper": "x", "payload": line} for line in LINES],
    "otlp": lambda: {
        "resourceLogs": [{"scopeLogs": [{"logRecords": [{"body": {"stringValue": line}} for line in LINES]}]}]
    },
    "logcli": lambda: [
        {"labels": {"job": "audit"}, "line": line, "timestamp": "2024-01-02T03:04:05+01:00"} for line in LINES
    ],
    "loki api": lambda: compact(
        {
            "status": "success",
            "data": {"result": [{"stream": {}, "values": [["1710936000000000000", line] for line in LINES[::-1]]}]},
        }
    ),
    "elastic": lambda: [
        {
            "_source": {
                "kubernetes": {
                    "audit": json.loads(line.replace("authentication.kubernetes.io", "authentication_kubernetes_io"))
                }
            }
        }
        for line in LINES
    ],
    "fluent bit": lambda: [f"audit: [1710936000.1, {line}]" for line in LINES],
    "fluentd": lambda: [f"2024-01-02T03:04:05Z\taudit\t{compact({'message': line})}" for line in LINES],
    "splunk": lambda: [{"preview": False, "result": {"_raw": line}} for line in LINES],
}


@pytest.mark.parametrize("export", EXPORTS)
def test_an_export_gives_the_findings_of_the_plain_log(diagnose, export):
    report = diagnose({"export": EXPORTS[export]()})
    assert (verdicts(report), report.coverage.audit_events, problems(report)) == (
        verdicts(report_of(CASE)),
        len(LINES),
        "",
    )


@pytest.mark.parametrize("export", EXPORTS)
def test_an_export_below_stray_lines(diagnose, tmp_path, export):
    text = (write(tmp_path, {"plain": EXPORTS[export]()}) / "plain").read_text()
    report = diagnose({"export": f"Query results\nW0320 12:00:00.000000 1 client.go:1] retrying\n{text}"})
    assert (verdicts(report), report.coverage.audit_events) == (verdicts(report_of(CASE)), len(LINES))


@pytest.mark.parametrize("export", ["EventList", "array", "filter-log-events", "insights", "loki api", "otlp"])
def test_an_export_larger_than_the_window(diagnose, monkeypatch, export):
    monkeypatch.setattr(limits, "JSON_WINDOW_BYTES", 1 << 15)
    report = diagnose({"export": EXPORTS[export]()})
    assert (verdicts(report), report.coverage.audit_events, problems(report)) == (
        verdicts(report_of(CASE)),
        len(LINES),
        "",
    )


@pytest.mark.parametrize("pack", [lambda records: records, lambda records: {"events": records}], ids=["lines", "list"])
def test_an_event_that_the_log_service_cut_is_reported(diagnose, pack):
    records = [{"timestamp": 1710936000000, "message": line} for line in [*LINES, LINES[0][:400]]]
    report = diagnose({"export": pack(records)})
    assert report.coverage.audit_events == len(LINES)
    assert "an audit line is cut" in problems(report)


def test_the_portals_afternoon_and_midnight(diagnose):
    for clock, hour in (("12:30:00.000 AM", 0), ("12:30:00.000 PM", 12), ("1:30:00.000 PM", 13)):
        report = diagnose({"export": portal_csv(lambda _, clock=clock: f"3/4/2026, {clock}")})
        assert report.coverage.end.isoformat() == f"2026-03-04T{hour:02}:30:00+00:00"


def test_a_date_that_could_be_two_is_not_guessed(diagnose):
    report = diagnose({"export": portal_csv(lambda _: "03/04/2026, 10:00:00.000"), "audit.log": LINES})
    assert "export: an audit event was skipped: its date does not say" in problems(report)


def test_a_multi_line_record_is_cited_by_its_first_line(diagnose):
    text = json.dumps({"items": EVENTS}, indent=2)
    for item in only(diagnose({"export": text}), "concurrent-writers").evidence:
        record, _ = json.JSONDecoder().raw_decode("\n".join(text.split("\n")[item.line - 1 :]).lstrip())
        assert record["auditID"] == item.audit_id


def gke(event):
    code = {409: 10, 404: 5}.get(event["responseStatus"]["code"], 0)
    path = event["requestURI"].partition("?")[0].removeprefix("/apis/").replace("/api/", "core/")
    payload = {
        "authenticationInfo": {"principalEmail": event["user"]["username"]},
        "methodName": f"com.example.v1.things.{event['verb']}",
        "serviceName": "k8s.io",
        "requestMetadata": {"callerIp": event["sourceIPs"][0]},
        "resourceName": path,
        "status": {"code": code},
    }
    return {"insertId": event["auditID"], "protoPayload": payload, "timestamp": event["stageTimestamp"]}


def legacy(event):
    fields = {
        "id": event["auditID"],
        "stage": event["stage"],
        "ip": event["sourceIPs"][0],
        "method": event["verb"],
        "user": event["user"]["username"],
    }
    fields |= {
        "as": "<self>",
        "namespace": "<none>",
        "uri": event["requestURI"],
        "response": event["responseStatus"]["code"],
    }
    return f"{event['requestReceivedTimestamp']} AUDIT: " + " ".join(
        f'{key}="{value}"' for key, value in fields.items()
    )


@pytest.mark.parametrize(("convert", "warning"), [(gke, "Data Access logs"), (legacy, "legacy audit format")])
def test_a_shape_without_pod_names_falls_back_on_addresses_and_says_so(diagnose, convert, warning):
    report = diagnose({"export": [convert(event) for event in EVENTS]})
    assert rules_fired(report) == ["concurrent-writers", "conflict-storm"]
    assert [actor.address for actor in only(report, "concurrent-writers").actors] == ["10.128.0.13", "10.128.0.14"]
    assert warning in " ".join(report.coverage.assumptions)
    assert not report.coverage.rules["lease-rbac-denied"].judged


def test_gke_dry_runs_are_no_writes(diagnose):
    report = diagnose({"export": [gke(event) | {"labels": {"command.gke.io/dryRun": "All"}} for event in EVENTS]})
    assert (rules_fired(report), report.coverage.audit_events) == ([], len(EVENTS))


def test_gke_entries_as_the_consoles_csv(diagnose):
    def flat(value, prefix=""):
        if not isinstance(value, dict):
            return {prefix[1:]: value}
        return {name: leaf for key, child in value.items() for name, leaf in flat(child, f"{prefix}.{key}").items()}

    entries = [gke(event) for event in EVENTS]
    report = diagnose({"export": as_csv([flat(entry) for entry in entries])})
    assert (verdicts(report), problems(report)) == (verdicts(diagnose({"export": entries})), "")


def test_entries_of_other_google_services_are_no_events(diagnose):
    other = gke(EVENTS[0])
    other["protoPayload"] |= {"serviceName": "compute.googleapis.com", "methodName": "v1.compute.instances.update"}
    assert diagnose({"export": {"entries": [other, gke(EVENTS[1])]}}).coverage.audit_events == 1
