"""A source's rows with a known answer, to count or test a model on."""

from contextlib import suppress
from typing import TypeVar

from inductdb.binding.columns import bind, notice_unseen
from inductdb.binding.context import Context
from inductdb.binding.sources import Relation
from inductdb.errors import Error
from inductdb.models import Predictor, Stored, identifier, literal
from inductdb.wording import how_many

P = TypeVar("P", bound=Predictor)


def recounted(model: P, labelled: str, context: Context) -> P:
    """The model with the counts that its own SQL gives."""
    context.work.begin("counting")
    return model.with_tally(context.engine.run(model.tally_query(labelled)))


def training_rows(model: Predictor, source: Relation | None, context: Context) -> str | None:
    """A source's labelled rows as the model reads them, if the source is there and still fits."""
    with suppress(Error):
        if source is not None:
            return bind(model, [*model.used.values(), model.target], source, "", context).labelled(model.target)
    return None


def rows_to_test(stored: Stored[Predictor], source: Relation, context: Context) -> str:
    """The rows of a source that a model can be tested on, with notices of what is amiss among them."""
    model, target = stored.model, stored.model.target
    binding = bind(model, [*model.used.values(), target], source, stored.name, context)
    context.work.begin(f"testing {stored.name}")
    groups = f"SELECT {target.read(binding.column(target.name))} AS label, count(*) AS n FROM {source.sql} GROUP BY 1"
    is_strange = f"label NOT IN ({', '.join(map(literal, target.values))})"
    [(labelled, unlabelled, strange)] = context.engine.run(
        f"SELECT count(label), sum(n) FILTER (label IS NULL), sum(n) FILTER ({is_strange}) FROM ({groups})"
    )
    name = identifier(target.name)
    if not labelled and not context.scope.is_lasting:  # a view's rows may be still to come
        raise Error(f"{source.title} has no rows with a class in {name}, so there is nothing to test", source.at)
    if unlabelled:
        context.notice(f"left out {how_many(unlabelled, 'row')} with no class in {name}")
    if strange:
        context.notice(f"{name} has a class that {stored.name} does not know in {how_many(strange, 'row')}")
    notice_unseen(model, binding, context)
    return binding.labelled(target, in_place=True)
