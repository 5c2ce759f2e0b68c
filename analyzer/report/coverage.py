"""Says what was read, and for which rules that was enough."""

from collections.abc import Mapping

from analyzer.history.history import History
from analyzer.model.report import Coverage, Hole, Judgement, SourceRead
from analyzer.model.rule import Rule
from analyzer.model.times import moment
from analyzer.parsers.harvest import AUDIT, LOG
from analyzer.report.needs import NEEDS


def describe_coverage(history: History, rules: Mapping[str, Rule], fired: set[str]) -> Coverage:
    journal, met = history.journal, {name for name, need in NEEDS.items() if need.met(history)}
    actors = {
        *history.writes.actors,
        *history.around.processes,
        *(a for lock in history.locks for a in lock.candidates),
    }
    return Coverage(
        audit_events=journal.total(AUDIT),
        log_lines=journal.total(LOG),
        objects=history.inventory.count,
        start=moment(history.start),
        end=moment(history.end),
        year_known=history.year_known,
        problems=journal.problems,
        assumptions=tuple(sorted({*journal.assumptions, *_blind_spots(history, met)})),
        rules={id: Judgement(True) if id in fired else _judgement(rule, met) for id, rule in rules.items()},
        holes=tuple(
            Hole(b.source, moment(b.start), moment(b.end)) for b in (history.audit.blanks if history.audit else ())
        ),
        workloads=tuple(sorted({history.cast.workload(actor) for actor in actors} - {""})),
        sources=tuple(SourceRead(*key, number) for key, number in sorted(journal.records.items())),
    )


def _judgement(rule: Rule, met: set[str]) -> Judgement:
    lacking = [[NEEDS[name] for name in group] for group in rule.needs if not met.intersection(group)]
    needs = [
        f"{' or '.join(need.what for need in group)}: {', or '.join(need.how for need in group)}" for group in lacking
    ]
    return Judgement(False, "Needs " + ". Also needs ".join(needs) + ".") if needs else Judgement(True)


def _blind_spots(history: History, met: set[str]) -> list[str]:
    notes = []
    if history.journal.total(AUDIT) and "audited-locks" not in met:
        notes.append("The audit log has no request on any election lock; its policy or export may drop them.")
    elif "audited-locks" in met and "audited-polls" not in met:
        notes.append("The audit log has no reads of locks, so denied reads and vain polls cannot be seen in it.")
    accounts = [actor for actor in history.writes.actors if actor.namespace and actor.user]
    if accounts and not any(actor.pod for actor in accounts):
        notes.append("The requests name no pod, so their writers are told apart by user and source address.")
    return notes
