"""CREATE RULES: rules that people write, counted on a source."""

from inductdb.binding.calls import recorded_constraints
from inductdb.binding.context import Context, Outcome
from inductdb.binding.counting import recounted
from inductdb.binding.problems import problem_of
from inductdb.binding.roles import roles_of
from inductdb.binding.shifts import summaries_of
from inductdb.binding.sources import open_examples
from inductdb.binding.storing import provenance_of, store
from inductdb.binding.vocabulary import Vocabulary
from inductdb.binding.written_rules import checked_family
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.statements.declaration import Statement


@nodes.node
class CreateRules(nodes.Roles):
    title: nodes.Name
    source: nodes.Source
    rules: tuple[nodes.Rule, ...]


def create_rules(node: CreateRules, context: Context) -> Outcome:
    context.require_writable()
    source = open_examples(node.source, node, context)
    roles = roles_of(node, source, context)
    problem = problem_of(roles, context, learning=False)
    vocabulary = Vocabulary(problem.attributes, problem.target, source, source.title, context, roles)
    family = checked_family(vocabulary, list(map(vocabulary.rule, node.rules)), context)
    if breaching := family.breach(roles.trends):
        raise Error(
            f"{breaching} cannot be shown to follow MONOTONE; bound each such column "
            "on one side in a rule, with the rules from the most extreme estimate inwards"
        )
    family = recounted(family, problem.labelled, context)
    provenance = provenance_of(family, "written", recorded_constraints(problem.attributes), context, source=source)
    return store(node.title.text, family, provenance, context, summaries_of(family, problem.labelled, context))


STATEMENT = Statement(
    name="CREATE RULES",
    node=CreateRules,
    run=create_rules,
    summary="store rules that you write, counted on a source",
    syntax="""\
        CREATE RULES name FOR source roles AS
          IF condition THEN answer { ELSE IF condition THEN answer }
          [ELSE answer | ELSE UNKNOWN]""",
    example="CREATE RULES hunch FOR robots AS IF head = 'round' THEN 'good' ELSE 'bad';",
)
