"""VALIDATE runs the checks that a model should pass before it is signed off.

checks.py    runs them all
segments.py  divides the rows into the groups of BY
training.py  finds the rows that the model and its ancestors learned from
overlap.py   checks that the rows are really held out

The statistics are in evaluation/validation/.
"""

from inductdb.binding.context import Context, Outcome
from inductdb.binding.role_columns import bind_role_column
from inductdb.binding.sources import open_source
from inductdb.binding.testing import as_risk, bind_groups, with_weights
from inductdb.language import nodes
from inductdb.models import Predictor
from inductdb.models.checks import Check
from inductdb.statements.declaration import Statement
from inductdb.statements.validate.checks import run_checks
from inductdb.statements.validate.training import find_training

_COLUMNS = {
    "check": "VARCHAR",
    "segment": "VARCHAR",
    "value": "DOUBLE",
    "low": "DOUBLE",
    "high": "DOUBLE",
    "passed": "BOOLEAN",
    "note": "VARCHAR",
}


@nodes.node
class Validate(nodes.Queryable):
    model: nodes.ModelName
    source: nodes.Source
    by_columns: tuple[nodes.Name, ...] = ()
    risk: nodes.Literal | None = None
    weighted_by: nodes.Name | None = None


def validate(node: Validate, context: Context) -> Outcome:
    stored = context.load_with_target(node.model, Predictor, "VALIDATE")
    source = open_source(node.source, context, materialize=True, text=stored.model.text_columns)
    trainings = find_training(stored, context)
    if node.weighted_by:
        stored = with_weights(stored, bind_role_column("weight", node.weighted_by, source))
    measured = as_risk(stored, node.risk, context).model if node.risk else stored.model
    groups = bind_groups(node.by_columns, source)
    checks = run_checks(stored, measured, source, trainings, groups, context)
    return context.table(_COLUMNS, [_row(check, stored.model.units[0]) for check in checks])


def _row(check: Check, unit: str) -> tuple[object, ...]:
    note = "; ".join(filter(None, (check.note, check.private_note))) or None
    if check.part is not None:
        note = f"{unit} {check.part}: {note}"
    value, low, high, _ = check.figure or (None, None, None, None)
    return check.name, check.segment, value, low, high, check.passed, note


STATEMENT = Statement(
    name="VALIDATE",
    node=Validate,
    run=validate,
    summary="check a model before sign-off, with intervals, overall and by group",
    syntax="""\
        VALIDATE model ON source [BY (column, ...)] [RISK value]
          [WEIGHTED BY column] [INTO table [REPLACE]]""",
    example="VALIDATE mine ON robots BY (head)",
)
