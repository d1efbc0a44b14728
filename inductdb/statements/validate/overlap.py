"""Checks that test rows are really held out: that they are not training rows, nor other rows of the same entities."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from inductdb.binding.context import Context
from inductdb.binding.sources import Relation
from inductdb.models import Domain, Model, Stored, domain_of, identifier, quoted
from inductdb.models.checks import Check, Figure
from inductdb.statements.validate.training import Training
from inductdb.storage.fingerprints import has_fingerprint, quick_hash
from inductdb.storage.profile import has_identifier_name
from inductdb.wording import how_many

_MAX_Z_SCORE = 2.33  # by how many standard errors the shares of look-alikes in the two tables may differ
_MAX_LONE_MATCHES = 2  # so many matches may be coincidence even if no two training rows are alike

# Without KEY, a column is taken to name entities if it has such a name, many values, and few rows for each.
_ENTITY_NAME = re.compile(
    r"(patient|subject|participant|person|customer|client|user|member|account|household|student|employee)"
    r"[\W_]?(id|nbr|num|number|code|ref)?|.*[\W_](uuid|guid)",
    re.IGNORECASE,
)
_MIN_ENTITIES, _MIN_TESTED_ENTITIES, _MAX_ROWS_PER_ENTITY = 20, 100, 100
# Two files often number their own rows from 1, so equal values in such a column say nothing.
_ROW_NUMBER_NAME = re.compile(r"id|key|no|nr|idx|index|serial|row.*|#", re.IGNORECASE)


class _Matches(NamedTuple):
    """How many test rows equal a training row (`shared`), and how many training rows equal another (`repeated`).

    The training rows are counted only if any row is shared.
    """

    shared: int
    test_rows: int
    repeated: int
    training_rows: int

    @property
    def are_coincidental(self) -> bool:
        """Whether test rows equal a training row about as often as training rows equal each other, by a z-test.

        That is what new rows from the same population do. Far more repeats in training would be copies, which explain
        nothing. If every test row is shared, a leak would look just the same.
        """
        if self.shared == self.test_rows:
            return False
        if not self.repeated:
            return self.shared <= _MAX_LONE_MATCHES
        # Rows repeat in pairs, so only half of them count as independent.
        n_repeats, n_draws = self.repeated / 2, self.training_rows / 2
        pooled = (self.shared + n_repeats) / (self.test_rows + n_draws)
        standard_error = math.sqrt(pooled * (1 - pooled) * (1 / self.test_rows + 1 / n_draws))
        return abs(self.shared / self.test_rows - n_repeats / n_draws) <= _MAX_Z_SCORE * standard_error


def check_overlap(stored: Stored[Model], test: Relation, trainings: Sequence[Training], context: Context) -> Check:
    """Return the worst finding for any training source. The figure is the share of the test rows that it is about."""
    context.work.begin("comparing with the training rows")
    checks = []
    for training in trainings:
        of_version = "" if str(training.version) == str(stored) else f" of {training.version}"
        checks.append(_check_against(training, of_version, test, context))
    return min(checks, key=lambda check: [False, None, True].index(check.passed))


def _check_against(training: Training, of_version: str, test: Relation, context: Context) -> Check:
    source, version = training.source, training.version
    if not training.is_unchanged and has_fingerprint(context.engine, test.sql, version.provenance.fingerprint):
        return Check("overlap", Figure(1.0), False, f"these are the training rows{of_version}")
    if source is None or not (columns := _comparable_columns(test, source)):
        return Check("overlap", None, None, f"the training rows{of_version} cannot be read, so any row may be one")
    matches = _count_matches(columns, test, source, context)
    figure, of_rows = Figure(matches.shared / matches.test_rows), f"of the {how_many(matches.test_rows, 'row')}"
    if not training.is_unchanged:
        note = f"the source{of_version} has changed since training, so any row may be a training row"
        return Check("overlap", figure, None, f"{note}; it now holds {matches.shared:,} {of_rows}")

    has_identifier = any(has_identifier_name(name) for name in columns) and not matches.repeated
    if matches.shared and (has_identifier or not matches.are_coincidental):
        verb = "is also a training row" if matches.shared == 1 else "are also training rows"
        return Check("overlap", figure, False, f"{matches.shared:,} {of_rows} {verb}{of_version}")
    for key in _keys(version, columns, source, context):
        if n_shared := _count_shared_keys({name: columns[name] for name in key}, version, test, source, context):
            names = ", ".join(map(identifier, key))
            note = f"{n_shared:,} {of_rows} share their {names} with training rows{of_version}"
            advice = "split BY the date, or by KEY" if version.spec.as_of else f"split with KEY ({names})"
            return Check("overlap", Figure(n_shared / matches.test_rows), False, f"{note}; {advice}")
    if not matches.shared:
        return Check("overlap", figure, True, "no row is a training row")
    verb = "equals" if matches.shared == 1 else "equal"
    note = f"{matches.shared:,} {of_rows} {verb} a training row{of_version}, which coincidence explains"
    if matches.repeated:
        note += f": {matches.repeated:,} of the {how_many(matches.training_rows, 'training row')} equal another"
    return Check("overlap", figure, True, note)


def _comparable_columns(test: Relation, training: Relation) -> dict[str, str]:
    """Return the columns of both tables, each with a type to compare it in. A file may have changed the type."""
    return {
        name: _common_type(sql_type, test.columns[found])
        for name, sql_type in training.columns.items()
        if (found := test.column(name))
    }


def _common_type(first: str, second: str) -> str:
    if first == second:
        return first
    domains = {domain_of(first), domain_of(second)}
    if domains == {Domain.INTEGER}:
        return "HUGEINT"
    if domains <= {Domain.INTEGER, Domain.REAL}:
        return "FLOAT" if "FLOAT" in (first, second) else "DOUBLE"
    return "TIMESTAMP" if domains == {Domain.DATE, Domain.TIMESTAMP} else "VARCHAR"


def _digest(columns: Mapping[str, str]) -> str:
    return quick_hash({f"TRY_CAST({quoted(name)} AS {sql_type})": sql_type for name, sql_type in columns.items()})


def _count_matches(columns: dict[str, str], test: Relation, training: Relation, context: Context) -> _Matches:
    # A few columns of fractions are quick to hash, and usually show that no row is shared.
    fractions = [name for name, sql_type in columns.items() if domain_of(sql_type) is Domain.REAL][:3]
    for names in [fractions, list(columns)] if fractions else [list(columns)]:
        digest = _digest({name: columns[name] for name in names})
        training_digests = f"SELECT {digest} AS digest FROM {training.sql}"
        [(n_shared, n_rows)] = context.engine.run(
            f"SELECT count(*) FILTER ({digest} IN ({training_digests})), count(*) FROM {test.sql}"
        )
        if not n_shared:
            return _Matches(0, n_rows, 0, 0)
    [(n_repeated, n_training)] = context.engine.run(
        f"SELECT sum(if(n > 1, n, 0)), sum(n) FROM (SELECT count(*) AS n FROM ({training_digests}) GROUP BY digest)"
    )
    return _Matches(n_shared, n_rows, n_repeated, n_training)


def _keys(version: Stored[Model], columns: dict[str, str], training: Relation, context: Context) -> list[Sequence[str]]:
    """Return the model's KEY, or else each column that seems to say whom a row is about."""
    if key := version.spec.key:
        return [key] if all(name in columns for name in key) else []
    keys: list[Sequence[str]] = []
    for name in columns:
        value = quoted(name)
        if name in version.model.target.columns or not (has_identifier_name(name) or _ENTITY_NAME.fullmatch(name)):
            continue
        [(n_rows, n_values)] = context.engine.run(f"SELECT count({value}), count(DISTINCT {value}) FROM {training.sql}")
        min_values = _MIN_TESTED_ENTITIES if name in version.model.inputs else _MIN_ENTITIES
        is_row_number = n_values == n_rows and _ROW_NUMBER_NAME.fullmatch(name)
        if n_values >= max(min_values, n_rows / _MAX_ROWS_PER_ENTITY) and not is_row_number:
            keys.append([name])
    return keys


def _count_shared_keys(
    key: Mapping[str, str], version: Stored[Model], test: Relation, training: Relation, context: Context
) -> int:
    """Under ASOF, a row that is later than all the training rows is held out even if its key recurs."""
    tests = [f"{quoted(name)} IS NOT NULL" for name in key]
    if (as_of := version.spec.as_of) and test.column(as_of.name):
        time = f"epoch_us({quoted(as_of.name)})"
        tests.append(f"{time} <= (SELECT max({time}) FROM {training.sql})")
    digest = _digest(key)
    tests.append(f"{digest} IN (SELECT {digest} FROM {training.sql})")
    return int(context.engine.run(f"SELECT count(*) FROM {test.sql} WHERE {' AND '.join(tests)}")[0][0])
