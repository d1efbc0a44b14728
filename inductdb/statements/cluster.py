"""CLUSTER divides rows that have no target into groups, and stores the rules that define the groups."""

from dataclasses import replace

from inductdb import limits
from inductdb.binding.columns import bind, unused_name
from inductdb.binding.context import Context, Outcome
from inductdb.binding.counting import recount
from inductdb.binding.literals import bind_whole_number
from inductdb.binding.problems import Problem, bind_problem
from inductdb.binding.related.search import with_summary_terms
from inductdb.binding.roles import Roles, bind_roles
from inductdb.binding.sources import open_training_source
from inductdb.binding.special_codes import with_plain_codes
from inductdb.binding.storing import store_version
from inductdb.ees.dataset import Dataset
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.models import Condition, Domain, Grouping, Node, RuleFamily
from inductdb.models.tasks.classification import by_weight
from inductdb.sql_text import identifier
from inductdb.statements.declaration import Statement
from inductdb.storage.profile import has_identifier_name
from inductdb.wording import how_many, listed, one_line

_LINE_WIDTH = 116


@nodes.node
class Cluster(nodes.Roles):
    source: nodes.Source
    groups: nodes.Literal | None = None
    alias: nodes.Name | None = None


def cluster(node: Cluster, context: Context) -> Outcome:
    from inductdb.evaluation.group_traits import profile_groups  # these load numba, which few statements need
    from inductdb.learners.clustering import find_clusters, sample_size

    if node.target or node.quantity or node.risk or node.exposure or node.duration or node.horizon or node.monotone:
        raise Error(
            "CLUSTER has no target, so it takes no TARGET, RISK, QUANTITY or MONOTONE; IGNORE leaves a column out"
        )
    n_groups = bind_whole_number(node.groups, "GROUPS", 2, limits.CLUSTERS) if node.groups else None
    context.require_writable()
    source = open_training_source(node.source, node, context)
    roles = with_summary_terms(bind_roles(node, source, context, has_target=False), context)
    problem = _without_references(bind_problem(roles, context), roles, context)
    n_rows = sum(problem.target.rows)
    if n_rows < (n_groups or 2):
        raise Error(f"{source.title} has {how_many(n_rows, 'row')}, too few for {n_groups or 2} groups", source.at)
    if not problem.attributes:
        raise Error(f"{source.title} has no column that could tell its rows apart", source.at)

    dataset = with_plain_codes(problem.load(sample_size(problem.attributes), 0, context), problem, context)
    if len(dataset) < n_rows:
        context.notice(f"searching a sample of {len(dataset):,} of the {n_rows:,} rows, and counting on all")
    context.work.begin("clustering")
    found = context.work.run_in_thread(lambda: find_clusters(dataset, n_groups, context.work))
    if not found.are_real:
        context.notice("the rows show no real groups; these two are only one way to divide them")
    family = _numbered_by_size(found.conditions, dataset, problem, context)
    spec = replace(roles.spec, required_if_tested=tuple(sorted(problem.complete)))
    name = node.alias.text if node.alias else f"{source.stem}_clusters"
    outcome = store_version(
        name,
        family,
        spec,
        context,
        operator="cluster",
        source=roles.source,
        options={"groups": n_groups},
        profiles=problem.profiles,
    )
    lines = [f"-- {one_line(profile.line(_LINE_WIDTH))}" for profile in profile_groups(family, dataset)]
    return replace(outcome, text="\n".join([outcome.text or "", *lines]))


def _without_references(problem: Problem, roles: Roles, context: Context) -> Problem:
    """Leave out whole numbers such as customer_id. LEARN would find no use for them, but here every column counts."""
    references = [
        attribute
        for attribute in problem.attributes
        if attribute.domain is Domain.INTEGER and not attribute.nominal and has_identifier_name(attribute.name)
    ]
    if roles.inputs_are_listed or not references:
        return problem
    context.notice(f"left out {listed(identifier(each.name) for each in references)}: named like an identifier")
    return replace(problem, attributes=tuple(each for each in problem.attributes if each not in references))


def _numbered_by_size(conditions: list[Condition], dataset: Dataset, problem: Problem, context: Context) -> RuleFamily:
    """Return the rules with their counts on all the rows. The group with the most weight gets the number 1."""
    name = unused_name("cluster", problem.source.columns)
    task = Grouping.of_groups(name, len(conditions), problem.target.weight_column)
    in_order = [Node(condition, number) for number, condition in enumerate(conditions, 1)]
    family = RuleFamily.of(dataset.attributes, task, in_order).with_ranks_as_lists()
    family = family.with_required(problem.complete & family.tested)
    binding = bind(family, [*family.inputs.values(), task], problem.source, name, context)
    counted = recount(family, binding.labelled(task), context)

    sizes = by_weight(counted.target.training_counts)
    largest_first = sorted(range(len(sizes)), key=lambda index: -sizes[index])
    family = family.with_rules(
        [replace(rule, label=largest_first.index(index) + 1) for index, rule in enumerate(family.rules)]
    )
    binding = bind(family, [*family.inputs.values(), task], problem.source, name, context)
    return recount(family, binding.labelled(task), context)


STATEMENT = Statement(
    name="CLUSTER",
    node=Cluster,
    run=cluster,
    summary="find groups of similar rows, each defined by one short rule",
    syntax="CLUSTER source [roles without a target] [GROUPS n] [AS name]",
    example="CLUSTER shop.orders GROUPS 3 AS kinds",
)
