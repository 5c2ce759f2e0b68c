"""The same audit events, as each cloud and shipper exports them."""

import csv
import io
import json

from tests.support import compact

_AKS_COLUMNS = {
    "AuditId": "auditID",
    "Stage": "stage",
    "RequestUri": "requestURI",
    "Verb": "verb",
    "User": "user",
    "SourceIps": "sourceIPs",
    "UserAgent": "userAgent",
    "ObjectRef": "objectRef",
    "ResponseStatus": "responseStatus",
    "RequestReceivedTime": "requestReceivedTimestamp",
    "StageReceivedTime": "stageTimestamp",
}


def plain(lines):
    return "\n".join(lines)


def two_stages(lines):
    """A policy that does not omit RequestReceived logs each request twice. Half as many requests keep the size."""
    received = (json.loads(line) | {"stage": "RequestReceived"} for line in lines[len(lines) // 2 :])
    early = (
        compact({k: v for k, v in event.items() if k not in ("responseStatus", "annotations")}) for event in received
    )
    return "\n".join(line for pair in zip(early, lines[len(lines) // 2 :], strict=True) for line in pair)


def eks(lines):
    return json.dumps(
        {"events": [{"logStreamName": "kube-apiserver-audit-0", "message": line} for line in lines]}, indent=4
    )


def aks(lines):
    return "\n".join(compact({"category": "kube-audit", "properties": {"log": line}}) for line in lines)


def aks_csv(lines):
    table = csv.writer(text := io.StringIO())
    table.writerow(_AKS_COLUMNS)
    for event in map(json.loads, lines):
        cells = (event.get(key, "") for key in _AKS_COLUMNS.values())
        table.writerow(cell if isinstance(cell, str) else compact(cell) for cell in cells)
    return text.getvalue()


def gke(lines):
    def entry(event):
        path = event["requestURI"].partition("?")[0].removeprefix("/apis/").replace("/api/", "core/")
        payload = {
            "@type": "type.googleapis.com/google.cloud.audit.AuditLog",
            "authenticationInfo": {"principalEmail": event["user"]["username"]},
            "methodName": f"io.k8s.core.v1.things.{event['verb']}",
            "requestMetadata": {"callerIp": event["sourceIPs"][0], "callerSuppliedUserAgent": event["userAgent"]},
            "resourceName": path,
            "serviceName": "k8s.io",
            "status": {"code": {404: 5, 409: 10}.get(event["responseStatus"]["code"], 0)},
        }
        return {"insertId": event["auditID"], "protoPayload": payload, "timestamp": event["stageTimestamp"]}

    return "\n".join(compact(entry(json.loads(line))) for line in lines)


def fluent_bit(lines):
    return "\n".join(compact({"date": 1710936000.0, "log": line}) for line in lines)


def loki(lines):
    stream = {"stream": {"job": "audit"}, "values": [["1710936000000000000", line] for line in lines]}
    return compact({"status": "success", "data": {"resultType": "streams", "result": [stream]}})


EXPORTS = {
    export.__name__.replace("_", "-"): export
    for export in (plain, two_stages, eks, aks, aks_csv, gke, fluent_bit, loki)
}
