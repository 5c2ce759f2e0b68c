"""Which words may be names, and which never are."""

import re

WORD = re.compile(r"[^\W_](?:[\w.-]*[^\W_])?")
ADDRESS = re.compile(
    r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?!\d)|(?<![\w:])(?=[\da-f:]*::|(?:[\da-f]{1,4}:){7})[\da-f:]*[\da-f](?![\w:])"
)
# Places in a log line or an error where any word is a name.
NAMED = re.compile(
    r"""(?:(?:[nN]ame|[nN]amespace|[pP]od|[nN]ode|[hH]ost|[uU]ser|[oO]wner"""
    r"""|holder|identity|ns|object|key|request|ref)s?\\*"?(?:=|: ?)\\*["']?"""
    r"""|://|@|/namespaces/|system:(?:serviceaccount|node):"""
    r"""|(?:namespace|User|lookup) \\*"?|\.\w+ \\*"(?=\S+" is |\S+": ))([\w./:@-]+)"""
)
HARMLESS = re.compile(
    r"[\d.:_-]*(?:T[\d.:-]*)?(?:[ZmsµnKMG]|ms|e)?|\d+m[\d.]+s|[IWEF]\d{4}|[\w-]+\.(?:go|java|rs|py)|v\d[\w.]*|\d*m|x509|go\d[\d.]*"
    r"|(?:[a-z]+\.)*(?:k8s|kubernetes|openshift)\.io|(?:client|server)-side|leader-\w+|controller-runtime|client-go"
    r"|(?:[a-z]+\.)*(?:[a-z]+\.k8s\.io|apps|config\.openshift\.io)|[\w.]*\.[A-Z]\w+|(?:spec|status|metadata)\.[\w.]+"
    r"|kube-system|kube-apiserver|apiGroups?|flag\.Parse"
)
# Words with a hyphen or a dot that belong to the language of logs. Any other such word may be a name.
ORDINARY = re.compile(
    r"(?i)back-?offs?|time-?outs?|timed-out|roll-?(?:out|back)s?|shut-?down|start-?up|clean-?up|fail-?over|dry-run"
    r"|re-(?:try|tries|trying|queue[ds]?|queuing|sync(?:ing)?|elect(?:ed|ion)?|acquired?|created?|run|list|watch)"
    r"|non-(?:zero|nil|empty|leader|existent|fatal|retryable)|read-(?:only|write)|in-(?:flight|cluster|memory|progress)"
    r"|up-to-date|out-of-date|no-op|rate-limit(?:ed|er|ing)?|(?:cluster|namespace)-(?:wide|scoped)|self-signed"
    r"|keep-alive|retry-after|content-type|user-agent|long-running|built-in|well-known|control-plane|e\.g|i\.e"
)
# These name nobody, even where a container or a lock is called so.
GENERIC = {
    *("manager", "controller", "operator", "leader", "lock", "cluster", "version", "system", "apiserver", "server"),
    *("etcd", "node", "events", "bootstrap", "install", "upgrade"),
}
API_WORDS = {
    *("api", "apis", "namespaces", "leases", "configmaps", "endpoints"),
    *("system", "serviceaccount", "status", "https", "GET"),
}
LAYOUT_WORDS = re.compile(
    r"namespaces|pods?|logs?|current|previous|insecure|rotated|audit|artifacts|gather|extra|must|var|containers|core|apps|events"
    r"|roles|clusteroperators|kube|apiserver|kubernetes|tar|t?gz|zip|zst|xz|bz2|txt|jsonl?|ya?ml|csv|\d{1,2}"
)
