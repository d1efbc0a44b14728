"""A source's rows in the roles that a stored model was made under."""

from dataclasses import replace

from inductdb import limits
from inductdb.binding.columns import bind
from inductdb.binding.context import Context
from inductdb.binding.counting import recounted, require_sound_rows
from inductdb.binding.orders import require_known_order
from inductdb.binding.problems import Problem
from inductdb.binding.sources import Relation
from inductdb.ees.dataset import Dataset
from inductdb.errors import Error
from inductdb.evaluation.strength import leak, strength
from inductdb.learners.recording import inherited_options
from inductdb.models import Predictor, Quantity, Stored, Task, identifier, literal, quoted
from inductdb.models.deciding import Tester
from inductdb.storage.profile import profile, with_legal_values
from inductdb.wording import how_many, listed

_MAX_COLUMNS_IN_PLACE = 500  # more are copied, since each of the many queries that profile them would bind all


def problem_for(stored: Stored[Predictor], source: Relation, context: Context, *, learning: bool) -> Problem:
    """Only the model's own attributes enter. Only `learning` reads those that it does not test."""
    model, spec, options = stored.model, stored.spec, inherited_options(stored.spec.learner)
    untested = [each for each in model.attributes if each.name not in model.inputs and each.name not in spec.without]
    spare = untested if learning else []
    absent = [each for each in spare if source.column(each.name) is None]
    own = [each for each in model.attributes if each.name in model.inputs or (each in spare and each not in absent)]
    labelled = bind(model, [*own, model.target], source, stored.name, context, stored.seen).labelled(model.target)
    if absent:
        context.notice(f"{source.title} lacks {listed(identifier(each.name) for each in absent)}; no test is put there")
    if len(own) > _MAX_COLUMNS_IN_PLACE:
        labelled = context.engine.temporary(f"FROM {labelled}")
    require_sound_rows(model, stored, labelled, source, context)
    labelled = _answerable(stored, labelled, context)
    target = _target(model, labelled, context, is_balanced=options.get("weights") == "balanced")
    _require_enough(target, source, options.get("min_rows", 0), learning=learning)
    if new := target.values[len(model.target.values) :]:
        context.notice(
            f"{identifier(target.name)} has classes that {stored} does not know: {listed(map(literal, new))}"
        )
    context.work.begin(f"reading {source.title}")
    bare = list(map(spec.for_learning, own))
    profiles = profile(context.engine, labelled, bare)
    for each in profiles:
        if each.attribute.lists_values and (each.distinct or 0) > limits.NOMINAL_VALUES:
            name = identifier(each.attribute.name)
            raise Error(f"{name} has {each.distinct:,} values; the limit is {limits.NOMINAL_VALUES:,}", source.at)
    found = with_legal_values(context.engine, labelled, bare)
    for attribute in found:
        if attribute.is_ranked:
            require_known_order(attribute, labelled, context)
    attributes = tuple(
        replace(now, values=tuple(sorted({*then.values, *now.values}))) if now.nominal else now
        for then, now in zip(own, found, strict=True)
    )
    complete = frozenset(each.attribute.name for each in profiles if each.present == each.rows)
    return Problem(source, labelled, target, attributes, complete, {})


def without_leaks(dataset: Dataset, model: Predictor, context: Context) -> Dataset:
    """The examples without the untested columns that give the target away, since nobody would see one enter."""
    kept = []
    for index, attribute in enumerate(dataset.attributes):
        context.work.check()
        if attribute.name not in model.inputs and (reason := leak(dataset, index, strength(dataset, index))):
            context.notice(f"left out {identifier(attribute.name)}, which may leak the target: {reason}")
        else:
            kept.append(index)
    if len(kept) == len(dataset.attributes):
        return dataset
    return replace(dataset, attributes=tuple(dataset.attributes[index] for index in kept), X=dataset.X[kept])


def _answerable(stored: Stored[Predictor], labelled: str, context: Context) -> str:
    """The rows that meet the model's REQUIRES."""
    if not stored.model.required:
        return labelled
    is_answerable = Tester(stored.model.inputs).condition(stored.model.requirement)
    [(unanswerable,)] = context.engine.run(f"SELECT count(*) FILTER (NOT ({is_answerable})) FROM {labelled}")
    if not unanswerable:
        return labelled
    context.notice(f"left out {how_many(unanswerable, 'row')} with no value in a column that {stored} REQUIRES")
    return f"(FROM {labelled} WHERE {is_answerable})"


def _target(model: Predictor, labelled: str, context: Context, *, is_balanced: bool) -> Task:
    """The model's question, posed by these rows."""
    target = recounted(model, labelled, context).target
    if len(target.values) > limits.CLASSES:
        raise Error(f"{identifier(target.name)} has {len(target.values):,} classes; the limit is {limits.CLASSES:,}")
    if isinstance(target, Quantity):
        [(deviation,)] = context.engine.run(f"SELECT stddev_pop({target.read(quoted(target.name))}) FROM {labelled}")
        return Quantity.of(target, sum(target.rows), target.mean, deviation or 0.0)
    if is_balanced and any(target.rows):
        mean = sum(target.rows) / sum(map(bool, target.rows))
        return replace(target, weights=tuple(mean / rows if rows else 1.0 for rows in target.rows))
    return target


def _require_enough(target: Task, source: Relation, min_rows: int, *, learning: bool) -> None:
    rows = sum(target.rows)
    if not rows:
        raise Error(f"{source.title} has no rows with {target.known}, so there is nothing to revise on", source.at)
    is_constant = not target.deviation if isinstance(target, Quantity) else rows in target.rows
    if is_constant and (learning or target.predicts_number):
        raise Error(
            f"{identifier(target.name)} is alike in all {how_many(rows, 'row')} of {source.title}, "
            "which would undo the model; revise on the earlier rows too",
            source.at,
        )
    if learning and min_rows > rows:
        raise Error(f"min_rows is {min_rows:,}, and there are only {rows:,} rows", source.at)
