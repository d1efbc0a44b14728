"""TEST: how models do on rows whose classes are known."""

from collections.abc import Sequence

from inductdb.compilers.sql import outcome_query
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.models import Classifier, Domain, Stored, identifier, literal, quoted
from inductdb.models.class_measures import ANSWER, MEASURES, OUTCOMES
from inductdb.operators.binding import bind, notice_unseen
from inductdb.operators.context import Context
from inductdb.operators.sources import Relation, open_source
from inductdb.wording import counted


def test_models(node: nodes.TestModels, context: Context) -> str:
    models = [context.classifier(name)[0] for name in node.models]
    text = {name for each in models for name in each.model.text_columns}
    source = open_source(node.source, context, steady=True, text=text)
    return measures_query([(each, test_rows(each, source, context)) for each in models], node.by)


def test_rows(stored: Stored, source: Relation, context: Context) -> str:
    """The rows of a source that a model can be tested on, with notices of what is amiss among them."""
    model, target = stored.model, stored.model.target
    assert isinstance(model, Classifier)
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
        context.notice(f"left out {counted(unlabelled, 'row')} with no class in {name}")
    if strange:
        context.notice(f"{name} has a class that {stored.name} does not know in {counted(strange, 'row')}")
    notice_unseen(model, binding, context)
    return binding.labelled(target, in_place=True)


def measures_query(tests: Sequence[tuple[Stored, str]], by: str | None) -> str:
    """One query that measures each model on its rows, whenever it is run."""
    first, *others = {stored.model.target.type: stored.model.target for stored, _ in tests}.values()
    answer_type = "VARCHAR" if others or first.domain is Domain.TEXT else first.type
    parts = []
    for position, (stored, rows) in enumerate(tests):
        model, measure = stored.model, MEASURES[by]
        assert isinstance(model, Classifier)
        columns = ", ".join(
            f"{_cast(quoted(name), answer_type if sql_type is ANSWER else sql_type)} AS {quoted(name)}"
            for name, sql_type in measure.columns.items()
        )
        figures = measure.query(model.target, [leaf.number for leaf in model.leaves])
        parts.append(
            f"(WITH {OUTCOMES} AS ({outcome_query(model, rows)}) "
            f"SELECT {literal(stored.name)} AS model, {stored.version} AS version, {columns}, "
            f"{position} AS position, place FROM ({figures}))"
        )
    return f"SELECT * EXCLUDE (position, place) FROM ({' UNION ALL '.join(parts)}) ORDER BY position ASC, place ASC"


def _cast(column: str, sql_type: str) -> str:
    # By way of its bytes, text sheds the collation that it was compared under, which would clash with the user's.
    return f"decode(encode(CAST({column} AS VARCHAR)))" if sql_type == "VARCHAR" else f"CAST({column} AS {sql_type})"
