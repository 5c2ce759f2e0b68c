"""Reconciles who led when, in one pass over the evidence of every source."""

from collections import Counter

from analyzer.history.actors.actor import Run
from analyzer.history.actors.exits import LAST_WORDS
from analyzer.history.clock import CLOCK_TOLERANCE, slack
from analyzer.history.elections.dossier import Dossier
from analyzer.history.elections.rhythm import SILENT_PERIODS
from analyzer.history.elections.streaks import Streak
from analyzer.history.elections.term import Term
from analyzer.model.observation import Channel, Kind, Observation

_ONLY_A_LEADER = (Kind.RENEWAL_FAILED, Kind.LOST, Kind.RELEASE_FAILED, Kind.ASKED_TO_YIELD)
_EXACTNESS = [Channel.AUDIT, Channel.LOG, Channel.DUMP, Channel.EVENT]


def find_terms(dossier: Dossier, skew: float) -> list[Term]:
    """The terms in order, with their starts and renewals. `skew` is the most that a clock was found to be off."""
    reconciler = _Reconciler(dossier, skew)
    for streak in dossier.streaks:
        reconciler.take(streak)
    reconciler.take_farewells()
    return _in_order(_without_phantoms(reconciler.terms))


class _Reconciler:
    def __init__(self, dossier: Dossier, skew: float) -> None:
        self.terms: list[Term] = []
        self._dossier, self._skew = dossier, skew
        self._current: dict[Run, Term] = {}
        self._over: set[Term] = set()  # by its holder's own account
        self._waiting: Counter[Run] = Counter()  # its signs of waiting since it last led

    def take(self, streak: Streak) -> None:
        run, term = streak.run, self._current.get(streak.run)
        if streak.kind is Kind.ACQUIRED or (streak.kind is Kind.RENEWED and self._begins_term(streak, term)):
            term = self._acquired(streak, term)
        elif streak.kind is Kind.RELEASED:
            return self._released(streak, term)
        elif not term and (streak.kind is Kind.RENEWED or (streak.kind in _ONLY_A_LEADER and _may_have_led(streak))):
            term = self._already_leading(streak)
        elif streak.kind is Kind.POLLED or (not term and streak.kind is not Kind.ELECTOR_EXITED):
            self._waiting[run] += streak.count
        if not term:
            return None
        if streak.kind is Kind.RENEWED:
            self._renewed(streak, term)
        elif streak.kind is Kind.ELECTOR_EXITED and streak.first.holder == term.identity:
            term.ending = term.ending or streak.first
        elif streak.kind is Kind.LOST or (streak.logged and self._stands_by(streak, term)):
            self._over.add(term)
        return None

    def take_farewells(self) -> None:
        """In an excerpt: the elector exits right after a failed request, and nothing says why else."""
        for run, streaks in self._dossier.by_run.items():
            failure = next((streak.first for streak in reversed(streaks) if streak.logged and streak.is_failure), None)
            if failure and run not in self._current and not (run.stopping or run.of(Kind.CAMPAIGNED)):
                exits = run.of(Kind.ELECTOR_EXITED)
                if line := next((it for it in exits if -it.precision <= it.time - failure.time < LAST_WORDS), None):
                    self._already_leading(Streak(line.kind, run, line, line))

    def _begins_term(self, renewals: Streak, term: Term | None) -> bool:
        if renewals.first.channel is Channel.DUMP:
            return False
        if renewals.opens or not term:
            return renewals.opens or self._waiting[renewals.run] > 0
        if renewals.first.holder and term.identity and renewals.first.holder != term.identity:
            return True
        pause, timings = renewals.first.sent - term.renewed, renewals.run.timings
        if not term.renewals or pause <= SILENT_PERIODS * (renewals.period or timings.slowest.retry) + 0.5:
            return False
        # A lone write after a silence is a late renewal or a release.
        goes_on = renewals.count > 1 or renewals.logged
        waited_it_out = self._waiting[renewals.run] > 1 and pause > (timings.likely_lease or 0)
        return self.terms[-1] is not term or (goes_on and (waited_it_out or term in self._over))

    def _acquired(self, streak: Streak, own: Term | None) -> Term:
        seen = streak.first
        same = next((term for term in self.terms[:-4:-1] if self._is_same_acquisition(streak, term)), None)
        if not same and own and self._repeats(streak, own):
            same = own
        term = same or self._open(streak, start_seen=True)
        more_exact = _EXACTNESS.index(seen.channel) < _EXACTNESS.index(term.began.channel)
        if (more_exact or not term.start_seen) and abs(seen.time - term.start) <= self._tolerance(seen, term):
            term.began, term.start_seen = seen, True
        return self._join(term, streak)

    def _is_same_acquisition(self, streak: Streak, term: Term) -> bool:
        seen = streak.first
        if abs(seen.time - term.start) > self._tolerance(seen, term) or not _may_be(streak, term):
            return False
        # One source tells of one acquisition once, except that a multilock has two records and two Events.
        return seen.channel not in term.channels or not (streak.audited or streak.logged)

    def _repeats(self, streak: Streak, own: Term) -> bool:
        """A log may say it twice, and an Event may be off by more than the tolerance."""
        if streak.logged:
            return own not in self._over and Channel.LOG in own.channels
        identity = streak.first.holder
        told_better = bool(own.channels & {Channel.LOG, Channel.AUDIT}) and own is self.terms[-1]
        return not streak.audited and told_better and own.identity in (None, identity) and own not in self._over

    def _tolerance(self, seen: Observation, term: Term) -> float:
        """A winning request may take a second to be reported. Events and dumps keep their writers' clocks."""
        uncorrected = not {seen.channel, term.began.channel} <= {Channel.AUDIT, Channel.LOG}
        return 2 * CLOCK_TOLERANCE + max(seen.precision, term.began.precision, 1.0) + self._skew * uncorrected

    def _already_leading(self, streak: Streak) -> Term:
        """Its start is not on this source's record, but it may be on another's."""
        latest = self.terms[-1] if self.terms else None
        if latest and latest not in self._over and streak.first.channel not in latest.channels:
            goes_on = not latest.followed or streak.first.sent < latest.renewed + latest.run.timings.expiry_wait
            if goes_on and _may_be(streak, latest) and not (latest.run.exit and latest.run.until < streak.first.time):
                return self._join(latest, streak)
        return self._join(self._open(streak, start_seen=False), streak)

    def _open(self, streak: Streak, start_seen: bool) -> Term:
        self.terms.append(Term(streak.run, streak.first, start_seen))
        return self.terms[-1]

    def _join(self, term: Term, streak: Streak) -> Term:
        term.run = max(
            term.run, streak.run, key=lambda run: (bool(run.lines), bool(run.actor.pod), bool(run.actor.user))
        )
        term.identity = term.identity or streak.first.holder or streak.first.claim.identity or None
        term.names[streak.run] = None
        term.channels.add(streak.first.channel)
        self._current[streak.run], self._waiting[streak.run] = term, 0
        return term

    def _renewed(self, streak: Streak, term: Term) -> None:
        self._join(term, streak)
        if streak.first.channel is Channel.DUMP:
            term.confirmed = streak.last
        if streak.audited or not (term.audited or (term.followed and not streak.watched and not streak.logged)):
            term.renewals = streak

    def _released(self, streak: Streak, own: Term | None) -> None:
        """A deletion, or a record without a holder, ends the term of whoever held the lock."""
        anonymous = streak.first.verb == "delete" or streak.watched
        term = self.terms[-1] if anonymous and self.terms else own
        if not term and streak.logged:
            term = self._already_leading(streak)
        if term:
            term.release = term.release or streak.first
            self._over.add(term)

    def _stands_by(self, streak: Streak, term: Term) -> bool:
        """The node's clock may put a campaign's line just after the acquisition that it led to."""
        names_another = (
            streak.kind is Kind.POLLED and streak.first.holder not in (None, term.identity) and term.identity
        )
        later = streak.first.time > term.start + slack(streak.first, term.began) or term.began.channel is Channel.LOG
        return later and (streak.kind is Kind.CAMPAIGNED or bool(names_another))


