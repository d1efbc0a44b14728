"""Runs the checks of VALIDATE. A check fails only if a figure is on the wrong side of its threshold beyond chance."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from inductdb.binding.columns import unused_name
from inductdb.binding.context import Context
from inductdb.binding.counting import bind_rows_to_test, rows_to_count_if_usable
from inductdb.binding.profiling import bind_profiled_columns, ensure_profile
from inductdb.binding.sources import Relation
from inductdb.binding.testing import require_rows_to_test
from inductdb.evaluation.validation.accuracy import SKILL, main_measure, measure_accuracy, weighted_shares
from inductdb.evaluation.validation.calibration import (
    Calibration,
    calibration_by_group,
    calibration_by_part,
    impact_by_group,
)
from inductdb.evaluation.validation.scoring import ALL_ROWS, SEGMENT, ScoredRows, rarest_class, score
from inductdb.models import Model, Predictor, Stored
from inductdb.models.checks import MEASURE_NAMES, Check, Figure, critical_z
from inductdb.sql_text import identifier, literal, quoted
from inductdb.statements.drift import find_drift
from inductdb.statements.validate.overlap import check_overlap
from inductdb.statements.validate.segments import with_segments
from inductdb.statements.validate.training import Training
from inductdb.wording import how_many, listed, percent, rounded

_MIN_SKILL_KEPT = 0.5  # A model that may be no better than a constant fails if it surely lost this much of its skill.
_MAX_FALLS = {"auc": 0.05, "concordance": 0.05, "accuracy": 0.05, "r2": 0.1, "deviance": 0.1}  # from training
_MAX_UNANSWERED_RISE = 0.01  # as a share of the rows
_PART_LENIENCY = 2  # A rule or a line may be this many times further off than the whole model.
_WIDE_GAP = 3  # in tolerances
_MIN_ROWS = 10  # With fewer rows, or fewer cases of a risk, a normal interval does not hold and can fail no check.
_MIN_ROWS_FOR_DRIFT = 30  # With fewer, finding no drift says nothing.


def run_checks(
    stored: Stored[Predictor],
    model: Predictor,
    source: Relation,
    trainings: Sequence[Training],
    groups: Mapping[str, str],
    context: Context,
) -> list[Check]:
    """Check a stored model on a source. `model` is its model, or under RISK that model as a risk.

    `groups` maps each column of BY to a name for it beside the model's own columns.
    """
    key = {name: f"inductdb key {number}" for number, name in enumerate(stored.spec.key) if source.column(name)}
    binding = bind_rows_to_test(stored, source, context)
    rows = binding.with_columns(groups).with_columns(key).labelled(model.target)
    require_rows_to_test(model.target, rows, source, context)
    segment = quoted(unused_name("segment", binding.expressions))
    rows, segments = with_segments(rows, groups, segment, source, context)

    context.work.begin(f"validating {stored.name}")
    scored = score(
        model,
        rows,
        context.engine,
        key=list(map(quoted, key.values())),
        segment=segment if segments else None,
        by_part=True,
    )
    figures = measure_accuracy(scored, ALL_ROWS).get(0, {})
    in_training = _score_training(stored, model, trainings[0], context)
    training_figures = measure_accuracy(in_training, ALL_ROWS, with_skill=False).get(0, {}) if in_training else {}
    name = main_measure(scored) if main_measure(scored) in figures else "r2"
    return [
        check_overlap(stored, _with_target(source, stored, context), trainings, context),
        _check_baseline(scored, figures.pop(SKILL, None), figures.get("auc"), in_training),
        *(Check(name, figure) for name, figure in figures.items()),
        *_check_calibration(scored, ALL_ROWS, {0: None}),
        _check_overfit(scored, name, figures.get(name), training_figures.get(name)),
        _check_unanswered(scored, in_training),
        _check_drift(stored, binding.source, scored.n_rows, context),
        *_check_parts(scored, trainings[0].version),
        *_check_segments(scored, segments),
    ]


def _with_target(source: Relation, stored: Stored[Predictor], context: Context) -> Relation:
    """Return the rows that are measured, unless that would keep them from being recognised as the training table."""
    is_labelled = f"{quoted(stored.model.target.name)} IS NOT NULL"
    [(n_rows, n_labelled)] = context.engine.run(f"SELECT count(*), count_if({is_labelled}) FROM {source.sql}")
    if n_labelled in (n_rows, sum(stored.model.target.rows)):
        return source
    return replace(source, sql=f"(FROM {source.sql} WHERE {is_labelled})")


def _score_training(
    stored: Stored[Predictor], model: Predictor, training: Training, context: Context
) -> ScoredRows | None:
    """Return the training rows, weighted as the test rows are, or None if that cannot be done."""
    source, weights = training.source, model.target.weight_column
    if not (source and training.is_unchanged) or (weights and not source.column(weights.name)):
        return None
    rows = rows_to_count_if_usable(stored, source, context)
    return score(model, rows, context.engine, by_part=False) if rows else None


def _check_baseline(
    scored: ScoredRows, skill: Figure | None, auc: Figure | None, in_training: ScoredRows | None
) -> Check:
    model = scored.model
    if not model.tests:
        return Check("baseline", skill, False, "it gives every row the same answer, so it is no better than a constant")
    if skill is None or skill.low is None or skill.high is None or scored.n_rarer_rows < _MIN_ROWS:
        return Check("baseline", skill, None, "these rows or their cases are too few to compare it with a constant")
    constant = (
        "giving every row the same answer" if model.target.predicts_number else "always answering the commonest class"
    )
    if skill.low > 0:
        return Check("baseline", skill, True, f"it does better than {constant}")
    if skill.high < 0:
        return Check("baseline", skill, False, f"it does worse than {constant}")
    if auc and auc.low is not None and auc.low > 0.5:
        return Check(
            "baseline", skill, True, f"it ranks the rows better than chance, and does no worse than {constant}"
        )
    training_skill = in_training and measure_accuracy(in_training, ALL_ROWS).get(0, {}).get(SKILL)
    if training_skill and skill.high <= max(_MIN_SKILL_KEPT * training_skill.value, 0):
        return Check("baseline", skill, False, f"it does no better than {constant}")
    return Check("baseline", skill, None, f"these rows cannot tell whether it does better than {constant}")


def _check_calibration(scored: ScoredRows, group: str, segments: Mapping[int, str | None]) -> Iterator[Check]:
    if not scored.model.target.predicts_number:
        return
    calibrations = calibration_by_group(scored, group)
    for number, segment in segments.items():
        if calibration := calibrations.get(number):
            passed = _judge(calibration, len(segments))
            note = _compare_means(calibration, scored.model)
            yield Check("calibration", calibration.figure, passed, note, segment, is_difference=calibration.is_signed)
        else:
            yield Check("calibration", None, None, "no row was watched until the horizon", segment)


def _judge(calibration: Calibration, n_tests: int) -> bool | None:
    """A gap that chance could explain does not fail. But if it is wide, the rows do not vouch for the model either."""
    if calibration.rows < _MIN_ROWS:
        return None
    if calibration.is_off(n_tests):
        return False
    return (
        True if abs(calibration.actual - calibration.predicted) <= _WIDE_GAP * calibration.tolerance + 1e-12 else None
    )


def _compare_means(calibration: Calibration, model: Predictor) -> str:
    target, means = model.target, (calibration.actual, calibration.predicted)
    actual, predicted = map(percent if target.values else rounded, means)
    if not target.predicts_number:
        return f"it is right for {actual}, against {predicted} in training"
    noun = "risk" if target.values else "rate" if "exposure" in target.role_columns else "mean"
    return f"the actual {noun} is {actual}, and the predicted one {predicted}"


def _check_overfit(scored: ScoredRows, name: str, figure: Figure | None, training: Figure | None) -> Check:
    if figure is None or training is None:
        rows = "these rows" if figure is None else "the training rows, which may have changed or be gone"
        return Check("overfit", None, None, f"it cannot be measured on {rows}")
    fall = training.value - figure.value
    note = f"the {MEASURE_NAMES[name]} is {figure.value:.3f}, against {training.value:.3f} in training"
    if figure.variance is None or training.variance is None or scored.n_rarer_rows < _MIN_ROWS:
        return Check("overfit", Figure(fall), None, note)
    difference = Figure.normal(fall, figure.variance + training.variance)
    assert difference.low is not None
    return Check("overfit", difference, difference.low <= _MAX_FALLS[name], note)


def _check_unanswered(scored: ScoredRows, in_training: ScoredRows | None) -> Check:
    flag = "CAST(NOT is_answered AS DOUBLE)"
    share = weighted_shares(scored, ALL_ROWS, flag)[0]
    if not share.value:
        return Check("unanswered", share, True, "every row gets an answer")
    before = weighted_shares(in_training, ALL_ROWS, flag)[0] if in_training else _unanswered_by_counts(scored.model)
    if before is None:
        return Check("unanswered", share, None, f"{percent(share.value)} of the rows get no answer")
    assert share.low is not None
    passed = share.low <= (before.high or before.value) + _MAX_UNANSWERED_RISE
    note = f"{percent(share.value)} of the rows get no answer, against {percent(before.value)} in training"
    return Check("unanswered", share, passed, note)


def _unanswered_by_counts(model: Predictor) -> Figure | None:
    """Return the share of the training rows that reached no rule, if the counts tell. A scorecard's do not."""
    counts, n_rows = list(model.part_rows.values()), sum(model.target.rows)
    if model.parts_overlap or None in counts or not n_rows:
        return None
    return Figure(max(1 - sum(count or 0 for count in counts) / n_rows, 0.0))


