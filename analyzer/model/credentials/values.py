"""Where the value after a key ends, and whether it is a credential rather than prose or a name."""

import re
from enum import Enum, auto

from analyzer.model.credentials.keys import Secrecy

QUOTE = r"""(?:\\{0,15}["'`]|&quot;|&#34;|%22)"""
LINE_BREAK = r"(?:\r?\n|\\{1,8}n)"


class Tie(Enum):
    """How firmly the syntax makes what follows a key its value."""

    FIRM = auto()  # key=value, "key": "value"
    OPTION = auto()  # --key value, which a usage message has too
    COLON = auto()  # key: value, which is also how errors are chained
    LOOSE = auto()  # key value


_SCHEME = r"(?i:bearer|basic|token|negotiate|ntlm|apikey|bot|splunk|ssws)(?: +|%20)"
_TYPE = (  # as Go, Rust and Python print one
    r"(?:\(\*?string\) ?(?:\(len=\d+\) )?|(?:map\[string\]|\[\]){1,2}(?:interface ?\{\}|\w+)(?=\{)"
    r"|!!\w+ |Some(?=\()|\*(?=\w)|[bu](?=\\*['\"]))?"
)
_VALUE = re.compile(
    rf"[|>][+-]?{LINE_BREAK}(?P<block>(?P<indent> +).*(?:\n(?P=indent).*)*)"  # of YAML
    rf"|{_TYPE}(?:\(?(?P<quote>{QUOTE})(?:{_SCHEME})?(?P<quoted>(?:\\\\(?=[\"'](?:\W|$))|\\(?P=quote)|''(?=\w)|.)*?)"
    r"(?:(?P=quote)(?!'\w)|$)"
    r"|(?P<nested>(?:map|&?[\w.]*(?=\{))?[\[{])"
    # A bare value may hold any punctuation, up to where the next key starts.
    rf"|(?:{_SCHEME})?(?P<bare>(?:(?![,;&][\w.-]{{1,40}}[=:]|\\u0026|{LINE_BREAK}|</|{QUOTE}(?!\w))\S)+))",
    re.MULTILINE,
)
_BRACKET = re.compile(r"[\[\]{}]")
_NOTHING = re.compile(
    r"\W*+(?:true|false|nil|null|none|map|hidden|redacted|masked|omitted|unset|empty|0xc0[\da-f]+|x{3,}|bearer)?\W*"
    r"|\$\(\w+\)?|\$\{\w+\}?|\$(?-i:[A-Z_]+)|<set",
    re.IGNORECASE,
)
_PATH = re.compile(r"(?:/[a-z0-9._${}-]+){2,}/?")
_NAME = re.compile(r"(?![\da-f]{8}-)[a-z][a-z0-9]{0,30}(?:[./:,-]{1,2}[a-z0-9]{1,20})+")
_REFERENCE = re.compile(r"""[^\[{]*[\[{][\s\\"'\[{]*(?i:name|namespace|secret_?(?:name|ref|keyref)|localobject)""")
_PLAIN_WORD = re.compile(r"[A-Za-z][a-z']{0,14}(?:-[a-z]+)?|[A-Z]{2,6}|x509|\d{1,4}|https?://.*|(?:[A-Z][a-z]{2,})+")
_HAS_MEANING = re.compile(
    r'\s|":|://|=[^=]|^[/(]'  # several words, a structure, an address
    r"|^[a-z0-9.-]+/[\w./:-]+$|^\w+(?:\.[a-z_]+){2,}$|^(?:[A-Z][a-z]{2,}\d*)+$"  # a label, a field, an identifier
    r"|^[\d.:TZ+-]+$|^[\d.hms]+$"  # a time, a duration
)
_OPENS_AN_ERROR = re.compile(
    r"an?|the|no|not|is|was|has|must|may|can(?:not|'t)?|could(?:n't)?|does|un(?:able|expected|known|authorized)|failed"
    r"|error|err|invalid|illegal|missing|required|expected|expired|incorrect|wrong|bad|context|timed|timeout|rpc|dial"
    r"|open|read|get|put|post|patch|eof|x509|tls|secrets?|configmaps?|forbidden|permission|access|connection|key|field"
    r"|resource|operation|internal|etcdserver|client|server|token|password|too|value|request|unsupported|duplicate",
    re.IGNORECASE,
)
_ERROR_LIST = re.compile(rf"\[(?:{_OPENS_AN_ERROR.pattern}):? ", re.IGNORECASE)


