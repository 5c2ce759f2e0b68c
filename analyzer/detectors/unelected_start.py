from collections.abc import Iterator

from analyzer.detectors.support.findings import finding
from analyzer.history.actors.processes import Process
from analyzer.history.history import History
from analyzer.model.observation import Kind, Observation
from analyzer.model.prose import q
from analyzer.model.report import Finding
from analyzer.model.rule import Rule


def detect(history: History, rule: Rule) -> Iterator[Finding]:
    """Report each process that campaigned, never won, and began leader-only work once it was told to stop."""
    for process in history.processes:
        campaigns, stop = process.of(Kind.CAMPAIGNED), process.stopping
        if not (campaigns and stop) or _won(history, process):
            continue
        if not (work := _work_after(history, process, stop)):
            continue
        locks, certain = history.locks_of(process.actor), work.kind is Kind.WORK_STARTED
        yield finding(
            history,
            rule,
            summary=f"{q(process.actor)} never won {locks[0].phrase if locks else 'its lock'}, yet "
            f"{'started' if certain else 'appears to have started'} leader-only work while it shut down.",
            reasons=("controller-runtime v0.11.0 to v0.17.2 starts the leader-only runnables in order to stop them.",),
            fix="Upgrade controller-runtime to v0.17.3, or to v0.18.0 or later. No v0.15 or v0.16 release has the fix.",
            proven=certain,
            basis="Its log has the campaign, no acquisition, and then the start of its workers."
            if certain
            else "Its log has the campaign and no acquisition, and it became active at the point where only "
            "leader-only work runs.",
            actors=[process.actor],
            locks=locks,
            span=(stop.time, max(process.last.time, work.time)),
            witnesses=[
                (campaigns[0], f"{q(process.actor)} starts to campaign, and never wins"),
                (stop, f"{q(process.actor)} begins to shut down"),
                (work, f"{q(process.actor)} starts its leader-only work"),
            ],
        )


def _won(history: History, process: Process) -> bool:
    terms = (term for _, term in history.terms_of(process.actor))
    return any(term.process is process or process.start <= term.start <= process.last.time for term in terms)


def _work_after(history: History, process: Process, stop: Observation) -> Observation | None:
    after = process.lines[process.lines.index(stop) :]
    for kind in (Kind.WORK_STARTED, Kind.MAYBE_WORKING):
        if started := next((line for line in after if line.kind is kind), None):
            return started
    # A pod that had never written does so between the stop of its runnables and the end of its log.
    writes = history.writes.by(process.actor).between(process.start, process.last.time)
    managed = any("leader election runnables" in line.text for line in after)
    return writes.at(0)[0] if managed and len(writes) and writes.start >= stop.time else None
