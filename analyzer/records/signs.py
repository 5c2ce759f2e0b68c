"""What gives away audit events and API objects in any syntax, even one that cannot be read."""

import re

_KEY_END = r"""\\*["']? ?(?:[:=>\t|]|[,;](?! ))"""
_AUDIT = [
    re.compile(rf"(?i:audit[ _]?id|insertid)(?:_s)?(?:{_KEY_END}| {{2}}|\r?$)", re.MULTILINE),
    re.compile(
        r"(?i:request[ _]?uri|stage[ _]?timestamp|object[ _]?ref)"
        r"|methodName(?s:.*)k8s\.io|io\.k8s\.|\bstage\b.{1,9}Re[sq]"
    ),
]
_KINDS = "Pod|Deployment|Lease|ConfigMap|Endpoints|Event|ClusterOperator|(?:Cluster)?Role(?:Binding)?"
_OBJECTS = [
    re.compile(rf"""kind{_KEY_END}[\s\\"']*(?:{_KINDS})(?:List)?\b"""),
    re.compile(rf"metadata(?:{_KEY_END}|\.name)"),
    re.compile(rf"\bname{_KEY_END}"),
    re.compile(rf"(?:apiVersion|resourceVersion){_KEY_END}"),
]
_FIELD_LINE = re.compile(r'\w"?:(?: \S+)?[ \r]*\n')
PROTOBUF = "k8s\0"


def shows_audit_events(text: str) -> bool:
    return all(sign.search(text) for sign in _AUDIT)


def shows_objects(text: str) -> bool:
    return text.startswith(PROTOBUF) or all(sign.search(text) for sign in _OBJECTS)


def is_mostly_fields(text: str) -> bool:
    """One field to a line, as in a dump and unlike a log, whatever stands in front."""
    return len(_FIELD_LINE.findall(text)) > text.count("\n") / 2