def _check_drift(stored: Stored[Predictor], source: Relation, n_rows: int, context: Context) -> Check:
    binding = bind_profiled_columns(stored.model, source, stored.name, context)
    findings = find_drift(ensure_profile(stored, context), binding, context)
    known = [(kind, name, finding) for kind, name, finding in findings if finding.psi is not None]
    if not known:
        return Check("drift", None, None, "the model has no profile of its training rows to compare with")
    largest = Figure(max(finding.psi or 0.0 for *_, finding in known))
    subjects = {"rules": f"the shares of the {stored.model.units[1]}", "prediction": "the predictions"}
    moved = {subjects.get(kind) or identifier(name): finding for kind, name, finding in known if finding.drifted}
    if not moved and n_rows < _MIN_ROWS_FOR_DRIFT:
        return Check("drift", largest, None, "these rows are too few to compare with the training rows")
    if not moved:
        return Check("drift", largest, True, "no column and no prediction has moved beyond chance")
    subject, finding = next(iter(moved.items()))
    note = f"the rows differ from training in {listed(moved)}"
    return Check("drift", largest, False, note, private_note=finding.note and f"{subject}: {finding.note}")


def _check_parts(scored: ScoredRows, trained: Stored[Model]) -> Iterator[Check]:
    """Yield a failed check for each rule, leaf or line that the rows do not bear out, or else one that says so."""
    model = scored.model
    judged = {number: each for number, each in sorted(calibration_by_part(scored).items()) if each.rows >= _MIN_ROWS}
    if not model.target.predicts_number:  # a rule is held to its training accuracy, if that is known with these weights
        is_comparable = model.target.weight_column == trained.model.target.weight_column
        judged = {number: each for number, each in judged.items() if is_comparable and model.part_rows[number]}
    failed = {
        number: each
        for number, each in judged.items()
        if each.is_off(len(judged), _PART_LENIENCY) and (model.target.predicts_number or each.actual < each.predicted)
    }
    for number, each in failed.items():
        note = f"in its {how_many(each.rows, 'row')}, {_compare_means(each, model)}"
        yield Check("rule", each.figure, False, note, part=number)
    if judged and not failed:
        yield Check(
            "rule", None, True, f"the rows bear out each {model.units[0]} that applies to at least {_MIN_ROWS} of them"
        )


