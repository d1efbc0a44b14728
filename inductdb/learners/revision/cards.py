"""Revising a scorecard. In arrays by line, START comes last."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from inductdb.arrays import Floats, Ints
from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import matches, term_values
from inductdb.learners.points.tuning import DEFAULT_MAX_VALUES, default_min_rows
from inductdb.learners.revision import tuning
from inductdb.learners.revision.card_targets import card_target, raw_predictions
from inductdb.learners.revision.constraints import Constraints, Revision
from inductdb.learners.revision.edit_costs import Body, Part, Parts, body_terms
from inductdb.learners.revision.handfuls import Handfuls
from inductdb.learners.revision.local_search import VIOLATION, Candidate, LocalSearch
from inductdb.learners.revision.losses import EstimateLoss
from inductdb.learners.revision.quadratic import LineFeature, QuadraticApproximation, design_of
from inductdb.learners.revision.trends import enforce_trends
from inductdb.models import Line, Scorecard, Slope, Term
from inductdb.models.card_forms import Sum
from inductdb.models.conditions import is_null_test
from inductdb.models.special_codes import slope_without_codes
from inductdb.search.linear import Posterior, fit_coefficients, fit_intercept, fit_intercept_above
from inductdb.search.response import response_of, with_extreme_row_capped
from inductdb.search.rounding import PointUnits, round_points
from inductdb.search.tuning import MAX_NEWTON_STEPS
from inductdb.work import Work

_CACHED_VALUES = 20_000_000  # the most values of features that are kept in memory
_FIXING_RIDGE = 1e4  # for each row; so strong that written points stay where they are, and the others adapt to them
_START = 0  # its number as a line


def revise(card: Scorecard, dataset: Dataset, constraints: Constraints, work: Work) -> Revision[Scorecard]:
    dataset = with_extreme_row_capped(dataset)
    fresh = _fresh_card(card, dataset, constraints, work)
    # Unless the user set `max_values`, the learner's default holds, but a stored list may be as long as it is.
    max_values = max([DEFAULT_MAX_VALUES, *(len(test.operands) for line in card.lines for test in line.condition)])
    constraints = replace(constraints, settings={"max_values": max_values, **constraints.settings})
    search = _CardSearch(card, fresh, dataset, constraints, work)
    if not constraints.keeps_all and (rebased := search.with_outdated_start_refitted()):
        # A change that all rows share, such as inflation, must not pass for a reason to change lines.
        card, search = rebased, _CardSearch(rebased, fresh, dataset, constraints, work)
    parts = search.stored if constraints.keeps_all else search.run().parts
    if constraints.keeps_all or parts != search.stored or not search.stored_points_still_fit():
        revised = search.write_card(parts)
        if constraints.keeps_all or not search.floor_does_as_well(revised):
            return Revision(revised, _origins(parts))
    unchanged = Scorecard.of(card.attributes, card.target, card.lines, card.form).with_required(card.required)
    return Revision(unchanged, _origins(search.stored))


def _fresh_card(card: Scorecard, dataset: Dataset, constraints: Constraints, work: Work) -> Scorecard:
    """Return a card of the same form that shows what can be reached. Under KEEP ALL the stored lines stand in."""
    if not constraints.keeps_all:
        settings = {**constraints.settings, **card.form.learner_settings}
        learned: Scorecard = replace(constraints, settings=settings).learner("points").fit(dataset, work)
        return learned
    fresh = card
    for _ in range(0 if dataset.durations is None else tuning.BASELINE_ROUNDS):
        search = _CardSearch(card, fresh, dataset, constraints, work)
        fresh = search.write_card(search.stored)
    return fresh


class _CardSearch(LocalSearch):
    def __init__(
        self, card: Scorecard, fresh: Scorecard, dataset: Dataset, constraints: Constraints, work: Work
    ) -> None:
        super().__init__(_bodies(card), _bodies(fresh), dataset, constraints, work)
        self._card, self._target = card, card_target(card, fresh, dataset)
        self._units, self._floor = self._target.units, card.form.floor if isinstance(card.form, Sum) else None
        self._no_points = card.form.points_for(0.0)
        self._equals_fresh = np.array_equal(
            raw_predictions(card, card.form, dataset), raw_predictions(fresh, card.form, dataset)
        )
        stored_by_row, fresh_by_row = self._means(self._target.stored), self._means(self._target.fresh)
        self._loss = EstimateLoss(dataset, self._target.response, stored_by_row, fresh_by_row)
        self._raw_loss = self._loss.on_raw_predictions
        self.fresh_losses = self._loss.of_rows(fresh_by_row)
        self._handfuls = Handfuls(default_min_rows(self._loss.loss, len(dataset)), self.min_rows)

        self._ridge = self._loss.nats_per_loss * tuning.settings_for(self._loss.loss).ridge
        stored_intercept = self._units.intercept(card.lines[_START].points)
        self._intercept = LineFeature(np.ones(len(dataset)), stored_intercept, ridge=0.0)
        self._feature = lru_cache(max(_CACHED_VALUES // len(dataset), 4 * card.size))(self._make_feature)

        # The points that each stored line is pulled towards, by its number.
        self._prior_points = {number: line.points for number, line in enumerate(card.lines)}
        pulled, _ = self._fit_from_scratch(self._features(self.stored))
        self.refuted = {
            number
            for number, part in enumerate(self.stored, 1)
            if pulled.cost_of_moving(number - 1, self._feature(part).prior) > tuning.REFUTING_EVIDENCE
        }
        self._release_refuted_lines()

        # The approximation is always that of the last model for which a move was estimated.
        refitted, _ = self._fit_from_scratch(self._features(self.stored))
        self._approximated = Candidate(self.stored, refitted.coefficients, math.inf)
        self._approximation = QuadraticApproximation(self._raw_loss, self._raw(self._approximated))

    def _release_refuted_lines(self) -> None:
        """Pull each refuted line towards the points that the rows call for, and no longer towards its stored ones.

        Otherwise it would pay to add a near copy of the line that cancels it. This holds even for points that must
        stay, which `write_card` puts back.
        """
        features = self._features(self.stored)
        for number in self.refuted:
            features[number - 1] = replace(features[number - 1], prior=0.0)
        released, _ = self._fit_from_scratch(features)
        for number in self.refuted:
            coefficient = float(released.coefficients[number - 1])
            self._prior_points[number] = self._units.points(self._card.lines[number], coefficient)
        self._feature.cache_clear()

    def evaluate(self, parts: Parts) -> Candidate:
        posterior, loss, is_monotone = self._fit(parts, self._features(parts))
        n_violations = self._count_handfuls(parts) + (not is_monotone)
        return Candidate(parts, posterior.coefficients, self._score(parts, loss) + VIOLATION * n_violations)

    def estimate_score(self, parts: Parts, current: Candidate) -> float:
        if current is not self._approximated:
            self._approximated, self._approximation = (
                current,
                QuadraticApproximation(self._raw_loss, self._raw(current)),
            )
        _, loss = self._approximation.minimise(self._features(parts))
        score = self._score(parts, loss)
        return score + VIOLATION * self._count_handfuls(parts) if score < current.score else score

    def row_gains(self, current: Candidate, index: int) -> tuple[Ints, Floats]:
        coefficient = current.answers[index]
        without_line = self._raw(current) - coefficient * self._feature(current.parts[index]).values
        gains = self._raw_loss.of_rows(without_line) - self._raw_loss.of_rows(without_line + coefficient)
        return np.arange(len(gains)), gains

    def row_losses(self, current: Candidate) -> Floats:
        return self._loss.of_rows(self._means(self._raw(current)))

    def residuals(self, current: Candidate) -> Iterable[Floats]:
        return self._loss.residuals(self._means(self._raw(current)))

    def insertions(self, parts: Parts, new: Part) -> Iterator[Parts]:
        """Order does not change a sum, so a new line goes after the last that begins with the same column, or last."""
        first_term = body_terms(new.body)[:1]
        after_same_term = [index for index, part in enumerate(parts, 1) if body_terms(part.body)[:1] == first_term]
        index = after_same_term[-1] if after_same_term else len(parts)
        yield *parts[:index], new, *parts[index:]

    def special_moves(self, current: Candidate, index: int) -> Iterator[Parts]:
        """Move either end of a slope to one of a few quantiles, or of the allowed cuts."""
        slope, origin = current.parts[index].body, current.parts[index].origin
        if not isinstance(slope, Slope):
            return
        attribute, ends = self.attributes[slope.column], self.finder.cuts.get(slope.column)
        if ends is None:
            values = self.finder.amounts(Term.of(slope.column))
            finite = values[np.isfinite(values)]
            ends = np.quantile(finite, tuning.SLOPE_QUANTILES, method="nearest") if len(finite) else finite
        for end in (float(f"{exact:.3g}") for exact in ends):
            for moved in (slope._replace(low=end), slope._replace(high=end)):
                if moved.low < moved.high:
                    part = self.part(slope_without_codes(moved, attribute), origin)
                    yield *current.parts[:index], part, *current.parts[index + 1 :]

    def stored_points_still_fit(self) -> bool:
        """Whether the stored points are what the learner gives on these rows, or fit about as well as any others."""
        stored_loss = self._raw_loss.total(self._target.without_outliers(self._target.stored))
        refitting_gain = self.score(self.stored, stored_loss) - self.evaluate(self.stored).score
        fit_as_well = self._equals_fresh or refitting_gain < tuning.REFITTED_LINE_COST * self._card.size
        return fit_as_well and not self._card.trend_violation(self.trends)

    def with_outdated_start_refitted(self) -> Scorecard | None:
        """Return the stored card with another START, if its mean is off by more than chance and START may move."""
        if _START in self.constraints.fixed_answers or self._floor is not None or self._equals_fresh:
            return None
        card, real = self._card, self._target.real
        without_start = self._target.stored - self._intercept.prior
        gain = real.total(self._target.stored) - real.total(without_start + fit_intercept(real, without_start))
        if gain < tuning.REFITTED_START_COST:
            return None
        start = self._best_start(self.stored, list(card.lines[1:]))
        return replace(card, lines=(Line(start), *card.lines[1:]))

    def floor_does_as_well(self, revised: Scorecard) -> bool:
        """Whether the stored card fits about as well as a revised one with the floor, which the search ignores."""
        if self._floor is None or self._means(self._target.stored).min() >= self._floor:
            return False
        stored_loss, revised_loss = (
            self._loss.of_rows(np.maximum(raw_predictions(card, card.form, self.dataset), self._floor)).sum()
            for card in (self._card, revised)
        )
        is_allowed = self._score(self.stored, 0.0) < VIOLATION / 2 and not self._card.trend_violation(self.trends)
        return is_allowed and bool(stored_loss - revised_loss < tuning.REFITTED_LINE_COST * self._card.size)

    def write_card(self, parts: Parts) -> Scorecard:
        """Return the card of some parts, with rounded points.

        Points that a person wrote stay, and the other lines adapt to them. A line for missing values is an exception.
        It is a policy for rows that cannot be judged, so it must not move the points of the rows that can.
        """
        fixed = self.constraints.fixed_answers
        policies = [part for part in parts if part.origin in fixed and _is_for_missing_values(part)]
        adapted_to = [part for part in parts if part.origin in fixed and part not in policies]
        fixing_ridge = self._loss.nats_per_loss * _FIXING_RIDGE * len(self.dataset)
        features = self._features(parts)
        for part in adapted_to:
            features[parts.index(part)] = LineFeature(
                self._feature(part).values, self._stored_coefficient(part), fixing_ridge
            )
        if _START in fixed:
            features[-1] = replace(self._intercept, ridge=fixing_ridge)
        posterior, _, _ = self._fit(parts, features)

        unscored = {index: _line(part.body, 0.0) for index, part in enumerate(parts)}
        points, _ = round_points(posterior, unscored, self._units, tuning.DIGIT_TOLERANCE)
        lines = [
            self._with_stored_points(part) if part in adapted_to else _line(part.body, points[index])
            for index, part in enumerate(parts)
        ]
        # Rounding can break a trend that several lines follow only together. Those lines then keep their stored points.
        if replace(self._card, lines=(self._card.lines[_START], *lines)).trend_violation(self.trends):
            lines = [
                self._with_stored_points(part) if self.trends.keys() & line.columns else line
                for part, line in zip(parts, lines, strict=True)
            ]
        start = self._card.lines[_START].points if _START in fixed else self._best_start(parts, lines)
        for part in policies:
            lines[parts.index(part)] = self._with_stored_points(part)
        card = self._card
        return Scorecard.of(card.attributes, card.target, [Line(start), *lines], card.form).with_required(card.required)

    # Fitting the coefficients

    def _best_start(self, parts: Parts, lines: list[Line]) -> float:
        """Return the START that makes the mean prediction right. That of a duration is Breslow's estimate."""
        raw = self._raw(Candidate(parts, np.array([*map(self._units.coefficient, lines), 0.0]), math.inf))
        real, units = self._target.real, self._units
        if self.dataset.durations is not None:
            response = response_of(self.dataset, real.loss, raw)
            real, units = response.of_source(self.dataset), PointUnits.of(units.form, real.loss, response.scaling)
        if self._floor is None:
            return units.start(fit_intercept(real, raw), self._card.target)
        return units.start(fit_intercept_above(real, raw, units.intercept(self._floor)), self._card.target)

    def _fit(self, parts: Parts, features: list[LineFeature]) -> tuple[Posterior, float, bool]:
        """Return the best coefficients, their loss with the ridge penalty, and whether they follow the trends."""
        design = design_of(features)
        is_one_move_away = len(set(self._approximated.parts) ^ set(parts)) <= 2
        if is_one_move_away and features == self._features(parts):
            start, _ = self._approximation.minimise(features)
            posterior, loss = fit_coefficients(self._raw_loss, design, start.coefficients, MAX_NEWTON_STEPS, self.work)
        else:
            posterior, loss = self._fit_from_scratch(features)
        if not self.trends:
            return posterior, loss, True
        lines = [_line(part.body, 1 / _width(part.body)) for part in parts]  # they add up, whatever the form
        stored = np.array([self._stored_coefficient(part) for part in parts])
        posterior, is_monotone = enforce_trends(posterior, lines, stored, self.attributes.values())
        return posterior, design.objective(self._raw_loss, posterior.coefficients), is_monotone

    def _fit_from_scratch(self, features: list[LineFeature]) -> tuple[Posterior, float]:
        """Start from the intercept alone. The stored points may lie where the loss is too flat for Newton's method."""
        start = np.zeros(len(features))
        start[-1] = self._raw_loss.loss.best_constant(self._raw_loss.y, self._raw_loss.weights)
        return fit_coefficients(self._raw_loss, design_of(features), start, MAX_NEWTON_STEPS, self.work)

    def _score(self, parts: Parts, loss: float) -> float:
        n_violations = self.constraints.excess("budget", sum(len(body_terms(part.body)) for part in parts))
        if self.min_rows:
            n_violations += sum(part not in self.kept and self._source_rows(part) < self.min_rows for part in parts)
        return self.score(parts, loss) + VIOLATION * n_violations

    def _source_rows(self, part: Part) -> float:
        return float(self.dataset.source_rows[matches(_line(part.body, 0.0).tests, self.dataset)].sum())

    def _count_handfuls(self, parts: Parts) -> int:
        """Count the new and edited lines that single out a handful of rows. A stored one may just be rare here."""
        changed = [index for index, part in enumerate(parts) if part not in self.stored]
        return self._handfuls.count(self._features(parts), changed)

    def _means(self, raw: Floats) -> Floats:
        response = self._target.response
        return response.scaling.undo(response.loss.inverse_link(raw))

    def _raw(self, candidate: Candidate) -> Floats:
        raw = np.zeros(len(self.dataset))
        for feature, coefficient in zip(self._features(candidate.parts), candidate.answers.tolist(), strict=True):
            raw += coefficient * feature.values
        return raw

    def _features(self, parts: Parts) -> list[LineFeature]:
        return [*map(self._feature, parts), self._intercept]

    def _make_feature(self, part: Part) -> LineFeature:
        if isinstance(part.body, Slope):
            distances = part.body.distance(term_values(Term.of(part.body.column), self.dataset))
            values = distances / _width(part.body)
        else:
            values = matches(part.body, self.dataset).astype(np.float64)
        prior = _line(part.body, self._prior_points[part.origin] if part.origin else self._no_points)
        return LineFeature(values, self._units.coefficient(prior), self._ridge)

    def _stored_coefficient(self, part: Part) -> float:
        return self._units.coefficient(self._with_stored_points(part))

    def _with_stored_points(self, part: Part) -> Line:
        """Return a part as a line with the points of its origin, or with none if it is new."""
        return _line(part.body, self._card.lines[part.origin].points if part.origin else self._no_points)


def _origins(parts: Parts) -> dict[int, int]:
    return {_START: _START} | {number: part.origin for number, part in enumerate(parts, 1) if part.origin}


def _width(body: Body) -> float:
    return body.high - body.low if isinstance(body, Slope) else 1.0


def _bodies(card: Scorecard) -> list[Body]:
    return [line.slope or line.condition for line in card.lines[1:]]


def _is_for_missing_values(part: Part) -> bool:
    return not isinstance(part.body, Slope) and is_null_test(part.body)


def _line(body: Body, points: float) -> Line:
    return Line(points, slope=body) if isinstance(body, Slope) else Line(points, body)
