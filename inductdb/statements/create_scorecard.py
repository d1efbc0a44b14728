"""CREATE SCORECARD stores a scorecard that a user wrote, with its counts on a source."""

from dataclasses import replace
from typing import cast

from inductdb.binding.context import Context, Outcome
from inductdb.binding.counting import recount
from inductdb.binding.literals import number
from inductdb.binding.problems import bind_problem
from inductdb.binding.roles import bind_roles
from inductdb.binding.rule_binder import RuleBinder
from inductdb.binding.sources import open_training_source
from inductdb.binding.special_codes import with_named_codes
from inductdb.binding.storing import store_version
from inductdb.binding.tasks import as_risk_or_quantity
from inductdb.binding.written_scorecards import build_card, form_for_verbs, notice_card_problems
from inductdb.errors import Error, errors_at
from inductdb.language import nodes
from inductdb.models import Estimate, Line
from inductdb.models.card_forms import Scale
from inductdb.statements.declaration import Statement


@nodes.node
class CreateScorecard(nodes.Roles):
    title: nodes.Name
    source: nodes.Source
    requires: tuple[nodes.Name, ...] = ()
    scale: tuple[nodes.Literal, nodes.Literal, nodes.Literal] | None = None
    starting_points: nodes.Literal
    lines: tuple[nodes.Line, ...] = ()
    floor: nodes.Literal | None = None


def create_scorecard(node: CreateScorecard, context: Context) -> Outcome:
    context.require_writable()
    source = open_training_source(node.source, node, context)
    roles = as_risk_or_quantity(bind_roles(node, source, context), context)
    problem = bind_problem(roles, context, learning=False)
    binder = RuleBinder(problem.attributes, problem.target, roles.source, source.title, context, roles)
    required = binder.required(node.requires)
    lines = [Line(number(node.starting_points)), *map(binder.line, node.lines)]
    form = form_for_verbs(binder, floor=node.floor)
    if node.scale:
        with errors_at(node.scale[0].at):
            if Scale not in cast(Estimate, problem.target).card_forms:
                raise Error(f"SCALE is for a risk, and this is a card of a {problem.target.noun}")
            form = Scale(*map(number, node.scale))
    card = with_named_codes(build_card(binder, lines, form, context), problem, context)
    card = recount(card.with_required(required), problem.labelled, context)
    notice_card_problems(card, problem.labelled, context)
    spec = replace(roles.spec, required_if_tested=card.required, written=frozenset(card.answers))
    return store_version(node.title.text, card, spec, context, operator="written", source=roles.source)


STATEMENT = Statement(
    name="CREATE SCORECARD",
    node=CreateScorecard,
    run=create_scorecard,
    summary="store a scorecard that you write, counted on a source",
    syntax="""\
        CREATE SCORECARD name FOR source roles AS [REQUIRES (column, ...)]
          [SCALE score AT ODDS odds PDO points] START number { line }
          [AT LEAST number]""",
    example="CREATE SCORECARD card FOR robots RISK 'bad' AS\n    START -60 IF head = 'square' THEN ADD 80;",
)
