"""Tells from a stored file's name whether it may be evidence, and so is worth its download."""

import re

from analyzer.sources.layouts import origin_of

_OBJECTS = re.compile(
    r"(?:^|/)(?:objects|pods|events|deployments|(?:replica|stateful|daemon)sets|(?:cluster)?role(?:binding)?s|leases"
    r"|configmaps|endpoints|clusteroperators|clusterversions?|(?:namespaces|cluster-scoped-resources)/.+)"
    r"(?:/[^/]+)?\.(?:jsonl?|ya?ml)(?:\.gz)?$|(?:^|/)nodes\.(?:json|ya?ml)(?:\.gz)?$"
)
_TEST_RESULTS = re.compile(r"(?:^|/)(?:junit[^/]*\.xml|junit/[^/]+\.xml|e2e-(?:events|timelines)[^/]*\.json)(?:\.gz)?$")
_PROMISING = re.compile(r"audit|must-gather|inspect|sysdump|support-bundle|\.(?:log|tar|tgz|zip)(?:[.-][\w.-]+)?$")
_NOISE = re.compile(
    # Only as a step's own folders: anywhere else, these are the names of namespaces, containers or tests.
    r"(?:^|/)artifacts/(?:nodes|metrics|junit|oc_cmds|network|build-logs)/(?!.*artifacts/)"
    r"|(?:^|/)(?:prometheus[^/]*\.tar|e2e\.log|ci-operator\.log)"
    r"|(?:build-log\.txt|(?:finished|started)\.json|sidecar-logs\.json|\.(?:html|xml|png|svg|pprof|js|css))$"
)
_SECRETS = re.compile(r"(?:^|/)secrets\.(?:json|ya?ml)|/core/secrets/")


def may_be_evidence(key: str, name: str) -> bool:
    """`name` is the end of `key`, below the folder that was asked for."""
    if _SECRETS.search(key):
        return False
    known = _OBJECTS.search(key) or _TEST_RESULTS.search(key) or origin_of(key).bundled
    return bool(known or (_PROMISING.search(name) and not _NOISE.search(key)))
