"""Finds the credentials that need no key: their own form, or the form around them, gives them away."""

import re
from collections.abc import Iterator

from analyzer.model.credentials.values import QUOTE

_URL_TEXT = r"""[^\s"'`\\]"""
_ARGUMENT = r"""["']?([^\s"'`\[-][^\s"'`]*)"""
_LATER = r"\b[^\n|;]{0,200}? "  # in the same command

# A pattern, whose one group is the credential, is tried only on text that holds one of its lower-case hints.
_SHAPES = {
    # Tokens of a known make
    ("eyj",): r"(eyJ[\w-]{8,}[\w.+/=-]*)",  # a JWT, or any JSON in base64
    ("sha256~",): r"(sha256~[\w-]{16,})",  # OpenShift
    ("akia", "asia"): r"\b((?:AKIA|ASIA)[A-Z0-9]{16})\b",
    ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_"): r"\b((?:gh[pousr]|github_pat|dckr_pat)_[\w-]{20,})",
    ("glpat-", "glrt-", "xox", "xapp-"): r"\b((?:glpat|glrt|xox[a-z]|xapp)-[\w.-]{10,})",
    ("aiza", "ya29.", "gocspx-"): r"\b((?:AIza|ya29\.|GOCSPX-)[\w.-]{20,})",
    ("hvs.", "hvb.", "sg."): r"\b((?:hv[sb]|SG)\.[\w.-]{20,})",  # Vault, SendGrid
    ("k_live_", "k_test_", "whsec_"): r"\b((?:[sr]k_live|[sr]k_test|whsec)_\w{10,})",  # Stripe
    ("npm_", "hf_", "dop_v1_", "glsa_", "shpat_"): r"\b((?:npm|hf|dop_v1|glsa|shpat)_[A-Za-z0-9]{30}\w*)",
    ("sk-", "pypi-"): r"(?<![\w-])((?:sk|pypi)-(?=[\w-]{0,40}[A-Z])[\w-]{20,})",
    ("age-secret",): r"(AGE-SECRET-KEY-\w+)",
    ("$2", "$6$", "$5$", "$apr1$", "$argon2"): r"(\$(?:2[aby]|[56]|apr1|argon2\w+)\$[\w$./+=,-]{16,})",  # hashes
    ("private key",): r"(?s)(-----BEGIN [A-Z ]*PRIVATE KEY.*?(?:-----END [A-Z ]*-----|\Z))",
    ("ls0tls1crudjti",): r"(LS0tLS1CRUdJTi[\w+/=]+)",  # PEM in base64
    ("token",): r"\b([a-z0-9]{6}\.(?=[a-z]*\d)[a-z0-9]{16})(?![\w.-])",  # kubeadm
    # Headers
    ("digest ", "aws4-"): r"\b(?:Digest(?= username=)|AWS4-HMAC-SHA256) (.+)",
    ("bearer ", "basic "): r"\b(?i:bearer|basic) +(?![A-Za-z][a-z-]*\b(?![\w.+/=~-]*\w))([\w.~+/=-]{6,})",
    ("cookie",): r"(?i:cookie): ?([\w.-]+=[^\s;\"]*(?:; ?[\w.-]+=[^\s;\"]*)*)",
    # Addresses. A password may hold any character, so it reaches to the last @.
    ("@",): rf"://((?:[^\s/@:\"'`]{{0,200}}:(?!\d+[/?])(?!//){_URL_TEXT}{{1,200}}|[^\s/\"'`]{{1,200}}))@(?!sha256:)"
    r"|(?<![\w.:/-])[\w.-]{1,64}:(?!//)([^\s\"'`]{1,200})@(?:(?:tcp\d?|unix)?\(|/|(?!sha256:|v\d+\.)[\w.-]+(?::\d|/\w))"
    r"|:oracle:\w+:\w+/(\S{1,200})@",
    ("://",): r"://[^\s/@:]{0,200}:(?!\d+…)([^\s/@…]{1,200})…",  # shortened before its @
    ("hook", "/bot"): r"(?:hooks\.slack\.com/\w+/|discord(?:app)?\.com/api/webhooks/|\.office\.com/webhook\w*/"
    rf"|hooks\.zapier\.com/|api\.telegram\.org/bot)({_URL_TEXT}+)"
    rf"|/(?:web)?hooks?/(?=[\w/-]{{0,60}}[A-Za-z0-9]{{20}})(?=[\w/-]{{0,80}}\d)({_URL_TEXT}+)",
    ("sig=", "signature=", "key=", "code="): r"(?:[?&]|\\u0026)(?i:[\w-]{0,40}(?:sig|signature|key)|code)="
    r"([^\s&\"'`\\…]+)",
    # Commands
    (" -u", " --user"): rf"\bcurl{_LATER}(?:-u ?|--user[ =])[\"']?[^\s:]{{1,64}}:{_ARGUMENT}",
    (" -p", " -a ", " -w "): rf"\b(?:(?:mysql\w*|mariadb){_LATER}-p|(?:login|sshpass|mongo\w*){_LATER}-p "
    rf"|redis-cli{_LATER}-a |ldap\w+{_LATER}-w ){_ARGUMENT}",
    ("identified ",): r"(?i:identified (?:with \w+ )?by) \\*['\"]([^'\"]+)",
}
_PATTERN_OF = {hint: re.compile(pattern) for hints, pattern in _SHAPES.items() for hint in hints}
_DATA = re.compile(rf"\b(?:string|binary)?data{QUOTE}? ?[:=] ?(?:(\{{(?!\}})|map\[(?!\]))|(?:\r?\n|\\+n) +(\S))")
_RUN = re.compile(r"(?<![A-Za-z0-9+/_-])[A-Za-z0-9+/_-]{24,}+={0,2}")
_CASE_CHANGES = re.compile(r"(?:[a-z0-9+/_-]{1,6}[A-Z]{1,6}){4}")
_SPELLED = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{5,}|[\da-f]{6,}|[\dA-F]{6,}")
_ONE_WORD = re.compile(r"[A-Z]?[a-z\d]*|[A-Z\d]*")
# Text that does not match this holds nothing of any shape.
SHAPE_SIGN = rf"(?i:data|{'|'.join(map(re.escape, _PATTERN_OF))})|{_CASE_CHANGES.pattern}"


def shaped_credentials(text: str, lowered: str) -> Iterator[tuple[int, int]]:
    for pattern in {_PATTERN_OF[hint] for hint in filter(lowered.__contains__, _PATTERN_OF)}:
        yield from (match.span(match.lastindex or 0) for match in pattern.finditer(text))
    if "data" in lowered:
        yield from _data_maps(text, lowered)
    yield from _random_strings(text)


def _data_maps(text: str, lowered: str) -> Iterator[tuple[int, int]]:
    """The content of a Secret or a ConfigMap, under whatever keys. Nothing says where it ends, so all the rest goes."""
    if match := _DATA.search(lowered):
        yield match.start(match.lastindex or 0), len(text)


def _random_strings(text: str) -> Iterator[tuple[int, int]]:
    """Tokens of any other make. Kubernetes' names and digests are in lower case, and identifiers consist of words."""
    for match in _RUN.finditer(text):
        if not match[0].islower() and _CASE_CHANGES.search(match[0]):
            mixed = "".join(part for part in re.split("[/_-]", match[0]) if not _ONE_WORD.fullmatch(part))
            if len(_SPELLED.sub("", mixed)) > max(len(mixed) * 0.45, 13):
                yield match.span()
