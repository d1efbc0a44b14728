"""What the revision of a list and of a card share: drafts, their prices, the moves, and the descent."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from inductdb.arrays import Floats, Ints
from inductdb.ees.dataset import Dataset
from inductdb.learners.common.cuts import allowed_cuts
from inductdb.learners.revision import tuning
from inductdb.learners.revision.covers import Covers
from inductdb.learners.revision.prices import Part, Parts, Subject, in_order, price_of_edit, price_of_new, subject_terms
from inductdb.learners.revision.remit import Remit
from inductdb.learners.revision.scanning import Scanner
from inductdb.learners.revision.variations import grown, variations
from inductdb.models import Condition, Slope
from inductdb.models.ranks import with_listed_ranks
from inductdb.search.min_rows import min_rows_needed
from inductdb.work import Work

BREACH = 1e9  # the price of breaking a constraint, which no gain outweighs
_PROGRESS = 1e-3  # less may be the error of adding


class Draft(NamedTuple):
    parts: Parts
    answers: Floats  # or points: of each part, and last of the ELSE or START
    score: float


class Search(ABC):
    """It lowers the loss on the rows plus the price of all that differs from the stored model."""

    fresh_losses: Floats  # of each row, under a fresh fit
    refuted: set[int]  # the stored parts whose answers these rows speak against

    def __init__(
        self, stored: Sequence[Subject], fresh: Sequence[Subject], dataset: Dataset, remit: Remit, work: Work
    ) -> None:
        self.dataset, self.remit, self.work = dataset, remit, work
        self.attributes = {each.name: each for each in dataset.attributes}
        self.trends = {each.name: each.trend for each in dataset.attributes if each.trend}
        self.min_rows_needed = min_rows_needed(dataset, remit.settings.get("min_rows"))
        cuts = allowed_cuts(remit.learner("anneal").options, dataset, work)
        self.scanner = Scanner(dataset, cuts, remit.settings.get("max_values"))
        self._subjects = dict(enumerate(stored, 1))
        self._made: dict[tuple[Subject, int | None], Part] = {}
        self.covers = Covers(dataset)
        self._effort, self._was_cut_short = 0, False
        offered = [each if isinstance(each, Slope) else self._spelt(each) for each in fresh]
        self._news = _news(offered, stored)
        self.fresh = tuple(self.part(subject, None) for subject in offered)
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
    def row_losses(self, draft: Draft) -> Floats: ...

    @abstractmethod
    def leanings(self, draft: Draft) -> Iterable[Floats]:
        """For each way in which the draft errs, how much each row calls for a new part."""

    @abstractmethod
    def insertions(self, parts: Parts, new: Part) -> Iterable[Parts]: ...

    @abstractmethod
    def own_moves(self, draft: Draft, place: int) -> Iterable[Parts]:
        """Those of a part that only this kind of model has."""

    @cached_property
    def yardstick(self) -> float:
        return float(self.fresh_losses.sum())

    def part(self, subject: Subject, origin: int | None) -> Part:
        if (subject, origin) not in self._made:
            width = len(self.attributes)
            if origin is None:
                price = price_of_new(subject, width) * (tuning.FRESH_SHARE if subject in self._news else 1)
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
        best = min(map(self._descended, starts), key=lambda draft: draft.score)
        if self._was_cut_short:
            self.work.notice("the model is too long to try every change; those where it errs most were tried")
        return best

    def _fresh_start(self) -> Parts:
        """The fresh parts, each as an edit of a stored one where that is cheaper, after any other kept ones."""
        parts, used = list(self.fresh), set()
        edits = [(place, edit) for place, part in enumerate(self.fresh) for edit in self._edits(part, self.stored)]
        for place, edit in sorted(edits, key=lambda each: each[1].price):
            is_free = parts[place].origin is None and edit.origin not in used
            if is_free and edit.price < parts[place].price + tuning.DROPPED_RULE_NATS:
                parts[place] = edit
                used.add(edit.origin)
        if tuple(part for part in parts if part.origin in self.remit.kept) == self.kept:
            return tuple(parts)
        return *self.kept, *(part for part in parts if part.origin not in self.remit.kept)

    def _akin(self, part: Part, others: Parts) -> list[Part]:
        """The nearest, if they share a term with it."""
        self.work.check()
        terms, nearest = set(subject_terms(part.subject)), self.covers.nearest(part, others, tuning.KIN)
        return [each for each in nearest if terms.intersection(subject_terms(each.subject))]

    def _edits(self, part: Part, others: Parts) -> list[Part]:
        """Its subject in place of each that is akin to it."""
        return [self.part(part.subject, each.origin) for each in self._akin(part, others)]

    def _descended(self, draft: Draft) -> Draft:
        """Each round finds the best move at every site, and then takes them, the best first, while they still pay.

        A long model spends the effort before that ends, so the sites with the most to gain come first.
        """
        self._effort = 0
        while True:
            sites = None, *self.covers.ranked(draft.parts, self._regrets(draft))
            offers = {site: self._improved(draft, site) for site in sites if self._effort < tuning.EFFORT}
            self._was_cut_short |= len(offers) < len(sites)
            paying = [site for site in (*draft.parts, None) if offers.get(site, draft) is not draft]
            if not paying:
                return draft
            first, *others = sorted(paying, key=lambda site: offers[site].score)
            draft = offers[first]
            for site in others:
                if site is None or site in draft.parts:
                    draft = self._improved(draft, site)

    def _regrets(self, draft: Draft) -> Floats:
        return self.row_losses(draft) - self.fresh_losses

    def _improved(self, draft: Draft, site: Part | None) -> Draft:
        """After the best change to a part, or the best new part, if that pays."""
        promises = {}
        for parts in self._changes(draft, draft.parts.index(site)) if site else self._additions(draft):
            self.work.check()
            if parts not in promises and parts != draft.parts and len(set(parts)) == len(parts):
                promises[parts] = self.promise(parts, draft)
        self._effort += len(promises) * len(draft.parts)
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
        edits = [self.stored[part.origin - 1]] if part.origin else self._edits(part, self._absent(draft))
        if not isinstance(tests := part.subject, Slope):
            for at, new in variations(tests, *self.gains(draft, place), self.scanner):
                if condition := tests[:at] + (new if tests[at : at + 1] == new else self._spelt(new)) + tests[at + 1 :]:
                    edits.append(self.part(condition, part.origin))
        edits += [self.part(each.subject, part.origin) for each in self._akin(part, self.fresh)]
        yield from ((*before, edit, *after) for edit in edits)

    def _additions(self, draft: Draft) -> Iterator[Parts]:
        grown_ones = [self._spelt(each) for leanings in self.leanings(draft) for each in grown(leanings, self.scanner)]
        regrets = self._regrets(draft)
        fresh, absent = (self._most_wanted(each, regrets) for each in (self.fresh, self._absent(draft)))
        for new in [*fresh, *(self.part(each, None) for each in grown_ones), *absent]:
            yield from self.insertions(draft.parts, new)

    def _most_wanted(self, parts: Parts, regrets: Floats) -> list[Part]:
        wanted = self.covers.ranked(parts, regrets)[: tuning.KIN]
        return [part for part in parts if part in wanted]

    def _absent(self, draft: Draft) -> Parts:
        origins = {part.origin for part in draft.parts}
        return tuple(part for part in self.stored if part.origin not in origins)

    def _spelt(self, tests: Condition) -> Condition:
        return with_listed_ranks(tests, {name: each for name, each in self.attributes.items() if each.is_ranked})


def _news(fresh: Sequence[Subject], stored: Sequence[Subject]) -> set[Subject]:
    """Those that the fresh fit vouches for. A near twin of a stored part pays in full, so that is mended."""
    known = {frozenset(subject_terms(each)) for each in stored}
    terms = {subject: set(subject_terms(subject)) for subject in fresh}
    return {subject for subject, own in terms.items() if not any(len(own ^ each) <= 1 and own & each for each in known)}
