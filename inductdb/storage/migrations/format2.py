"""Migrates from format 2 to format 3, which added the training spec and REQUIRES.

Format 2 kept a version's constraints among its options, and a derived version left most of them to its parent. So each
spec is rebuilt here from the version's own options and from the spec of its parent, if that still exists.
"""

import json
import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from inductdb.models import Attribute
from inductdb.models.records import Record
from inductdb.sql_text import literal, plain
from inductdb.storage.engine import Engine
from inductdb.storage.knowledge_tables import KnowledgeTables
from inductdb.storage.migrations import format1

TABLES = (*format1.TABLES, *format1.NEW_TABLES)

# The tables as format 3 defined them. They are not read from schema.sql, which later formats may change.
NEW_TABLES = {
    "specs": "model VARCHAR NOT NULL, version INTEGER NOT NULL, spec JSON NOT NULL",
    "required": """
        model VARCHAR NOT NULL, version INTEGER NOT NULL, position INTEGER NOT NULL, attribute VARCHAR NOT NULL
    """,
    "rounding": """
        model VARCHAR NOT NULL, version INTEGER NOT NULL, position INTEGER NOT NULL, attribute VARCHAR NOT NULL
    """,
    "roles": """
        model VARCHAR NOT NULL, version INTEGER NOT NULL, position INTEGER NOT NULL, role VARCHAR NOT NULL,
        attribute VARCHAR NOT NULL, type VARCHAR NOT NULL, numbers DOUBLE[] NOT NULL
    """,
    "weights": """
        model VARCHAR NOT NULL, version INTEGER NOT NULL, rule INTEGER NOT NULL, cases BIGINT, weights DOUBLE[] NOT NULL
    """,
    "forms": "model VARCHAR NOT NULL, version INTEGER NOT NULL, form VARCHAR NOT NULL, numbers DOUBLE[] NOT NULL",
    "bins": """
        model VARCHAR NOT NULL, version INTEGER NOT NULL, position INTEGER NOT NULL, bin VARCHAR NOT NULL,
        rows BIGINT NOT NULL, actual DOUBLE
    """,
    "links": """
        model VARCHAR NOT NULL, version INTEGER NOT NULL, position INTEGER NOT NULL, link VARCHAR NOT NULL,
        table_name VARCHAR[] NOT NULL, parent VARCHAR, parent_columns VARCHAR[] NOT NULL,
        parent_types VARCHAR[] NOT NULL, own_columns VARCHAR[] NOT NULL, own_types VARCHAR[] NOT NULL,
        time_column VARCHAR, time_type VARCHAR, is_unique BOOLEAN NOT NULL, ignored VARCHAR[] NOT NULL
    """,
    "terms": """
        model VARCHAR NOT NULL, version INTEGER NOT NULL, position INTEGER NOT NULL, attribute VARCHAR NOT NULL,
        function VARCHAR, link VARCHAR, value_column VARCHAR, value_type VARCHAR, where_column VARCHAR,
        where_type VARCHAR, where_value VARCHAR, window_length INTEGER, window_unit VARCHAR, as_of_column VARCHAR,
        as_of_type VARCHAR
    """,
    "withdrawn": "name VARCHAR NOT NULL",
    "shareable_edges": """
        model VARCHAR NOT NULL, version INTEGER NOT NULL, attribute VARCHAR NOT NULL, edges DOUBLE[] NOT NULL
    """,
    "outputs": """
        model VARCHAR NOT NULL, version INTEGER NOT NULL, rows BIGINT NOT NULL, part_rows BIGINT[] NOT NULL,
        mean DOUBLE, edges DOUBLE[], counts BIGINT[]
    """,
}
_MODELS_COLUMNS = """
    name VARCHAR NOT NULL, version INTEGER NOT NULL CHECK (version >= 1), kind VARCHAR NOT NULL, operator VARCHAR
    NOT NULL, target VARCHAR NOT NULL, source VARCHAR, parent VARCHAR, options JSON NOT NULL, statement VARCHAR NOT
    NULL, size INTEGER NOT NULL, conditions INTEGER, fidelity DOUBLE, training_rows BIGINT, fingerprint VARCHAR,
    created_at TIMESTAMP NOT NULL, seconds DOUBLE NOT NULL, imported BOOLEAN NOT NULL, checksum VARCHAR NOT NULL,
    PRIMARY KEY (name, version)
"""

