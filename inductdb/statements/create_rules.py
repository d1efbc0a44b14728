"""CREATE RULES: rules that people write, counted on a source."""

from dataclasses import replace

from inductdb.binding.context import Context, Outcome
from inductdb.binding.counting import recounted
from inductdb.binding.problems import problem_of
from inductdb.binding.roles import roles_of
from inductdb.binding.sources import open_training_source
from inductdb.binding.storing import store_version
from inductdb.binding.vocabulary import Vocabulary
from inductdb.binding.written_rules import checked_family
from inductdb.language import nodes
from inductdb.statements.declaration import Statement


@nodes.node
class CreateRules(nodes.Roles):
    title: nodes.Name
    source: nodes.Source
    requires: tuple[nodes.Name, ...] = ()
    rules: tuple[nodes.Rule, ...]


def create_rules(node: CreateRules, context: Context) -> Outcome:
    context.require_writable()
    source = open_training_source(node.source, node, context)
    roles = roles_of(node, source, context)
    problem = problem_of(roles, context, learning=False)
    vocabulary = Vocabulary(problem.attributes, problem.target, source, source.title, context, roles)
    required = vocabulary.required(node.requires)
    family = checked_family(vocabulary, list(map(vocabulary.rule, node.rules)), context)
    family = recounted(family.requiring(required), problem.labelled, context)
    spec = replace(roles.spec, required_if_tested=family.required, written=frozenset(family.answers))
    return store_version(node.title.text, family, spec, context, operator="written", source=source)


STATEMENT = Statement(
    name="CREATE RULES",
    node=CreateRules,
    run=create_rules,
    summary="store rules that you write, counted on a source",
    syntax="""\
        CREATE RULES name FOR source roles AS [REQUIRES (column, ...)]
          IF condition THEN answer { ELSE IF condition THEN answer }
          [ELSE answer | ELSE UNKNOWN]""",
    example="CREATE RULES hunch FOR robots AS IF head = 'round' THEN 'good' ELSE 'bad';",
)
