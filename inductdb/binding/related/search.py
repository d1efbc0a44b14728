"""Finds the related terms to learn from.

Hundreds of candidates on every row would cost far more than the learning. So all are computed on a small sample, the
promising ones on a larger sample, and only those that are then chosen on all the rows.
"""

from collections.abc import Sequence
from dataclasses import replace

from inductdb import limits
from inductdb.binding.context import Context
from inductdb.binding.related.candidates import propose_terms
from inductdb.binding.related.computing import with_terms
from inductdb.binding.related.join_sizes import require_bounded_joins
from inductdb.binding.related.summaries import distinct_terms, summary_candidates
from inductdb.binding.roles import Roles
from inductdb.binding.sources import Relation
from inductdb.binding.tasks import bind_task
from inductdb.ees.dataset import Dataset
from inductdb.ees.sampling import quotas
from inductdb.errors import Error
from inductdb.learners.term_selection import chosen_terms, plainness, promising_terms
from inductdb.models import Task, domain_of
from inductdb.models.related.terms import RelatedTerm, terms_among
from inductdb.sql_text import fold_case, identifier
from inductdb.storage.column_batches import Selection
from inductdb.storage.encoding import load_dataset, stratum
from inductdb.storage.profile import profile, with_legal_values
from inductdb.storage.tables import row_digest
from inductdb.wording import how_many, listed

FIRST_SAMPLE_ROWS, SECOND_SAMPLE_ROWS = 3_000, 30_000
_MAX_OWN_ATTRIBUTES = 300  # of the source, beside which the terms are judged. More would take much memory.
_MAX_CELLS = 200_000_000  # of all the candidates on all the rows


def with_chosen_terms(roles: Roles, context: Context) -> Roles:
    """Return the roles with a few related terms among the inputs: those that tell most of the target, and plainly."""
    if not (task := _task_to_search(roles, context)):
        return roles
    n_rows = sum(task.rows)
    sample = _sample(roles, task, FIRST_SAMPLE_ROWS, context)
    terms = candidates = _candidates(roles, sample, context)
    if n_rows > FIRST_SAMPLE_ROWS:
        context.work.begin(f"trying {how_many(len(terms), 'related term')}")
        terms = promising_terms(_load(roles, task, sample, terms, context), terms, context.work)
        sample = _sample(roles, task, SECOND_SAMPLE_ROWS, context)
    context.work.begin(f"choosing among {how_many(len(terms), 'related term')}")
    terms = chosen_terms(_load(roles, task, sample, terms, context), terms, len(candidates), context.work)
    return _with_inputs(roles, with_terms(roles.source, terms, context), terms)


def with_summary_terms(roles: Roles, context: Context) -> Roles:
    """Return roles that have no target with a few related terms among the inputs, which sum up each link."""
    if not (task := _task_to_search(roles, context)):
        return roles
    sample = _sample(roles, task, FIRST_SAMPLE_ROWS, context)
    terms = summary_candidates(_candidates(roles, sample, context))
    terms = distinct_terms(_load(roles, task, sample, terms, context), terms)
    return _with_inputs(roles, with_terms(roles.source, terms, context), terms)


def with_candidate_terms(roles: Roles, context: Context, max_rows: int | None = None) -> Roles:
    """Return the roles with every candidate among the inputs. If the source has over `max_rows`, it is sampled."""
    if not (task := _task_to_search(roles, context)):
        return roles
    terms = _candidates(roles, _sample(roles, task, FIRST_SAMPLE_ROWS, context), context)
    source, n_rows = roles.source, sum(task.rows)
    if max_rows and n_rows > max_rows:
        context.notice(f"the related terms are measured on a sample of {max_rows:,} of the {n_rows:,} rows")
        source = _sample(roles, task, max_rows, context)
    elif n_rows * len(terms) > _MAX_CELLS:
        raise Error(
            f"{how_many(len(terms), 'related term')} on {n_rows:,} rows are more than {_MAX_CELLS:,} values; "
            "take a sample of the rows in a query",
            source.at,
        )
    return replace(_with_inputs(roles, with_terms(source, terms, context), terms), candidates=tuple(terms))


