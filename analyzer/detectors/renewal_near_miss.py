from collections import Counter, defaultdict
from collections.abc import Iterator

from analyzer.detectors.support.advice import remedy
from analyzer.detectors.support.elections import locks_phrase
from analyzer.detectors.support.failures import diagnose
from analyzer.detectors.support.findings import Witness, finding
from analyzer.history.cluster.excuses import excuse_failures
from analyzer.history.elections.strains import Strain, find_strains
from analyzer.history.history import History
from analyzer.model.prose import count, duration, q
from analyzer.model.report import Finding, Status
from analyzer.model.rule import Rule
from analyzer.parsers.errors import Cause


def detect(history: History, rule: Rule) -> Iterator[Finding]:
    """Report the renewals that failed, or used more than half of their deadline, without a loss: once for a cause."""
    by_cause: dict[Cause, list[Strain]] = defaultdict(list)
    for lock in history.locks:
        for strain in find_strains(lock):
            if strain.failures or _is_within(strain, 0.5):
                by_cause[strain.cause].append(strain)
    for cause, strains in by_cause.items():
        yield _finding(history, rule, cause, sorted(strains, key=lambda strain: strain.start))


def _is_within(strain: Strain, share: float) -> bool:
    """Whether less than that share of the deadline was left."""
    return strain.margin is not None and strain.margin < share * (strain.margin + strain.used)


def _recurs(history: History, rule: Rule, strains: list[Strain]) -> bool:
    close = (strain for strain in strains if _is_within(strain, rule["margin_share"]))
    unexcused = (s for s in close if not excuse_failures(history.cluster, s.term.actor, s.records))
    return max(Counter(strain.lock for strain in unexcused).values(), default=0) >= rule["repeats"]


def _status(history: History, strains: list[Strain]) -> Status:
    last = max(strains, key=lambda strain: strain.end)
    survived = last.success or history.horizon(last.term.run) > last.start + last.term.run.timings.longest_struggle
    return "recovered" if survived else "unknown"


def _finding(history: History, rule: Rule, cause: Cause, strains: list[Strain]) -> Finding:
    closest = min(strains, key=lambda s: (s.margin / (s.margin + s.used or 1) if s.margin is not None else 2, -s.used))
    locks = list(dict.fromkeys([closest.lock, *(strain.lock for strain in strains)]))
    failures = closest.failures or [failure for strain in strains for failure in strain.failures]
    diagnosis = diagnose(history, cause, failures, (closest.start, closest.end), closest.term.actor)
    status, run, margin = _status(history, strains), closest.term.run, closest.margin
    left = "The input does not show the renew deadline, so the margin is unknown."
    if margin is not None and closest.used < 1 and not closest.success:
        left = "The input does not show how long they took to succeed."
    elif margin is not None:
        deadline = duration(run.timings.likely_deadline or 0)
        left = (
            f"The closest had {'' if closest.success else 'at most '}{duration(margin)} of its {deadline} "
            "deadline left."
        )
    shared = {"lock": None, "workload": None} if len({strain.term.actor.workload for strain in strains}) > 1 else {}
    return finding(
        history,
        rule,
        summary=f"{count(len(strains), 'renewal')} of {locks_phrase(locks)} "
        f"{'failed or ran late' if failures else 'ran late'}"
        f"{', without a loss' if status == 'recovered' else ', and the input ends before the outcome'}. {left}",
        reasons=(
            f"For {q(run)}, {diagnosis.words}." if failures else "",
            "Unrelated leaders were held up alike, so the cause is one that they share." * bool(shared),
            *diagnosis.reasons,
            "A stall that outlasts the renew deadline will cost the lease.",
        ),
        cause=cause.value,
        fix=remedy(diagnosis, run),
        at_most="critical" if _recurs(history, rule, strains) else "info",
        status=status,
        proven=closest.success is not None,
        basis="The audit log shows each renewal."
        if closest.success
        else "The log shows the failed attempts, but not the one that succeeded.",
        actors=[run.actor, *(strain.term.actor for strain in strains)],
        locks=locks,
        span=(strains[0].start, max(strain.end for strain in strains)),
        witnesses=[
            *(w for strain in (closest, strains[0], strains[-1]) for w in _witnesses(strain)),
            *diagnosis.witnesses,
        ],
        **shared,
    )


def _witnesses(strain: Strain) -> Iterator[Witness]:
    who = q(strain.term.actor)
    yield from ((failure, f"A renewal by {who} fails") for failure in strain.failures[:1])
    yield strain.success, f"{who} renews {strain.lock.phrase} after {duration(strain.used)}"