def _check_segments(scored: ScoredRows, segments: Mapping[int, str]) -> Iterator[Check]:
    if not segments:
        return
    target = scored.model.target
    counts = f"count(*), count_if(NOT is_answered), {scored.rarer_rows_sql}"
    sizes = {
        number: row for number, *row in scored.engine.run(f"SELECT {SEGMENT}, {counts} FROM {scored.table} GROUP BY 1")
    }
    chance_level = {"auc": 0.5, "concordance": 0.5, "accuracy": 1 / (len(target.values) or 1)}
    figures = measure_accuracy(scored, SEGMENT, with_skill=False)
    measure = main_measure(scored)
    calibrations = {check.segment: check for check in _check_calibration(scored, SEGMENT, segments)}
    has_impact = target.predicts_number or len(target.values) == 2
    impacts = impact_by_group(scored, SEGMENT) if has_impact else {}
    impact_note = None if target.predicts_number else f"how often {literal(rarest_class(target))} is predicted"
    for number, segment in segments.items():
        figure, (n_rows, n_unanswered, n_rarer) = figures.get(number, {}).get(measure), sizes[number]
        note = how_many(n_rows, "row") + (f", of which {n_unanswered:,} get no answer" if n_unanswered else "")
        is_useless = n_rarer >= _MIN_ROWS and (
            n_unanswered == n_rows or _is_below(figure, chance_level.get(measure), len(segments))
        )
        checks = [Check(measure, figure, False if is_useless else None, note)]
        if segment in calibrations:
            checks.append(calibrations[segment])
        if number in impacts:
            checks.append(Check("impact", impacts[number], None, impact_note))
        yield from (check._replace(segment=segment, rows=n_rows) for check in checks)


def _is_below(figure: Figure | None, level: float | None, n_tests: int) -> bool:
    if figure is None or figure.variance is None or level is None:
        return False
    return figure.value + critical_z(n_tests) * math.sqrt(figure.variance) < level
