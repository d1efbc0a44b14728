"""What the clauses say of a source's columns: which is the target, what is asked of it, and which are inputs."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from inductdb import limits
from inductdb.binding.context import Context
from inductdb.binding.orders import enum_type
from inductdb.binding.sources import Relation
from inductdb.errors import Error, placed
from inductdb.language import nodes
from inductdb.models import Attribute, TrainingSpec, domain_of, identifier, quoted
from inductdb.models.tasks.quantity import amount
from inductdb.storage.profile import profile


@dataclass(frozen=True)
class Roles:
    source: Relation
    target: str  # empty if there is none
    risk: nodes.Literal | None
    is_quantity: bool
    inputs: tuple[str, ...]
    nominal: frozenset[str]
    ordered: frozenset[str]
    listed_orders: Mapping[str, str]  # the ENUM type of each column whose values ORDERED lists
    trends: Mapping[str, int]
    chosen: bool  # the user listed the inputs, so none is left out

    def attribute(self, name: str) -> Attribute:
        bare = Attribute(name, self.listed_orders.get(name, self.source.columns[name]))
        # A type that declares its order needs no ORDERED to follow a trend.
        is_ordered = bare.domain.ordered or name in self.ordered or (name in self.trends and bool(bare.declared_order))
        is_class = name == self.target and not self.is_quantity
        return Attribute(
            name, bare.type, is_class or name in self.nominal or not is_ordered, trend=self.trends.get(name, 0)
        )

    @property
    def spec(self) -> TrainingSpec:
        """The constraints that these roles set."""
        constrained = [name for name in self.inputs if name in self.ordered or name in self.trends]
        return TrainingSpec(
            ordered=tuple(name for name in constrained if self.attribute(name).is_ranked),
            monotone={name: self.trends[name] for name in constrained if name in self.trends},
        )

    @property
    def labelled(self) -> str:
        """The rows whose answer is known."""
        return f"(SELECT * FROM {self.labelled_clauses})" if self.target else self.source.sql

    @property
    def labelled_clauses(self) -> str:
        """The same to follow FROM, with its WHERE. On thousands of columns, DuckDB is slow to expand a star."""
        if not self.target:
            return self.source.sql
        column = quoted(self.target)
        known = amount(column) if self.is_quantity else self.attribute(self.target).read(column)
        return f"{self.source.sql} WHERE {known} IS NOT NULL"


def roles_of(
    node: nodes.Roles, source: Relation, context: Context, reserved: Collection[str] = (), *, needs_target: bool = True
) -> Roles:
    if len(source.columns) > limits.COLUMNS:
        raise Error(f"{source.title} has {len(source.columns):,} columns; the limit is {limits.COLUMNS:,}")
    if node.quantity and (node.target or node.risk):
        raise Error("QUANTITY names the target itself, so it takes neither TARGET nor RISK", node.quantity.at)
    ordered_names, trend_names = [each.column for each in node.ordered], [name for name, _ in node.monotone]
    chosen, ignored, nominal, ordered, trending = (
        {source.require(name): name for name in clause}
        for clause in (node.attributes, node.ignore, node.nominal, ordered_names, trend_names)
    )
    taken = {*chosen, *ignored, *nominal, *ordered, *trending, *reserved}
    free = [name for name in source.columns if name not in taken]
    named = node.target or node.quantity
    target = source.require(named) if named else _default_target(free, source, context, needs_target)
    quantity = [target] if node.quantity else []
    _require_one_role(chosen, [target, *ignored, *reserved])
    _require_one_role(ignored, [target])
    _require_one_role(nominal, quantity)
    _require_one_role(ordered | trending, [target, *nominal])
    if target in reserved:
        raise Error(f"{identifier(target)} cannot both be the target and give the folds")
    unused = {target, *ignored, *reserved}
    roles = Roles(
        source=source,
        target=target,
        risk=node.risk,
        is_quantity=bool(node.quantity),
        inputs=tuple(name for name in source.columns if name not in unused and (name in chosen or not chosen)),
        nominal=frozenset(nominal),
        ordered=frozenset(ordered),
        listed_orders=_listed_orders(node, source),
        trends=_trends(node, source),
        chosen=bool(chosen),
    )
    for name, written in [*([(target, named)] if target else []), *(chosen | ordered | trending).items()]:
        with placed(written.at if written else None):
            _require_fitting_type(roles.attribute(name), is_quantity=name in quantity)
    return roles


def _require_one_role(given: Mapping[str, nodes.Name], others: Collection[str]) -> None:
    for name, written in given.items():
        if name in others:
            raise Error(f"{identifier(name)} is given two roles", written.at)


def _listed_orders(node: nodes.Roles, source: Relation) -> dict[str, str]:
    types = {}
    for ordering in (each for each in node.ordered if each.values):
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


def _require_fitting_type(attribute: Attribute, *, is_quantity: bool) -> None:
    name = identifier(attribute.name)
    if is_quantity and not attribute.domain.numeric:
        raise Error(f"a quantity is a number, and {name} holds {attribute.domain.noun}")
    if attribute.trend and attribute.nominal:
        raise Error(
            f"{name} holds text, which has no order to follow; add ORDERED ({name}) for codes such as A to G, "
            f"or list words as in ORDERED ({name} ('low', 'high'))"
        )


def _default_target(free: list[str], source: Relation, context: Context, needs_target: bool) -> str:
    """The last column that no clause names. A method that needs no target takes it only if it looks like a class."""
    if not needs_target and not (free and _looks_like_a_class(free[-1], source, context)):
        return ""
    if not free:
        raise Error("no column is left to be the target; name one with TARGET")
    which = "last" if free[-1] == list(source.columns)[-1] else "last free"
    cutting = "" if needs_target else ", and listing it in ATTRIBUTES cuts it too"
    context.notice(f"the target is {identifier(free[-1])}, the {which} column; TARGET names another{cutting}")
    return free[-1]


def _looks_like_a_class(name: str, source: Relation, context: Context) -> bool:
    """Whether a column has few enough values, and is not the only one that could be cut."""
    ordered = [each for each, sql_type in source.columns.items() if (domain := domain_of(sql_type)) and domain.ordered]
    if ordered == [name] or not domain_of(source.columns[name]):
        return False
    [found] = profile(context.engine, source.sql, [Attribute(name, source.columns[name], nominal=True)])
    return found.present > 0 and found.could_be_a_class and not found.is_likely_a_quantity
