"""kopf's peers share no lock: each announces itself, and pauses for a higher priority. Nothing is handed over."""

from analyzer.history.elections.dossier import Dossier
from analyzer.history.elections.endings import end_terms
from analyzer.history.elections.lock import Lock
from analyzer.history.elections.terms import find_terms
from analyzer.history.elections.waits import find_waits
from analyzer.history.surroundings import Surroundings


def tell(dossier: Dossier, around: Surroundings) -> Lock:
    terms = find_terms(dossier, around.skew)
    end_terms(terms, dossier, around)
    waits = find_waits(terms, dossier, around)
    # A peer says once that all of them pause, and they do until one says that it resumes.
    tied = [wait for wait in waits if wait.failures and not wait.won]
    resumed = any(term.start > wait.last.time for term in terms for wait in tied)
    return Lock.of(dossier, terms, waits, [], [] if resumed else tied)
