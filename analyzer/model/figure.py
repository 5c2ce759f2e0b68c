"""What a timeline draws. Times are epoch seconds."""

from dataclasses import dataclass

OVERVIEW = "overview"


@dataclass(frozen=True, slots=True)
class Citation:
    source: str
    line: int | None
    text: str


@dataclass(frozen=True, slots=True)
class Mark:
    """A bar or a tick. `count` above 1 means that neighbouring marks were merged."""

    kind: str
    start: float
    end: float
    note: str
    count: int = 1
    citation: Citation | None = None


@dataclass(frozen=True, slots=True)
class Lane:
    label: str
    marks: tuple[Mark, ...]


@dataclass(frozen=True, slots=True)
class Figure:
    lanes: tuple[Lane, ...]
    start: float  # the opening frame
    end: float
    note: str = ""
    rate: bool = False
    commands: tuple[tuple[str, str], ...] = ()  # source, and the shell command that prints it
