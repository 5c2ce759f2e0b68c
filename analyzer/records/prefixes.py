"""Peels off what runtimes, kubectl, stern, journald and exports put in front of a log line."""

import re

from msgspec import Struct

from analyzer.model.identity import is_generated_pod_name

ANSI = re.compile(r"(?:\x1b|\\u001b|\\x1b|␛)\[[0-9;]*[A-Za-z]")
ISO_TIME = r"\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d++)?(?: ?(?:Z|UTC|[+-]\d\d:?\d\d)\b)?"
_NAME = r"[a-z0-9][a-z0-9.-]*"
# What a program's own line can begin with.
_OWN = rf'(?:[IWEF]\d{{4}} \d\d:|\{{\s*"|\[?{ISO_TIME}|(?:time|ts|level)=|\d\.\d+e\+09|\d\d-\d\d \d\d:|[A-Z]{{4}}\[)'

# Tried in order, again and again, because prefixes stack. Groups: namespace, pod, container, host, time, partial.
_PREFIXES = [
    re.compile(prefix)
    for prefix in (
        rf"(?P<time>{ISO_TIME}) (?:stdout|stderr) (?:F|(?P<partial>P))(?: |$)",  # CRI
        rf"(?P<time>{ISO_TIME})(?:[ \t]+|\s*[,|]\s*)(?={_OWN})",  # kubectl logs --timestamps, exports
        rf"\[(?:pod/)(?P<pod>{_NAME})/(?P<container>{_NAME})\] ",  # kubectl logs --prefix
        rf"(?P<time>[A-Z][a-z]{{2}} [ \d]?\d \d\d:\d\d:\d\d(?:\.\d+)?|{ISO_TIME}) (?P<host>[\w.-]+ [\w.@/-]+)\[\d+\]: ",
        r"ERROR: logging before flag\.Parse: ",
        rf"(?P<time>{ISO_TIME})(?:\s*[\t,|]\s*| +)(?={_NAME}-{_NAME}(?:\s*[\t,|]|  | {_OWN}))",  # then a pod column
        r"(?P<time>\d\d-\d\d \d\d:\d\d:\d\d) ",  # stern --timestamps=short
        rf"(?P<time>\d{{13}}|\d{{19}})[\t,]\s*(?={_OWN})",
        rf"(?P<host>{_NAME}(?:_\d+)?) +\| (?={_OWN})",  # docker compose
        rf"(?:> ?| +)(?={_OWN})",  # indented or quoted in a bug report
    )
]
# These are mere words unless the pod's name looks generated or a line's own header follows.
_POD_PREFIXES = [
    re.compile(prefix)
    for prefix in (
        rf"(?P<pod>{_NAME}) (?P<container>{_NAME}) (?!{_NAME} {_OWN})",  # stern
        rf"(?P<namespace>{_NAME}) (?P<pod>{_NAME}) (?P<container>{_NAME}) ",  # stern --all-namespaces
        rf"(?:(?P<namespace>{_NAME})(?:/|\t+))?(?P<pod>{_NAME})(?:\t+|  +|\s*[,|:]\s*| )(?={_OWN}|[A-Z])",  # a column
        rf"\[(?:(?P<namespace>{_NAME})/)?(?P<pod>{_NAME})(?: (?P<container>{_NAME}))?\]:? ",  # kubetail
    )
]
_OWN_START = re.compile(_OWN)
_BARE = re.compile(r"[IWEF]\d|\{")  # no prefix begins as klog and JSON do, so none need be tried
_SECTION = re.compile(rf"==== START logs for container (?P<container>\S+) of pod (?P<namespace>\S+)/(?P<pod>{_NAME})")
_PROMPT = re.compile(r"^(?:\S{0,80} ?\S{0,80}[$#%>❯] *)?(?:kubectl|oc|k) (?P<words>(?:\S+ +)*?(?:logs|get) .*)")  # noqa: RUF001
SECTION_MARKS = ("==== start logs", "kubectl ", "oc logs", "oc -n", "k logs", "k -n")


class Wrapping(Struct, gc=False):
    namespace: str = ""
    pod: str = ""
    container: str = ""
    host: str = ""
    time: str = ""
    partial: str = ""
    run: str = ""

    def take(self, found: dict[str, str | None]) -> None:
        for name, value in found.items():
            if value and not getattr(self, name):
                setattr(self, name, value)


def peel(text: str, wrapping: Wrapping) -> str:
    """Return the program's own line, and note in `wrapping` what the prefixes said."""
    for _ in range(6):
        if _BARE.match(text) or not (match := _prefix(text) or (None if wrapping.pod else _pod_prefix(text))):
            break
        wrapping.take(match.groupdict())
        text = text[match.end() :]
    return text


def has_header(text: str) -> bool:
    """Whether a line begins as a log line does, behind any prefixes."""
    own = peel(text, Wrapping())
    return own != text or bool(_OWN_START.match(own) or re.search(r"\b[IWEF]\d{4} \d\d:\d\d:", text[:80]))


def _prefix(text: str) -> re.Match[str] | None:
    for prefix in _PREFIXES:
        if match := prefix.match(text):
            return match
    return None


def _pod_prefix(text: str) -> re.Match[str] | None:
    for prefix in _POD_PREFIXES:
        if (match := prefix.match(text)) and "-" in match["pod"] and not match["pod"][0].isdigit():
            headed = _OWN_START.match(text, match.end())
            if is_generated_pod_name(match["pod"]) or (headed and "container" in prefix.groupindex):
                return match
    return None


def section(text: str) -> Wrapping | None:
    """Read a line that says whose log follows: a cluster-info banner, or the command that was typed."""
    if "logs " not in text and "get " not in text:
        return None
    if match := _SECTION.match(text):
        return Wrapping(**match.groupdict())
    if not (match := _PROMPT.match(text)):
        return None
    found, words = Wrapping(), iter(match["words"].partition("|")[0].replace("=", " ").split())
    for word in words:
        if word in ("-n", "--namespace"):
            found.namespace = next(words, "")
        elif word in ("-c", "--container"):
            found.container = next(words, "")
        elif word in ("-p", "--previous"):
            found.run = "previous"
        elif word in ("-l", "--selector", "--tail", "--since", "--context", "--kubeconfig"):
            next(words, "")
        elif not found.pod and "-" in word and re.fullmatch(rf"(?:pods?/|po/)?{_NAME}", word):
            found.pod = word.rpartition("/")[2]
    return found
