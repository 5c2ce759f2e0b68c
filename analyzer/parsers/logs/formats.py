"""Splits one log line into time, level and message. A new format is one more function for `parse_line` to try."""

import re
from functools import lru_cache
from typing import Any

import orjson
from msgspec import Struct, field

from analyzer.model.identity import split_pod_name
from analyzer.parsers.logs.stamps import Stamp, better, read_stamp
from analyzer.records.envelopes import envelope_labels, envelope_text
from analyzer.records.prefixes import ANSI, ISO_TIME, Wrapping, peel

NO_BREAK_SPACE = "\xa0"  # what a space becomes when it is copied from a web page
_KLOG = re.compile(r"([IWEF])(\d{4} \d\d:\d\d:\d\d(?:\.\d+)?)\s+(?:\d+\s+)?([\w.:/@-]+)\] ?")
_LOGFMT = re.compile(r"(?:time|ts|timestamp|level|lvl|severity)=")
_LOGFMT_TIME = re.compile(r'\b(?:time|ts|timestamp)="?(\d[^"\s]*(?: \d\d:[^"]*)?)')
_CONSOLE_TIME = re.compile(rf"(?:\[?[A-Za-z]{{1,7}}\]?[ :]*)?\[? ?({ISO_TIME}|\d\.\d+e\+09|1\d{{9}}\.\d+)")
_CLOCK_ONLY = re.compile(r"\[?(\d\d:\d\d:\d\d(?:[.,]\d+)?)")
_LEVEL = re.compile(r"\b(?:(T)R(?:ACE|C)|(D)(?:EBUG|BG)|(I)NFO?|(W)(?:ARN\w*|RN)|(E)RR\w*|(F)(?:ATAL?|TL))\b", re.I)
_HEADER = re.compile(rf'{_KLOG.pattern}|\{{"(?:level|ts|time)":|\btime="?\d{{4}}-')
_TIME_KEYS = ("ts", "time", "timestamp", "@timestamp", "eventTime", "T", "@t", "asctime")
_MESSAGE_KEYS = ("msg", "message", "M", "@m", "@message")
_NOT_FIELDS = {"stacktrace", "errorVerbose", "level", *_TIME_KEYS, *_MESSAGE_KEYS}


class Entry(Struct, gc=False):
    message: str  # with its structured fields, and no escapes before quotes
    own: str = ""  # the line as the program wrote it
    stamp: Stamp | None = None
    own_stamp: Stamp | None = None
    clock_only: str = ""
    level: str = ""
    structured: bool = False  # its header can be mistaken for nothing else
    wrapping: Wrapping = field(default_factory=Wrapping)


def parse_line(raw: str, wrapping: Wrapping | None = None, guess_prefix: bool = False, depth: int = 0) -> Entry:
    """With `guess_prefix`, unknown text before a header is a prefix. Without, such a header is a quotation."""
    wrapping = wrapping or Wrapping()
    plain = ANSI.sub("", raw) if "[" in raw else raw
    own = peel(plain.replace(NO_BREAK_SPACE, " ").lstrip("\ufeff").rstrip(), wrapping)
    value = _json_object(own) if own.startswith("{") else None
    inner = None
    if depth < 4 and (value or guess_prefix):
        inner = _enveloped(value, wrapping) if value else _behind_prefix(own, wrapping)
    if inner is not None:
        return parse_line(inner, wrapping, guess_prefix, depth + 1)
    entry = _json(value) if value else _klog(own) or _logfmt(own) or _console(own)
    if bridged := _KLOG.match(entry.message):  # klog's output, handed to another logger
        entry.message = entry.message[bridged.end() :]
    if "\\" in entry.message:
        entry.message = re.sub(r'\\\\*"', '"', entry.message).removesuffix("\\n")
    entry.own, entry.wrapping = own, wrapping
    entry.stamp = better(read_stamp(wrapping.time) if wrapping.time else None, entry.own_stamp)
    return entry


def _enveloped(value: dict[str, Any], wrapping: Wrapping) -> str | None:
    """The line inside a JSON envelope."""
    if "msg" in value or (text := envelope_text(value)) is None:
        return None
    labels = envelope_labels(value)
    headed = _KLOG.search(text[:120]) or _LOGFMT.match(text) or _CONSOLE_TIME.match(text) or text[:1] == "{"
    shipped = "container" in labels or "labels" in value or "kubernetes" in value
    if "message" in value and not (shipped or (headed and "level" not in value)):
        return None  # the program's own JSON
    host = " ".join(str(value[key]) for key in ("_HOSTNAME", "SYSLOG_IDENTIFIER") if key in value)
    wrapping.take({"host": host, **{key: str(item) for key, item in labels.items()}})
    return text


def _behind_prefix(own: str, wrapping: Wrapping) -> str | None:
    """The line behind a prefix of unknown form."""
    if _KLOG.match(own) or _LOGFMT.match(own) or own.startswith("\t"):
        return None
    if not (header := _HEADER.search(own[:400])) or not header.start():
        return None
    prefix, time = own[: header.start()], re.search(ISO_TIME, own[: header.start()])
    pods = (word for word in re.findall(r"[a-z0-9][a-z0-9-]+", prefix) if split_pod_name(word)[1])
    wrapping.take({"pod": next(pods, None), "time": time and time[0]})
    return own[header.start() :]


def _json_object(text: str) -> dict[str, Any] | None:
    try:
        value = orjson.loads(text.rstrip(","))
    except orjson.JSONDecodeError:
        return None
    return value if isinstance(value, dict) else None


def _klog(own: str) -> Entry | None:
    match = _KLOG.match(own)
    return match and Entry(own[match.end() :], own_stamp=read_stamp(match[2]), level=match[1], structured=True)


def _json(value: dict[str, Any]) -> Entry:
    """zap, logrus, slog, zerolog, klog, Java and Rust all differ only in their key names."""
    if isinstance(value.get("fields"), dict):  # Rust's tracing
        value |= value.pop("fields")
    message, stamp = "", None
    for key in _MESSAGE_KEYS:
        if key in value:
            message = str(value[key]).strip()
            break
    for key in _TIME_KEYS:
        if key in value and (stamp := read_stamp(value[key])):
            break
    try:
        fields = [
            f'{key}="{item}"' if isinstance(item := value[key], str) else f"{key}={orjson.dumps(item).decode()}"
            for key in sorted(value.keys() - _NOT_FIELDS)
        ]
    except TypeError:  # nested too deep to write
        fields = []
    level = _level(str(value.get("level") or value.get("severity") or ""))
    return Entry(" ".join([message, *fields]), own_stamp=stamp, level=level, structured=bool(message and stamp))


def _logfmt(own: str) -> Entry | None:
    if not _LOGFMT.match(own):
        return None
    time, message = _LOGFMT_TIME.search(own), re.search(r'\b(?:msg|message)="?', own)
    text = own[message.end() :] if message else own
    return Entry(text, own_stamp=read_stamp(time[1]) if time else None, level=_level(own[:80]), structured=True)


def _console(own: str) -> Entry:
    """zap, zerolog, slog, Java and Rust consoles: a time, a level, and columns that vary."""
    if time := _CONSOLE_TIME.match(own):
        return Entry(own[time.end() :].lstrip(), own_stamp=read_stamp(time[1]), level=_level(own[:80]))
    clock = _CLOCK_ONLY.match(own)
    return Entry(own, clock_only=clock[1] if clock else "", level=_level(own[:40]))


@lru_cache(maxsize=64)
def _level(text: str) -> str:
    match = _LEVEL.search(text)
    return match[match.lastindex or 0].upper() if match else ""