def _task_to_search(roles: Roles, context: Context) -> Task | None:
    """Return the task, or None if there is nothing to search. What is wrong with it is reported later."""
    if not roles.searches_terms:
        return None
    _, task = bind_task(roles, replace(context, work=context.work.silent()), allow_quantity=True)
    if not any(task.rows) or (roles.target and task.is_constant):
        return None
    counts = [RelatedTerm("count", link, as_of=roles.as_of) for link in roles.links if not link.gives_one_row]
    require_bounded_joins(counts, roles.source, context)
    return task


def _with_inputs(roles: Roles, source: Relation, terms: Sequence[RelatedTerm]) -> Roles:
    return replace(roles, source=source, inputs=(*roles.inputs, *(term.name for term in terms)))


def _sample(roles: Roles, task: Task, size: int, context: Context) -> Relation:
    """Return a stratified sample of the labelled rows, which does not depend on their order."""
    roles = replace(roles, is_quantity=not task.nominal)
    rows = f"FROM {roles.labelled}"
    if sum(task.rows) > size:
        label, digest = stratum(task), row_digest(name for name in roles.source.columns if not terms_among([name]))
        quota = f"{quotas(task.rows, size)}[CAST({label} AS INTEGER) + 1]"
        rows += f" QUALIFY row_number() OVER (PARTITION BY {label} ORDER BY {digest} ASC) <= {quota}"
    table = context.engine.temporary(rows)
    return replace(roles.source, sql=table, embedded_sql=table)


def _candidates(roles: Roles, sample: Relation, context: Context) -> list[RelatedTerm]:
    """Return the terms to try, the plainest first. Those that the user wrote, as under IGNORE, are not among them."""
    proposed, keys = [], {column.name for link in roles.links for pair in link.on for column in pair}
    for link in roles.links:
        context.work.begin(f"reading {link}")
        terms = propose_terms(link, sample.sql, roles.as_of, keys, context, finds_codes=roles.finds_codes)
        if link.gives_one_row:
            terms = _without_target(terms, roles, context)
        elif not terms and not link.is_unique:
            when = f" before its {identifier(roles.as_of.name)}" if roles.as_of and link.dated_by else ""
            context.notice(f"no row of {sample.title} that was tried has a row in {link}{when}")
        proposed += terms
    taken = set(map(fold_case, roles.source.columns))
    by_name: dict[str, RelatedTerm] = {}
    for term in sorted(proposed, key=lambda term: -plainness(term)):
        if fold_case(term.name) not in taken:
            by_name.setdefault(fold_case(term.name), term)
    if len(by_name) > limits.CANDIDATE_TERMS:
        context.notice(
            f"trying the plainest {limits.CANDIDATE_TERMS:,} of {len(by_name):,} related terms; "
            "IGNORE in a link leaves out columns"
        )
    return list(by_name.values())[: limits.CANDIDATE_TERMS]


def _without_target(terms: list[RelatedTerm], roles: Roles, context: Context) -> list[RelatedTerm]:
    """Leave out an undated column that is named like the target, as when the source was made from that table."""
    copies = [
        term
        for term in terms
        if term.column and fold_case(term.column.name) == fold_case(roles.target) and not term.needs_as_of
    ]
    if copies:
        context.notice(f"left out {listed(copies)}: named like the target")
    return [term for term in terms if term not in copies]


def _load(roles: Roles, task: Task, sample: Relation, terms: Sequence[RelatedTerm], context: Context) -> Dataset:
    """Return a sample with the source's own attributes and some terms, as far as they can help."""
    roles = _with_inputs(replace(roles, inputs=roles.inputs[:_MAX_OWN_ATTRIBUTES]), roles.source, terms)
    roles = replace(roles, source=with_terms(sample, terms, context, check=False))
    rows, types = roles.source.sql, roles.source.columns
    attributes = [roles.attribute(name) for name in roles.inputs if domain_of(types[name])]
    # An aggregate of numbers is always usable, and profiling hundreds of them would take long.
    numbers = {term.name for term in terms if term.is_aggregate}
    to_profile = [attribute for attribute in attributes if attribute.nominal or attribute.name not in numbers]
    useless = {
        column.attribute
        for column in profile(context.engine, Selection(rows), to_profile)
        if column.exclusion_reason(other_inputs=list(roles.inputs[:1]))
    }
    attributes = with_legal_values(
        context.engine, Selection(rows), [each for each in attributes if each not in useless]
    )
    return load_dataset(context.engine, rows, attributes, task, sum(task.rows), 0, roles.key)
