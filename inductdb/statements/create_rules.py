"""CREATE RULES: rules that people write, counted on a source."""

from inductdb.binding.context import Context, Outcome
from inductdb.binding.counting import recounted
from inductdb.binding.roles import problem_of, roles_of
from inductdb.binding.sources import open_source
from inductdb.binding.storing import provenance_of, store
from inductdb.binding.vocabulary import Vocabulary
from inductdb.binding.written_rules import checked_family
from inductdb.language import nodes
from inductdb.statements.declaration import Statement


@nodes.node
class CreateRules(nodes.Roles):
    title: nodes.Name
    source: nodes.Source
    rules: tuple[nodes.Rule, ...]


def create_rules(node: CreateRules, context: Context) -> Outcome:
    context.require_writable()
    source = open_source(node.source, context, steady=True)
    roles = roles_of(node, source, context)
    problem = problem_of(roles, context, learning=False)
    vocabulary = Vocabulary(problem.attributes, problem.target, source, source.title, context)
    vocabulary.nominal, vocabulary.barred = roles.nominal, frozenset(source.columns).difference(roles.inputs)
    rules = list(map(vocabulary.rule, node.rules))
    family = recounted(checked_family(vocabulary, rules, context), problem.labelled, context)
    return store(node.title.text, family, provenance_of(family, "written", {}, context, source=source), context)


STATEMENT = Statement(
    name="CREATE RULES",
    node=CreateRules,
    run=create_rules,
    summary="store rules that you write, counted on a source",
    syntax="""\
        CREATE RULES name FOR source roles AS
          IF condition THEN class { ELSE IF condition THEN class }
          [ELSE class | ELSE UNKNOWN]""",
    example="CREATE RULES hunch FOR robots AS IF head = 'round' THEN 'good' ELSE 'bad';",
)
