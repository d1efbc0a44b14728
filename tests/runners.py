"""The ways to run a model, for tests that check that they all agree.

Each `by_...` function takes a database and the name of a stored model. It runs the model, in one of its forms, on the
table `probes`, and returns the predictions in the order of that table's column n. Some can return another of PREDICT's
columns, such as `rule` or `reasons`.
"""

import json
import math
import os
import runpy
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from datetime import date, time
from decimal import Decimal
from functools import cache
from pathlib import Path

import duckdb
import pytest
from support import HANG_SECONDS, column, program

from inductdb.language.tokens import significant
from inductdb.sql_text import quoted

# The virtual machines do little work, so these options favour a quick start over fast code.
JAVA_OPTIONS = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
MAX_REASONS = 4


def probes(db):
    """Return the rows of the table `probes` as dictionaries."""
    result = db.execute("FROM probes ORDER BY n")
    return [dict(zip(result.columns, row, strict=True)) for row in result.rows]


def close_to(numbers):
    """Return a list that equals the numbers up to rounding, since each system has its own power function."""
    return [None if number is None else pytest.approx(number, rel=1e-13, abs=1e-12) for number in numbers]


def exported(db, model, file, options=""):
    """Export a model to a file, and return the file's text."""
    db.execute(f"EXPORT MODEL {model} TO '{file}' REPLACE {options}")
    return Path(file).read_text(encoding="utf-8")


def scoring(db, model, dialect, output="prediction"):
    """Return a query in a dialect of SQL that gives one of the model's outputs for each of the probes."""
    explain = output != "prediction"
    sql = exported(db, model, "m.sql", f"WITH (dialect = {dialect}, table = probes, explain = {explain})")
    return f"SELECT {output} FROM (\n{sql}) AS scored ORDER BY n"


# Inside inductdb


def by_predict(db, model, output="prediction"):
    return column(db, f"SELECT {output} FROM (PREDICT probes USING {model}) ORDER BY n")


def by_scalar_macro(db, model):
    return column(db, f"SELECT predict.{model}(p) FROM probes p ORDER BY n")


def by_table_macro(db, model):
    return column(db, f"SELECT prediction FROM predict.{model}(probes) ORDER BY n")


def by_text(db, model, roles, source="training"):
    """Create a model from the exported text, and predict with it. A tree cannot be typed in, so it goes as rules."""
    kind = db.model(model).kind
    if kind == "tree":
        db.execute(f"CONVERT {model} TO RULES AS flat")
        model, kind = "flat", "rules"
    db.execute(f"CREATE {kind} retyped FOR {source} {roles} AS\n{exported(db, model, 'm.txt')}")
    return by_predict(db, "retyped")


def by_json(db, model):
    """Export the model and import it again, check that it prints the same, and predict with the copy."""
    exported(db, model, "m.json")
    db.execute("IMPORT MODEL 'm.json' AS imported")
    # The comments may differ, since an export withholds the mean of a rule with very few rows.
    assert _words_outside_comments(db.model("imported")) == _words_outside_comments(db.model(model))
    return by_predict(db, "imported")


def _words_outside_comments(model):
    return [token.text for token in significant(str(model))]


# As exported code


def by_python(db, model, function="predict"):
    exported(db, model, "m.py")
    predict = runpy.run_path("m.py")[function]
    return [predict(row) for row in probes(db)]


def by_node(db, model, function="predict"):
    exported(db, model, "m.js")
    Path("package.json").write_text('{"type": "module"}')
    rows = ", ".join(map(_javascript_object, probes(db)))
    Path("run.js").write_text(f'import * as m from "./m.js"; console.log(JSON.stringify([{rows}].map(m.{function})))')
    return json.loads(subprocess.check_output([program("node"), "run.js"]))


def _javascript_object(row):
    # A key in brackets is an ordinary property even if it is "__proto__".
    properties = (f"[{json.dumps(name)}]: {_javascript_value(value)}" for name, value in row.items())
    return "{" + ", ".join(properties) + "}"


def _javascript_value(value):
    if type(value) is int and abs(value) >= 2**53:
        return f"{value}n"  # a BigInt, since a Number would round it
    if isinstance(value, Decimal):
        value = float(value)
    return json.dumps(value, default=str)


# As exported SQL


def by_duckdb(db, model, output="prediction"):
    db.execute("COPY probes TO 'probes.parquet'")
    with duckdb.connect() as connection:
        connection.execute("CREATE TABLE probes AS FROM 'probes.parquet'")
        return [value for (value,) in connection.execute(scoring(db, model, "duckdb", output)).fetchall()]


def by_sqlite(db, model, output="prediction"):
    rows = probes(db)
    names = list(rows[0])
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(f"CREATE TABLE probes ({', '.join(map(quoted, names))})")
        insert = f"INSERT INTO probes VALUES ({', '.join('?' for _ in names)})"
        connection.executemany(insert, [[_sqlite_value(row[name]) for name in names] for row in rows])
        values = [value for (value,) in connection.execute(scoring(db, model, "sqlite", output))]
    if output == "reasons":  # SQLite has no lists, so they come as JSON
        return [None if value is None else json.loads(value) for value in values]
    return values


def _sqlite_value(value):
    if isinstance(value, date | time):
        return str(value)
    return float(value) if isinstance(value, Decimal) else value


