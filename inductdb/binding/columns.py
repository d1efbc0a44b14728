"""A model's attributes found among a source's columns."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import count
from math import prod

from inductdb.binding.context import Context
from inductdb.binding.sources import Relation
from inductdb.errors import Error, suggestion
from inductdb.models import Attribute, Domain, Model, Stored, caseless, domain_of, identifier, literal, quoted
from inductdb.models.codes import RESPELT, Codes
from inductdb.models.model import SeenValues
from inductdb.readers.spellings import MISSING_WORDS, unit_of
from inductdb.wording import how_many, listed

_MAX_COMBINATIONS = 20_000


@dataclass(frozen=True)
class Binding:
    source: Relation
    expressions: dict[str, str]  # the SQL for each attribute, by the model's name for it

    def column(self, name: str) -> str:
        return self.expressions[name]

    @property
    def rows(self) -> str:
        """All of them, with the columns named as in the model."""
        columns = ", ".join(f"{sql} AS {quoted(name)}" for name, sql in self.expressions.items())
        return f"(SELECT {columns or 'NULL'} FROM {self.source.sql})"

    def labelled(self, target: Attribute, *, in_place: bool = False) -> str:
        """The rows that have a class, with the columns named as in the model."""
        columns = ", ".join(f"{sql} AS {quoted(name)}" for name, sql in self.expressions.items())
        has_class = f"{target.read(self.column(target.name))} IS NOT NULL"
        return f"(SELECT {columns} FROM {self.source.in_place if in_place else self.source.sql} WHERE {has_class})"


def bind(
    model: Model,
    attributes: Iterable[Attribute],
    source: Relation,
    owner: str,
    context: Context,
    seen: SeenValues | None = None,
) -> Binding:
    needed = {attribute: source.column(attribute.name) for attribute in attributes}
    if absent := [attribute.name for attribute, column in needed.items() if column is None]:
        spare = [column for column in source.columns if column not in needed.values()]
        names = listed((f'"{name}"' for name in absent), "or")
        raise Error(
            f"no column {names} in {source.title}, which {owner} needs{suggestion(absent[0], spare)}", source.at
        )
    _require_no_swapped_twins(model, needed, source, owner)
    codes = model.codes(needed, seen or {})
    expressions = {
        each.name: _reading(each, column or "", codes.get(each.name), source, context)
        for each, column in needed.items()
    }
    return Binding(source, expressions)


def _require_no_swapped_twins(
    model: Model, needed: Mapping[Attribute, str | None], source: Relation, owner: str
) -> None:
    """Of two columns that differ only in case, readers rename the later: t and T_1, but T and t_1.

    Names ignore case, so with the two in the other order each would be taken for its twin.
    """
    own = _original_names([each.name for each in (*model.attributes, model.target)])
    found = _original_names(source.columns)
    for attribute, column in needed.items():
        wanted, taken = own[attribute.name], found[column or ""]
        if column == attribute.name or wanted == taken:
            continue
        is_elsewhere = any(spelt == wanted and name not in own for name, spelt in found.items())
        is_a_twins = any(spelt == taken and name not in found for name, spelt in own.items())
        if is_elsewhere or is_a_twins:
            raise Error(
                f'columns that differ only in case, "{wanted}" and "{taken}", leave in doubt which one {owner} needs '
                f'as "{attribute.name}"; name it so in a query',
                source.at,
            )


def _original_names(names: Collection[str]) -> dict[str, str]:
    """Each name as it was spelt before a reader numbered it for a twin in another case."""
    spellings = {caseless(name): name for name in names}
    stems = {name: re.sub(r"_[1-9]$", "", name) for name in names}
    return {name: stem if spellings.get(caseless(stem), stem) != stem else name for name, stem in stems.items()}


def _reading(attribute: Attribute, name: str, codes: Codes | None, source: Relation, context: Context) -> str:
    """A column of another type is read through its text, if every value allows that."""
    column, wanted, found = quoted(name), attribute.domain, domain_of(source.columns[name])
    if found and found.numeric and wanted.numeric:
        is_same_precision = (source.columns[name] == "FLOAT") == (attribute.type == "FLOAT")
        return column if is_same_precision else attribute.at_own_precision(column)
    if found is wanted:
        return column
    text = f"CAST({column} AS VARCHAR)"
    if wanted is Domain.TEXT:
        return _as_code(name, codes, source, context) if codes else text
    sql_type = "FLOAT" if attribute.is_float32 else "DOUBLE" if wanted.numeric else wanted.value
    if wanted.numeric and source.text.startswith("'"):
        # A file's types depend on its cells: short durations look like times, and numbers may look like codes.
        if found is Domain.TIME:
            return f"epoch({column})"
        text = f"if(lower({text}) IN ({', '.join(map(literal, MISSING_WORDS))}), NULL, {text})"
    unfit = f"{text} IS NOT NULL AND TRY_CAST({text} AS {sql_type}) IS NULL"
    for (value,) in context.engine.run(f"SELECT {text} FROM {source.sql} WHERE {unfit} LIMIT 1"):
        hint = "; IMPORT ... WITH (units = TRUE) reads such numbers" if wanted.numeric and unit_of([value]) else ""
        raise Error(
            f"{identifier(name)} in {source.title} holds {literal(value[:60])}, "
            f"where the model needs {wanted.noun}{hint}",
            source.at,
        )
    return f"CAST({text} AS {sql_type})"


def _as_code(name: str, codes: Codes, source: Relation, context: Context) -> str:
    """Read a column as text, unless a value may have lost the spelling in which the model knows it."""
    column = quoted(name)
    text = f"CAST({column} AS VARCHAR)"
    for (value,) in context.engine.run(f"SELECT {text} FROM {source.sql} WHERE {codes.in_doubt(column)} LIMIT 1"):
        raise Error(
            f"the column {identifier(name)} in {source.title} {RESPELT}: {value}; "
            "read it as VARCHAR where it is loaded, or CAST it if that is how the model spells it",
            source.at,
        )
    # The rows of a view may be still to come.
    return f"CASE {codes.stop(name, column)} ELSE {text} END" if context.scope.is_lasting else text


def notice_unseen(stored: Stored[Model], binding: Binding, context: Context) -> None:
    seen = {each.attribute: tuple(each.seen) for each in stored.summaries if each.seen}
    used = stored.model.inputs.items()
    attributes = [replace(each, values=seen.get(name, ())) if each.is_ranked else each for name, each in used]
    for batch in _with_few_combinations([each for each in attributes if each.values]):
        # Grouping first is quicker than testing each row.
        columns = ", ".join(f"{binding.column(each.name)} AS c{at}" for at, each in enumerate(batch))
        groups = f"SELECT {columns}, count(*) AS n FROM {binding.source.sql} GROUP BY ALL"
        figures = []
        for at, attribute in enumerate(batch):
            value = attribute.read(f"c{at}")
            unseen = f"FILTER ({value} NOT IN ({', '.join(map(literal, attribute.values))}))"
            figures.append(f"sum(n) {unseen}, min({value}) {unseen}")
        [found] = context.engine.run(f"SELECT {', '.join(figures)} FROM ({groups})")
        for attribute, rows, example in zip(batch, found[::2], found[1::2], strict=True):
            if rows:
                context.notice(
                    f"{identifier(attribute.name)} has a value unseen in training in {how_many(rows, 'row')}, "
                    f"such as {literal(example)}"
                )


def _with_few_combinations(attributes: list[Attribute]) -> list[list[Attribute]]:
    batches: list[list[Attribute]] = []
    for attribute in attributes:
        if not batches or prod(len(each.values) + 1 for each in (*batches[-1], attribute)) > _MAX_COMBINATIONS:
            batches.append([])
        batches[-1].append(attribute)
    return batches


def free_name(name: str, columns: Iterable[str]) -> str:
    taken = set(map(caseless, columns))
    return next(each for number in count() if caseless(each := f"{name}_{number}" if number else name) not in taken)
