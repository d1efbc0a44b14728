"""PREDICT returns a source's rows with a model's prediction added to each.

Inside a view, a macro or a prepared statement, the query runs again later, when another version may be approved. So if
the model is named without a version and has an approved one, the query calls its macro, which follows later approvals.
If none is approved yet, the query fails once a different version is.
"""

from inductdb.binding.columns import bind, notice_unseen, unused_name
from inductdb.binding.context import Context, Outcome
from inductdb.binding.shift_notices import notice_shifts
from inductdb.binding.sources import Relation, open_source
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.models import APPROVED, FirstMatch, Predictor, Stored
from inductdb.sql_text import identifier, literal, quoted
from inductdb.statements.declaration import Statement
from inductdb.storage import macros
from inductdb.storage.engine import CATALOG


@nodes.node
class Predict(nodes.Queryable):
    source: nodes.Source
    model: nodes.ModelName
    probabilities: bool = False

    @property
    def copied_source(self) -> nodes.Source:
        return self.source


def predict(node: Predict, context: Context) -> Outcome:
    stored = context.load_for_use(node.model, Predictor)
    model = stored.model
    if node.probabilities and model.target.predicts_number:
        raise Error(f"PROBABILITIES is for classes, and {stored.name} gives a {model.target.noun} as its prediction")
    source = open_source(node.source, context, materialize=False, text=model.text_columns)
    binding = bind(model, model.inputs.values(), source, stored.name, context, stored.seen)
    notice_unseen(stored, binding, context)
    notice_shifts(stored, binding, context)
    added = (*model.added_columns, "probabilities") if node.probabilities else model.added_columns
    names = {name: unused_name(name, source.columns) for name in added}
    for name, new_name in names.items():
        if new_name != name:
            context.notice(f"{source.title} has a column {name}, so the new one is {new_name}")
    context.work.begin("predicting")
    if context.scope.runs_later and stored.is_approved and node.model.version in (None, APPROVED):
        is_approved = f"{_approved_version_sql(stored, context)} IS NOT NULL"
        failure = f"no version of {stored.name} is approved any more; APPROVE MODEL approves one"
        return Outcome(_fail_unless(_query_through_macro(stored, source, names, context), is_approved, failure))
    new_names = [names[name] for name in model.added_columns]
    query = binding.exclude_terms(model.prediction_query(binding.source.embedded_sql, binding.column, new_names))
    if node.probabilities:
        probabilities = stored.as_kind(FirstMatch).model.probabilities(quoted(names["rule"]))
        query = f"SELECT *, {probabilities} AS {quoted(names['probabilities'])} FROM ({query})"
    if context.scope.runs_later and node.model.version is None:
        is_current = f"coalesce({_approved_version_sql(stored, context)}, {stored.version}) = {stored.version}"
        failure = f"this runs {stored}, but another version has been approved since; create it again"
        query = _fail_unless(query, is_current, failure)
    return Outcome(query)


def _approved_version_sql(stored: Stored[Predictor], context: Context) -> str:
    """Return SQL for the version that is approved at the time when a view is read."""
    # Other clients attach the file under another name, so a view inside it must not name its catalog.
    is_own_file = not context.engine.read_only and context.engine.run("SELECT current_database()") == [(CATALOG,)]
    approvals = "induct.approvals" if is_own_file else context.knowledge.relation("approvals")
    return f"(SELECT arg_max(version, approved_at) FROM {approvals} WHERE lower(name) = lower({literal(stored.name)}))"


def _fail_unless(query: str, condition: str, failure: str) -> str:
    return f"SELECT * FROM ({query}) WHERE CASE WHEN {condition} THEN TRUE ELSE error({literal(failure)}) END"


def _query_through_macro(stored: Stored[Predictor], source: Relation, names: dict[str, str], context: Context) -> str:
    """Return a query that calls the model's macro, and so runs whichever version is approved at the time."""
    if "probabilities" in names:
        obstacle = "PROBABILITIES"
    elif clashing := [name for name, new_name in names.items() if name != new_name]:
        obstacle = f"a source that has a column {clashing[0]}"
    elif not macros.is_ours(context.engine, stored.name):
        obstacle = f"your own macro predict.{identifier(stored.name)}"
    else:
        rows = quoted("inductdb source")
        return f"WITH {rows} AS (FROM {source.embedded_sql}) FROM predict.{quoted(stored.name)}({literal(rows)})"
    raise Error(
        f"with {obstacle}, a view, a macro or a prepared statement cannot follow the approvals of {stored.name}; "
        f"name a version by its number, as in {stored}"
    )


STATEMENT = Statement(
    name="PREDICT",
    node=Predict,
    run=predict,
    summary="add a model's prediction to each row, with its rule, or its points and reasons",
    syntax="PREDICT source USING model [PROBABILITIES] [INTO table [REPLACE]]",
    example="PREDICT robots USING mine INTO verdicts",
)
