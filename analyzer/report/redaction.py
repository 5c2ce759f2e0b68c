"""--redact: puts stand-ins in the place of names and addresses."""

import re
from collections import Counter
from dataclasses import replace

from analyzer.history.history import History
from analyzer.model.identity import service_account
from analyzer.model.report import Evidence, Report
from analyzer.model.values import map_text
from analyzer.report.fields import OURS, PATHS, PROSE

_WORD = re.compile(r"[^\W_](?:[\w.-]*[^\W_])?")
_ADDRESS = re.compile(
    r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?!\d)|(?<![\w:])(?=[\da-f:]*::|(?:[\da-f]{1,4}:){7})[\da-f:]*[\da-f](?![\w:])"
)
# Places in a log line or an error where any word is a name.
_NAMED = re.compile(
    r"""(?:(?:[nN]ame|[nN]amespace|[pP]od|[nN]ode|[hH]ost|[uU]ser|[oO]wner"""
    r"""|holder|identity|ns|object|key|request|ref)s?\\*"?(?:=|: ?)\\*["']?"""
    r"""|://|@|/namespaces/|system:(?:serviceaccount|node):"""
    r"""|(?:namespace|User|lookup) \\*"?|\.\w+ \\*"(?=\S+" is |\S+": ))([\w./:@-]+)"""
)
_HARMLESS = re.compile(
    r"[\d.:_-]*(?:T[\d.:-]*)?(?:[ZmsµnKMG]|ms|e)?|\d+m[\d.]+s|[IWEF]\d{4}|[\w-]+\.(?:go|java|rs|py)|v\d[\w.]*|\d*m|x509|go\d[\d.]*"
    r"|(?:[a-z]+\.)*(?:k8s|kubernetes|openshift)\.io|(?:client|server)-side|leader-\w+|controller-runtime|client-go"
    r"|(?:[a-z]+\.)*(?:[a-z]+\.k8s\.io|apps|config\.openshift\.io)|[\w.]*\.[A-Z]\w+|(?:spec|status|metadata)\.[\w.]+"
    r"|kube-system|kube-apiserver|apiGroups?|flag\.Parse"
)
# Words with a hyphen or a dot that belong to the language of logs. Any other such word may be a name.
_ORDINARY = re.compile(
    r"(?i)back-?offs?|time-?outs?|timed-out|roll-?(?:out|back)s?|shut-?down|start-?up|clean-?up|fail-?over|dry-run"
    r"|re-(?:try|tries|trying|queue[ds]?|queuing|sync(?:ing)?|elect(?:ed|ion)?|acquired?|created?|run|list|watch)"
    r"|non-(?:zero|nil|empty|leader|existent|fatal|retryable)|read-(?:only|write)|in-(?:flight|cluster|memory|progress)"
    r"|up-to-date|out-of-date|no-op|rate-limit(?:ed|er|ing)?|(?:cluster|namespace)-(?:wide|scoped)|self-signed"
    r"|keep-alive|retry-after|content-type|user-agent|long-running|built-in|well-known|control-plane|e\.g|i\.e"
)
# These name nobody, even where a container or a lock is called so.
_GENERIC = {
    "manager",
    "controller",
    "operator",
    "leader",
    "lock",
    "cluster",
    "version",
    "system",
    "apiserver",
    "server",
}
_GENERIC |= {"etcd", "node", "events", "bootstrap", "install", "upgrade"}
_LAYOUT_WORDS = re.compile(
    r"namespaces|pods?|logs?|current|previous|insecure|rotated|audit|artifacts|gather|extra|must|var|containers|core|apps|events"
    r"|roles|clusteroperators|kube|apiserver|kubernetes|tar|t?gz|zip|zst|xz|bz2|txt|jsonl?|ya?ml|csv|\d{1,2}"
)


def known_names(history: History, report: Report) -> dict[str, str]:
    """Each name in the input that the history knows, with what it names."""
    found: dict[str, str] = {}

    def note(kind: str, *names: str | None) -> None:
        for name in filter(None, names):
            found.setdefault(name, kind)

    actors = [actor.ref for actor in history.cast.actors]
    pods, objects = history.inventory.pods.values(), [finding.object for finding in report.findings if finding.object]
    note("namespace", *(item.namespace for items in (actors, pods, history.locks, objects) for item in items))
    note("pod", *(actor.pod for actor in actors), *(pod.name for pod in pods))
    note("node", *(pod.node for pod in pods), *history.inventory.nodes, *(e.node for e in history.cluster.episodes))
    note("workload", *(workload.rpartition("/")[2] for workload in report.coverage.workloads))
    note("lock", *(lock.name for lock in history.locks))
    note("object", *(subject.name for subject in objects), *(role.name for role in history.inventory.roles.values()))
    note("container", *(actor.container for actor in history.cast.actors))
    for actor in actors:
        account = service_account(actor.user)
        note(
            "user",
            *([account[1]] if account else _WORD.findall(actor.user.removeprefix("system:").removeprefix("node:"))),
        )
        note("name", *(word for word in _WORD.findall(actor.log) if word not in ("on", "part", "standard", "input")))
    return found


