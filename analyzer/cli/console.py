"""Printing and the progress bar."""

import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.text import Text

from analyzer.outputs.files import writing_to
from analyzer.sources.stream import Progress


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # rich would exit


def show(lines: Iterable[Text], to_stderr: bool = False) -> None:
    console = _Console(stderr=to_stderr, soft_wrap=True, highlight=False)
    text = Text("\n").join(lines)
    if console.encoding != "utf-8":
        text.plain = text.plain.encode(console.encoding, errors="replace").decode(console.encoding)
    with writing_to(sys.stderr if to_stderr else sys.stdout):
        console.print(text)


@contextmanager
def progress_bar() -> Iterator[Progress | None]:
    if sys.platform != "win32":
        signal.siginterrupt(signal.SIGINT, True)  # polars' handler would restart a blocked read after Ctrl-C
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress

    columns = (
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.DownloadColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Reading", total=None)
        yield lambda activity, done, total: bar.update(task, description=activity, completed=done, total=total)
