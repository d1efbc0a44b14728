"""Which column is the target, which are inputs, and which are left out."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from inductdb import limits
from inductdb.binding.context import Context
from inductdb.binding.sources import Relation
from inductdb.errors import Error, placed
from inductdb.language import nodes
from inductdb.models import Attribute, Classification, Question, Unlabelled, domain_of, identifier, literal, quoted
from inductdb.storage.profile import Profile, class_rows, profile, with_legal_values
from inductdb.wording import how_many, listed


@dataclass(frozen=True)
class Roles:
    """What the clauses say of a source's columns, before any row is read."""

    source: Relation
    target: str  # empty if there is none
    inputs: tuple[str, ...]
    nominal: frozenset[str]
    chosen: bool  # the user listed the inputs, so none is left out

    def attribute(self, name: str) -> Attribute:
        bare = Attribute(name, self.source.columns[name])
        return replace(bare, nominal=name == self.target or name in self.nominal or not bare.domain.ordered)

    @property
    def labelled(self) -> str:
        """The rows that have a class."""
        if not self.target:
            return self.source.sql
        target = self.attribute(self.target)
        return f"(SELECT * FROM {self.source.sql} WHERE {target.read(quoted(target.name))} IS NOT NULL)"


@dataclass(frozen=True)
class Problem:
    """What a learner is to learn, and from which rows."""

    source: Relation
    labelled: str
    target: Question
    attributes: tuple[Attribute, ...]


def roles_of(
    node: nodes.Roles, source: Relation, context: Context, reserved: Collection[str] = (), *, needs_target: bool = True
) -> Roles:
    if len(source.columns) > limits.COLUMNS:
        raise Error(f"{source.title} has {len(source.columns):,} columns; the limit is {limits.COLUMNS:,}")
    chosen, ignored, nominal = (
        {source.require(name): name for name in clause} for clause in (node.attributes, node.ignore, node.nominal)
    )
    free = [name for name in source.columns if name not in {*chosen, *ignored, *nominal, *reserved}]
    target = source.require(node.target) if node.target else _default_target(free, source, context, needs_target)
    for name in (*chosen, *ignored):
        if name == target or (name in chosen and name in ignored) or (name in chosen and name in reserved):
            raise Error(f"{identifier(name)} is given two roles", (ignored.get(name) or chosen[name]).at)
    if target in reserved:
        raise Error(f"{identifier(target)} cannot both be the target and give the folds")
    inputs = tuple(name for name in source.columns if name in chosen or not chosen)
    inputs = tuple(name for name in inputs if name not in {target, *ignored, *reserved})
    roles = Roles(source, target, inputs, frozenset(nominal), bool(chosen))
    for name, written in [(target, node.target), *chosen.items()] if target else chosen.items():
        with placed(written.at if written else None):
            roles.attribute(name)
    return roles


def _default_target(free: list[str], source: Relation, context: Context, needs_target: bool) -> str:
    """The last column that no clause names. A method that needs no target takes it only if it looks like a class."""
    if not needs_target and not (free and _looks_like_a_class(free[-1], source, context)):
        return ""
    if not free:
        raise Error("no column is left to be the target; name one with TARGET")
    which = "last" if free[-1] == list(source.columns)[-1] else "last free"
    context.notice(f"the target is {identifier(free[-1])}, the {which} column; TARGET names another")
    return free[-1]


def _looks_like_a_class(name: str, source: Relation, context: Context) -> bool:
    """Whether a column has few enough values, and is not the only one that could be cut."""
    ordered = [each for each, sql_type in source.columns.items() if (domain := domain_of(sql_type)) and domain.ordered]
    if ordered == [name] or not domain_of(source.columns[name]):
        return False
    [found] = profile(context.engine, source.sql, [Attribute(name, source.columns[name], nominal=True)])
    return found.could_be_a_class


def survey(roles: Roles, relation: str, context: Context) -> tuple[dict[str, Profile], dict[str, str]]:
    """A profile of each input that rules could test, and why some inputs cannot help."""
    types = roles.source.columns
    readable = [roles.attribute(name) for name in roles.inputs if domain_of(types[name])]
    profiles = {each.attribute.name: each for each in profile(context.engine, relation, readable)}
    flaws = {}
    for name in () if roles.chosen else roles.inputs:
        if name not in profiles:
            flaws[name] = f"of type {types[name]}, which rules cannot test"
        elif flaw := profiles[name].flaw(alone=len(roles.inputs) == 1):
            flaws[name] = flaw
    return profiles, flaws


def problem_of(roles: Roles, context: Context, *, learning: bool = True) -> Problem:
    """Read what the columns hold. Only `learning` needs rows of two classes."""
    context.work.begin(f"reading {roles.source.title}")
    target = target_of(roles, context)
    if learning:
        _require_learnable(roles, target)
    profiles, flaws = survey(roles, roles.labelled, context)
    for flaw in dict.fromkeys(flaws.values()) if learning else ():
        names = [identifier(name) for name in flaws if flaws[name] == flaw]
        context.notice(f"left out {listed(names, most=len(names))}: {flaw}")
    kept = [each for name, each in profiles.items() if name not in flaws]
    for each in kept:
        name = identifier(each.attribute.name)
        if each.attribute.nominal and (each.distinct or 0) > limits.NOMINAL_VALUES:
            raise Error(f"{name} has {each.distinct:,} values; the limit is {limits.NOMINAL_VALUES:,}")
        if each.is_inexact:
            context.notice(f"{name} has whole numbers past 2^53, where a learner cannot tell neighbours apart")
    attributes = with_legal_values(context.engine, roles.labelled, [each.attribute for each in kept])
    return Problem(roles.source, roles.labelled, target, tuple(attributes))


def target_of(roles: Roles, context: Context) -> Question:
    if not roles.target:
        [(count,)] = context.engine.run(f"SELECT count(*) FROM {roles.source.sql}")
        return Unlabelled.for_rows(count)
    attribute = roles.attribute(roles.target)
    [found] = profile(context.engine, roles.source.sql, [attribute])
    name, classes = identifier(attribute.name), found.distinct or 0
    if not found.could_be_a_class:
        limit = f" (the limit is {limits.CLASSES:,} classes)" if classes > limits.CLASSES else ""
        raise Error(
            f"the target {name} has {classes:,} different values in {how_many(found.present, 'row')}{limit}, "
            "so it is no class; name another with TARGET, or group its values in a query"
        )
    if found.present < found.rows:
        context.notice(f"left out {how_many(found.rows - found.present, 'row')} with no class in {name}")
    rows = class_rows(context.engine, roles.source.sql, attribute)
    return Classification.of(attribute, rows)


def _require_learnable(roles: Roles, target: Question) -> None:
    source, name = roles.source, identifier(target.name)
    if not target.values:
        raise Error(f"{source.title} has no rows with a class (0 rows), so there is nothing to learn", source.at)
    if not roles.inputs:
        raise Error(f"{source.title} has only the target {name}: 0 attributes to learn from", source.at)
    if len(target.values) == 1:
        raise Error(
            f"{name} has only one class, {literal(target.values[0])}, in {how_many(target.rows[0], 'row')}; "
            "learning needs two",
            source.at,
        )
