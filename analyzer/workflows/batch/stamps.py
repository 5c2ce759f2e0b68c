"""Tells whether a run is still what it was when it was analysed."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from analyzer.sources.download import remote_state
from analyzer.sources.urls import is_url


def stamp(run: str, settings: object) -> str:
    """Changes with the settings, with any file of the run, and with the build that a job's URL stands for."""
    return _digest(settings, remote_state(run) if is_url(run) else _local_state(Path(run)))


def is_current(earlier: str, run: str, settings: object) -> bool:
    """A finished build is not asked for again, so its report outlives its artifacts."""
    return earlier == _digest(settings, None) or earlier == stamp(run, settings)


def _digest(*parts: object) -> str:
    return sha256(repr(parts).encode()).hexdigest()


def _local_state(root: Path) -> list[tuple[str, int, int]]:
    files = []
    with suppress(OSError):  # the analysis will say what is wrong
        for path in sorted([root, *root.rglob("*")]):
            with suppress(OSError):  # it may go at any moment
                files += [(str(path), path.stat().st_size, path.stat().st_mtime_ns)] if path.is_file() else []
    return files
