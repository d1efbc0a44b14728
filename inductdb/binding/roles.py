"""Gives each column of a source its role, from the clauses TARGET, RISK, QUANTITY, ATTRIBUTES, IGNORE and so on."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import cast

from inductdb import limits
from inductdb.binding.context import Context
from inductdb.binding.literals import bind_value
from inductdb.binding.orders import enum_type
from inductdb.binding.related.computing import with_terms
from inductdb.binding.related.link_checks import check_links
from inductdb.binding.related.links import bind_links, require_comparable_times
from inductdb.binding.related.times import bind_as_of
from inductdb.binding.related.written import written_terms
from inductdb.binding.role_columns import bind_role_column
from inductdb.binding.sources import Relation
from inductdb.errors import Error, errors_at
from inductdb.language import nodes
from inductdb.models import Attribute, TrainingSpec, domain_of
from inductdb.models.attributes import exceeds_double
from inductdb.models.related.links import Link
from inductdb.models.related.terms import AGE, RelatedTerm, terms_among
from inductdb.models.tasks.quantity import quantity_sql
from inductdb.models.tasks.task import positive_sql
from inductdb.sql_text import Value, identifier, quoted
from inductdb.storage.column_batches import Selection
from inductdb.storage.profile import has_identifier_name, profile


@dataclass(frozen=True)
class Roles:
    """The roles of a source's columns.

    target
        The name of the target column, or "" if there is none.
    risk
        The value of the target whose probability RISK asks for.
    role_columns
        The columns of WEIGHTED BY, PER and DURATION, by their roles: weight, exposure and duration.
    special
        The sorted codes of each column under SPECIAL.
    finds_codes
        Whether the plain codes of other columns are to be found. Only SPECIAL () says no.
    listed_orders
        An ENUM type for each column whose values ORDERED lists.
    trends
        For each column under MONOTONE, 1 for UP or -1 for DOWN.
    inputs_are_listed
        Whether ATTRIBUTES names the inputs. If so, none is left out for seeming useless.
    key, as_of, links
        The columns of KEY, the column of ASOF, and the links of RELATED. The source has the related terms that are
        among the inputs as columns.
    searches_terms
        Whether related terms are to be searched for. They are not if ATTRIBUTES names some.
    candidates
        The related terms among the inputs from which a learner's few are still to be chosen.
    """

    source: Relation
    target: str
    risk: nodes.Literal | None
    is_quantity: bool
    role_columns: Mapping[str, Attribute]
    horizon: nodes.Literal | None
    special: Mapping[str, tuple[Value, ...]]
    finds_codes: bool
    inputs: tuple[str, ...]
    nominal: frozenset[str]
    ordered: frozenset[str]
    listed_orders: Mapping[str, str]
    trends: Mapping[str, int]
    inputs_are_listed: bool
    key: tuple[str, ...]
    as_of: Attribute | None
    links: tuple[Link, ...]
    searches_terms: bool
    candidates: tuple[RelatedTerm, ...] = ()

    def attribute(self, name: str) -> Attribute:
        """Return a column as an attribute, which is nominal or ordered according to its type and its role."""
        column = Attribute(name, self.listed_orders.get(name, self.source.columns[name]))
        # A type that declares its order needs no ORDERED to follow a trend.
        is_monotone_enum = name in self.trends and bool(column.declared_order)
        is_ordered = column.domain.ordered or name in self.ordered or is_monotone_enum
        is_class = name == self.target and not self.is_quantity
        is_nominal = is_class or name in self.nominal or not is_ordered
        return Attribute(
            name, column.type, is_nominal, trend=self.trends.get(name, 0), special=self.special.get(name, ())
        )

    @property
    def spec(self) -> TrainingSpec:
        """A training spec that holds the links, and the constraints of ORDERED, MONOTONE and SPECIAL ()."""
        constrained = [name for name in self.inputs if name in self.ordered or name in self.trends]
        return TrainingSpec(
            ordered=tuple(name for name in constrained if self.attribute(name).is_ranked),
            monotone={name: self.trends[name] for name in constrained if name in self.trends},
            finds_codes=self.finds_codes,
            key=self.key,
            as_of=self.as_of,
            links=self.links,
        )

    @property
    def rows(self) -> str:
        """SQL for the rows that have a weight, an exposure and a duration, as far as those are asked for."""
        tests = [f"{positive_sql(quoted(column.name))} IS NOT NULL" for column in self.role_columns.values()]
        return f"(FROM {self.source.sql} WHERE {' AND '.join(tests)})" if tests else self.source.sql

    @property
    def labelled(self) -> str:
        """SQL for those of them that have a value in the target."""
        return f"(FROM {self.rows} WHERE {self.selection.condition})" if self.target else self.rows

    @property
    def selection(self) -> Selection:
        """The same rows, to read some of their columns."""
        if not self.target:
            return Selection(self.rows)
        column, attribute = quoted(self.target), self.attribute(self.target)
        value = attribute.without_special(quantity_sql(column)) if self.is_quantity else attribute.read(column)
        return Selection(self.rows, f"{value} IS NOT NULL")


def bind_roles(
    node: nodes.Roles,
    source: Relation,
    context: Context,
    reserved: Collection[str] = (),
    *,
    needs_target: bool = True,
    has_target: bool = True,
) -> Roles:
    """Resolve a statement's clauses against a source. A `reserved` column, as that of FOLDS BY, gets no role.

    Without `needs_target`, the last column is the target only if it looks like a class. Without `has_target`, none is.
    """
    if len(source.columns) > limits.COLUMNS:
        raise Error(f"{source.title} has {len(source.columns):,} columns; the limit is {limits.COLUMNS:,}")
    _require_one_task(node)
    key = _resolve_clause(node.key, source)
    as_of = bind_as_of(node.as_of, source, context) if node.as_of else None
    links = bind_links(node.related, source, key, context, has_as_of=bool(as_of))
    if as_of:
        require_comparable_times(links, as_of)
    without_time = [link for link, written in zip(links, node.related, strict=True) if not written.time]
    check_links(links, without_time, source, as_of, context)
    source = with_terms(source, written_terms(node, source, as_of, links, context), context)
    key_and_date = key | _resolve_clause(filter(None, [node.as_of]), source)
    role_names = {"weight": node.weighted_by, "exposure": node.exposure, "duration": node.duration}
    role_columns = {role: bind_role_column(role, name, source) for role, name in role_names.items() if name}
    with_role = _resolve_clause(filter(None, role_names.values()), source)
    special = _resolve_clause([codes.column for codes in node.special or ()], source)
    listed_inputs = _resolve_clause(node.attributes, source)
    ignored = _resolve_clause(node.ignore, source)
    nominal = _resolve_clause(node.nominal, source)
    ordered = _resolve_clause([ordering.column for ordering in node.ordered], source)
    monotone = _resolve_clause([name for name, _ in node.monotone], source)

    target_node = node.target or node.quantity
    if target_node:
        target = source.require(target_node)
    elif not has_target:
        target = ""
    else:
        mentioned = {*listed_inputs, *ignored, *nominal, *ordered, *monotone, *with_role, *special, *reserved}
        mentioned.update(key_and_date, _identifiers_of_links(links))
        unmentioned = [name for name in source.without_terms.columns if name not in mentioned]
        target = _default_target(unmentioned, source, context, needs_target)

    quantity = [target] if node.quantity else []
    _require_one_role(listed_inputs, [target, *ignored, *reserved])
    _require_one_role(ignored, [target])
    _require_one_role(nominal, quantity)
    _require_one_role(ordered | monotone, [target, *nominal])
    _require_one_role(with_role, [target, *listed_inputs, *nominal, *ordered, *monotone, *special, *reserved])
    _require_one_role(special, nominal)
    _require_one_role(key_and_date, [target, *listed_inputs, *with_role])
    if target in special and not quantity:
        name = identifier(target)
        raise Error(f"only a quantity has special codes in its target; write QUANTITY {name}", special[target].at)
    if len(with_role) < len(role_columns):
        raise Error(f"{identifier(role_columns['weight'].name)} is given two roles")
    if target in reserved:
        raise Error(f"{identifier(target)} cannot both be the target and give the folds")

    candidates = listed_inputs or source.columns
    excluded = {target, *ignored, *with_role, *reserved, *key_and_date}
    if not listed_inputs:
        excluded.update(_identifiers_of_links(links))
    inputs = [name for name in source.columns if name in candidates and name not in excluded]
    if as_of:
        _require_no_dates_among(nominal | ordered | monotone, source)
        source, inputs = _with_ages_for_dates(source, inputs, ignored, as_of, context)
    roles = Roles(
        source=source,
        target=target,
        risk=node.risk,
        is_quantity=bool(node.quantity),
        role_columns=role_columns,
        horizon=node.horizon,
        special=_special_codes(node, source, context),
        finds_codes=node.special != (),
        inputs=tuple(inputs),
        nominal=frozenset(nominal),
        ordered=frozenset(ordered),
        listed_orders=_listed_orders(node, source),
        trends=_trends(node, source),
        inputs_are_listed=bool(listed_inputs),
        key=tuple(key),
        as_of=as_of,
        links=links,
        searches_terms=bool(links) and not terms_among(listed_inputs),
    )
    to_check: dict[str, nodes.Name | None] = {target: target_node} if target else {}
    to_check.update(listed_inputs | ordered | monotone)
    for name, name_node in to_check.items():
        with errors_at(name_node.at if name_node else None):
            _require_suitable_type(roles.attribute(name), is_quantity=name in quantity)
    return roles


def _identifiers_of_links(links: Iterable[Link]) -> list[str]:
    """Return the source's columns that only serve to find its related rows. A country that does so is an input too."""
    columns = (above for link in links if not link.parent for above, _ in link.on)
    return [column.name for column in columns if column.domain.numeric or has_identifier_name(column.name)]


