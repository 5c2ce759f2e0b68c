"""Sorts what the audit log, the pod logs and the dumped objects say into one dossier for each lock."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from analyzer.history.actors.actor import Run
from analyzer.history.actors.cast import Cast
from analyzer.history.audit.requests import Requests
from analyzer.history.elections.dossier import Dossier
from analyzer.history.elections.lock_objects import is_elector, is_heartbeat
from analyzer.history.elections.renewals import Renewals, measure_renewals
from analyzer.history.elections.streaks import FAILURES, Streak, audited_streaks, recorded_streaks
from analyzer.history.elections.timings import assign_timings
from analyzer.history.elections.traffic import LockTraffic
from analyzer.model.identity import ObjectRef
from analyzer.model.library import Library
from analyzer.model.observation import Kind, Observation

ON_LOCK = (
    *(Kind.CAMPAIGNED, Kind.POLLED, Kind.ACQUIRED, Kind.RENEWED, Kind.LOST, Kind.RELEASED),
    *(Kind.ASKED_TO_YIELD, Kind.OWNER_GONE, Kind.OWNERLESS, *FAILURES),
)


class Dossiers:
    def __init__(self, cast: Cast, libraries: Mapping[str, Library]) -> None:
        self._cast, self._libraries = cast, libraries
        self._found: dict[tuple[str, str, str], Dossier] = {}
        self._by_name: dict[str, list[Dossier]] = defaultdict(list)
        self._by_workload: dict[str, dict[Dossier, None]] = defaultdict(dict)

    def add_requests(self, traffic: LockTraffic, requests: Requests, protocols: Mapping[str, str]) -> None:
        """`protocols` are those that a lock's traffic shows, by its path."""
        for subject, streak in audited_streaks(traffic, requests, self._cast):
            self._dossier(replace(subject, resource=(streak.first.subject or subject).resource)).streaks.append(streak)
        renewals = measure_renewals(traffic, requests)
        for dossier in self._found.values():
            dossier.protocol = protocols.get(dossier.path or "", dossier.protocol)
            dossier.renewals = renewals.get(dossier.path or "", Renewals())
            dossier.streaks = _without_bystanders(dossier.streaks)
            self._note_users(dossier)

    def add_records(self, records: Iterable[Observation]) -> None:
        """An empty ConfigMap that a pod owns is a lock only if some log speaks of that protocol."""
        spoken = {"lease", "coordinated", *(self._protocol(line) for run in self._cast.runs for line in run.lines)}
        by_lock = defaultdict(list)
        for record in records:
            if record.subject and not is_heartbeat(record.subject) and self._protocol(record) in spoken:
                by_lock[self._dossier(record.subject, self._protocol(record))].append(record)
        for dossier, own in by_lock.items():
            dossier.streaks += recorded_streaks(own, self._cast)
            self._note_users(dossier)

    def add_lines(self, runs: Iterable[Run]) -> None:
        """A line that names no lock is about the last one that its run named."""
        for run in runs:
            lines = run.of(*ON_LOCK)
            named = [line.subject for line in lines if line.subject and line.subject.name]
            homes = {subject.name: subject.namespace for subject in named if subject.namespace}
            campaigns = list(dict.fromkeys(line.subject for line in run.of(Kind.CAMPAIGNED) if line.subject))
            subject = next((s for s in named if s.namespace), next(iter(named), None))
            for line in lines:
                if line.subject and line.subject.name:
                    subject = line.subject
                elif line.subject and line.kind is Kind.FAILED and len(campaigns) > 1:
                    campaigns.append(subject := campaigns.pop(0))  # a refused create; its electors take turns
                if dossier := self._about(line, subject and self._at_home(subject, homes, line, run), run):
                    dossier.streaks.append(Streak(line.kind, run, line, line))

    def finished(self) -> list[Dossier]:
        dossiers = [dossier for _, dossier in sorted(self._found.items()) if dossier.streaks]
        for dossier in dossiers:
            dossier.streaks.sort(key=lambda streak: (streak.first.sent, streak.first.order))
            used = [run.library for run in dossier.by_run] + list(self._libraries.values())
            own = [library for library in used if library.protocol == dossier.protocol]
            shown = [library for library in own if any(library is run.library for run in dossier.by_run)]
            dossier.library = max(shown, key=lambda it: it.depth) if shown else min(own, key=lambda it: it.depth)
        assign_timings(dossiers)
        return dossiers

    def _about(self, line: Observation, subject: ObjectRef | None, run: Run) -> Dossier | None:
        protocol, workload = self._protocol(line), run.actor.workload
        names_it = line.subject is not None and line.subject.name != ""
        if subject and (names_it or protocol != "for-life"):
            return None if is_heartbeat(subject) else self._dossier(subject, protocol)
        peers = [
            d for d in self._by_workload.get(workload, ()) if (d.protocol == "for-life") == (protocol == "for-life")
        ]
        if len(own := [d for d in peers if (d.namespace, d.name) in run.actor.locks] or peers) == 1:
            return own[0]
        if line.kind is Kind.POLLED and not line.holder and protocol == "lease":
            return None
        home = replace(line.subject, name="") if line.subject else ObjectRef()
        return self._dossier(home, protocol, owner=f"{protocol} {workload.rpartition('/')[2] or run}")

    def _at_home(self, subject: ObjectRef, homes: Mapping[str, str], line: Observation, run: Run) -> ObjectRef:
        """Some libraries, and some errors, leave out the lock's namespace."""
        known = {dossier.namespace for dossier in self._by_name.get(subject.name, ())} - {""}
        own = next((namespace for namespace, name in run.actor.locks if name == subject.name and namespace), "")
        namespace = subject.namespace or homes.get(subject.name) or own or (min(known) if len(known) == 1 else "")
        return ObjectRef("", line.subject.resource if line.subject else "", namespace, subject.name)

    def _dossier(self, subject: ObjectRef, protocol: str = "lease", owner: str = "") -> Dossier:
        key = subject.namespace if subject.name else "", subject.name, owner
        if key not in self._found:
            self._found[key] = Dossier(namespace=subject.namespace, name=subject.name)
            self._by_name[subject.name].append(self._found[key])
        dossier = self._found[key]
        dossier.resources.update(filter(None, [subject.resource]))
        dossier.protocol = dossier.protocol if protocol == "lease" else protocol
        return dossier

    def _protocol(self, seen: Observation) -> str:
        return self._libraries[seen.library].protocol if seen.library else "lease"

    def _note_users(self, dossier: Dossier) -> None:
        for workload in {streak.actor.workload for streak in dossier.streaks} - {""}:
            self._by_workload[workload][dossier] = None


def _without_bystanders(streaks: list[Streak]) -> list[Streak]:
    """Drop whoever only looks at the lock or edits it by hand. A deletion counts, whoever made it."""

    def users(chosen: Iterable[Streak]) -> set[str]:
        return {streak.first.claim.user for streak in chosen}

    electors = users(s for s in streaks if is_elector(s.first.claim) or (s.kind is Kind.RENEWED and s.count > 2))
    electors = electors or users(s for s in streaks if s.kind is Kind.RENEWED or s.first.code == 409)
    failing = users(s for s in streaks if s.is_failure and (s.count >= 3 or (not electors and s.actor.namespace)))
    electors |= {user for user in failing if user.startswith("system:")}
    electors |= users(s for s in streaks if s.kind is Kind.POLLED and s.count >= 3 and s.run.of(Kind.CAMPAIGNED))
    electors |= {"system:apiserver"}  # under coordinated election, it assigns the lock
    return [streak for streak in streaks if streak.first.claim.user in electors or streak.kind is Kind.RELEASED]
