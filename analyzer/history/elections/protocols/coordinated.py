"""The API server assigns the Lease, and may ask its holder to yield. It never holds the Lease itself."""

from dataclasses import replace

from analyzer.history.elections.dossier import Dossier
from analyzer.history.elections.endings import end_terms
from analyzer.history.elections.lock import Lock
from analyzer.history.elections.protocols.lease import with_handovers
from analyzer.history.elections.streaks import Streak
from analyzer.history.elections.term import End, Term
from analyzer.history.elections.terms import find_terms
from analyzer.history.surroundings import Surroundings
from analyzer.model.observation import Kind, Observation
from analyzer.parsers.errors import Cause

ASSIGNER = "system:apiserver"


def is_assigned(dossier: Dossier) -> bool:
    """The API server also has locks of its own, which nobody else writes."""
    writers = {streak.first.claim.user for streak in dossier.streaks if streak.audited and streak.kind is Kind.RENEWED}
    return ASSIGNER in writers and len(writers) > 1


def tell(dossier: Dossier, around: Surroundings) -> Lock:
    assigned = [streak for streak in dossier.streaks if is_assigned(dossier) and streak.first.claim.user == ASSIGNER]
    own = replace(dossier, protocol="coordinated", streaks=[s for s in dossier.streaks if s not in assigned])
    own.library = dossier.library
    terms = find_terms(own, around.skew)
    end_terms(terms, own, around)
    for term in terms:
        failed = any(s.is_failure and s.cause is not Cause.THROTTLED for s in term.failures)
        stopped_renewing = term.ended_by in (End.LOST, End.UNSEEN) and not failed
        request = _request_to_yield(term, assigned)
        if stopped_renewing and (request or (term.ended_by is End.LOST and not term.audited)):
            term.ended_by, term.cause, term.ending = End.PREEMPTED, Cause.UNKNOWN, term.ending or request
    return with_handovers(terms, own, around)


def _request_to_yield(term: Term, assigned: list[Streak]) -> Observation | None:
    """The API server wrote to the Lease while it was held, which is how it sets `preferredHolder`."""
    writes = (seen for streak in assigned if streak.kind is Kind.RENEWED for seen in (streak.first, streak.last))
    return next(
        (write for write in writes if term.start < write.time < term.until + term.run.timings.slowest.retry), None
    )
