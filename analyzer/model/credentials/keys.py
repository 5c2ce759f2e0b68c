"""How surely a key names a credential, whatever its case and spelling."""

import re
from enum import IntEnum
from functools import lru_cache


class Secrecy(IntEnum):
    NONE = 0
    IF_OPAQUE = 1  # `key`, which in a controller's log is nearly always a work queue's
    UNLESS_NAME = 2  # `secret` or `pullSecret`, which may name a Secret object
    UNLESS_PROSE = 3  # `token` or `credentials`, which also end a clause of many errors
    SURE = 4


# Every key that is a secret holds one of these.
STEMS = "pass|pw|secret|token|key|auth|cred|cookie|sess|sig|jwt|psk|salt|sas|bearer|kubeconfig|dockerc"
STEMS += "|dsn|connection_?str|hook.?ur"

# The patterns see a key as lower-case words joined by blanks.
_KEY_KINDS = (
    "api|access|secret|priv|private|client|sign|signing|encryption|decryption|crypto|master|account|shared|license"
    "|licence|session|auth|tls|ssl|ssh|rsa|gpg|pgp|hmac|aes|jwt|app|application|routing|integration|subscription"
    "|storage|unseal|recovery|admin|root|deploy|consumer|certificate|service|write"
)
_SECRET_KINDS = "client|app|api|shared|consumer|signing|jwt|session|cookie|hmac|oauth|oidc|key|access|csrf|totp"
_NOUNS = {
    Secrecy.SURE: r"pass ?(?:words?|wd|phrase|code)"
    r"|(?:\b|db|user|admin|root|pg|store|key|ssh|require|bind)(?:pass|pwd?)"
    rf"|(?:{_KEY_KINDS}) ?keys?|(?:{_SECRET_KINDS}) ?secret|\b(?:psk|masterauth)|docker ?(?:cfg|config ?json)"
    r"|(?:access|refresh|id|auth|api|bearer|session|security|private|bot|oauth) ?token"
    r"|secret ?id|key ?data|\bdsn|connection ?string|hook ?ur[il]",
    Secrecy.UNLESS_PROSE: r"token|\b(?:o?auth|basicauth|authorization|cookies?|jwt|bearer)|sess(?:ion)? ?id",
    Secrecy.UNLESS_NAME: r"secrets?|credentials?|\bcreds?|\btokens",
    Secrecy.IF_OPAQUE: r"keys?|\b(?:sig|signature|salt|sas|session|kubeconfig)",
}
_FORM = r"(?: ?(?:value|val|data|base|b|hash|str|string|text|plain|plaintext|raw|pem|json|bytes|header|hex|content))*"
_ENDINGS = {secrecy: re.compile(rf"(?:{nouns}){_FORM}$") for secrecy, nouns in _NOUNS.items()}
_SURE_WITHIN = re.compile(rf"(?:{_NOUNS[Secrecy.SURE]}) ")
_LIKELY_WITHIN = re.compile(r"\b(?:token|secret) ")
# A key that speaks about a credential, or about another thing of the same name.
_ABOUT = re.compile(
    r"(?:names?|namespace|refs?|file|path|dir|type|kind|ttl|length|count|policy|mode|method|enabled|required|selector"
    r"|(?<!hook)(?<!hook )ur[il]|endpoint|seconds|expiration|expiry|timeout|version|stdin"
    r"|env|\bgo|\bpy|\bjava|\brs|\buid)$"
    r"|\b(?:public|topology|label|cache|idempotency|partition|primary|sort) key$|\bssl pass"
    r"|\b(?:automount|use|has|is|enable|disable|skip|no|allow) "
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_STATEFUL_POD = re.compile(r"[a-z-]+-\d+")
_DATA = re.compile(r"(?:^|\.)(?:string|binary|encrypted)?data(?:\.|$)|last-applied", re.IGNORECASE)
_POINTER = re.compile(r"(?:Ref|\.valueFrom)\.|\.(?:name|namespace|secretName)$")


@lru_cache(4096)
def secrecy_of(key: str) -> Secrecy:
    words = " ".join(_WORD.findall(key)).lower()
    # Case may split a word in the wrong place, as in PassWOrd.
    return Secrecy.NONE if _ABOUT.search(words) else max(_of_words(words, key), _of_words(_plain_words(key), key))


def is_sensitive(field_path: str) -> bool:
    """Whether a field such as `spec.env[DB_PASSWORD].value` is, or lies within, a credential."""
    if _DATA.search(field_path):
        return True
    return not _POINTER.search(field_path) and any(map(secrecy_of, re.split(r"[.\[\]/]", field_path)))


def _plain_words(key: str) -> str:
    return " ".join(re.findall("[a-z]+", key.lower()))


def _of_words(words: str, key: str) -> Secrecy:
    ending = next((secrecy for secrecy, pattern in _ENDINGS.items() if pattern.search(words)), Secrecy.NONE)
    is_variable = key.isupper() and " " in words  # STRIPE_KEY names no object, and is no prose
    if is_variable and (ending or _SURE_WITHIN.search(words) or _LIKELY_WITHIN.search(words)):
        return Secrecy.SURE
    if _SURE_WITHIN.search(words):
        return max(ending, Secrecy.UNLESS_NAME)
    if ending is not Secrecy.SURE and _STATEFUL_POD.fullmatch(key):
        return Secrecy.NONE
    return max(ending, Secrecy.IF_OPAQUE) if _LIKELY_WITHIN.search(words) else ending
