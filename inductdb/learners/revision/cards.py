"""The revision of a scorecard."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from inductdb.arrays import Floats, Ints
from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import answers, matches, term_values
from inductdb.learners.points.tuning import USUAL_MOST_VALUES
from inductdb.learners.revision import tuning
from inductdb.learners.revision.fitting import (
    Column,
    Expansion,
    Gaussian,
    expectation,
    fitted,
    losses,
    margins_of,
    penalised,
    refined,
)
from inductdb.learners.revision.losses import EstimateLoss
from inductdb.learners.revision.pointing import held_to_trends, rounded
from inductdb.learners.revision.prices import Part, Parts, Subject, subject_terms
from inductdb.learners.revision.remit import Remit, Revision
from inductdb.learners.revision.search import BREACH, Draft, Search
from inductdb.models import Line, Scorecard, Slope, Term
from inductdb.models.tasks.risk import POINTS_TO_DOUBLE
from inductdb.work import Work

_CACHED_CELLS = 20_000_000
_FIXING_RIDGE = 1e4  # for each row; so strong that written points stay where they are, and the others adapt to them


def revised(card: Scorecard, dataset: Dataset, remit: Remit, work: Work) -> Revision[Scorecard]:
    fresh = card if remit.keeps_all else remit.learner("points").fit(dataset, work)
    lists = (len(test.operands) for line in card.lines for test in line.condition)
    remit = replace(remit, settings={"max_values": max([USUAL_MOST_VALUES, *lists]), **remit.settings})
    search = _Cards(card, fresh, dataset, remit, work)
    parts = search.stored if remit.keeps_all else search.best().parts
    origins = {0: 0} | {number: part.origin for number, part in enumerate(parts, 1) if part.origin}
    is_sound = not remit.keeps_all and parts == search.stored and search.has_sound_points()
    if is_sound:
        return Revision(card, origins)
    return Revision(Scorecard.of(card.attributes, card.target, search.lines(parts)).requiring(card.required), origins)


def _subject(line: Line) -> Subject:
    return line.slope or line.condition


def _line(subject: Subject, points: float) -> Line:
    return Line(points, slope=subject) if isinstance(subject, Slope) else Line(points, subject)


class _Cards(Search):
    def __init__(self, card: Scorecard, fresh: Scorecard, dataset: Dataset, remit: Remit, work: Work) -> None:
        stored, offered = (list(map(_subject, each.lines[1:])) for each in (card, fresh))
        super().__init__(stored, offered, dataset, remit, work)
        before, afresh = (answers(each, dataset).astype(np.float64) for each in (card, fresh))
        self.card, self.loss = card, EstimateLoss(dataset, before, afresh)
        self._is_relearned = np.array_equal(before, afresh)
        self.fresh_losses = self.loss.of_rows(afresh)
        self._unit = POINTS_TO_DOUBLE / math.log(2) if self.loss.is_chance else self.loss.unit  # points for a margin
        self._ridge = self.loss.scale * (tuning.RISK_RIDGE if self.loss.is_chance else tuning.QUANTITY_RIDGE)
        self._fixing_ridge = _FIXING_RIDGE * self.loss.scale * len(dataset)
        start = (card.lines[0].points - self.loss.centre) / self._unit
        self._start = Column(np.ones(len(dataset)), start, self._fixing_ridge if 0 in remit.fixed else 0.0)
        self._column = lru_cache(max(_CACHED_CELLS // len(dataset), 4 * card.size))(self._new_column)
        self._stored_points = np.array([each.prior for each in self._columns(self.stored)])
        self._draft = Draft(self.stored, fitted(self.loss, self._columns(self.stored)).points, math.inf)
        self._expansion = Expansion(self.loss, self._margins(self._draft))
        points, covariance = self._expansion.solved(self._columns(self.stored))[0]
        against = (points - self._stored_points) ** 2 / (2 * covariance.diagonal())
        self.refuted = set((np.flatnonzero(against > tuning.REFUTING_NATS) + 1).tolist())

    def judged(self, parts: Parts) -> Draft:
        points, is_monotone = self._fitted(parts)
        loss = penalised(self.loss, self._columns(parts), points.points)
        return Draft(parts, points.points, self._score(parts, loss) + BREACH * (not is_monotone))

    def promise(self, parts: Parts, draft: Draft) -> float:
        if draft is not self._draft:
            self._draft, self._expansion = draft, Expansion(self.loss, self._margins(draft))
        return self._score(parts, self._expansion.solved(self._columns(parts))[1])

    def gains(self, draft: Draft, place: int) -> tuple[Ints, Floats]:
        points = draft.answers[place]
        without = self._margins(draft) - points * self._column(draft.parts[place]).heights
        return np.arange(len(without)), losses(self.loss, without) - losses(self.loss, without + points)

    def row_losses(self, draft: Draft) -> Floats:
        return self.loss.of_rows(self._estimates(draft))

    def leanings(self, draft: Draft) -> Iterable[Floats]:
        return self.loss.leanings(self._estimates(draft))

    def insertions(self, parts: Parts, new: Part) -> Iterator[Parts]:
        """After the last line that opens with the same column, or else last."""
        lead = subject_terms(new.subject)[:1]
        alike = [place for place, part in enumerate(parts, 1) if subject_terms(part.subject)[:1] == lead]
        place = alike[-1] if alike else len(parts)
        yield *parts[:place], new, *parts[place:]

    def own_moves(self, draft: Draft, place: int) -> Iterator[Parts]:
        part = draft.parts[place]
        if not isinstance(slope := part.subject, Slope):
            return
        values = term_values(Term.of(slope.column), self.dataset)
        ends = self.scanner.cuts.get(slope.column)
        if ends is None and np.isfinite(values).any():
            ends = np.quantile(values[np.isfinite(values)], tuning.SLOPE_ENDS, method="nearest")
        for end in () if ends is None else (float(f"{each:.3g}") for each in ends):
            for moved in (slope._replace(low=end), slope._replace(high=end)):
                if moved.low < moved.high:
                    yield *draft.parts[:place], self.part(moved, part.origin), *draft.parts[place + 1 :]

    def has_sound_points(self) -> bool:
        """Whether the stored points are what these rows give afresh, or as good as they can tell."""
        stale = penalised(self.loss, self._columns(self.stored), self._stored_points)
        gain = self.score(self.stored, stale) - self.judged(self.stored).score
        return (self._is_relearned or gain < tuning.POINTS_NATS * self.card.size) and not self.card.breach(self.trends)

    def lines(self, parts: Parts) -> list[Line]:
        """With START first, and with points as people read them."""
        lines = [_line(part.subject, 1.0) for part in parts]
        units = np.array([self._unit / line.most for line in lines])
        points = rounded(self._fitted(parts)[0], lines, units, is_chance=self.loss.is_chance)
        lines = [
            self._as_stored(part) if part.origin in self.remit.fixed else replace(line, points=own)
            for part, line, own in zip(parts, lines, points, strict=True)
        ]
        if self._breach(lines):  # by rounding, among lines that follow a trend only together
            lines = [
                self._as_stored(part) if self.trends.keys() & line.columns else line
                for part, line in zip(parts, lines, strict=True)
            ]
        if 0 in self.remit.fixed:
            return [Line(self.card.lines[0].points), *lines]
        margins = margins_of(self._columns(parts), np.append([line.points for line in lines] / units, 0.0))
        start = self.loss.centre + self._unit * self._start_for(margins)
        return [Line(float(round(start)) if self.loss.is_chance else self.card.target.shortened(start)), *lines]

    def _start_for(self, margins: Floats) -> float:
        """What to add to all rows, so that the mean estimate is the rows' mean."""
        low, high = -float(margins.max()) - 30, 30 - float(margins.min())
        mean = (self.loss.mean - self.loss.centre) / self.loss.unit
        while low < (middle := (low + high) / 2) < high and high - low > 1e-12:
            is_short = np.average(expectation(self.loss, margins + middle), weights=self.loss.weights) < mean
            low, high = (middle, high) if is_short else (low, middle)
        return middle

    def _fitted(self, parts: Parts) -> tuple[Gaussian, bool]:
        columns = self._columns(parts)
        near = dict(zip(self._draft.parts, self._draft.answers.tolist(), strict=False))
        if len(near.keys() ^ parts) > 2:
            best = fitted(self.loss, columns)
        else:
            best = refined(self.loss, columns, self._expansion.solved(columns)[0].points)
        if not self.trends:
            return best, True
        lines = [_line(part.subject, 1.0) for part in parts]
        return held_to_trends(best, lines, [each.prior for each in columns], self.attributes)

    def _breach(self, lines: list[Line]) -> str | None:
        return Scorecard(self.card.attributes, self.card.target, (Line(0.0), *lines)).breach(self.trends)

    def _as_stored(self, part: Part) -> Line:
        return _line(part.subject, self.card.lines[part.origin].points if part.origin else 0.0)

    def _score(self, parts: Parts, loss: float) -> float:
        breaches = self.remit.excess("budget", sum(len(subject_terms(part.subject)) for part in parts))
        for part in parts if self.min_rows_needed else ():
            breaches += part not in self.kept and self._rows(part) < self.min_rows_needed
        return self.score(parts, loss) + BREACH * breaches

    def _rows(self, part: Part) -> float:
        applies = matches(_line(part.subject, 0.0).tests, self.dataset)
        return float(self.dataset.sampling_factors[self.dataset.labels[applies]].sum())

    def _estimates(self, draft: Draft) -> Floats:
        return self.loss.centre + self.loss.unit * expectation(self.loss, self._margins(draft))

    def _margins(self, draft: Draft) -> Floats:
        return margins_of(self._columns(draft.parts), draft.answers)

    def _columns(self, parts: Parts) -> list[Column]:
        return [*map(self._column, parts), self._start]

    def _new_column(self, part: Part) -> Column:
        if isinstance(slope := part.subject, Slope):
            values = term_values(Term.of(slope.column), self.dataset).clip(slope.low, slope.high)
            heights = np.nan_to_num((values - slope.low) / (slope.high - slope.low))
        else:
            heights = matches(slope, self.dataset).astype(np.float64)
        ridge = self._fixing_ridge if part.origin in self.remit.fixed else self._ridge
        return Column(heights, self._as_stored(part).most / self._unit, ridge)
