"""CREATE SCORECARD stores a scorecard that a user wrote, with its counts on a source."""

from dataclasses import replace

from inductdb.binding.context import Context, Outcome
from inductdb.binding.counting import recount
from inductdb.binding.literals import number
from inductdb.binding.problems import bind_problem
from inductdb.binding.roles import bind_roles
from inductdb.binding.rule_binder import RuleBinder
from inductdb.binding.sources import open_training_source
from inductdb.binding.storing import store_version
from inductdb.binding.tasks import as_risk_or_quantity
from inductdb.binding.written_scorecards import build_card, notice_card_problems
from inductdb.language import nodes
from inductdb.models import Line
from inductdb.statements.declaration import Statement


@nodes.node
class CreateScorecard(nodes.Roles):
    title: nodes.Name
    source: nodes.Source
    requires: tuple[nodes.Name, ...] = ()
    starting_points: nodes.Literal
    lines: tuple[nodes.Line, ...] = ()


def create_scorecard(node: CreateScorecard, context: Context) -> Outcome:
    context.require_writable()
    source = open_training_source(node.source, node, context)
    roles = as_risk_or_quantity(bind_roles(node, source, context), context)
    problem = bind_problem(roles, context, learning=False)
    binder = RuleBinder(problem.attributes, problem.target, source, source.title, context, roles)
    required = binder.required(node.requires)
    card = build_card(binder, [Line(number(node.starting_points)), *map(binder.line, node.lines)], context)
    card = recount(card.with_required(required), problem.labelled, context)
    notice_card_problems(card, problem.labelled, context)
    spec = replace(roles.spec, required_if_tested=card.required, written=frozenset(card.answers))
    return store_version(node.title.text, card, spec, context, operator="written", source=source)


STATEMENT = Statement(
    name="CREATE SCORECARD",
    node=CreateScorecard,
    run=create_scorecard,
    summary="store a scorecard that you write, counted on a source",
    syntax="""\
        CREATE SCORECARD name FOR source roles AS [REQUIRES (column, ...)]
          START number { line }""",
    example="CREATE SCORECARD card FOR robots RISK 'bad' AS\n    START -60 IF head = 'square' THEN ADD 80;",
)
