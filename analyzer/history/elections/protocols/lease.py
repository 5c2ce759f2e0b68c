"""The leader renews a record. Others take it over once it is released, or has not changed for a lease duration."""

from analyzer.history.elections.dossier import Dossier
from analyzer.history.elections.endings import end_terms
from analyzer.history.elections.handovers import between_terms, is_seen_whole
from analyzer.history.elections.lock import Lock
from analyzer.history.elections.releases import judge_release
from analyzer.history.elections.shares import divide
from analyzer.history.elections.term import Term
from analyzer.history.elections.terms import find_terms
from analyzer.history.elections.waits import find_waits, hopeless
from analyzer.history.surroundings import Surroundings


def tell(dossier: Dossier, around: Surroundings) -> Lock:
    terms = find_terms(dossier, around.skew)
    end_terms(terms, dossier, around)
    return with_handovers(terms, dossier, around)


def with_handovers(terms: list[Term], dossier: Dossier, around: Surroundings) -> Lock:
    waits = find_waits(terms, dossier, around)
    handovers = [handover for handover in between_terms(terms, waits, around) if is_seen_whole(handover, around)]
    for handover in handovers:
        handover.release = judge_release(handover.old, handover.new, handover.wait, around.reads_audited)
        handover.shares = divide(handover, around.reads_audited, expires=True)
    return Lock.of(dossier, terms, waits, handovers, [] if terms else hopeless(waits, dossier))