def _require_no_dates_among(constrained: Mapping[str, nodes.Name], source: Relation) -> None:
    for name, node in constrained.items():
        if (domain := domain_of(source.columns[name])) and domain.has_date:
            raise Error(f"under ASOF a date is tested by its age, so write {AGE}({identifier(name)}) here", node.at)


def _with_ages_for_dates(
    source: Relation, inputs: list[str], ignored: Collection[str], as_of: Attribute, context: Context
) -> tuple[Relation, list[str]]:
    """Return the source and the inputs with the age of each date in its place. A later date then shows as missing."""
    ages = {}
    for name in inputs:
        if (domain := domain_of(source.columns[name])) and domain.has_date:
            ages[name] = RelatedTerm(AGE, None, Attribute(name, source.columns[name]), as_of=as_of)
    renamed = (ages[name].name if name in ages else name for name in inputs)
    return with_terms(source, ages.values(), context), [name for name in dict.fromkeys(renamed) if name not in ignored]


def _require_one_task(node: nodes.Roles) -> None:
    if node.quantity and (node.target or node.risk):
        raise Error("QUANTITY names the target itself, so it takes neither TARGET nor RISK", node.quantity.at)
    if node.exposure and not node.quantity:
        raise Error("PER goes with QUANTITY, as in QUANTITY claims PER years", node.exposure.at)
    if node.duration and not node.risk:
        raise Error("DURATION needs RISK to name the event, as in TARGET dead RISK 1 DURATION days", node.duration.at)
    if node.horizon and not node.duration:
        raise Error("HORIZON goes with DURATION, as in DURATION days HORIZON 365", node.horizon.at)


