"""Finds a model's attributes among the columns of a source, and converts them to the types that it expects."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import chain, count
from math import prod
from typing import cast

from inductdb.binding.context import Context
from inductdb.binding.related.computing import with_terms_beside
from inductdb.binding.related.schemas import require_unhidden_links
from inductdb.binding.sources import Relation
from inductdb.errors import Error, suggestion
from inductdb.models import Attribute, Domain, Model, Predictor, Stored, Task, domain_of
from inductdb.models.codes import MUST_BE_TEXT, Codes
from inductdb.models.model import SeenValues
from inductdb.models.related.terms import TermName, terms_among
from inductdb.readers.value_formats import MISSING_WORDS, common_unit
from inductdb.sql_text import fold_case, identifier, literal, quoted
from inductdb.wording import how_many, listed

_MAX_COMBINATIONS = 20_000  # of values, in one GROUP BY


@dataclass(frozen=True)
class Binding:
    """A source, and the SQL expression that reads each attribute from it, by the attribute's name."""

    source: Relation
    expressions: dict[str, str]

    def column(self, name: str) -> str:
        return self.expressions[name]

    @property
    def rows(self) -> str:
        """SQL for all the rows, with the columns named as in the model."""
        return f"(SELECT {self._select_list or 'NULL'} FROM {self.source.sql})"

    def labelled(self, target: Task, *, embedded: bool = False) -> str:
        """Return SQL for the rows with a value in all the task's columns. `embedded` reads the `embedded_sql`."""
        relation = self.source.embedded_sql if embedded else self.source.sql
        return f"(SELECT {self._select_list} FROM {relation} WHERE {target.is_usable(self.column)})"

    def with_columns(self, aliases: Mapping[str, str]) -> "Binding":
        """Return this binding with some more columns of the source, each under its alias."""
        return replace(self, expressions=self.expressions | {alias: quoted(name) for name, alias in aliases.items()})

    def exclude_terms(self, query: str) -> str:
        """Return a query over the source's rows without the related terms that were added to them."""
        own_columns = self.source.without_terms.columns
        added = [quoted(name) for name in self.source.columns if name not in own_columns]
        return f"SELECT * EXCLUDE ({', '.join(added)}) FROM ({query})" if added else query

    @property
    def _select_list(self) -> str:
        return ", ".join(f"{sql} AS {quoted(name)}" for name, sql in self.expressions.items())


def bind(
    model: Model,
    attributes: Iterable[Attribute],
    source: Relation,
    model_name: str,
    context: Context,
    seen: SeenValues | None = None,
) -> Binding:
    """Find some of a model's attributes in a source, and raise an error if one is absent or cannot be read.

    `seen` holds the values of text columns in training. They show when a code such as '007' has been read as a number.
    A task brings its other columns with it. If the source lacks its weights, every row weighs 1. The target
    of groups is in no source, so the model's own prediction stands for it.
    Related terms are computed, so the binding's `source` may have more columns than the given one.
    """
    attributes = list(attributes)
    terms = terms_among(attribute.name for attribute in attributes)
    require_unhidden_links(terms, model_name, context)
    source, term_columns = with_terms_beside(source, terms, context)
    column_of = {
        attribute: term_columns.get(attribute.name) or source.column(attribute.name) for attribute in attributes
    }
    equal_weights = {}
    for task in [attribute for attribute in column_of if isinstance(attribute, Task)]:
        for role, other in task.role_columns.items():
            if role == "weight" and source.column(other.name) is None:
                equal_weights[other.name] = "CAST(1 AS DOUBLE)"
            elif other.name not in (attribute.name for attribute in column_of):
                column_of[replace(other, type="DOUBLE", widens_floats=True)] = source.column(other.name)
    unobserved = [task for task in column_of if isinstance(task, Task) and not task.is_observed]
    column_of = {attribute: column for attribute, column in column_of.items() if attribute not in unobserved}
    if absent := [attribute.name for attribute, column in column_of.items() if column is None]:
        unmatched = [column for column in source.columns if column not in column_of.values()]
        names = listed((f'"{name}"' for name in absent), "or")
        raise Error(
            f"no column {names} in {source.title}, which {model_name} needs{suggestion(absent[0], unmatched)}",
            source.at,
        )
    _require_unambiguous_case(model, column_of, source, model_name)
    codes = model.codes(column_of, seen or {})
    expressions = {
        attribute.name: _column_sql(attribute, column or "", codes.get(attribute.name), source, context)
        for attribute, column in column_of.items()
    }
    for task in unobserved:
        expressions[task.name] = cast(Predictor, model).prediction(expressions.__getitem__)
    return Binding(source, expressions | equal_weights)


def _require_unambiguous_case(
    model: Model, column_of: Mapping[Attribute, str | None], source: Relation, model_name: str
) -> None:
    """Refuse a source in which two columns that differ only in case may have changed places.

    A file reader renames the later of two such columns, so t, T become t, T_1, but T, t become T, t_1. Names are
    matched without regard to case, so if the order has changed since training, each column would be taken for the
    other.
    """
    model_originals = _original_names([attribute.name for attribute in (*model.attributes, model.target)])
    source_originals = _original_names(source.columns)
    for attribute, column in column_of.items():
        wanted, matched = model_originals.get(attribute.name, attribute.name), source_originals[column or ""]
        if column == attribute.name or wanted == matched or isinstance(attribute.name, TermName):
            continue
        wanted_is_another_column = any(
            original == wanted and name not in model_originals for name, original in source_originals.items()
        )
        matched_is_another_attribute = any(
            original == matched and name not in source_originals for name, original in model_originals.items()
        )
        if wanted_is_another_column or matched_is_another_attribute:
            raise Error(
                f'columns that differ only in case, "{wanted}" and "{matched}", leave in doubt which one '
                f'{model_name} needs as "{attribute.name}"; name it so in a query',
                source.at,
            )


