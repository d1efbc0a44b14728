"""REVISE: the next version of a model, changed only where some rows call for it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from importlib import import_module
from typing import Any, NamedTuple

from inductdb.binding.constraints import (
    broken_rule_constraints,
    exceeded_size_limits,
    is_learned_with_requires,
    with_inherited_requirement,
)
from inductdb.binding.context import Context, Outcome
from inductdb.binding.counting import recounted
from inductdb.binding.literals import whole_number
from inductdb.binding.problems import Problem
from inductdb.binding.sources import open_source
from inductdb.binding.storing import store_version
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.learners.recording import inherited_settings
from inductdb.learners.revision.remit import Remit, Revision
from inductdb.models import Model, Predictor, RuleFamily, Scorecard, Stored, Value
from inductdb.models.conditions import is_null_test
from inductdb.models.monotone import held_monotone
from inductdb.models.ranks import as_stored
from inductdb.statements.declaration import Statement
from inductdb.statements.revise.changes import Entry, changes, line_entries, rule_entries
from inductdb.statements.revise.reading import problem_for, without_leaks
from inductdb.storage.encoding import load_dataset
from inductdb.wording import one_line

_MIN_ROWS = 30  # to estimate a rule again


@nodes.node
class Revise(nodes.Statement):
    model: nodes.ModelName
    source: nodes.Source
    keep: tuple[nodes.Literal, ...] | bool = ()
    alias: nodes.Name | None = None


class _Reviser(NamedTuple):
    takes: type[Predictor]
    module: str  # under inductdb.learners.revision, imported when first used
    learner: str
    estimated: Callable[[Any, Mapping[str, int], dict[int, Value], Collection[int]], Predictor]
    entries: Callable[[Any], dict[int, Entry]]


def _reestimated(
    family: RuleFamily, trends: Mapping[str, int], standing: dict[int, Value], fixed: Collection[int]
) -> RuleFamily:
    """A rule that takes no rows keeps its estimate."""
    target = family.target
    if not target.predicts_number:
        return family
    rules = [
        replace(rule, label=standing.get(rule.number, target.best_answer(rule.counts)))
        if rule.counts and target.total(rule.counts)
        else replace(rule, label=standing.get(rule.number, rule.label))
        for rule in family.rules
    ]
    return family.with_rules(held_monotone(rules, family.with_trends(trends), target, fixed))


_REVISERS = [
    _Reviser(RuleFamily, "rules", "anneal", _reestimated, rule_entries),
    _Reviser(Scorecard, "cards", "points", lambda card, *_: card, line_entries),
]


def revise(node: Revise, context: Context) -> Outcome:
    reviser, stored = _loaded(node.model, context)
    kept = _kept(node, stored.model)
    context.require_writable()
    source = open_source(node.source, context, materialize=True, text=stored.model.text_columns)
    spec, keeps_all = stored.spec, node.keep is True
    problem = problem_for(stored, source, context, learning=not keeps_all)
    # What a person decided for missing values stays, even if no row here lacks the column.
    guards = {number for number in spec.written if is_null_test(stored.model.part_conditions.get(number, ()))}
    fixed = () if keeps_all else (kept & spec.written) | guards
    remit = Remit(inherited_settings(spec), kept | guards, keeps_all, fixed)
    rows = sum(problem.target.rows)
    max_rows = remit.learner(reviser.learner).max_rows(len(problem.attributes))
    model, origins = _revised(stored, reviser, problem, remit, max_rows, context)
    if max_rows < rows and _unmet_limits(model, origins, remit, stored):
        # A rule that met min_rows in the sample can fall short of it in the whole source.
        model, origins = _revised(stored, reviser, problem, remit, rows, context)
    elif max_rows < rows and not keeps_all:
        context.notice(f"searching a sample of {max_rows:,} of the {rows:,} rows, and counting on all")
    if unmet := _unmet_limits(model, origins, remit, stored):
        hint = "; the rules before a kept one stay with it, unless they cannot take its rows" if kept else ""
        raise Error(f"no revision was found within the limits of {stored}: {unmet[0]}{hint}")
    if rows < (before := sum(stored.model.target.rows)) / 2:
        context.notice(f"{stored} rests on {before:,} rows, and this revision on {rows:,} alone; add the old rows too")
    old, new = reviser.entries(stored.model), reviser.entries(model)
    written = frozenset(
        number for number, origin in origins.items() if origin in spec.written and new[number] == old[origin]
    )
    name = node.alias.text if node.alias else stored.name
    spec = replace(
        spec,
        required_if_tested=tuple(sorted({*spec.required_if_tested, *model.required})),
        written=written & guards if keeps_all else written,
    )
    outcome = store_version(name, model, spec, context, operator="revise", source=source, parent=stored)
    is_sound = old == new and not kept  # what is kept may need a change that it cannot have
    report = [f"nothing in {stored} needs to change"] if is_sound else changes(stored, old, new, origins)
    return replace(outcome, text="\n".join([outcome.text or "", *(f"-- {one_line(line)}" for line in report)]))


def _revised(
    stored: Stored[Predictor], reviser: _Reviser, problem: Problem, remit: Remit, max_rows: int, context: Context
) -> Revision[Predictor]:
    """Search at most so many rows, and then count and estimate on all of them."""
    seed = remit.learner(reviser.learner).seed
    dataset = load_dataset(context.engine, problem.labelled, problem.attributes, problem.target, max_rows, seed)
    dataset = without_leaks(dataset, stored.model, context)
    read = {each.name: as_stored(each) for each in problem.attributes}
    attributes = tuple(read.get(each.name, each) for each in stored.model.attributes)
    start = replace(stored.model, attributes=attributes, target=problem.target)
    context.work.begin(f"revising {stored.name}")
    search = import_module(f"inductdb.learners.revision.{reviser.module}").revised
    model, origins = context.work.aside(lambda: search(start, dataset, remit, context.work))
    if stored.model.required or is_learned_with_requires(stored.spec):
        newly_tested = model.tested - stored.model.tested
        model = with_inherited_requirement(model, {*model.required, *(newly_tested & problem.complete)}, stored.spec)
    model = recounted(model, problem.labelled, context)
    fixed = {
        number: answer
        for number, origin in origins.items()
        if origin in remit.fixed and (answer := stored.model.answers[origin]) is not None
    }
    standing = _standing(stored.model, model, origins) | fixed
    return Revision(reviser.estimated(model, stored.spec.monotone, standing, fixed), origins)


def _unmet_limits(model: Predictor, origins: dict[int, int], remit: Remit, stored: Stored[Predictor]) -> list[str]:
    """A kept rule is exempt from the limits."""
    exempt = [number for number, origin in origins.items() if origin in remit.kept]
    return [*broken_rule_constraints(model, stored.spec, exempt), *exceeded_size_limits(model, stored.spec, exempt)]


def _standing(old: Predictor, new: Predictor, origins: dict[int, int]) -> dict[int, Value]:
    """The stored answers of the parts that now have too few rows to overrule what their many rows said."""
    return {
        number: answer
        for number, origin in origins.items()
        if (answer := old.answers[origin]) is not None
        and (new.part_rows.get(number) or 0) < min(_MIN_ROWS, (old.part_rows.get(origin) or 0) / 2)
    }


def _loaded(name: nodes.ModelName, context: Context) -> tuple[_Reviser, Stored[Predictor]]:
    stored = context.load(name, Model)
    for reviser in _REVISERS:
        if stored.suits(reviser.takes):
            return reviser, stored.taken_as(reviser.takes)
    hint = "; CONVERT ... TO RULES makes one of a tree" if stored.suits(Predictor) else ""
    raise Error(f"{stored.name} is a {stored.model.noun}; REVISE takes a scorecard or a rulefamily{hint}", name.at)


def _kept(node: Revise, model: Predictor) -> frozenset[int]:
    numbers = model.answers.keys()
    if isinstance(node.keep, bool):
        return frozenset(numbers)
    return frozenset(whole_number(each, f"a {model.part}'s number", min(numbers), max(numbers)) for each in node.keep)


STATEMENT = Statement(
    name="REVISE",
    node=Revise,
    run=revise,
    summary="mend stored rules or a scorecard where new rows call for it",
    syntax="REVISE model ON source [KEEP RULES (n, ...) | KEEP ALL] [AS name]",
    example="REVISE mine ON robots KEEP RULES (1) AS mended",
)