class _StandIns:
    """Known names keep their kind. In text from the input, any word that could be a name goes too."""

    def __init__(self, known: dict[str, str]) -> None:
        self._known = {name: kind for name, kind in known.items() if name not in _GENERIC}
        self._given, self._used = dict[str, str](), Counter[str]()

    def learn(self, field: str, text: str) -> str:
        if field not in OURS | PATHS:
            for word in (word for match in _NAMED.finditer(text) for word in _WORD.findall(match[1])):
                if (
                    not _HARMLESS.fullmatch(word)
                    and word not in _API_WORDS | _GENERIC
                    and not _ORDINARY.fullmatch(word)
                ):
                    self._known.setdefault(word, "name")
        return text

    def change(self, field: str, text: str) -> str:
        if field in OURS:
            return text
        if field == "collect":
            return re.sub(r"(?<=-n )[a-z0-9-]+", "NAMESPACE", text)
        if field in PROSE:
            pieces = text.split("`")
            pieces[1::2] = [self._advice(code) if field == "fix" else self._words(code, False) for code in pieces[1::2]]
            return "`".join(pieces)
        if field == "manifest":
            return re.sub(r'(name(?:space)?: ")([^"]*)', lambda match: match[1] + self._words(match[2], False), text)
        if field == "message":  # of a problem, and so in our own words
            return text
        return self._words(text, field in PATHS)

    def _advice(self, code: str) -> str:
        """Option names stay. In a command, a stand-in is shown as a blank to fill in."""
        form = "<{}>" if code.startswith(("kubectl ", "oc ", "leasehound ")) else "{}"
        return _WORD.sub(lambda word: form.format(self._name(word[0])) if word[0] in self._known else word[0], code)

    def _words(self, text: str, is_path: bool) -> str:
        text = _ADDRESS.sub(lambda match: "\0" + self._name(match[0], "address").replace("-", "\0"), text)
        return re.sub(rf"\0\w+\0\d+|{_WORD.pattern}", lambda match: self._word(match[0], is_path), text)

    def _word(self, word: str, is_path: bool) -> str:
        if word[0] == "\0":
            return word[1:].replace("\0", "-")
        if word in self._known:
            return self._name(word)
        if (
            is_path
            and (ending := re.fullmatch(r"(.+)(\.[a-z]\w{1,4})", word))
            and _LAYOUT_WORDS.fullmatch(ending[2][1:])
        ):
            return self._word(ending[1], is_path) + ending[2]
        if "_" in word:
            return "_".join(self._word(part, is_path) if part else "" for part in word.split("_"))
        if is_path:
            return word if all(map(_LAYOUT_WORDS.fullmatch, word.split("-"))) else self._name(word)
        is_plain = (word.isalpha() and word.isascii()) or _HARMLESS.fullmatch(word) or _ORDINARY.fullmatch(word)
        return word if is_plain else self._name(word)

    def _name(self, name: str, kind: str = "name") -> str:
        if name not in self._given:
            kind = self._known.get(name, kind) if kind == "name" else kind
            self._used[kind] += 1
            self._given[name] = f"{kind}-{self._used[kind]}"
        return self._given[name]


_API_WORDS = {
    "api",
    "apis",
    "namespaces",
    "leases",
    "configmaps",
    "endpoints",
    "system",
    "serviceaccount",
    "status",
    "https",
    "GET",
}


def redacted(report: Report, names: dict[str, str]) -> Report:
    report, stand_ins = _without_commands(report), _StandIns(names)
    map_text(report, stand_ins.learn)
    # A step's text is prose, unlike the `text` of evidence.
    accounts = [
        tuple(replace(step, text=stand_ins.change("account", step.text)) for step in i.account)
        for i in report.incidents
    ]
    hidden: Report = map_text(
        replace(report, incidents=tuple(replace(i, account=()) for i in report.incidents)), stand_ins.change
    )
    incidents = tuple(
        replace(incident, account=account) for incident, account in zip(hidden.incidents, accounts, strict=True)
    )
    # These messages quote the input, unlike that of a problem.
    tests = tuple(replace(test, message=stand_ins.change("text", test.message)) for test in hidden.failed_tests)
    troubled = tuple(replace(o, message=stand_ins.change("text", o.message)) for o in hidden.cluster.troubled_operators)
    cluster = replace(hidden.cluster, troubled_operators=troubled)
    return replace(hidden, incidents=incidents, failed_tests=tests, cluster=cluster, redacted=True)


def _without_commands(report: Report) -> Report:
    """With stand-ins for files and names, none of them would run."""

    def bare(evidence: tuple[Evidence, ...]) -> tuple[Evidence, ...]:
        return tuple(replace(item, command=None) for item in evidence)

    return replace(
        report,
        findings=tuple(replace(f, query=None, timeline=None, evidence=bare(f.evidence)) for f in report.findings),
        cluster_events=tuple(replace(event, evidence=bare(event.evidence)) for event in report.cluster_events),
        _figures={
            id: replace(figure, commands=tuple((source, "") for source, _ in figure.commands))
            for id, figure in report._figures.items()
        },
    )