def _may_have_led(streak: Streak) -> bool:
    """After a campaign without a win, a program's own "lost" comes from a standby, and a failed renewal from a run
    that only found its name in the lock."""
    campaigned = bool(streak.run.of(Kind.CAMPAIGNED))
    return not campaigned or (streak.kind is Kind.LOST and streak.first.subject is not None)


def _may_be(streak: Streak, term: Term) -> bool:
    """Whether two sources can mean the same process, although one of them does not say as much as the other."""
    if streak.first.holder and term.identity and streak.first.channel is not Channel.LOG:
        return streak.first.holder == term.identity
    if streak.run in term.names:
        return True
    if streak.run.lines and term.run.lines:
        return False
    one, other = streak.actor, term.actor
    return one.pod is other.pod if one.pod and other.pod else streak.first.channel not in term.channels


def _without_phantoms(terms: list[Term]) -> list[Term]:
    """An Event with a wrong time cannot begin a term amid another leader's renewals."""
    kept: list[Term] = []
    followed: Term | None = None
    for term in terms:
        if term.followed:
            followed = term
        if term.followed or Channel.LOG in term.channels or not (followed and term.start < followed.renewed):
            kept.append(term)
    return kept


def _in_order(terms: list[Term]) -> list[Term]:
    """resourceVersions have the last word, where every term has one."""
    if all(term.began.version for term in terms):
        return sorted(terms, key=lambda term: term.began.version or 0)
    return sorted(terms, key=lambda term: (term.start, str(term.run)))
