"""What the revision of a list and of a card share: drafts, their prices, the moves, and the descent."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from inductdb.ees.examples import Examples, Floats, Ints
from inductdb.learners.common.cuts import allowed_cuts
from inductdb.learners.common.sampling import least_rows
from inductdb.learners.revision import tuning
from inductdb.learners.revision.prices import Subject, in_order, price_of_edit, price_of_new, subject_terms
from inductdb.learners.revision.remit import Remit
from inductdb.learners.revision.scanning import Scanner
from inductdb.learners.revision.variations import grown, variations
from inductdb.models import Condition, Slope
from inductdb.models.phrasing import plainer
from inductdb.models.ranks import with_listed_ranks
from inductdb.work import Work

BREACH = 1e9  # the price of breaking a constraint, which no gain outweighs
_PROGRESS = 1e-3  # less may be the error of adding


@dataclass(frozen=True, eq=False)
class Part:
    """A rule without its answer, or a line without its points. Each is made once."""

    subject: Subject
    origin: int | None  # the number of the stored one that it descends from
    price: float


Parts = tuple[Part, ...]  # without the ELSE or START, which are always there


class Draft(NamedTuple):
    parts: Parts
    answers: Floats  # or points: of each part, and last of the ELSE or START
    score: float


class Search(ABC):
    """It lowers the loss on the rows plus the price of all that differs from the stored model."""

    yardstick: float  # the loss of a fresh fit
    refuted: set[int]  # the stored parts whose answers these rows speak against

    def __init__(
        self, stored: Sequence[Subject], fresh: Sequence[Subject], examples: Examples, remit: Remit, work: Work
    ) -> None:
        self.examples, self.remit, self.work = examples, remit, work
        self.attributes = {each.name: each for each in examples.attributes}
        self.trends = {each.name: each.trend for each in examples.attributes if each.trend}
        self.least_rows = least_rows(examples, remit.settings.get("min_rows"))
        cuts = allowed_cuts(remit.learner("anneal").options, examples, work)
        self.scanner = Scanner(examples, cuts, remit.settings.get("max_values"))
        self._subjects = dict(enumerate(stored, 1))
        self._made: dict[tuple[Subject, int | None], Part] = {}
        self.fresh = [each if isinstance(each, Slope) else self._spelt(each) for each in fresh]
        self.stored = tuple(self.part(subject, number) for number, subject in self._subjects.items())
        self.kept = tuple(part for part in self.stored if part.origin in remit.kept)

    @abstractmethod
    def judged(self, parts: Parts) -> Draft: ...

    @abstractmethod
    def promise(self, parts: Parts, draft: Draft) -> float:
        """Quickly, about the score of some parts that are near a draft."""

    @abstractmethod
    def gains(self, draft: Draft, place: int) -> tuple[Ints, Floats]:
        """The rows that a part could cover, and what each gains by that."""

    @abstractmethod
    def leanings(self, draft: Draft) -> Iterable[Floats]:
        """For each way in which the draft errs, how much each row calls for a new part."""

    @abstractmethod
    def insertions(self, parts: Parts, new: Part) -> Iterable[Parts]: ...

    @abstractmethod
    def own_moves(self, draft: Draft, place: int) -> Iterable[Parts]:
        """Those of a part that only this kind of model has."""

    def part(self, subject: Subject, origin: int | None) -> Part:
        if (subject, origin) not in self._made:
            width = len(self.attributes)
            if origin is None:
                price = price_of_new(subject, width) * (tuning.FRESH_SHARE if self._is_news(subject) else 1)
            else:
                price = price_of_edit(self._subjects[origin], subject, width)
            if not isinstance(subject, Slope) and origin not in self.remit.kept:
                price += BREACH * self.remit.excess_of(subject)
            self._made[subject, origin] = Part(subject, origin, price)
        return self._made[subject, origin]

    def score(self, parts: Parts, loss: float) -> float:
        origins = [part.origin for part in parts if part.origin]
        if self.kept and tuple(part for part in parts if part.origin in self.remit.kept) != self.kept:
            return math.inf
        dropped = self._subjects.keys() - origins
        price = math.fsum(part.price for part in parts) + tuning.ORDER_NATS * (len(origins) - len(in_order(origins)))
        price += tuning.DROPPED_RULE_NATS * len(dropped - self.refuted) - tuning.STALE_NATS * len(
            dropped & self.refuted
        )
        return price + max(loss - self.yardstick, tuning.SURPLUS_SHARE * (loss - self.yardstick))

    def best(self) -> Draft:
        """From the stored model, and where it has fallen far behind, from the fresh one too."""
        stored, fresh = self.judged(self.stored), self.judged(self._fresh_start())
        starts = [stored, fresh] if fresh.score < stored.score else [stored]
        return min(map(self._descended, starts), key=lambda draft: draft.score)

    def _is_news(self, subject: Subject) -> bool:
        """Whether the fresh fit vouches for it. A near twin of a stored part pays in full, so that is mended."""
        terms = set(subject_terms(subject))
        others = (set(subject_terms(each)) for each in self._subjects.values())
        return subject in self.fresh and not any(len(terms ^ each) <= 1 and terms & each for each in others)

    def _fresh_start(self) -> Parts:
        """The fresh parts, each as an edit of a stored one where that is cheaper, after any other kept ones."""
        parts = [self.part(subject, None) for subject in self.fresh]
        edits = [
            (place, edit) for place, subject in enumerate(self.fresh) for edit in self._edits(subject, self.stored)
        ]
        for place, edit in sorted(edits, key=lambda each: each[1].price):
            is_free = parts[place].origin is None and all(part.origin != edit.origin for part in parts)
            if is_free and edit.price < parts[place].price + tuning.DROPPED_RULE_NATS:
                parts[place] = edit
        if tuple(part for part in parts if part.origin in self.remit.kept) == self.kept:
            return tuple(parts)
        return *self.kept, *(part for part in parts if part.origin not in self.remit.kept)

    def _edits(self, subject: Subject, parts: Iterable[Part]) -> list[Part]:
        """A subject in place of each part that shares a term with it."""
        terms = set(subject_terms(subject))
        return [self.part(subject, each.origin) for each in parts if terms.intersection(subject_terms(each.subject))]

    def _descended(self, draft: Draft) -> Draft:
        """Each round finds the best move at every site, and then takes them, the best first, while they still pay."""
        while True:
            offers = [(self._improved(draft, site), site) for site in (*draft.parts, None)]
            paying = sorted((each for each in offers if each[0] is not draft), key=lambda each: each[0].score)
            if not paying:
                return draft
            draft = paying[0][0]
            for _, site in paying[1:]:
                if site is None or site in draft.parts:
                    draft = self._improved(draft, site)

    def _improved(self, draft: Draft, site: Part | None) -> Draft:
        """After the best change to a part, or the best new part, if that pays."""
        promises = {}
        for parts in self._changes(draft, draft.parts.index(site)) if site else self._additions(draft):
            self.work.check()
            if parts not in promises and parts != draft.parts and len(set(parts)) == len(parts):
                promises[parts] = self.promise(parts, draft)
        best = draft
        for parts in sorted(promises, key=promises.__getitem__)[: tuning.FINALISTS]:
            if promises[parts] < best.score - _PROGRESS and (new := self.judged(parts)).score < best.score - _PROGRESS:
                best = new
        return best

    def _changes(self, draft: Draft, place: int) -> Iterator[Parts]:
        before, part, after = draft.parts[:place], draft.parts[place], draft.parts[place + 1 :]
        yield from self.own_moves(draft, place)
        if part in self.kept:
            return
        yield before + after
        edits = [self.stored[part.origin - 1]] if part.origin else self._edits(part.subject, self._absent(draft))
        if not isinstance(tests := part.subject, Slope):
            for at, new in variations(tests, *self.gains(draft, place), self.scanner):
                if condition := tests[:at] + (new if tests[at : at + 1] == new else self._spelt(new)) + tests[at + 1 :]:
                    edits.append(self.part(condition, part.origin))
        edits += [edit for subject in self.fresh for edit in self._edits(subject, [part])]
        yield from ((*before, edit, *after) for edit in edits)

    def _additions(self, draft: Draft) -> Iterator[Parts]:
        grown_ones = [self._spelt(each) for leanings in self.leanings(draft) for each in grown(leanings, self.scanner)]
        for new in [*(self.part(each, None) for each in (*self.fresh, *grown_ones)), *self._absent(draft)]:
            yield from self.insertions(draft.parts, new)

    def _absent(self, draft: Draft) -> list[Part]:
        origins = {part.origin for part in draft.parts}
        return [part for part in self.stored if part.origin not in origins]

    def _spelt(self, tests: Condition) -> Condition:
        tests = with_listed_ranks(tests, {name: each for name, each in self.attributes.items() if each.is_ranked})
        return tests if self.scanner.cuts else plainer(tests, self.attributes, self.remit.flags)
