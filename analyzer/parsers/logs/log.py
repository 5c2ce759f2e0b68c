"""One writer's lines in one file, as observations."""

import re
from dataclasses import dataclass, field

from analyzer.model import limits
from analyzer.model.identity import Actor
from analyzer.model.observation import Kind, Observation
from analyzer.model.prose import shorten
from analyzer.model.times import go_duration
from analyzer.parsers.logs.formats import Entry
from analyzer.parsers.logs.messages import Message
from analyzer.parsers.logs.stamps import Stamp
from analyzer.sources.layouts import Origin

_NOBODY = Actor()
_SAME_CONFLICT = 0.1


@dataclass(slots=True, kw_only=True, eq=False)
class LogLine(Observation):
    """Its actor, year and zone are filled in once all input has been read."""

    has_year: bool
    has_zone: bool
    digest: int  # equal for copies of one line, however they are wrapped
    unique: bool  # its own time is too fine for two processes to have written it


@dataclass
class Log:
    source: str
    origin: Origin
    lines: list[LogLine] = field(default_factory=list)
    offset: float | None = None  # the writer's own time zone, where one of its lines states it
    _conflict: LogLine | None = None
    _wordings: set[str] = field(default_factory=set)

    def add(self, kind: Kind, entry: Entry, stamp: Stamp, message: Message | None, raw: str, line: int | None) -> None:
        own = entry.own_stamp
        if own and own.offset:
            self.offset = own.offset
        values = message.values if message else {}
        observation = LogLine(
            time=stamp.time,
            precision=stamp.precision,
            kind=kind,
            actor=_NOBODY,
            source=self.source,
            line=line,
            text=shorten(raw.strip(), limits.QUOTE_CHARS),
            subject=message.subject if message else None,
            error=shorten(values.get("error", ""), limits.QUOTE_CHARS),
            holder=values.get("holder"),
            lease_duration=go_duration(values.get("lease_duration", "")) or None,
            retry_period=go_duration(values.get("retry_period", "")) or None,
            for_life=bool(message and message.pattern.for_life),
            has_year=stamp.has_year,
            has_zone=stamp.offset is not None,
            digest=hash((entry.own, None if own else stamp.time)),
            unique=not (own or stamp).precision and entry.stamp is not None,
        )
        if not (kind is Kind.CONFLICTED and message and self._repeats(observation, entry.level + message.lead)):
            self.lines.append(observation)

    def _repeats(self, conflict: LogLine, wording: str) -> bool:
        """One conflict is often logged by each layer that passes it up, each time in other words."""
        wording, last = re.sub(r"[\da-f-]{8,}|\d+", "", wording), self._conflict
        same_object = last and last.subject and conflict.subject and last.subject.name == conflict.subject.name
        if last and same_object and abs(conflict.time - last.time) < _SAME_CONFLICT and wording not in self._wordings:
            self._wordings.add(wording)
            return True
        self._conflict, self._wordings = conflict, {wording}
        return False