def _original_names(names: Collection[str]) -> dict[str, str]:
    """Map each name to what it was before a reader added _1 to tell it from the same name in another case."""
    spellings = {fold_case(name): name for name in names}
    stems = {name: re.sub(r"_[1-9]$", "", name) for name in names}
    return {name: stem if spellings.get(fold_case(stem), stem) != stem else name for name, stem in stems.items()}


def _column_sql(attribute: Attribute, name: str, codes: Codes | None, source: Relation, context: Context) -> str:
    """Return SQL that reads a column as an attribute.

    A column of another type is cast by way of its text, and it is an error if any value does not allow that.
    """
    column = quoted(name)
    wanted, actual = attribute.domain, domain_of(source.columns[name])
    if actual and actual.numeric and wanted.numeric:
        is_same_precision = (source.columns[name] == "FLOAT") == (attribute.type == "FLOAT")
        return column if is_same_precision else attribute.at_own_precision(column)
    if actual is wanted:
        return column
    text = f"CAST({column} AS VARCHAR)"
    if wanted is Domain.TEXT:
        return _code_column_sql(name, codes, source, context) if codes else text
    sql_type = "DOUBLE" if wanted.numeric else wanted.value
    if attribute.is_float32:
        sql_type = "FLOAT"
    is_file = source.text.startswith("'")
    if wanted.numeric and is_file:
        # A file's types depend on its cells: short durations look like times, and numbers may look like codes.
        if actual is Domain.TIME:
            return f"epoch({column})"
        text = f"if(lower({text}) IN ({', '.join(map(literal, MISSING_WORDS))}), NULL, {text})"
    fails_to_cast = f"{text} IS NOT NULL AND TRY_CAST({text} AS {sql_type}) IS NULL"
    for (value,) in context.engine.run(f"SELECT {text} FROM {source.sql} WHERE {fails_to_cast} LIMIT 1"):
        hint = "; IMPORT ... WITH (units = TRUE) reads such numbers" if wanted.numeric and common_unit([value]) else ""
        raise Error(
            f"{identifier(name)} in {source.title} holds {literal(value[:60])}, "
            f"where the model needs {wanted.noun}{hint}",
            source.at,
        )
    return f"CAST({text} AS {sql_type})"


def _code_column_sql(name: str, codes: Codes, source: Relation, context: Context) -> str:
    """Return SQL that reads a column as text. Refuse a value such as 7 that may stand for the model's '007'."""
    column = quoted(name)
    text = f"CAST({column} AS VARCHAR)"
    for (value,) in context.engine.run(
        f"SELECT {text} FROM {source.sql} WHERE {codes.is_ambiguous_sql(column)} LIMIT 1"
    ):
        raise Error(
            f"the column {identifier(name)} in {source.title} {MUST_BE_TEXT}: {value}; "
            "read it as VARCHAR where it is loaded, or CAST it if that is how the model spells it",
            source.at,
        )
    # A view will also read rows that do not exist yet, so its SQL must repeat the check.
    return f"CASE {codes.error_branch(name, column)} ELSE {text} END" if context.scope.runs_later else text


def notice_unseen(stored: Stored[Model], binding: Binding, context: Context) -> None:
    """Tell the user of each input that holds values which did not occur in training."""
    seen = {summary.attribute: tuple(summary.seen) for summary in stored.summaries if summary.seen}
    attributes = [
        replace(attribute, values=seen.get(name, ())) if attribute.is_ranked else attribute
        for name, attribute in stored.model.inputs.items()
    ]
    for batch in _batches_with_few_combinations([attribute for attribute in attributes if attribute.values]):
        # Grouping first is quicker than testing each row.
        columns = ", ".join(f"{binding.column(attribute.name)} AS c{index}" for index, attribute in enumerate(batch))
        groups = f"SELECT {columns}, count(*) AS n FROM {binding.source.sql} GROUP BY ALL"
        aggregates = []
        for index, attribute in enumerate(batch):
            value = attribute.read(f"c{index}")
            only_unseen = f"FILTER ({value} NOT IN ({', '.join(map(literal, attribute.values))}))"
            aggregates.append(f"sum(n) {only_unseen}, min({value}) {only_unseen}")
        [results] = context.engine.run(f"SELECT {', '.join(aggregates)} FROM ({groups})")
        for attribute, n_rows, example in zip(batch, results[::2], results[1::2], strict=True):
            if n_rows:
                context.notice(
                    f"{identifier(attribute.name)} has a value unseen in training in {how_many(n_rows, 'row')}, "
                    f"such as {literal(example)}"
                )


def _batches_with_few_combinations(attributes: list[Attribute]) -> list[list[Attribute]]:
    batches: list[list[Attribute]] = []
    for attribute in attributes:
        if not batches or prod(len(member.values) + 1 for member in (*batches[-1], attribute)) > _MAX_COMBINATIONS:
            batches.append([])
        batches[-1].append(attribute)
    return batches


def unused_name(name: str, columns: Iterable[str]) -> str:
    """Return the first of name, name_1, name_2 and so on that is not among some columns."""
    taken = set(map(fold_case, columns))
    candidates = chain([name], (f"{name}_{number}" for number in count(1)))
    return next(candidate for candidate in candidates if fold_case(candidate) not in taken)