def by_postgres(db, model, output="prediction", *, psql):
    """`psql` is the command line of a client, as the fixture of that name gives it."""
    postgres_types = {"DOUBLE": "float8", "FLOAT": "float4"}
    columns = [
        f"{quoted(name)} {postgres_types.get(sql_type, sql_type)}"
        for name, sql_type, *_ in db.execute("DESCRIBE probes").rows
    ]
    db.execute("COPY probes TO 'probes.csv' (HEADER false)")
    script = [
        f"CREATE TEMP TABLE probes ({', '.join(columns)});",
        "\\copy probes FROM 'probes.csv' CSV",
        f"SELECT json_agg({output}) FROM ({scoring(db, model, 'postgres', output)}) AS outputs;",
    ]
    Path("run.sql").write_text("\n".join(script), encoding="utf-8")
    return json.loads(subprocess.check_output([*psql, "-f", "run.sql"]))


@contextmanager
def postgres_server():
    """Start a PostgreSQL server on loopback with its files in a temporary folder, and yield a client's command line."""
    initdb, pg_ctl, psql = map(program, ("initdb", "pg_ctl", "psql"))
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        free_port = placeholder.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
        if user:
            shutil.chown(folder, user)

        def run(*command):
            subprocess.run(
                [*command, "-D", f"{folder}/data"], check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL
            )

        run(initdb, "-A", "trust", "-U", "tester", "-E", "UTF8", "--no-locale", "--no-sync")
        server_options = f"-h 127.0.0.1 -p {free_port} -k {folder}"
        run(pg_ctl, "start", f"--timeout={HANG_SECONDS}", "-l", f"{folder}/log", "-o", server_options)
        try:
            address = f"host=127.0.0.1 port={free_port} user=tester dbname=postgres client_encoding=UTF8"
            yield [psql, "-XAtq", "-v", "ON_ERROR_STOP=1", address]
        finally:
            run(pg_ctl, "stop", f"--timeout={HANG_SECONDS}", "-m", "immediate")


# As PMML, in two independent evaluators


def by_pmml(db, model):
    """Return all the columns that PREDICT adds, as a dictionary of lists."""
    results = pmml_results(db, model, probes(db))
    if "rule" in results:
        return results | {"rule": [None if rule is None else int(rule) for rule in results["rule"]]}
    # PMML gives a scorecard's reasons as one column for each rank.
    reasons = []
    for index, points in enumerate(results["points"]):
        codes = [results[f"reason_{rank}"][index] for rank in range(1, MAX_REASONS + 1)]
        reasons.append(None if points is None else [code for code in codes if code])
    return results | {"reasons": reasons}


def pmml_results(db, model, rows):
    """Return the outputs for some rows as a dictionary of lists, and check that JPMML and pypmml give the same."""
    exported(db, model, "m.pmml")
    by_jpmml, by_pypmml = _run_jpmml("m.pmml", rows), _run_pypmml("m.pmml", rows)
    is_scorecard = "points" in by_pypmml
    for name, values in by_pypmml.items():
        expected = close_to(by_jpmml[name]) if is_scorecard and name in ("prediction", "points") else by_jpmml[name]
        assert values == expected, name
    return by_jpmml


def jpmml_results(db, model, rows):
    exported(db, model, "m.pmml")
    return _run_jpmml("m.pmml", rows)


def pypmml_results(db, model, rows):
    exported(db, model, "m.pmml")
    return _run_pypmml("m.pmml", rows)


def _run_jpmml(file, rows):
    """Validate a file against PMML's schema, and evaluate it. A row that JPMML refuses raises ValueError."""
    from jpmml_evaluator import PythonEvaluatorUtil, make_evaluator

    backend, validator = _start_jpmml()
    path = Path(file).resolve()
    validator.validate(backend.newObject("javax.xml.transform.stream.StreamSource", path.as_uri()))
    evaluator = make_evaluator(path, backend).javaEvaluator
    names = list(rows[0])
    inputs = {"columns": names, "data": [[_pmml_value(row[name]) for row in rows] for name in names]}
    results = PythonEvaluatorUtil.evaluateAll(backend, evaluator, inputs, None, 1)
    if errors := [error for error in results["errors"] or () if error]:
        raise ValueError(errors[0])
    return dict(zip(results["columns"], results["data"], strict=True))


@cache
def _start_jpmml():
    """Return JPMML's backend and a validator of the schema. Their virtual machine ends with this process."""
    from jpmml_evaluator import _classpath
    from jpmml_evaluator.py4j import Py4JBackend
    from py4j.java_gateway import JavaGateway

    gateway = JavaGateway.launch_gateway(
        classpath=os.pathsep.join(_classpath([])), java_path=program("java"), javaopts=JAVA_OPTIONS, die_on_exit=True
    )
    return Py4JBackend(gateway), gateway.jvm.org.jpmml.model.JAXBUtil.getSchema().newValidator()


def _run_pypmml(file, rows):
    from pypmml import Model, PMMLContext

    # Py4J's gateway listens on loopback, and ends with this process.
    PMMLContext.getOrCreate(java_opts=JAVA_OPTIONS, java_path=program("java"))
    evaluator = Model.fromString(Path(file).read_text(encoding="utf-8"))
    records = [{name: _json_value(_pmml_value(value)) for name, value in row.items()} for row in rows]
    results = json.loads(evaluator.predict(json.dumps(records)))
    return {name: [result[name] for result in results] for name in evaluator.outputNames}


def _pmml_value(value):
    if isinstance(value, date | time):
        return value.isoformat()
    return float(value) if isinstance(value, Decimal) else value


def _json_value(value):
    """Return infinities and NaN as text, since JSON has no such numbers."""
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)
    return value
