"""The stages of the search: a pilot on the real target, then a teacher if one helps, and then the main search."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from inductdb.ees.binning import Cuts
from inductdb.ees.dataset import Dataset
from inductdb.learners.options import PointsOptions
from inductdb.learners.points import tuning
from inductdb.learners.points.binning import build_index
from inductdb.learners.points.column_generation import ColumnGeneration
from inductdb.learners.points.elastic_net import fit_elastic_net
from inductdb.learners.points.features import is_conjunction
from inductdb.learners.points.fits import Fit, better_form
from inductdb.learners.points.objective import Card, Objective, relative_ridges
from inductdb.learners.points.pruning import without_unsupported_lines
from inductdb.learners.points.space import FeatureSpace
from inductdb.learners.points.steps import with_steps_for_steep_ramps
from inductdb.learners.points.thresholds import thresholds_missed_by_bins
from inductdb.models import CardForm
from inductdb.search.boosting import boost
from inductdb.search.linear import fit_intercept
from inductdb.search.losses import loss_named
from inductdb.search.response import Response, response_of, robustly_scaled, winsorized
from inductdb.search.teacher import CVTarget, TeacherPrediction
from inductdb.work import Work


def search_card(dataset: Dataset, forms: Sequence[CardForm], cuts: Cuts, options: PointsOptions, work: Work) -> Fit:
    """Return the best card in one of some forms."""
    losses = [loss_named(form.loss) for form in forms]
    responses = [robustly_scaled(response_of(dataset, loss)) for loss in losses]

    def new_space(exact_thresholds: Cuts) -> FeatureSpace:
        return FeatureSpace(build_index(dataset, cuts, exact_thresholds), cuts, options, losses[0])

    space = new_space({})
    pilots = [
        _run_pilot(form, ColumnGeneration(space, options, work), response)
        for form, response in zip(forms, responses, strict=True)
    ]
    fit = better_form(*pilots) if len(pilots) > 1 else pilots[0]
    if exact_thresholds := thresholds_missed_by_bins(space, fit.card, fit.objective):
        search = ColumnGeneration(new_space(exact_thresholds), options, work)
        fit = _run_pilot(fit.form, search, fit.response, fit.objective)
    objective = fit.objective
    if teacher := _helpful_teacher(fit.search.space, fit.card, objective, options, work):
        objective = _with_smoothed_target(objective, teacher)
    explained = 1 - fit.objective.unexplained(fit.card)
    n_rounds = max(math.ceil(round(np.interp(explained, (0, 1), objective.settings.n_rounds)) * options.effort), 1)
    card = fit.search.improve(fit.card, objective, n_rounds)
    pruned = without_unsupported_lines(fit.search.space, card, fit.objective, work)
    if any(map(is_conjunction, set(card.features) - set(pruned.features))):
        # The attributes of a dropped conjunction may still deserve lines of their own.
        card = fit.search.improve(pruned, objective, tuning.REFILLING_ROUNDS, adds_conjunctions=False)
        pruned = without_unsupported_lines(fit.search.space, card, fit.objective, work)
    card = with_steps_for_steep_ramps(fit.search.space, pruned, fit.objective)
    return fit._replace(card=card, objective=objective)


def _run_pilot(form: CardForm, search: ColumnGeneration, response: Response, initial: Objective | None = None) -> Fit:
    """Run a few rounds. After each, the outliers, the noise and the ridge are estimated again from the card so far."""
    if initial is None:
        # A tiny table could never pay the full penalties, however clean it is.
        discount = min(len(response.y) / tuning.FULL_PENALTY_ROWS, 1.0)
        penalty_weight, ridge = discount * tuning.PENALTY_WEIGHT, discount * tuning.settings_for(response.loss).ridge
        y = winsorized(response, 0.0)  # the scaling makes 0 the best constant
        initial = Objective(response.loss, y, response.weights, penalty_weight, ridge)
    card, objective = initial.intercept_only(), initial
    for _ in range(tuning.PILOT_ROUNDS):
        card = search.improve(card, objective, 1)
        raw = card.predict()
        if search.space.dataset.durations is not None:  # the baseline hazard depends on the card
            response = response_of(search.space.dataset, response.loss, raw)
            card = card.shifted(fit_intercept(response.of_source(search.space.dataset), raw))
        objective = replace(objective, y=winsorized(response, raw), weights=response.weights)
        objective = replace(objective.calibrated(objective.unexplained(card)), ridge=_ridge_for(card, initial.ridge))
    return Fit(form, search, response, card, objective)


def _ridge_for(card: Card, usual_ridge: float) -> float:
    """Return a lower ridge if the coefficients are large. Otherwise it would pay to split one effect over two lines."""
    sum_of_squares = float((relative_ridges(card.features) * card.coefficients**2).sum())
    if not sum_of_squares:
        return usual_ridge
    return min(usual_ridge, tuning.MAX_SHRINKAGE * (len(card.features) - 1) / sum_of_squares)


def _helpful_teacher(
    space: FeatureSpace, pilot: Card, objective: Objective, options: PointsOptions, work: Work
) -> TeacherPrediction | None:
    """Return a teacher's predictions if they explain more than the pilot does. A teacher would blur an exact card."""
    complexities = list(filter(None, map(space.complexity, pilot.features)))
    unused_budget = options.budget - sum(complexity.n_conditions for complexity in complexities)
    is_large = len(objective.y) > tuning.LARGE_TABLE_ROWS and space.dataset.X.size > tuning.LARGE_TABLE_VALUES
    if unused_budget <= (tuning.LARGE_TABLE_UNUSED_SHARE * options.budget if is_large else 0):
        return None  # the real target already supports about as many lines as the card can hold

    target = CVTarget.of(space.dataset, objective.loss, objective.y, objective.weights, options.seed)
    teacher_raw = additive = fit_elastic_net(space.ees, target, work)
    if len(space.ees.bins) <= tuning.MAX_BOOSTED_ATTRIBUTES_PER_ROW * len(objective.y):
        trees = boost(space.ees, target, options.seed, work, objective.settings.boosting_speed)
        blends = (additive + share * (trees - additive) for share in tuning.TREE_SHARES)
        teacher_raw = min(blends, key=target.held_out_loss)
    teacher = target.prediction(teacher_raw)

    # The pilot was judged on its own training rows, so its description length is subtracted to compare it fairly.
    null_loss = objective.intercept_only().score * objective.dispersion
    unexplained = max(objective.unexplained(pilot), tuning.MIN_NOISE)
    pilot_gain = objective.loss.log_likelihood_gain(null_loss, unexplained)
    pilot_gain -= objective.penalty_weight * sum(complexity.description_length for complexity in complexities)
    if teacher.log_likelihood_gain <= max(tuning.MIN_TEACHER_GAIN, pilot_gain):
        return None
    if teacher.log_likelihood_gain > pilot_gain + tuning.CLEAR_TEACHER_LEAD:
        return teacher

    # If a small step towards the teacher does not improve the pilot, the teacher knows nothing that the pilot does not.
    pilot_raw = np.broadcast_to(pilot.predict(), teacher_raw.shape)
    moved = pilot_raw + tuning.TRIAL_STEP * (teacher_raw - pilot_raw)
    step_gain = (target.held_out_loss(pilot_raw) - target.held_out_loss(moved)) / objective.dispersion
    return teacher if step_gain > tuning.MIN_STEP_GAIN else None


def _with_smoothed_target(objective: Objective, teacher: TeacherPrediction) -> Objective:
    """Return the objective of the main search. A smoothed target has less noise, so lines get lower penalties."""
    mixing_weight = teacher.mixing_weight(*objective.settings.teacher_weight)
    remaining_noise = (1 - mixing_weight) ** 2  # the share of the noise's variance that smoothing leaves
    return replace(
        objective.calibrated(teacher.unexplained),
        y=teacher.smooth(objective.y, mixing_weight),
        penalty_weight=tuning.SMOOTHED_PENALTY * objective.penalty_weight * remaining_noise,
    )