def credential_at(text: str, at: int, secrecy: Secrecy, tie: Tie) -> tuple[int, int] | None:
    match = _VALUE.match(text, at)
    if not match:
        return None
    form = next(form for form in ("block", "quoted", "nested", "bare") if match[form] is not None)
    start, end = match.span(form)
    if form == "nested":
        end = _end_of_nested(text, start)
    elif form == "bare":
        end = start + len(match[form].rstrip(",;:.)]}"))
    value = text[start:end]
    if _NOTHING.fullmatch(value) or _PATH.fullmatch(value):
        return None
    if form == "nested":
        secret = secrecy > Secrecy.IF_OPAQUE and (
            _is_credential(value[1:-1], secrecy, tie, True) if tie is Tie.LOOSE else _holds_values(value, secrecy)
        )
    else:
        secret = _is_credential(value, secrecy, tie, quoted=form != "bare")
    return (start, end) if secret else None


def _end_of_nested(text: str, start: int) -> int:
    depth = 0
    for bracket in _BRACKET.finditer(text, start):
        if not (depth := depth + (1 if bracket[0] in "[{" else -1)):
            return bracket.end()
    return len(text)


def _holds_values(nested: str, secrecy: Secrecy) -> bool:
    """Not a pointer to a Secret, a list of names, or a list of errors."""
    items = re.findall(r"[\w./:+=-]+", nested[:400])
    if secrecy is not Secrecy.SURE and (all(map(_is_name_or_flag, items)) or _ERROR_LIST.match(nested)):
        return False
    return not _REFERENCE.match(nested) or "value" in nested.lower()


def _is_name_or_flag(item: str) -> bool:
    return bool(_NAME.fullmatch(item) or _NOTHING.fullmatch(item))


def _is_credential(value: str, secrecy: Secrecy, tie: Tie, quoted: bool) -> bool:
    if secrecy is Secrecy.IF_OPAQUE:
        return len(value) >= 16 and _is_opaque(value) and (tie is not Tie.LOOSE or quoted)
    if tie is Tie.LOOSE:
        if secrecy is Secrecy.UNLESS_NAME:  # secret "x" not found
            return len(value) >= 6 and _is_opaque(value) and not (quoted and value.islower())
        return (quoted and secrecy is Secrecy.SURE and not _NAME.fullmatch(value)) or (
            len(value) >= 6 and _is_opaque(value)
        )
    if secrecy is Secrecy.UNLESS_NAME and _NAME.fullmatch(value):
        return False
    if tie is Tie.FIRM or quoted:
        return True
    if secrecy is Secrecy.SURE or tie is Tie.OPTION:
        return not _OPENS_AN_ERROR.fullmatch(value)
    return not (_PLAIN_WORD.fullmatch(value) or _OPENS_AN_ERROR.fullmatch(value) or _is_qualified_name(value))


def _is_qualified_name(value: str) -> bool:
    """Such as shop/main or leases.coordination.k8s.io."""
    return bool(_NAME.fullmatch(value) and ("/" in value or re.fullmatch(r"[a-z-]+(?:\.[a-z8-]+)+", value)))


def _is_opaque(value: str) -> bool:
    """One word of letters and digits."""
    mixed = re.search(r"\d", value) and re.search(r"[A-Za-z]", value)
    return bool(mixed and not _HAS_MEANING.search(value) and not _NAME.fullmatch(value))
