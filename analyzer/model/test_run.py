from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class TestRun:
    """One attempt at one test."""

    name: str
    source: str
    failed: bool
    flaked: bool = False  # its own record says that a retry passed
    text: str = ""  # of its failure
    span: tuple[float, float] | None = None
