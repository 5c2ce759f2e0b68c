from collections.abc import Iterator

import polars as pl

from analyzer.detectors.support.findings import Witness, finding
from analyzer.history.audit.bursts import SUBJECT, Burst, bursts, on_subjects_of, scoreboard
from analyzer.history.audit.requests import changes
from analyzer.history.audit.writes import STORED, Activity
from analyzer.history.history import History
from analyzer.model.identity import Actor
from analyzer.model.observation import Kind, Observation
from analyzer.model.prose import count, duration, names, q
from analyzer.model.report import Finding
from analyzer.model.rule import Rule

_ROLLOUT = "A rolling update had the old and the new version running together."
_ELECT = (
    "Switch on leader election (in controller-runtime, `LeaderElection: true` with a `LeaderElectionID`), and grant "
    "get, create and update on leases in API group `coordination.k8s.io`."
)


def detect(history: History, rule: Rule) -> Iterator[Finding]:
    """Report each stretch in which actors of one workload write one object interleaved."""
    keys, window = [SUBJECT, pl.col("team")], rule["window_seconds"]
    for burst in bursts(history.writes, _returns(history, rule), keys, window):
        activity = burst.activity.where(pl.col("team") == burst.team)
        turns = activity.where(changes("who"))
        if len(turns) >= 3 and not _each_in_its_own_term(history, turns):
            yield _finding(history, rule, burst, activity, turns)


def _returns(history: History, rule: Rule) -> pl.DataFrame:
    """The writes with which an actor comes back to an object after a peer, each with its previous write's time."""
    # People and API servers use one name from many addresses.
    replicas = [n for n, a in enumerate(history.writes.actors) if a.pod or a.namespace or a.log or history.locks_of(a)]
    rows = history.writes.without(rule.ignore_resources).filter(pl.col("who").is_in(replicas))
    contended = rows.filter(~changes(SUBJECT), changes("who"))
    rows = on_subjects_of(rows, contended).sort(SUBJECT, "team", maintain_order=True)
    rows = rows.with_row_index("place").with_columns(after_peer=changes("who"))
    return (
        rows.sort(SUBJECT, "who", maintain_order=True)
        .with_columns(since=pl.when(~changes(SUBJECT, "who")).then(pl.col("time").shift()))
        .filter("after_peer", pl.col("time") - pl.col("since") <= rule["window_seconds"])
        .sort("place")
    )


def _each_in_its_own_term(history: History, turns: Activity) -> bool:
    """Leaders of one election in turn, or of the several elections that all replicas take part in."""
    elections = [history.locks_of(actor) for actor in turns.actors]
    shared = any(all(lock in locks for locks in elections) for lock in elections[0])
    if not shared or any(lock.overlaps for locks in elections for lock in locks):
        return False
    return all(history.leads(write.actor, write.sent) for write in turns.sample(100))


def _finding(history: History, rule: Rule, burst: Burst, activity: Activity, turns: Activity) -> Finding:
    actors, start = activity.actors, turns.at(1)[0].time
    locks = list({id(lock): lock for actor in actors for lock in history.locks_of(actor)}.values())
    overlap = activity.between(start, burst.end)
    rollout = len({history.cast.template(actor) for actor in actors} - {None}) > 1
    shown = f"{count(overlap.stored, 'write')} stored, {count(overlap.conflicts, 'conflict')} (409)"
    return finding(
        history,
        rule,
        summary=f"{names(actors)} {'both' if len(actors) == 2 else 'all'} wrote {burst.phrase} during an overlap of "
        f"{duration(burst.end - start)}: {shown if activity.audited else count(overlap.conflicts, 'logged conflict')}.",
        reasons=(_ROLLOUT if rollout else "", _election(history, actors, bool(locks))),
        details=(*scoreboard(overlap), *burst.left_out),
        cost=f"For {duration(burst.end - start)}, {burst.phrase} said whatever its last writer believed.",
        fix=_fix(history, actors[0], bool(locks), rollout),
        proven=activity.audited and all(actor.pod for actor in actors),
        basis=_basis(activity),
        actors=actors,
        locks=locks,
        subject=burst.subject,
        span=(start, burst.end),
        witnesses=_witnesses(burst, activity, turns),
    )


def _election(history: History, actors: list[Actor], elects: bool) -> str:
    if elects:
        return "The workload has a leader election, but it did not keep these writers apart."
    if any(process.of(Kind.ELECTION_OFF) for actor in actors for process in history.processes_of(actor)):
        return "Its log says that leader election is switched off."
    if any(streak.audited for lock in history.locks for streak in lock.streaks):
        return "There is no leader election: neither asked for any lock."
    return "No leader election of this workload appears in the input."


def _fix(history: History, actor: Actor, elects: bool, rollout: bool) -> str:
    deployment = history.inventory.deployments.get(history.cast.workload(actor))
    if elects:
        return (
            "Make this write only while leading: move it into a runnable that needs leader election, and use one "
            "lock name."
        )
    if deployment and deployment.replicas > 1:
        return f"{_ELECT} Until then, run one replica instead of {deployment.replicas}."
    if rollout and not (deployment and deployment.strategy == "Recreate"):
        return f"{_ELECT} With one replica, `strategy: Recreate` also keeps two versions from overlapping."
    return f"{_ELECT} Until then, run one replica."


def _basis(activity: Activity) -> str:
    if not activity.audited:
        return "Each logged conflict is taken as an attempted write; no audit log shows the writes themselves."
    if all(actor.pod for actor in activity.actors):
        return "The audit log names the pod behind each write."
    return "The audit log shows the writes, but no pod names: the writers are told apart by source address."


def _witnesses(burst: Burst, activity: Activity, turns: Activity) -> list[Witness]:
    def does(write: Observation) -> str:
        return f"{q(write.actor)} {'writes' if write.kind is Kind.WROTE else 'gets a conflict on'}"

    first, second, third = turns.at(0, 1, 2)
    return [
        (first, f"{does(first)} {burst.phrase}"),
        (second, f"{does(second)} it too"),
        (third, f"{does(third)} it again, so both are active"),
        *((write, f"{does(write)} it") for write in activity.where(~STORED).at(0)),
        *((write, f"{does(write)} it once more, the last turn in this overlap") for write in turns.at(-1)),
    ]
