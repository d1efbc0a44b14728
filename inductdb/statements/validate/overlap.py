"""Checks that test rows are really held out: that they are not training rows, nor other rows of the same entities."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from inductdb.binding.context import Context
from inductdb.binding.sources import Relation
from inductdb.models import Domain, Model, Stored, domain_of
from inductdb.models.checks import Check, Figure
from inductdb.sql_text import identifier, quoted
from inductdb.statements.validate.training import Training
from inductdb.storage.fingerprints import has_fingerprint, quick_hash
from inductdb.storage.profile import has_identifier_name
from inductdb.wording import how_many, listed

_MAX_Z_SCORE = 2.33  # by how many standard errors the shares of look-alikes in the two tables may differ
# Twice the share of look-alikes that the training rows have is a leak. Less may come from a narrower population.
_LEAK_RATIO = 2
_MAX_LONE_MATCHES = 2  # so many matches may be coincidence even if no two training rows are alike

# Without KEY, a column is taken to name entities if it has such a name, many values, and few rows for each.
_ENTITY_NAME = re.compile(
    r"(patient|subject|participant|person|customer|client|borrower|applicant|user|member|account|household|student"
    r"|employee|nhs)[\W_]?(id|nbr|num|number|code|ref)?|mrn|ssn|pid|u?subjid|.*[\W_](uuid|guid)",
    re.IGNORECASE,
)
# A place or a category is shared by many entities, and is rightly in both tables.
_CATEGORY_NAME = re.compile(
    r"branch|store|shop|site|region|area|district|state|country|city|zip|post|office|department|hospital|ward|clinic"
    r"|school|agent|product|category|type|status|channel|segment",
    re.IGNORECASE,
)
_MIN_ENTITIES, _MIN_TESTED_ENTITIES, _MAX_ROWS_PER_ENTITY = 20, 100, 100
# Two files often number their own rows from 1, so equal values in such a column alone say nothing.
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
    def are_coincidental(self) -> bool | None:
        """Whether coincidence explains the shared rows, or None if that cannot be told.

        New rows from the same population equal a training row about as often as training rows equal each other. If
        they do so much less often, the training table holds copies of its own rows, and so is no guide.
        """
        if not self.repeated:
            return self.shared < self.test_rows and self.shared <= _MAX_LONE_MATCHES
        test_share, training_share = self.shared / self.test_rows, self.repeated / self.training_rows
        n_draws = self.training_rows / 2  # rows repeat in pairs, so only half of them count as independent
        pooled = (self.shared + self.repeated / 2) / (self.test_rows + n_draws)
        standard_error = math.sqrt(pooled * (1 - pooled) * (1 / self.test_rows + 1 / n_draws))
        if abs(test_share - training_share) <= _MAX_Z_SCORE * standard_error:
            return True if test_share < 1 else None  # if every row is shared, a leak would look just the same
        return False if test_share > _LEAK_RATIO * training_share else None


def check_overlap(stored: Stored[Model], test: Relation, trainings: Sequence[Training], context: Context) -> Check:
    """Return the worst finding for any training source. The figure is the share of the test rows that it is about."""
    context.work.begin("comparing with the training rows")
    checks: list[Check] = []
    for training in trainings:
        of_version = "" if str(training.version) == str(stored) else f" of {training.version}"
        checks += _findings(training, of_version, test, context)
    return min(checks, key=lambda check: [False, None, True].index(check.passed))


def _findings(training: Training, of_version: str, test: Relation, context: Context) -> Iterator[Check]:
    source, version = training.source, training.version
    columns = _comparable_columns(test, source) if source else {}
    matches = _count_matches(columns, test, source, context) if source and columns else None
    could_be_the_same = not (matches and training.is_unchanged) or matches.shared == matches.training_rows > 0
    if could_be_the_same and has_fingerprint(context.engine, test.sql, version.provenance.fingerprint):
        yield Check("overlap", Figure(1.0), False, f"these are the training rows{of_version}")
    if source is None or matches is None:
        yield Check("overlap", None, None, f"the training rows{of_version} cannot be read, so any row may be one")
        return
    is_harmless = not matches.shared or (
        False if _agree_in_identifiers(matches, columns, test, source, context) else matches.are_coincidental
    )
    if not training.is_unchanged:
        note = f"the source{of_version} has changed since training, and now holds {_some_of(matches.shared, matches)}"
        # Rows that were added to the source since are new, but it cannot be told which those are.
        is_whole_source = matches.shared == matches.test_rows == matches.training_rows
        yield Check(
            "overlap", _share(matches), False if is_whole_source else None, f"{note}; any may be a training row"
        )
        return
    if is_harmless is False:
        yield _of_matches(matches, is_harmless, of_version)

    # A new identifier, or a column such as the date of an extract, must not disguise a training row.
    learned_from = {*(attribute.name for attribute in version.model.attributes), *version.model.target.columns}
    own_columns = {name: sql_type for name, sql_type in columns.items() if name in learned_from}
    if own_columns and own_columns != columns and not version.spec.links:
        disguised = _count_matches(own_columns, test, source, context)
        if disguised.shared > _MAX_LONE_MATCHES and disguised.are_coincidental is False:
            note = (
                f"{_some_of(disguised.shared, disguised)} equal a training row{of_version} in all that it learned from"
            )
            yield Check("overlap", _share(disguised), False, note)

    keys = _keys(version, columns, source, context)
    for key in keys:
        names = ", ".join(map(identifier, key))
        if not all(name in columns for name in key):
            yield Check("overlap", None, None, f"the rows lack the KEY ({names}), so any may share it with training")
        elif n_shared := _count_shared_keys({name: columns[name] for name in key}, version, test, source, context):
            note = f"{_some_of(n_shared, matches)} share their {names} with training rows{of_version}"
            advice = "split BY the date, or by KEY" if version.spec.as_of else f"split with KEY ({names})"
            yield Check("overlap", Figure(n_shared / matches.test_rows), False, f"{note}; {advice}")
    check = _of_matches(matches, is_harmless, of_version)
    compared = f"the key {listed(', '.join(map(identifier, key)) for key in keys)} was" if keys else "no key was"
    yield check._replace(note=f"{check.note}; {compared} compared")


def _of_matches(matches: _Matches, is_harmless: bool | None, of_version: str) -> Check:
    some, is_one = _some_of(matches.shared, matches), matches.shared == 1
    if not matches.shared:
        note = "no row is a training row"
    elif is_harmless is False:
        note = f"{some} {'is also a training row' if is_one else 'are also training rows'}{of_version}"
    else:
        verdict = "explains" if is_harmless else "may or may not explain"
        note = f"{some} {'equals' if is_one else 'equal'} a training row{of_version}, which coincidence {verdict}"
        if matches.repeated:
            note += f": {matches.repeated:,} of the {how_many(matches.training_rows, 'training row')} equal another"
    return Check("overlap", _share(matches), is_harmless, note)


def _some_of(n_rows: int, matches: _Matches) -> str:
    return f"{n_rows:,} of the {how_many(matches.test_rows, 'row')}"


def _share(matches: _Matches) -> Figure:
    return Figure(matches.shared / matches.test_rows)


def _agree_in_identifiers(
    matches: _Matches, columns: dict[str, str], test: Relation, training: Relation, context: Context
) -> bool:
    """Return whether most of the rows that have a training row's identifier are that row, which no chance explains."""
    identifiers = {name: sql_type for name, sql_type in columns.items() if has_identifier_name(name)}
    if not identifiers or matches.repeated:
        return False
    return 2 * matches.shared > _count_matches(identifiers, test, training, context).shared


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
        return [key]
    keys: list[Sequence[str]] = []
    for name in columns:
        value = quoted(name)
        names_entities = _ENTITY_NAME.fullmatch(name) or (has_identifier_name(name) and not _CATEGORY_NAME.match(name))
        if name in version.model.target.columns or not names_entities:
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