def _special_codes(node: nodes.Roles, source: Relation, context: Context) -> dict[str, tuple[Value, ...]]:
    codes: dict[str, set[Value]] = {}
    for named in node.special or ():
        name = source.require(named.column)
        column = Attribute(name, source.columns[name])
        with errors_at(named.column.at):
            if not column.domain.numeric:
                raise Error(f"SPECIAL is for codes among numbers, and {identifier(name)} holds {column.domain.noun}")
        for code in named.values:
            with errors_at(code.at):
                value = bind_value(code.value, column, context)
            if exceeds_double([value]):
                raise Error("a special code is below 2^53 in size, so that a learner can tell it apart", code.at)
            codes.setdefault(name, set()).add(value)
    return {name: tuple(sorted(values, key=lambda code: cast(float, code))) for name, values in codes.items()}


def _resolve_clause(names: Iterable[nodes.Name], source: Relation) -> dict[str, nodes.Name]:
    """Return the columns that a clause names, each with its node, at which an error can point."""
    return {source.require(name): name for name in names}


def _require_one_role(clause: Mapping[str, nodes.Name], columns_with_another_role: Collection[str]) -> None:
    for name, name_node in clause.items():
        if name in columns_with_another_role:
            raise Error(f"{identifier(name)} is given two roles", name_node.at)


