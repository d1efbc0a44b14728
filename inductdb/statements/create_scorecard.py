"""CREATE SCORECARD: a card that people write, counted on a source."""

from dataclasses import replace

from inductdb.binding.context import Context, Outcome
from inductdb.binding.counting import recounted
from inductdb.binding.literals import number
from inductdb.binding.problems import problem_of
from inductdb.binding.roles import roles_of
from inductdb.binding.sources import open_training_source
from inductdb.binding.storing import store_version
from inductdb.binding.tasks import for_an_estimate
from inductdb.binding.vocabulary import Vocabulary
from inductdb.binding.written_lines import checked_card, notice_misfits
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
    roles = for_an_estimate(roles_of(node, source, context), context)
    problem = problem_of(roles, context, learning=False)
    vocabulary = Vocabulary(problem.attributes, problem.target, source, source.title, context, roles)
    required = vocabulary.required(node.requires)
    card = checked_card(vocabulary, [Line(number(node.starting_points)), *map(vocabulary.line, node.lines)], context)
    card = recounted(card.requiring(required), problem.labelled, context)
    notice_misfits(card, problem.labelled, context)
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
