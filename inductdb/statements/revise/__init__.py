"""REVISE: the next version of a model, changed only where some rows call for it."""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from typing import Any, NamedTuple

from inductdb.binding.context import Context, Outcome
from inductdb.binding.counting import recounted
from inductdb.binding.literals import whole_number
from inductdb.binding.shifts import summaries_of
from inductdb.binding.sources import open_source
from inductdb.binding.storing import provenance_of, store
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.learners.revision.remit import Remit
from inductdb.models import Model, Predictor, RuleFamily, Scorecard, Stored, Value
from inductdb.models.monotone import held_monotone
from inductdb.models.ranks import as_stored
from inductdb.statements.declaration import Statement
from inductdb.statements.revise.changes import Entry, changes, line_entries, rule_entries
from inductdb.statements.revise.inheritance import inherited_options, settings_of, trends_of
from inductdb.statements.revise.reading import problem_for
from inductdb.storage.encoding import load_examples
from inductdb.wording import how_many, one_line

_FEWEST_ROWS = 30  # to estimate a rule again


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
    estimated: Callable[[Any, dict[str, int], dict[int, Value]], Predictor]
    entries: Callable[[Any], dict[int, Entry]]


def _reestimated(family: RuleFamily, trends: dict[str, int], standing: dict[int, Value]) -> RuleFamily:
    """A rule that takes no rows keeps its estimate."""
    target = family.target
    if not target.is_estimated:
        return family
    rules = [
        replace(rule, label=standing.get(rule.number, target.best_answer(rule.counts)))
        if rule.counts and target.total(rule.counts)
        else replace(rule, label=standing.get(rule.number, rule.label))
        for rule in family.rules
    ]
    return RuleFamily.of(family.attributes, target, held_monotone(rules, family.with_trends(trends), target))


_REVISERS = [
    _Reviser(RuleFamily, "rules", "anneal", _reestimated, rule_entries),
    _Reviser(Scorecard, "cards", "points", lambda card, *_: card, line_entries),
]


def revise(node: Revise, context: Context) -> Outcome:
    reviser, stored = _loaded(node.model, context)
    kept = _kept(node, stored.model)
    context.require_writable()
    source = open_source(node.source, context, steady=True, text=stored.model.text_columns)
    options = inherited_options(stored, context)
    problem = problem_for(stored, source, options, context, learning=node.keep is not True)
    remit = Remit(settings_of(options, context), kept, node.keep is True, problem.flags)
    learner, rows = remit.learner(reviser.learner), sum(problem.target.rows)
    most = learner.most_rows(len(problem.attributes))
    examples = load_examples(context.engine, problem.labelled, problem.attributes, problem.target, most, learner.seed)
    if len(examples) < rows and not remit.keeps_all:
        context.notice(f"searching a sample of {len(examples):,} of the {rows:,} rows, and counting on all")
    read = {each.name: as_stored(each) for each in problem.attributes}
    attributes = tuple(read.get(each.name, each) for each in stored.model.attributes)
    start = replace(stored.model, attributes=attributes, target=problem.target)
    context.work.begin(f"revising {stored.name}")
    search = import_module(f"inductdb.learners.revision.{reviser.module}").revised
    model, origins = context.work.aside(lambda: search(start, examples, remit, context.work))
    model = recounted(model, problem.labelled, context)
    model = reviser.estimated(model, trends_of(options), _standing(stored.model, model, origins))
    if rows < (before := sum(stored.model.target.rows)) / 2:
        context.notice(f"{stored} rests on {before:,} rows, and this revision on {rows:,} alone; add the old rows too")
    _notice_breaches(model, remit, trends_of(options), context)
    provenance = provenance_of(model, "revise", options, context, source=source, parent=stored)
    name = node.alias.text if node.alias else stored.name
    outcome = store(name, model, provenance, context, summaries_of(model, problem.labelled, context))
    old, new = reviser.entries(stored.model), reviser.entries(model)
    is_sound = old == new and not remit.kept  # what is kept may need a change that it cannot have
    report = [f"nothing in {stored} needs to change"] if is_sound else changes(stored, old, new, origins)
    return replace(outcome, text="\n".join([outcome.text or "", *(f"-- {one_line(line)}" for line in report)]))


def _standing(old: Predictor, new: Predictor, origins: dict[int, int]) -> dict[int, Value]:
    """The stored answers of the parts that now have too few rows to overrule what their many rows said."""
    return {
        number: answer
        for number, origin in origins.items()
        if (answer := old.answers[origin]) is not None
        and (new.part_rows.get(number) or 0) < min(_FEWEST_ROWS, (old.part_rows.get(origin) or 0) / 2)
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


def _notice_breaches(model: Predictor, remit: Remit, trends: dict[str, int], context: Context) -> None:
    """What is kept, or the luck of a sample, can stand in the way of a constraint."""
    fewest = min(rows or 0 for rows in model.part_rows.values())
    if fewest < (least := remit.settings.get("min_rows", 0)):
        context.notice(f"min_rows is {least:,}, but a {model.part} takes only {how_many(fewest, 'row')}")
    if breaching := model.breach(trends):
        context.notice(f"{breaching} may go against MONOTONE")


STATEMENT = Statement(
    name="REVISE",
    node=Revise,
    run=revise,
    summary="mend stored rules or a scorecard where new rows call for it",
    syntax="REVISE model ON source [KEEP RULES (n, ...) | KEEP ALL] [AS name]",
    example="REVISE mine ON robots KEEP RULES (1) AS mended",
)
