"""Analyses many runs into one folder. Workers return bytes, so they need no shared disk."""

import re
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from analyzer.model.errors import LeasehoundError
from analyzer.outputs.files import write_output
from analyzer.outputs.html import render_html
from analyzer.outputs.json import render_json
from analyzer.pipeline import analyze
from analyzer.rulebook.config import load_config
from analyzer.sources.stream import printable
from analyzer.sources.urls import is_url, public
from analyzer.workflows.executors import on_dask, on_processes
from analyzer.workflows.ranking import Index, Run, rank
from analyzer.workflows.saved import read_saved

_HTML, _JSON, _STAMP = "leasehound-summary.html", "report.json", ".finished"


@dataclass(frozen=True)
class Job:
    given: str
    config: str | None  # its text


@dataclass(frozen=True)
class Outcome:
    html: str = ""
    json: str = ""
    error: str | None = None


def analyse_job(job: Job) -> Outcome:
    try:
        with tempfile.TemporaryDirectory() as scratch:
            (config := Path(scratch) / "config.toml").write_text(job.config or "", encoding="utf-8")
            report = analyze(job.given, config=config)
        return Outcome(render_html(report), render_json(report))
    except LeasehoundError as error:
        return Outcome(error=str(error))


def run_batch(
    runs: Sequence[str],
    folder: Path,
    config: str | None,
    scheduler: str | None,
    jobs: int,
    tell: Callable[[str, str], None],
) -> Index:
    """`tell` hears each run's name and how it went."""
    load_config(config)
    settings = Path(config).read_text(encoding="utf-8-sig") if config else None
    names = {Job(run if is_url(run) else str(Path(run).absolute()), settings): public(printable(run)) for run in runs}
    errors: dict[Job, str] = {}
    pending = []
    for job, name in names.items():
        if not is_url(job.given) and folder.resolve().is_relative_to(Path(job.given).resolve()):
            raise LeasehoundError(
                f"{folder}: lies inside the run {name}, which is never changed; choose another folder"
            )
        if _is_finished(job, folder / _slug(job)):
            tell(name, "already done")
        else:
            pending.append(job)
    for job, result in (
        on_dask(analyse_job, pending, scheduler) if scheduler else on_processes(analyse_job, pending, jobs)
    ):
        outcome = result if isinstance(result, Outcome) else Outcome(error=f"the analysis crashed: {result!r}")
        if outcome.error:
            errors[job] = outcome.error.replace(job.given, names[job])
        else:
            for name, content in ((_HTML, outcome.html), (_JSON, outcome.json), (_STAMP, _stamp(job))):
                write_output(folder / _slug(job) / name, content)
        tell(names[job], f"failed: {errors[job]}" if job in errors else "done")
    return rank([_run(job, name, folder, errors.get(job)) for job, name in names.items()])


def _run(job: Job, name: str, folder: Path, error: str | None) -> Run:
    if error:
        return Run(name, None, None, error)
    return Run(name, f"{_slug(job)}/{_HTML}", read_saved((folder / _slug(job) / _JSON).read_bytes(), name), None)


def _slug(job: Job) -> str:
    words = "-".join(public(job.given).strip("/").split("/")[-2:])
    return (
        f"{re.sub(r'[^A-Za-z0-9_]+', '-', words).strip('-')[-60:]}-{sha256(repr(job.given).encode()).hexdigest()[:8]}"
    )


def _stamp(job: Job) -> str:
    """Changes with the config, and with any file of a local run."""
    root = Path(job.given)
    paths = [] if is_url(job.given) else sorted(root.rglob("*")) if root.is_dir() else [root]
    files = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in paths if path.is_file()]
    return sha256(repr((job.config, files)).encode()).hexdigest()


def _is_finished(job: Job, place: Path) -> bool:
    try:
        read_saved((place / _JSON).read_bytes(), str(place))
        return (place / _HTML).exists() and (place / _STAMP).read_text() == _stamp(job)
    except (OSError, LeasehoundError):
        return False
