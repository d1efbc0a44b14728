"""REVISE: the next version of a model, changed only where some rows call for it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from importlib import import_module
from typing import Any, NamedTuple, cast

from inductdb.binding.constraints import (
    broken_rule_constraints,
    exceeded_size_limits,
    is_learned_with_requires,
    with_inherited_requirement,
)
from inductdb.binding.context import Context, Outcome
from inductdb.binding.counting import recount
from inductdb.binding.literals import bind_whole_number
from inductdb.binding.problems import Problem
from inductdb.binding.sources import open_source
from inductdb.binding.storing import store_version
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.learners.recording import inherited_settings
from inductdb.learners.revision.constraints import Constraints, Revision
from inductdb.models import Model, Predictor, RuleFamily, Scorecard, Stored
from inductdb.models.conditions import is_null_test
from inductdb.models.monotone import pool_violators
from inductdb.models.ranks import as_stored
from inductdb.sql_text import Value
from inductdb.statements.declaration import Statement
from inductdb.statements.revise.changes import Entry, describe_changes, line_entries, rule_entries
from inductdb.statements.revise.forms import with_form_for_rows
from inductdb.statements.revise.reading import bind_revision_problem, drop_leaking_columns
from inductdb.wording import one_line

_MIN_ROWS = 30  # with fewer rows, a rule that was learned from many keeps its estimate


@nodes.node
class Revise(nodes.Statement):
    model: nodes.ModelName
    source: nodes.Source
    keep: tuple[nodes.Literal, ...] | bool = ()
    alias: nodes.Name | None = None


class _Method(NamedTuple):
    """How one kind of model is revised."""

    takes: type[Predictor]
    module: str  # under inductdb.learners.revision, imported when first used
    learner: str  # it fits the fresh model, and sets the size of the sample
    reestimate: Callable[[Any, Mapping[str, int], dict[int, Value], Collection[int]], Predictor]
    entries: Callable[[Any], dict[int, Entry]]
    floor: Callable[[Any], str]  # the text of its AT LEAST, which is empty if it has none


def _reestimate_rules(
    family: RuleFamily, trends: Mapping[str, int], retained: dict[int, Value], fixed: Collection[int]
) -> RuleFamily:
    """Estimate each rule from its counts on all the rows. Those in `retained`, and those without rows, keep theirs."""
    target = family.target
    if not target.predicts_number:
        return family
    rules = [
        replace(rule, label=retained.get(rule.number, target.best_answer(rule.counts)))
        if rule.counts and target.total(rule.counts)
        else replace(rule, label=retained.get(rule.number, rule.label))
        for rule in family.rules
    ]
    return family.with_rules(pool_violators(rules, family.with_trends(trends), target, fixed))


_METHODS = [
    _Method(RuleFamily, "rules", "anneal", _reestimate_rules, rule_entries, lambda family: ""),
    _Method(Scorecard, "cards", "points", lambda card, *_: card, line_entries, lambda card: "".join(card.form.closing)),
]


def revise(node: Revise, context: Context) -> Outcome:
    method, stored = _load(node.model, context)
    kept = _kept_numbers(node, stored.model)
    context.require_writable()
    source = open_source(node.source, context, materialize=True, text=stored.model.text_columns)
    keeps_all, old_floor = node.keep is True, method.floor(stored.model)
    problem = bind_revision_problem(stored, source, context, learning=not keeps_all)
    stored = with_form_for_rows(stored, problem, context)
    spec = stored.spec
    # What a person decided for missing values stays, even if no row here lacks the column.
    null_rules = {number for number in spec.written if is_null_test(stored.model.part_conditions.get(number, ()))}
    fixed = () if keeps_all else (kept & spec.written) | null_rules
    constraints = Constraints(inherited_settings(spec), kept | null_rules, keeps_all, fixed)
    rows = sum(problem.target.rows)
    max_rows = constraints.learner(method.learner).max_rows(len(problem.attributes))
    model, origins = _search_and_count(stored, method, problem, constraints, max_rows, context)
    if max_rows < rows and _unmet_limits(model, origins, constraints, stored):
        # A rule that met min_rows in the sample can fall short of it in the whole source.
        model, origins = _search_and_count(stored, method, problem, constraints, rows, context)
    elif max_rows < rows and not keeps_all:
        context.notice(f"searching a sample of {max_rows:,} of the {rows:,} rows, and counting on all")
    if unmet := _unmet_limits(model, origins, constraints, stored):
        hint = "; the rules before a kept one stay with it, unless they cannot take its rows" if kept else ""
        raise Error(f"no revision was found within the limits of {stored}: {unmet[0]}{hint}")
    if rows < (before := sum(stored.model.target.rows)) / 2:
        context.notice(
            f"{stored} was trained on {before:,} rows, and this revision on only {rows:,}; add the old rows too"
        )
    old, new = method.entries(stored.model), method.entries(model)
    written = frozenset(
        number for number, origin in origins.items() if origin in spec.written and new[number] == old[origin]
    )
    name = node.alias.text if node.alias else stored.name
    spec = replace(
        spec,
        required_if_tested=tuple(sorted({*spec.required_if_tested, *model.required})),
        written=written & null_rules if keeps_all else written,
    )
    outcome = store_version(name, model, spec, context, operator="revise", source=problem.source, parent=stored)
    new_floor = method.floor(model)
    is_unchanged = (
        old == new and old_floor == new_floor and not kept
    )  # a kept rule may need a change that it was not allowed
    report = [f"nothing in {stored} needs to change"] if is_unchanged else describe_changes(stored, old, new, origins)
    if old_floor != new_floor:
        report = [*report, f"added the floor: {new_floor}" if new_floor else f"dropped the floor: {old_floor}"]
    return replace(outcome, text="\n".join([outcome.text or "", *(f"-- {one_line(line)}" for line in report)]))


def _search_and_count(
    stored: Stored[Predictor],
    method: _Method,
    problem: Problem,
    constraints: Constraints,
    max_rows: int,
    context: Context,
) -> Revision[Predictor]:
    """Search a sample of at most `max_rows` rows, and then count and estimate on all the rows."""
    seed = constraints.learner(method.learner).seed
    dataset = problem.load(max_rows, seed, context)
    dataset = drop_leaking_columns(dataset, stored.model, context)
    updated = {attribute.name: as_stored(attribute) for attribute in problem.attributes}
    attributes = tuple(updated.get(attribute.name, attribute) for attribute in stored.model.attributes)
    start = replace(stored.model, attributes=attributes, target=problem.target)
    context.work.begin(f"revising {stored.name}")
    search = import_module(f"inductdb.learners.revision.{method.module}").revise
    model, origins = context.work.run_in_thread(lambda: search(start, dataset, constraints, context.work))
    if stored.model.required or is_learned_with_requires(stored.spec):
        newly_tested = model.tested - stored.model.tested
        model = with_inherited_requirement(model, {*model.required, *(newly_tested & problem.complete)}, stored.spec)
    if stored.spec.never_negative:
        model = cast(Scorecard, model).with_floor_if_needed()
    model = recount(model, problem.labelled, context)
    fixed = {
        number: answer
        for number, origin in origins.items()
        if origin in constraints.fixed_answers and (answer := stored.model.answers[origin]) is not None
    }
    retained = _answers_to_retain(stored.model, model, origins) | fixed
    return Revision(method.reestimate(model, stored.spec.monotone, retained, fixed), origins)


def _unmet_limits(
    model: Predictor, origins: dict[int, int], constraints: Constraints, stored: Stored[Predictor]
) -> list[str]:
    """Describe each limit that the revised model exceeds. A kept rule is exempt."""
    exempt = [number for number, origin in origins.items() if origin in constraints.kept_conditions]
    return [*broken_rule_constraints(model, stored.spec, exempt), *exceeded_size_limits(model, stored.spec, exempt)]


def _answers_to_retain(old: Predictor, new: Predictor, origins: dict[int, int]) -> dict[int, Value]:
    """Return the stored answers of the rules that now have too few rows to overrule them."""
    return {
        number: answer
        for number, origin in origins.items()
        if (answer := old.answers[origin]) is not None
        and (new.part_rows.get(number) or 0) < min(_MIN_ROWS, (old.part_rows.get(origin) or 0) / 2)
    }


def _load(name: nodes.ModelName, context: Context) -> tuple[_Method, Stored[Predictor]]:
    stored = context.load_with_target(name, Model, "REVISE")
    for method in _METHODS:
        if stored.is_kind(method.takes):
            return method, stored.as_kind(method.takes)
    hint = "; CONVERT ... TO RULES makes one of a tree" if stored.is_kind(Predictor) else ""
    raise Error(f"{stored.name} is a {stored.model.noun}; REVISE takes a scorecard or a rulefamily{hint}", name.at)


def _kept_numbers(node: Revise, model: Predictor) -> frozenset[int]:
    numbers = model.answers.keys()
    if isinstance(node.keep, bool):
        return frozenset(numbers)
    return frozenset(
        bind_whole_number(kept, f"a {model.part}'s number", min(numbers), max(numbers)) for kept in node.keep
    )


STATEMENT = Statement(
    name="REVISE",
    node=Revise,
    run=revise,
    summary="mend stored rules or a scorecard where new rows call for it",
    syntax="REVISE model ON source [KEEP RULES (n, ...) | KEEP ALL] [AS name]",
    example="REVISE mine ON robots KEEP RULES (1) AS mended",
)