def _listed_orders(node: nodes.Roles, source: Relation) -> dict[str, str]:
    types = {}
    for ordering in node.ordered:
        if not ordering.values:
            continue
        if (column := source.require(ordering.column)) in types:
            raise Error(f"{identifier(column)} is given twice", ordering.column.at)
        types[column] = enum_type(Attribute(column, source.columns[column]), ordering.values)
    return types


def _trends(node: nodes.Roles, source: Relation) -> dict[str, int]:
    trends = {}
    for name, direction in node.monotone:
        if (column := source.require(name)) in trends:
            raise Error(f"{identifier(column)} is given twice", name.at)
        trends[column] = 1 if direction == "UP" else -1
    return trends


def _require_suitable_type(attribute: Attribute, *, is_quantity: bool) -> None:
    name = identifier(attribute.name)
    if is_quantity and not attribute.domain.numeric:
        raise Error(f"a quantity is a number, and {name} holds {attribute.domain.noun}")
    if attribute.trend and attribute.nominal:
        raise Error(
            f"{name} holds text, which has no order to follow; add ORDERED ({name}) for codes such as A to G, "
            f"or list words as in ORDERED ({name} ('low', 'high'))"
        )


def _default_target(unmentioned: list[str], source: Relation, context: Context, needs_target: bool) -> str:
    """Return the last column that no clause mentions.

    For a method that needs no target, return "" unless that column looks like a class.
    """
    if not needs_target and not (unmentioned and _looks_like_a_class(unmentioned[-1], source, context)):
        return ""
    if not unmentioned:
        raise Error("no column is left to be the target; name one with TARGET")
    which = "last" if unmentioned[-1] == list(source.columns)[-1] else "last free"
    discretize_hint = "" if needs_target else ", and listing it in ATTRIBUTES cuts it too"
    context.notice(
        f"the target is {identifier(unmentioned[-1])}, the {which} column; TARGET names another{discretize_hint}"
    )
    return unmentioned[-1]


def _looks_like_a_class(name: str, source: Relation, context: Context) -> bool:
    """Return whether a column has few values, and is not the only one that DISCRETIZE could cut."""
    domains = {column: domain_of(sql_type) for column, sql_type in source.columns.items()}
    ordered = [column for column, domain in domains.items() if domain and domain.ordered]
    if ordered == [name] or not domains[name]:
        return False
    [stats] = profile(context.engine, Selection(source.sql), [Attribute(name, source.columns[name], nominal=True)])
    return stats.present > 0 and stats.could_be_a_class and not stats.is_likely_a_quantity
