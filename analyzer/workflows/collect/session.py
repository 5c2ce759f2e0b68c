"""One collection from start to end: list, record meanwhile, list again, and fetch the remaining logs."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from analyzer.model.errors import LeasehoundError
from analyzer.workflows.collect.archive import Archive
from analyzer.workflows.collect.kubectl import Kubectl
from analyzer.workflows.collect.logs import FETCHERS, Logs
from analyzer.workflows.collect.objects import PODS, Recorder, collections
from analyzer.workflows.collect.runs import Runs

_READY_SECONDS = 30


class Session:
    def __init__(self, kubectl: Kubectl, archive: Archive) -> None:
        self._kubectl, self._archive, self._runs = kubectl, archive, Runs()
        self._logs = Logs(kubectl, archive, self._runs)
        self._recorders: list[Recorder] = []
        self._reachable = True

    def begin(self, namespaces: Sequence[str]) -> None:
        self._list_first(namespaces or [None])
        if not namespaces and self._pods[0].refused:
            self._archive.note("Only the context's own namespace is read; name others with -n", self._pods[0].failure)
            self._list_first([""])
        if all(recorder.failure for recorder in self._recorders):
            raise LeasehoundError(f"nothing can be read from the cluster: {self._pods[0].failure}")
        self._note_failures("Skipped")

    @contextmanager
    def recording(self) -> Iterator[None]:
        kubectl = self._kubectl.branch()
        watched = [recorder for recorder in self._recorders if recorder.collection.watched and not recorder.refused]
        with ThreadPoolExecutor(len(watched) + 1) as threads:
            try:
                tasks = [threads.submit(recorder.watch, kubectl) for recorder in watched]
                for recorder in watched:  # an empty collection gives no sign, but is no slower than the others
                    recorder.ready.wait(_READY_SECONDS if recorder.count else 0)
                tasks.append(threads.submit(self._logs.follow, kubectl))
                yield
            finally:
                kubectl.stop()
        self._list([recorder for recorder in self._recorders if not recorder.refused])
        if self._reachable:
            self._note_failures("Missing: the last state of")
        else:
            self._archive.note("The cluster no longer answers; what was recorded is kept", self._pods[0].failure)
        for error in filter(None, (task.exception() for task in tasks)):
            self._archive.note("Part of the recording broke off; please report it", repr(error))

    def end(self) -> None:
        if self._reachable:
            self._logs.fetch_the_rest()
        self._logs.finish()
        homes = {run.namespace for run in self._runs.seen()}
        for pods in self._pods:
            if (namespace := pods.collection.namespace) and namespace not in homes and not pods.failure:
                self._archive.note(f"No pod has run in {namespace}", "check the spelling of -n")

    @property
    def _pods(self) -> list[Recorder]:
        return [recorder for recorder in self._recorders if recorder.collection.resource == PODS]

    def _list_first(self, namespaces: Sequence[str | None]) -> None:
        self._recorders = [Recorder(each, self._archive, self._runs.hear) for each in collections(namespaces)]
        self._list(self._recorders)

    def _list(self, recorders: list[Recorder]) -> None:
        with ThreadPoolExecutor(FETCHERS) as threads:
            list(threads.map(lambda recorder: recorder.list(self._kubectl), recorders))
        self._reachable = not all(recorder.failure for recorder in recorders)

    def _note_failures(self, lead: str) -> None:
        for recorder in self._recorders:
            if recorder.failure and f"Skipped {recorder.collection}" not in self._archive.notes:
                self._archive.note(f"{lead} {recorder.collection}", recorder.failure)
