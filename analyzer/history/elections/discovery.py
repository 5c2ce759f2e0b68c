"""Gathers what the audit log, the pod logs and the dumped objects say about each lock."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from analyzer.history.actors.cast import Cast
from analyzer.history.actors.identities import join_identities
from analyzer.history.actors.processes import Process
from analyzer.history.audit.requests import Requests, code_of
from analyzer.history.elections.lock_objects import find_locks, is_heartbeat
from analyzer.history.elections.lock_traffic import VersionClock, reduce_traffic
from analyzer.history.elections.locks import FAILURES, Lock, Streak
from analyzer.model.identity import Actor, ObjectRef
from analyzer.model.observation import Kind, Observation

_ON_LOCK = {
    Kind.CAMPAIGNED,
    Kind.POLLED,
    Kind.ACQUIRED,
    Kind.RENEWED,
    Kind.LOST,
    Kind.RELEASED,
    Kind.OWNER_GONE,
    *FAILURES,
}
# client-go sends the renew deadline, or half of it, as each request's timeout.
_TIMINGS_BY_TIMEOUT = {"1m47s": (137, 26), "53.5s": (137, 26), "4m0s": (270, 60), "2m0s": (270, 60)}


class Elections:
    def __init__(self, requests: Requests, processes: list[Process], records: list[Observation], cast: Cast) -> None:
        self.locks: dict[tuple[str, str, str], Lock] = {}
        self._cast = cast
        subjects = {code: ObjectRef.from_key(key) for code, key in requests.subjects.items()}
        lines = [line for process in processes for line in process.lines if line.kind in _ON_LOCK]
        named = {seen.subject.path for seen in (*lines, *records) if seen.subject}
        codes, for_life = find_locks(requests, subjects, named)
        for_life |= _created_for_life(requests, subjects, [seen for seen in lines if seen.for_life])
        codes |= for_life
        self.subject_codes = codes | {code for code, subject in subjects.items() if subject.resource == "leases"}
        self.clock = self._add_requests(requests, {code: subjects[code] for code in codes})
        self.reads_audited = len(requests.select((pl.col("verb") == "get") & code_of("subject").is_in(list(codes)))) > 0
        for code in for_life:
            self._lock(subjects[code]).for_life = True
        self._add_records(records, any(line.for_life for line in lines))
        self._add_lines(processes)
        for lock in self.locks.values():
            join_identities(lock, cast)
        for process in processes:
            process.actor = cast.resolve(process.actor)
            for line in process.lines:
                line.actor = process.actor
        for lock in self.locks.values():
            self._finish(lock)

    def _lock(self, subject: ObjectRef, owner: str = "") -> Lock:
        key = subject.namespace, subject.name, "" if subject.name else owner
        lock = self.locks.setdefault(key, Lock(subject.namespace, subject.name))
        lock.resources.update(filter(None, [subject.resource]))
        return lock

    def _add_requests(self, requests: Requests, locks: dict[int, ObjectRef]) -> VersionClock:
        numbers: dict[Actor, int] = {}
        who = {code: numbers.setdefault(self._cast.resolve(a), len(numbers)) for code, a in requests.actors.items()}
        streaks, clock = reduce_traffic(requests, locks, who)
        electing = requests.select(pl.col("electing"), code_of("actor"))["actor"].unique()
        electors = {self._cast.resolve(requests.actors[code]) for code in electing}
        missing: dict[tuple[Actor, str], ObjectRef] = {}
        for subject, actor in _asked_in_vain(requests, locks):
            missing[self._cast.resolve(actor), subject.namespace] = subject
        for streak in streaks:
            target = streak.first.subject or ObjectRef()
            # A denied create has no name: it is that of the lock which the caller has just failed to find.
            if named := target if target.name else missing.get((streak.actor, target.namespace)):
                self._lock(named).streaks.append(streak)
        for lock in self.locks.values():
            lock.streaks = _without_bystanders(lock.streaks, electors)
        return clock

    def _add_records(self, records: list[Observation], for_life_in_use: bool) -> None:
        for record in records:
            if record.subject and not is_heartbeat(record.subject) and (for_life_in_use or not record.for_life):
                lock = self._lock(record.subject)
                lock.records.append(record)
                lock.for_life |= record.for_life

    def _add_lines(self, processes: list[Process]) -> None:
        used: dict[Actor, dict[int, Lock]] = defaultdict(dict)
        for lock in self.locks.values():
            owners = [self._cast.holder(r.holder or "", lock.namespace) for r in lock.records if r.for_life]
            for actor in [*(streak.actor for streak in lock.streaks), *owners]:
                used[actor][id(lock)] = lock
        by_workload = {
            self._cast.workload(a): lock for a, locks in used.items() for lock in locks.values() if lock.for_life
        }
        for process in processes:
            lines, actor = process.of(*_ON_LOCK), self._cast.resolve(process.actor)
            named = [line.subject for line in lines if line.subject and line.subject.name]
            workload, known = self._cast.workload(actor), list(used[actor].values())
            subject = next((s for s in named if s.namespace), next(iter(named), None))
            for line in lines:
                if line.subject and line.subject.name:
                    same = subject and subject.name == line.subject.name and not line.subject.namespace
                    subject = subject if same else line.subject
                if line.for_life:
                    lock = by_workload.get(workload) or self._lock(
                        ObjectRef(), "for life " + workload.rpartition("/")[2]
                    )
                    lock.for_life = True
                elif subject and is_heartbeat(subject):
                    continue
                elif subject:
                    lock = self._lock(replace(subject, resource=line.subject.resource if line.subject else ""))
                elif len(known) == 1:
                    lock = known[0]
                elif line.kind is Kind.POLLED and not line.holder:
                    continue
                else:
                    lock = self._lock(ObjectRef(), workload or str(actor))
                line.actor = actor
                lock.streaks.append(Streak(line.kind, line, line, process=process))

    def _finish(self, lock: Lock) -> None:
        for streak in lock.streaks:
            streak.first.actor = streak.last.actor = self._cast.resolve(streak.actor)
            self._cast.note_lock(streak.actor, lock.namespace, lock.name)
        lock.streaks.sort(key=lambda streak: (streak.first.sent, streak.first.order))
        for record in lock.records:
            record.actor = self._cast.holder(record.holder or "", lock.namespace)
        timings = [
            line for process in {s.process: 0 for s in lock.streaks} if process for line in process.of(Kind.TIMINGS)
        ]
        for seen in [*(s.first for s in lock.streaks), *timings, *lock.records]:
            timeout = re.search(r"\?timeout=([\w.]+)", seen.error)
            duration, period = _TIMINGS_BY_TIMEOUT.get(timeout[1] if timeout else "", (None, None))
            lock.lease_duration = seen.lease_duration or lock.lease_duration or duration
            lock.retry_period = seen.retry_period or lock.retry_period or period
        periods = [(s.count, s.period) for s in lock.streaks if s.kind is Kind.RENEWED and s.period]
        if periods:
            lock.retry_period = round(max(periods)[1], 1)


def _created_for_life(requests: Requests, subjects: dict[int, ObjectRef], lines: list[Observation]) -> set[int]:
    """No leader-for-life line names the lock, but the ConfigMap is created just before the line is written."""
    tries = [line for line in lines if line.kind is Kind.ACQUIRED]
    if not tries:
        return set()
    maps = [code for code, subject in subjects.items() if subject.resource == "configmaps"]
    creates = requests.select(
        code_of("subject").is_in(maps) & (pl.col("code") == 201), "time", code_of("subject"), code_of("actor")
    )
    found = set()
    for line in tries:
        near = creates.filter((pl.col("time") - line.time).is_between(-0.5, 0.1 + line.precision)).sort("time")
        own = (subject for _, _, subject, actor in near.iter_rows() if requests.actors[actor].pod == line.actor.pod)
        found.update(list(own)[:1])
    return found


def _asked_in_vain(requests: Requests, locks: dict[int, ObjectRef]) -> Iterable[tuple[ObjectRef, Actor]]:
    missed = (pl.col("code") == 404) & (pl.col("verb") == "get") & code_of("subject").is_in(list(locks))
    pairs = requests.select(missed, "time", code_of("subject"), code_of("actor")).sort("time")
    unique = pairs.select("subject", "actor").unique(keep="last", maintain_order=True)
    return [(locks[subject], requests.actors[actor]) for subject, actor in unique.iter_rows()]


def _without_bystanders(streaks: list[Streak], electors: set[Actor]) -> list[Streak]:
    """Drop whoever only looks at the lock or edits it by hand. A deletion counts, whoever made it."""
    users = {s.actor.user for s in streaks if s.actor in electors or (s.kind is Kind.RENEWED and s.count > 2)}
    if not users:
        users = {s.actor.user for s in streaks if s.kind is Kind.RENEWED or s.first.code == 409}
    failing = {s.actor.user for s in streaks if s.is_failure and (s.count >= 3 or (not users and s.actor.namespace))}
    users |= {user for user in failing if user.startswith("system:")}
    return [streak for streak in streaks if streak.actor.user in users or streak.kind is Kind.RELEASED]
