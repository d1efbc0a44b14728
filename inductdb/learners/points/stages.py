"""The stages of the search: a pilot on the real target, then a teacher if one helps, and then the main search."""

import math
from dataclasses import replace

import numpy as np

from inductdb.arrays import Floats
from inductdb.ees.binning import Cuts
from inductdb.ees.dataset import Dataset
from inductdb.learners.options import PointsOptions
from inductdb.learners.points import tuning
from inductdb.learners.points.binning import build_index
from inductdb.learners.points.column_generation import ColumnGeneration
from inductdb.learners.points.elastic_net import fit_elastic_net
from inductdb.learners.points.objective import Card, Objective, relative_ridges
from inductdb.learners.points.space import FeatureSpace
from inductdb.learners.points.thresholds import thresholds_missed_by_bins
from inductdb.search.boosting import boost
from inductdb.search.losses import Loss
from inductdb.search.teacher import CVTarget, TeacherPrediction
from inductdb.work import Work


def search_card(
    dataset: Dataset, loss: Loss, y: Floats, cuts: Cuts, options: PointsOptions, work: Work
) -> tuple[FeatureSpace, Card, Objective]:
    """Return the best card for a scaled target, with the space of its features and the objective that it minimises."""
    settings = tuning.settings_for(loss)
    has_ramps = settings.has_slopes if options.slopes is None else options.slopes

    def new_search(exact_thresholds: Cuts) -> ColumnGeneration:
        space = FeatureSpace(build_index(dataset, y, cuts, exact_thresholds), cuts, options, has_ramps=has_ramps)
        return ColumnGeneration(space, options, work)

    # A tiny table could never pay the full penalties, however clean it is.
    discount = min(len(dataset) / tuning.FULL_PENALTY_ROWS, 1.0)
    search = new_search({})
    card, objective = _run_pilot(
        search, Objective(loss, y, discount * tuning.PENALTY_WEIGHT, discount * settings.ridge)
    )
    if exact_thresholds := thresholds_missed_by_bins(search.space, card, objective):
        search = new_search(exact_thresholds)
        card, objective = _run_pilot(search, objective)
    if teacher := _helpful_teacher(search.space, card, objective, options, work):
        objective = _with_smoothed_target(objective, teacher)
    n_rounds = max(math.ceil(settings.n_rounds * options.effort), 1)
    return search.space, search.improve(card, objective, n_rounds), objective


def _run_pilot(search: ColumnGeneration, initial: Objective) -> tuple[Card, Objective]:
    """Run a few rounds. After each, the noise and the ridge are estimated again from the card so far."""
    card, objective = initial.intercept_only(), initial
    for _ in range(tuning.PILOT_ROUNDS):
        card = search.improve(card, objective, 1)
        objective = replace(objective.calibrated(objective.unexplained(card)), ridge=_ridge_for(card, initial.ridge))
    return card, objective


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
    is_large = len(objective.y) > tuning.LARGE_TABLE_ROWS
    if unused_budget <= (tuning.LARGE_TABLE_UNUSED_SHARE * options.budget if is_large else 0):
        return None  # the real target already supports about as many lines as the card can hold

    target = CVTarget.of(space.dataset, objective.loss, objective.y, options.seed)
    additive = fit_elastic_net(space.ees, target, work)
    trees = boost(space.ees, target, options.seed, work, objective.settings.boosting_speed)
    blends = (additive + share * (trees - additive) for share in tuning.TREE_SHARES)
    teacher_raw = min(blends, key=target.held_out_loss)
    teacher = target.prediction(teacher_raw)

    # The pilot was judged on its own training rows, so its description length is subtracted to compare it fairly.
    null_loss = objective.intercept_only().score
    unexplained = max(objective.unexplained(pilot), tuning.MIN_NOISE)
    pilot_gain = objective.loss.log_likelihood_gain(null_loss, unexplained, len(objective.y))
    pilot_gain -= objective.penalty_weight * sum(complexity.description_length for complexity in complexities)
    if teacher.log_likelihood_gain <= max(tuning.MIN_TEACHER_GAIN, pilot_gain):
        return None

    # If a small step towards the teacher does not improve the pilot, the teacher knows nothing that the pilot does not.
    pilot_raw = np.broadcast_to(pilot.predict(), teacher_raw.shape)
    moved = pilot_raw + tuning.TRIAL_STEP * (teacher_raw - pilot_raw)
    return teacher if target.held_out_loss(moved) < target.held_out_loss(pilot_raw) else None


def _with_smoothed_target(objective: Objective, teacher: TeacherPrediction) -> Objective:
    """Return the objective of the main search. A smoothed target has less noise, so lines get lower penalties."""
    mixing_weight = teacher.mixing_weight(*objective.settings.teacher_weight)
    remaining_noise = (1 - mixing_weight) ** 2  # the share of the noise's variance that smoothing leaves
    return replace(
        objective.calibrated(teacher.unexplained),
        y=teacher.smooth(objective.y, mixing_weight),
        penalty_weight=tuning.SMOOTHED_PENALTY * objective.penalty_weight * remaining_noise,
    )