_VersionKey = tuple[str, int]


class _Parent(NamedTuple):
    """The facts about a version that are needed to rebuild the specs of versions derived from it."""

    spec: Record
    learned_estimates: set[float]


def migrate(engine: Engine, catalog: str) -> None:
    for name, columns in NEW_TABLES.items():
        engine.run(f"CREATE TABLE IF NOT EXISTS {catalog}.induct.{name} ({columns})")
    _allow_every_kind(engine, catalog)
    _add_specs(engine, catalog)


def migrate_document(document: Record) -> Record:
    provenance = document["provenance"]
    estimates = {row["rule"]: None for table in ("estimates", "points") for row in document.get(table, [])}
    spec = _rebuild_spec(document["kind"], provenance["operator"], provenance["options"], estimates, None)
    summaries = [{**summary, "shareable_edges": None} for summary in document.get("summaries", [])]
    return {**document, "spec": spec, "summaries": summaries, "outputs": None}


def _add_specs(engine: Engine, catalog: str) -> None:
    schema = f"{catalog}.induct"
    # For each version, the estimate of each rule or the points of each line.
    estimates: dict[_VersionKey, dict[int, float]] = defaultdict(dict)
    for table, column in ("estimates", "estimate"), ("points", "points"):
        for name, version, rule, estimate in engine.run(f"SELECT model, version, rule, {column} FROM {schema}.{table}"):
            estimates[name, version][rule] = estimate
    has_spec = set(engine.run(f"SELECT model, version FROM {schema}.specs"))
    migrated: dict[tuple[str, str, bool], _Parent] = {}  # by name@version, target, and whether it was imported
    rows = []
    columns = "name, version, kind, operator, target, parent, options, imported"
    for name, version, kind, operator, target, parent_name, options, is_imported in engine.run(
        f"SELECT {columns} FROM {schema}.models ORDER BY created_at ASC, version ASC"
    ):
        # The parent of an imported model lived in another database, unless it was imported too.
        parent = migrated.get((parent_name, target, True))
        if parent is None and not is_imported:
            parent = migrated.get((parent_name, target, False))
        version_estimates = estimates[name, version]
        spec = _rebuild_spec(kind, operator, json.loads(options), version_estimates, parent)
        if not spec["cuts"] and not is_imported and spec["learner"]:
            spec["cuts"] = _stored_cuts(engine, schema, spec["learner"]["options"])
        learned_estimates = {estimate for rule, estimate in version_estimates.items() if rule not in spec["written"]}
        migrated[f"{name}@{version}", target, is_imported] = _Parent(spec, learned_estimates)
        if (name, version) not in has_spec:
            rows.append({"model": name, "version": version, "spec": spec})
    KnowledgeTables(engine, catalog).insert("specs", rows)


def _rebuild_spec(
    kind: str, operator: str, options: Any, estimates: Mapping[int, Any], parent: _Parent | None
) -> Record:
    options = options if isinstance(options, dict) else {}
    is_edited = operator in ("alter", "convert") or (operator == "aqdt" and "exact" in options)
    inherited = parent.spec if parent and (is_edited or operator == "revise") else {}
    trends = options["monotone"] if isinstance(options.get("monotone"), dict) else {}
    trends = {name: trend for name, trend in trends.items() if trend in ("up", "down")}

    if is_edited or operator == "written":
        # Format 2 did not record which estimates a user wrote. One counts as learned only if the parent learned it.
        learned_estimates = parent.learned_estimates if parent and is_edited else set()
        written = [rule for rule, estimate in estimates.items() if estimate not in learned_estimates]
        learner = inherited.get("learner")
    else:
        written = []
        learner = inherited.get("learner") or _learner_record(kind, operator, options)
    return {
        "source": None,  # the name as it was written is used instead
        "source_columns": [],
        "ordered": _merge_names(inherited.get("ordered"), options.get("ordered")),
        "monotone": inherited.get("monotone", {}) | trends,
        "without": _merge_names(inherited.get("without"), options.get("without")),
        "required_if_tested": [],
        "learner": learner,
        "cuts": inherited.get("cuts", {}),
        "written": written,
        "finds_codes": True,
        "never_negative": False,
        "key": [],
        "as_of_column": None,
        "as_of_type": None,
        "links": [],
    }


