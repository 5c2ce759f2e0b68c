from collections.abc import Iterator

from analyzer.detectors.support.elections import REMEDIES, UNKNOWN_REMEDY, attempts, ending_note
from analyzer.detectors.support.findings import finding
from analyzer.history.actors.processes import Process
from analyzer.history.elections.causes import IN_WORDS, Cause, cause_of
from analyzer.history.elections.locks import End, Lock, Term
from analyzer.history.history import History
from analyzer.model.observation import Kind, Observation
from analyzer.model.prose import count, duration, q, shorten
from analyzer.model.report import Finding
from analyzer.model.rule import Rule


def detect(history: History, rule: Rule) -> Iterator[Finding]:
    """Report each failed renewal with its cause, and explain the lines that only sound like one."""
    losers = set()
    for lock in history.locks:
        for term in lock.terms:
            if term.ended_by is End.LOST and term.ending:
                losers.add(term.process)
                yield _loss(history, rule, lock, term, term.ending)
    for process in history.processes:
        alarming = [
            line for line in process.of(Kind.ELECTOR_EXITED, Kind.LOST) if "lost" in line.text or line.kind is Kind.LOST
        ]
        if alarming and process not in losers:
            yield _false_alarm(history, rule, process, alarming[0])


def _loss(history: History, rule: Rule, lock: Lock, term: Term, ending: Observation) -> Finding:
    telling = next((streak.first for streak in term.failures if cause_of(streak.first) is term.cause), None)
    start = term.failures[0].first.sent if term.failures else min(term.until, ending.time)
    reasons = [f"{count(attempts(term.failures), 'request')} failed before it gave up."] if term.failures else []
    reasons += [f"The error: {q(shorten(telling.error, 300))}"] if telling and telling.error else []
    if term.cause is Cause.PAUSE and term.last_renewal:
        reasons.append(f"It last renewed {duration(ending.time - term.last_renewal.time)} before, with no error since.")
    fix = REMEDIES.get(term.cause, UNKNOWN_REMEDY)
    if lingering := _lingering(term, ending, rule["lingering_seconds"]):
        reasons.append(
            f"It then neither exited nor campaigned again, and ran on for {duration(lingering.time - ending.time)}."
        )
        fix = f"Exit the process, or stop all work and campaign again, in `OnStoppedLeading`. {fix}"
    return finding(
        history,
        rule,
        summary=f"{q(term.actor)} lost {lock.phrase}: {IN_WORDS[term.cause]}.",
        reasons=reasons,
        cause=term.cause.value,
        fix=fix,
        proven=ending.kind is Kind.LOST,
        basis="Its own log says that it failed to renew."
        if ending.kind is Kind.LOST
        else "No line says so: the loss is inferred from its requests around the end of its term.",
        actors=[term.actor],
        locks=[lock],
        span=(start, ending.time),
        witnesses=[
            (term.last_renewal, f"{q(term.actor)} renews for the last time"),
            (telling, f"A request of {q(term.actor)} on the lock fails"),
            (ending, ending_note(term)),
            (lingering, f"{q(term.actor)} is still running"),
        ],
    )


def _lingering(term: Term, ending: Observation, seconds: float) -> Observation | None:
    process = term.process
    if not process or any(line.time > ending.time for line in process.of(Kind.CAMPAIGNED)):
        return None
    return process.last if process.last.time - ending.time > seconds and not process.exited else None


def _false_alarm(history: History, rule: Rule, process: Process, line: Observation) -> Finding:
    led = any(term.process is process for _, term in history.terms_of(process.actor))
    if process.of(Kind.CAMPAIGNED) and not led:
        situation = "although it was only a standby. That is harmless"
    elif process.stopping:
        situation = "while it shut down. That is harmless"
    else:
        situation = "with no failed renewal before it. The line alone does not prove a loss"
    return finding(
        history,
        rule,
        summary=f"{q(process.actor)} logged that it lost the election {situation}.",
        reasons=("The stopped-leading callback runs whenever the elector exits, even in a process that never led.",),
        cause="shutdown",
        fix="Nothing."
        if "harmless" in situation
        else "Look at the lines before it: a real loss has a failed renewal there.",
        harmless=True,
        proven=bool(process.stopping),
        basis="Its log has no failed request or renewal that leads up to the line.",
        actors=[process.actor],
        locks=history.locks_of(process.actor),
        span=(line.time, line.time),
        witnesses=[(process.stopping, f"{q(process.actor)} begins to shut down"), (line, "It logs the line")],
    )
