import base64
import csv
import gzip
import io
import json

import pytest

from tests.support import audit_lines, compact, only, problems, report_of, rules_fired, verdicts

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
        "methodName": f"io.k8s.x.v1.things.{event['verb']}",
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
