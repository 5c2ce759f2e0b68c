"""Reads the output of `kubectl get pods`, alone or pasted among log lines."""

import re
from collections.abc import Iterator

import polars as pl

from analyzer.model.inventory import ContainerStatus, PodStatus
from analyzer.model.times import go_duration
from analyzer.records.prefixes import ANSI, section

_HEADER = re.compile(r"\s*(?:NAMESPACE\s+)?NAME\s+READY\s+STATUS\s+RESTARTS")
_ROW = re.compile(
    r"\s*(?:(?P<namespace>[a-z0-9-]+)\s+)?(?:pod/)?(?P<name>[a-z0-9.-]+)\s+(?P<ready>\d+)/(?P<all>\d+)\s+(?P<status>\S+)"
    r"\s+(?P<restarts>\d{1,9})(?: \(\S+ ago\))?(?:\s+(?P<age>\w+)(?:\s+(?P<address>[\da-f.:]+)\s+(?P<node>[\w.-]+))?)?"
)


def pods_in_tables(lines: pl.Series, telling: list[int], offset: int, source: str) -> Iterator[PodStatus]:
    for header in (row for row in telling if _HEADER.match(lines[row])):
        above = next((text for text in reversed(lines[max(header - 3, 0) : header].to_list()) if text.strip()), "")
        prompt = section(above)
        for row, text in enumerate(lines[header + 1 :], header + 1):
            if found := _ROW.match(ANSI.sub("", text)):
                days = re.search(r"(\d+)d", found["age"] or "")
                crashing = found["status"] != "Running"
                yield PodStatus(
                    namespace=found["namespace"] or (prompt.namespace if prompt else ""),
                    name=found["name"],
                    source=source,
                    line=row + offset,
                    text=text.strip(),
                    node=found["node"] or "",
                    address=found["address"] or "",
                    age=go_duration(found["age"] or "") + (int(days[1]) * 86400 if days else 0),
                    status=found["status"],
                    ready=found["ready"] == found["all"],
                    containers=(ContainerStatus(name="", restarts=int(found["restarts"]), crashing=crashing),),
                )
            elif text.strip():
                break
