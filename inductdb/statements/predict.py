"""PREDICT: a source's rows with what a model makes of them."""

from inductdb.binding.columns import bind, free_name, notice_unseen
from inductdb.binding.context import Context, Outcome
from inductdb.binding.shifts import notice_shifts
from inductdb.binding.sources import Relation, open_source
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.models import APPROVED, FirstMatch, Predictor, Stored, identifier, literal, quoted
from inductdb.statements.declaration import Statement
from inductdb.storage import macros
from inductdb.storage.engine import CATALOG


@nodes.node
class Predict(nodes.Queryable):
    source: nodes.Source
    model: nodes.ModelName
    probabilities: bool = False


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
    names = {name: free_name(name, source.columns) for name in added}
    for name, free in names.items():
        if free != name:
            context.notice(f"{source.title} has a column {name}, so the new one is {free}")
    context.work.begin("predicting")
    if context.scope.is_lasting and stored.is_approved and node.model.version in (None, APPROVED):
        is_approved = f"{_approved_version(stored, context)} IS NOT NULL"
        failure = f"no version of {stored.name} is approved any more; APPROVE MODEL approves one"
        return Outcome(_only_while(_following_approvals(stored, source, names, context), is_approved, failure))
    query = model.prediction_query(source.in_place, binding.column, [names[name] for name in model.added_columns])
    if node.probabilities:
        probabilities = stored.taken_as(FirstMatch).model.probabilities(quoted(names["rule"]))
        query = f"SELECT *, {probabilities} AS {quoted(names['probabilities'])} FROM ({query})"
    if context.scope.is_lasting and node.model.version is None:
        is_current = f"coalesce({_approved_version(stored, context)}, {stored.version}) = {stored.version}"
        failure = f"this runs {stored}, but another version has been approved since; create it again"
        query = _only_while(query, is_current, failure)
    return Outcome(query)


def _approved_version(stored: Stored[Predictor], context: Context) -> str:
    """SQL for the version that is approved when a view is read. Other clients know the file by another name."""
    is_own_file = not context.engine.read_only and context.engine.run("SELECT current_database()") == [(CATALOG,)]
    approvals = "induct.approvals" if is_own_file else context.knowledge.relation("approvals")
    return f"(SELECT arg_max(version, approved_at) FROM {approvals} WHERE lower(name) = lower({literal(stored.name)}))"


def _only_while(query: str, condition: str, failure: str) -> str:
    return f"SELECT * FROM ({query}) WHERE CASE WHEN {condition} THEN TRUE ELSE error({literal(failure)}) END"


def _following_approvals(stored: Stored[Predictor], source: Relation, names: dict[str, str], context: Context) -> str:
    """A query for a view, which calls the model's macro and so runs whichever version is approved at the time."""
    if "probabilities" in names:
        obstacle = "PROBABILITIES"
    elif clashing := [name for name, free in names.items() if name != free]:
        obstacle = f"a source that has a column {clashing[0]}"
    elif not macros.is_ours(context.engine, stored.name):
        obstacle = f"your own macro predict.{identifier(stored.name)}"
    else:
        rows = quoted("inductdb source")
        return f"WITH {rows} AS (FROM {source.in_place}) FROM predict.{quoted(stored.name)}({literal(rows)})"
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
