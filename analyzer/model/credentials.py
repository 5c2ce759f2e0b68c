"""Keeps tokens, passwords and Secret contents out of every output."""

import re

HIDDEN = "[hidden]"
_SENSITIVE = r"passw(?:or)?d|passphrase|pwd|token|secret|api[_-]?key|access[_-]?key|private[_-]?key|credentials?"
_QUOTE = r"""(?:\\*["'])?"""

# Each alternative ends in one group: the credential itself.
_CREDENTIAL = re.compile(
    "|".join(
        [
            r"(eyJ[\w-]{8,}(?:\.[\w-]*){0,2})",
            r"(sha256~[\w-]{16,})",
            r"((?-i:\b(?:AKIA|ASIA)[A-Z0-9]{16}\b|\bgh[pousr]_\w{20,}|\bglpat-[\w-]{16,}|\bxox[a-z]-[\w-]{10,}))",
            r"(-----BEGIN [A-Z ]*PRIVATE KEY[^`]*)",
            r"\bbearer\s+((?!token\b)[\w.~+/=-]{6,})",
            rf"authorization{_QUOTE}\s*[:=]\s*\[?{_QUOTE}(?:basic|token|negotiate)\s+([^\s\"'`]+)",
            r"://([^\s/@\"'`]+)@",
            r"(?:[?&]|\\u0026)(?:[\w-]*(?:sig|signature|key|auth)|code)=([^\s&\"'`]+)",
            rf"(?:{_SENSITIVE}|secret[_-]?key)(?:\\*[\"']\s*[:=]\s*|\s*=\s*)\\*[\"']([^\"'`]+)",
            rf"(?:{_SENSITIVE}|secret[_-]?key)=([^\s\"'`,&]+)",
            r"(?:passw(?:or)?d|token|api[_-]?key)(?:: ?| (?=\S*\d))([^\s\"'`,]{6,})",
            r"--[\w-]*(?:password|token) ([^\s\"'`-][^\s\"'`]*)",
            rf"\b(?:string)?data{_QUOTE}\s*[:=]\s*((?:\{{|map\[)[^`]*)",
        ]
    ),
    re.IGNORECASE,
)
_HINT = re.compile(r"eyj|sha256~|akia|asia|gh._|glpat|xox|key|bearer|auth|@|sig|code=|pass|pwd|token|secret|cred|data")
_SENSITIVE_NAME = re.compile(rf"{_SENSITIVE}|\.key\b|auth|cert|kubeconfig|last-applied", re.IGNORECASE)


def hide_credentials(text: str) -> str:
    def hide(match: re.Match[str]) -> str:
        start, end = match.span(match.lastindex or 0)
        return text[match.start() : start] + HIDDEN + text[end : match.end()]

    return _CREDENTIAL.sub(hide, text) if _HINT.search(text.lower()) else text


def cut_at_credential(line: str) -> str:
    """Cut rather than mask, so that what is left can still be found in the file."""
    match = _CREDENTIAL.search(line) if _HINT.search(line.lower()) else None
    return line[: match.start(match.lastindex or 0)] + "…" if match else line


def is_sensitive(field_path: str) -> bool:
    return bool(_SENSITIVE_NAME.search(field_path))
