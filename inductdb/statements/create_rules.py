"""CREATE RULES stores rules that a user wrote, with their counts on a source."""

from dataclasses import replace

from inductdb.binding.context import Context, Outcome
from inductdb.binding.counting import recount
from inductdb.binding.problems import bind_problem
from inductdb.binding.roles import bind_roles
from inductdb.binding.rule_binder import RuleBinder
from inductdb.binding.sources import open_training_source
from inductdb.binding.special_codes import with_named_codes
from inductdb.binding.storing import store_version
from inductdb.binding.written_rules import build_family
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
    roles = bind_roles(node, source, context)
    problem = bind_problem(roles, context, learning=False)
    binder = RuleBinder(problem.attributes, problem.target, roles.source, source.title, context, roles)
    required = binder.required(node.requires)
    family = with_named_codes(build_family(binder, list(map(binder.rule, node.rules)), context), problem, context)
    family = recount(family.with_required(required), problem.labelled, context)
    spec = replace(roles.spec, required_if_tested=family.required, written=frozenset(family.answers))
    return store_version(node.title.text, family, spec, context, operator="written", source=roles.source)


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
