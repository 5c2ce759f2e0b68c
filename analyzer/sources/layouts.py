"""What a log's path says about who wrote it."""

import re
from dataclasses import dataclass

from analyzer.model.identity import Claim, is_generated_pod_name, pod_uid, split_pod_name


@dataclass(frozen=True, slots=True)
class Origin:
    namespace: str = ""
    pod: str = ""
    container: str = ""
    run: str = ""  # "previous", a restart number, or empty for the current run
    label: str = ""  # stands in for a pod that has no known name
    uid: str = ""
    bundled: bool = False  # collected together with the rest, so its silence lasts to the end of the input

    @property
    def claim(self) -> Claim:
        return Claim(
            namespace=self.namespace, pod=self.pod, uid=pod_uid(self.uid), container=self.container, log=self.label
        )


_PARTS = {
    "NS": r"(?P<namespace>[a-z0-9][a-z0-9-]*)",
    "POD": r"(?P<pod>[a-z0-9][a-z0-9.-]*)",
    "CONTAINER": r"(?P<container>[a-z0-9][a-z0-9-]*?)",
}
_LAYOUTS = [
    re.compile("(?:^|/)" + re.sub("|".join(_PARTS), lambda part: _PARTS[part[0]], layout) + "$")
    for layout in (
        # must-gather and inspect
        r"namespaces/NS/pods/POD/CONTAINER/[^/]+/logs/(?:(?P<previous>previous)|current)(?:\.insecure)?\.log",
        r"namespaces/NS/pods/POD/CONTAINER/[^/]+/logs/rotated/(?P<run>\d+)\.log[^/]*",
        # /var/log/pods and /var/log/containers, also inside `kind export logs`
        r"NS_POD_(?P<uid>[0-9a-f-]{8,})/CONTAINER/(?P<run>\d+)\.log[^/]*",
        r"POD_NS_CONTAINER-(?P<run>[0-9a-f]{64})\.log",
        # troubleshoot.sh
        r"pods/logs/NS/POD/CONTAINER(?P<previous>-previous)?\.log",
        # kubectl cluster-info dump
        r"NS/POD/logs\.txt",
        # OpenShift CI
        r"NS_POD_(?!previous\.)CONTAINER(?P<previous>_previous)?\.log",
        # Cilium sysdump: the pod list, or the pod's generated suffix, says where the container's name begins
        r"logs-POD-\d{8}-\d{6}(?P<previous>-prev)?\.log",
    )
]
_ENDINGS = re.compile(r"(?:\.(?:gz|zst|zstd|xz|bz2|log|logs|txt|out|json|jsonl|csv|tsv|\d[\d-]*))+$", re.IGNORECASE)
_RUN = re.compile(r"[._-](?:(prev|previous)|current|logs?)$")


def origin_of(name: str, folder: str = "") -> Origin:
    path = re.sub(r"\.(gz|zst|xz|bz2)$", "", name.replace("!", "/").replace("\\", "/"))
    whole = f"{folder}/{path.rpartition('/')[2]}" if folder else path
    for layout in _LAYOUTS:
        if match := layout.search(whole):
            found = match.groupdict(default="")
            pod, container = found["pod"], found.get("container", "")
            if "namespace" not in found:
                pod, container = _leading_pod(pod) or (pod, "")
            run = "previous" if found.get("previous") else found.get("run", "")
            return Origin(found.get("namespace", ""), pod, container, run, uid=found.get("uid", ""), bundled=True)
    return _loose(path)


def _loose(path: str) -> Origin:
    *folders, file = path.split("/")
    stem = _ENDINGS.sub("", file)
    run = "previous" if stem in ("previous", "prev") else ""
    while match := _RUN.search(stem):
        stem, run = stem[: match.start()], "previous" if match[1] else run
    for word in (stem, *stem.split("_")):
        if found := _leading_pod(word):
            return Origin(pod=found[0], container=found[1], run=run)
    if folders and split_pod_name(folders[-1])[1]:
        return Origin(pod=folders[-1], container="" if stem in ("current", "previous", "log") else stem, run=run)
    return Origin(label="/".join([*folders[-1:], stem]) if stem != "-" else "standard input", run=run)


def _leading_pod(text: str) -> tuple[str, str] | None:
    """Split `<pod>-<anything>` after the pod's generated suffix."""
    heads = [text[: edge.start()] for edge in re.finditer(r"[.-]|$", text)]
    pods = [head for head in heads if is_generated_pod_name(head)]
    hashed = [pod for pod in pods if split_pod_name(pod)[1]]
    suffixed = [pod for pod in pods if pod == text or not re.search(r"-\d+$", pod)]
    pod = next(iter(hashed + suffixed[::-1]), None)
    return (pod, text[len(pod) + 1 :]) if pod else None