def _merge_names(*lists: Any) -> list[str]:
    return sorted({name for names in lists if isinstance(names, list) for name in names if isinstance(name, str)})


def _learner_record(kind: str, operator: str, options: Record) -> Record | None:
    method = operator
    if operator == "revise":  # REVISE recorded the learner's options but not its name, so the default is assumed
        method = "points" if kind == "scorecard" else "anneal"
    learner_options = {name: value for name, value in options.items() if name not in ("ordered", "monotone")}
    return {"method": method, "options": learner_options} if learner_options else None


def _stored_cuts(engine: Engine, schema: str, options: Record) -> dict[str, list[str]]:
    """Return the thresholds of the discretization that the option `cuts` names, if it still exists."""
    rule_options = options["rules"] if isinstance(options.get("rules"), dict) else options
    if not isinstance(rule_options.get("cuts"), str):
        return {}
    upper_ends = f"""
        SELECT attribute, type, high FROM {schema}.intervals JOIN {schema}.attributes USING (model, version, attribute)
        WHERE model || '@' || version = ? AND high IS NOT NULL ORDER BY intervals.position ASC
    """
    cuts = defaultdict(list)
    for name, sql_type, position in engine.run(upper_ends, [rule_options["cuts"]]):
        attribute = Attribute(name, sql_type)
        threshold = attribute.coerce(position) if attribute.domain.numeric else attribute.value_at(position)
        cuts[name].append(plain(threshold))
    return dict(cuts)


def _allow_every_kind(engine: Engine, catalog: str) -> None:
    """Remove the CHECK that allows only three kinds of model, which a file that began in format 1 has.

    DuckDB cannot drop a CHECK, so the table is created again, with the indexes and comments that the user has put on
    it. It cannot drop a table that a foreign key refers to either. Such a file keeps its CHECK, and cannot store a
    scorecard.
    """
    in_schema = f"database_name = {literal(catalog)} AND schema_name = 'induct'"
    is_models = f"{in_schema} AND table_name = 'models'"
    constraints = "FROM duckdb_constraints() WHERE"
    has_check = engine.run(f"{constraints} {is_models} AND constraint_type = 'CHECK' AND contains(expression, 'kind')")
    if not has_check or engine.run(f"{constraints} {in_schema} AND lower(referenced_table) = 'models'"):
        return
    models, backup = f"{catalog}.induct.models", f"{catalog}.induct.{engine.scratch_name()}"
    indexes = engine.run(f"SELECT sql FROM duckdb_indexes() WHERE {is_models}")
    comments = engine.run(f"""
        SELECT 'TABLE {models}', comment FROM duckdb_tables() WHERE {is_models} AND comment IS NOT NULL UNION ALL
        SELECT 'COLUMN {models}.' || column_name, comment FROM duckdb_columns()
        WHERE {is_models} AND comment IS NOT NULL
    """)
    engine.run(
        f"CREATE TABLE {backup} AS FROM {models}; DROP TABLE {models}; CREATE TABLE {models} ({_MODELS_COLUMNS})"
    )
    engine.run(f"INSERT INTO {models} FROM {backup}; DROP TABLE {backup}")
    for (index,) in indexes:
        engine.run(re.sub(r" ON \S+?\(", f" ON {models}(", index, count=1))
    for owner, comment in comments:
        engine.run(f"COMMENT ON {owner} IS {literal(comment)}")
