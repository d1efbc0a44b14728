"""A source's rows with a known answer, to count or test a model on."""

from contextlib import suppress
from typing import TypeVar

from inductdb.binding.columns import bind, notice_unseen
from inductdb.binding.context import Context
from inductdb.binding.shifts import notice_shifts
from inductdb.binding.sources import Relation
from inductdb.binding.tasks import require_same_spelling
from inductdb.errors import Error
from inductdb.models import Predictor, Stored, identifier, literal, quoted
from inductdb.storage.profile import count_missing
from inductdb.wording import how_many, listed

_EXAMPLES = 3
_NEARLY_ALL, _USUALLY_PRESENT = 0.9, 0.5  # the shares of missing values, now and in training, of a column that broke

P = TypeVar("P", bound=Predictor)


def recounted(model: P, labelled: str, context: Context) -> P:
    """The model with the counts that its own SQL gives."""
    context.work.begin("counting")
    return model.with_tally(context.engine.run(model.tally_query(labelled)))


def training_rows(model: Predictor, source: Relation | None, context: Context) -> str | None:
    """A source's labelled rows as the model reads them, if the source is there and still fits."""
    with suppress(Error):
        if source is not None:
            return bind(model, [*model.inputs.values(), model.target], source, "", context).labelled(model.target)
    return None


def rows_to_count(model: Predictor, stored: Stored[Predictor], source: Relation, context: Context) -> str:
    """The labelled rows of a source, for a new version of a stored model."""
    target = model.target
    rows = bind(model, [*model.inputs.values(), target], source, stored.name, context, stored.seen).labelled(target)
    if not source.is_recorded:
        require_sound_rows(model, stored, rows, source, context)
    return rows


def require_sound_rows(
    model: Predictor, stored: Stored[Predictor], rows: str, source: Relation, context: Context
) -> None:
    """Refuse labelled rows that would ruin a new version: none at all, a misspelt class, or a column that broke."""
    readings = [attribute.read(quoted(name)) for name, attribute in model.inputs.items()]
    total, *missing = count_missing(context.engine, rows, ["NULL", *readings])  # NULL is missing in every row
    if not total:
        raise Error(f"{source.title} has no rows with {model.target.known}, so there is nothing to count", source.at)
    require_same_spelling(model.target, quoted(model.target.name), rows, context)
    missing_before = {summary.attribute: summary.missing for summary in stored.summaries}
    for name, count in zip(model.inputs, missing, strict=True):
        share, share_before = count / total, missing_before.get(name, 0.0)
        if (share == 1 and share_before < 1) or (share >= _NEARLY_ALL and share_before < _USUALLY_PRESENT):
            amount = "at all" if share == 1 else f"for {count:,} of {total:,} rows"
            raise Error(
                f"{source.title} has no value {amount} in {identifier(name)}, which {stored} tests; mend the rows, "
                "or remove those tests with ALTER MODEL",
                source.at,
            )


def rows_to_test(stored: Stored[Predictor], source: Relation, context: Context) -> str:
    """The rows of a source that a model can be tested on, with notices of what is amiss among them."""
    model, target = stored.model, stored.model.target
    binding = bind(model, [*model.inputs.values(), target], source, stored.name, context, stored.seen)
    context.work.begin(f"testing {stored.name}")
    name, value = identifier(target.name), target.read(binding.column(target.name))
    [(rows, known)] = context.engine.run(f"SELECT count(*), count({value}) FROM {source.sql}")
    if not known and not context.scope.is_lasting:  # a view's rows may be still to come
        raise Error(f"{source.title} has no rows with {target.known} in {name}, so there is nothing to test", source.at)
    if known < rows:
        context.notice(f"left out {how_many(rows - known, 'row')} with no {target.known.removeprefix('a ')} in {name}")
    if known and target.values:
        require_same_spelling(target, binding.column(target.name), source.sql, context)
        _notice_strange_classes(stored, value, source, context)
    if target.predicts_number and (is_unanswered := model.unanswered(binding.column)):
        counting = f"SELECT count(*) FROM {source.sql} WHERE {value} IS NOT NULL AND {is_unanswered}"
        if unanswered := context.engine.run(counting)[0][0]:
            usual = "rate" if target.values else "mean"
            context.notice(
                f"{stored.name} has no answer for {how_many(unanswered, 'row')}, measured with the training {usual}"
            )
    notice_unseen(stored, binding, context)
    notice_shifts(stored, binding, context)
    return binding.labelled(target, in_place=True)


def _notice_strange_classes(stored: Stored[Predictor], value: str, source: Relation, context: Context) -> None:
    target, own = stored.model.target, ", ".join(map(literal, stored.model.target.values))
    groups = f"SELECT {value} AS label, count(*) AS n FROM {source.sql} GROUP BY 1"
    dataset = f"min(CAST(label AS VARCHAR), {_EXAMPLES})"
    is_strange = f"label NOT IN ({own})"
    if target.predicts_number:  # to a risk all other values are alike, unless its own is absent
        is_strange += f' AND {own} NOT IN (SELECT label FROM "the groups" WHERE label IS NOT NULL)'
    counting = f'WITH "the groups" AS ({groups}) SELECT sum(n), {dataset} FROM "the groups" WHERE {is_strange}'
    [(rows, strange)] = context.engine.run(counting)
    if rows:
        context.notice(
            f"{identifier(target.name)} has a class that {stored.name} does not know in {how_many(rows, 'row')}, "
            f"such as {listed(map(literal, strange))}; it knows {listed(map(literal, target.values))}"
        )
