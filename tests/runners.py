"""Each way to run a model, as a function from a stored model and the table `probes` to its predictions."""

import json
import math
import os
import runpy
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import contextmanager
from datetime import date, time
from decimal import Decimal
from functools import cache
from pathlib import Path

import duckdb
import pytest
from support import column, program

from inductdb.language.tokens import significant
from inductdb.models import quoted

QUICK_JAVA = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]


def probes(db):
    result = db.execute("FROM probes ORDER BY n")
    return [dict(zip(result.columns, row, strict=True)) for row in result.rows]


def close_to(risks):
    """Each system has its own power function."""
    return [None if risk is None else pytest.approx(risk, rel=0, abs=1e-12) for risk in risks]


def exported(db, model, file, options=""):
    db.execute(f"EXPORT MODEL {model} TO '{file}' REPLACE {options}")
    return Path(file).read_text(encoding="utf-8")


def scoring(db, model, dialect, name="prediction"):
    sql = exported(db, model, "m.sql", f"WITH (dialect = {dialect}, table = probes, explain = {name != 'prediction'})")
    return f"SELECT {name} FROM (\n{sql}) AS scored ORDER BY n"


def by_predict(db, model, name="prediction"):
    return column(db, f"SELECT {name} FROM (PREDICT probes USING {model}) ORDER BY n")


def by_scalar_macro(db, model):
    return column(db, f"SELECT predict.{model}(p) FROM probes p ORDER BY n")


def by_table_macro(db, model):
    return column(db, f"SELECT prediction FROM predict.{model}(probes) ORDER BY n")


def by_text(db, model, roles, source="training"):
    if db.model(model).kind == "tree":
        db.execute(f"CONVERT {model} TO RULES AS flat")
        model = "flat"
    kind = db.model(model).kind
    db.execute(f"CREATE {kind} retyped FOR {source} {roles} AS\n{exported(db, model, 'm.txt')}")
    return by_predict(db, "retyped")


def by_json(db, model):
    exported(db, model, "m.json")
    db.execute("IMPORT MODEL 'm.json' AS imported")
    # The comments may differ, since an export withholds the mean of a rule with very few rows.
    imported, original = ([token.text for token in significant(str(db.model(name)))] for name in ("imported", model))
    assert imported == original
    return by_predict(db, "imported")


def by_python(db, model, function="predict"):
    exported(db, model, "m.py")
    return list(map(runpy.run_path("m.py")[function], probes(db)))


def by_node(db, model, function="predict"):
    exported(db, model, "m.js")
    Path("package.json").write_text('{"type": "module"}')
    rows = (", ".join(f"[{json.dumps(key)}]: {_js(value)}" for key, value in row.items()) for row in probes(db))
    listed = ", ".join(f"{{{row}}}" for row in rows)
    script = f'import * as m from "./m.js"; console.log(JSON.stringify([{listed}].map(m.{function})))'
    Path("run.js").write_text(script)
    return json.loads(subprocess.run([program("node"), "run.js"], stdout=subprocess.PIPE, check=True).stdout)


def _js(value):
    if type(value) is int and abs(value) >= 2**53:
        return f"{value}n"
    return json.dumps(float(value) if isinstance(value, Decimal) else value, default=str)


def by_duckdb(db, model, name="prediction"):
    db.execute("COPY probes TO 'probes.parquet'")
    with duckdb.connect() as other:
        other.execute("CREATE TABLE probes AS FROM 'probes.parquet'")
        return [label for (label,) in other.execute(scoring(db, model, "duckdb", name)).fetchall()]


def by_sqlite(db, model, name="prediction"):
    rows = probes(db)
    other = sqlite3.connect(":memory:")
    other.execute(f"CREATE TABLE probes ({', '.join(map(quoted, rows[0]))})")
    other.executemany(
        f"INSERT INTO probes VALUES ({', '.join('?' * len(rows[0]))})", [list(map(_lite, row.values())) for row in rows]
    )
    labels = [label for (label,) in other.execute(scoring(db, model, "sqlite", name))]
    other.close()
    return [each and json.loads(each) for each in labels] if name == "reasons" else labels


def _lite(value):
    return str(value) if isinstance(value, date | time) else float(value) if isinstance(value, Decimal) else value


def by_postgres(db, model, name="prediction", *, psql):
    types = {"DOUBLE": "float8", "FLOAT": "float4"}
    described = db.execute("DESCRIBE probes").rows
    columns = ", ".join(f"{quoted(name)} {types.get(kind, kind)}" for name, kind, *_ in described)
    db.execute("COPY probes TO 'probes.csv' (HEADER false)")
    Path("run.sql").write_text(
        f"CREATE TEMP TABLE probes ({columns});\n\\copy probes FROM 'probes.csv' CSV\n"
        f"SELECT json_agg({name}) FROM ({scoring(db, model, 'postgres', name)}) AS labels;",
        encoding="utf-8",
    )
    return json.loads(subprocess.run([*psql, "-f", "run.sql"], stdout=subprocess.PIPE, check=True).stdout)


@cache
def _java():
    """One virtual machine for all tests, in a process of its own that ends with this one."""
    from jpmml_evaluator import _classpath
    from jpmml_evaluator.py4j import Py4JBackend
    from py4j.java_gateway import JavaGateway

    gateway = JavaGateway.launch_gateway(
        classpath=os.pathsep.join(_classpath([])), java_path=program("java"), javaopts=QUICK_JAVA, die_on_exit=True
    )
    return Py4JBackend(gateway), gateway.jvm.org.jpmml.model.JAXBUtil.getSchema().newValidator()


def pmml_results(db, model, rows):
    """The outputs for some rows, by name. JPMML and pypmml must give the same."""
    results, others = jpmml_results(db, model, rows), pypmml_results(db, model, rows)
    for name, found in others.items():
        is_risk = name == "prediction" and "points" in others
        assert found == (close_to(results[name]) if is_risk else results[name]), name
    return results


def pypmml_results(db, model, rows):
    from pypmml import Model, PMMLContext

    # Py4J's gateway listens on loopback, and ends with this process.
    PMMLContext.getOrCreate(java_opts=QUICK_JAVA, java_path=program("java"))
    evaluator = Model.fromString(exported(db, model, "m.pmml"))
    records = [{name: _json(_xml(value)) for name, value in row.items()} for row in rows]
    results = json.loads(evaluator.predict(json.dumps(records)))
    return {name: [each[name] for each in results] for name in evaluator.outputNames}


def _json(value):
    """JSON has no infinity or NaN, so these go as text."""
    return json.dumps(value) if isinstance(value, float) and not math.isfinite(value) else value


def jpmml_results(db, model, rows):
    """The file must be valid against the schema."""
    from jpmml_evaluator import PythonEvaluatorUtil, make_evaluator

    backend, validator = _java()
    exported(db, model, "m.pmml")
    path = Path("m.pmml").resolve()
    validator.validate(backend.newObject("javax.xml.transform.stream.StreamSource", path.as_uri()))
    evaluator = make_evaluator(path, backend).javaEvaluator
    cells = {"columns": list(rows[0]), "data": [[_xml(row[name]) for row in rows] for name in rows[0]]}
    results = PythonEvaluatorUtil.evaluateAll(backend, evaluator, cells, None, 1)
    if errors := [each for each in results["errors"] or () if each]:
        raise ValueError(errors[0])
    return dict(zip(results["columns"], results["data"], strict=True))


def _xml(value):
    return value.isoformat() if isinstance(value, date | time) else _lite(value)


def by_pmml(db, model):
    """All the columns that PREDICT adds, by name."""
    results = pmml_results(db, model, probes(db))
    if "rule" in results:
        return results | {"rule": [each and int(each) for each in results["rule"]]}
    ranks = zip(*(results[f"reason_{rank}"] for rank in range(1, 5)), strict=True)
    reasons = [[int(code) for code in codes if code] for codes in ranks]
    return results | {
        "reasons": [None if points is None else own for points, own in zip(results["points"], reasons, strict=True)]
    }


@contextmanager
def postgres_server():
    """Starts a server of its own on loopback, and gives the command line of a client."""
    initdb, control, psql = map(program, ("initdb", "pg_ctl", "psql"))
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
        if user:
            shutil.chown(folder, user)

        def run(*command):
            subprocess.run(
                [*command, "-D", f"{folder}/data"], check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL
            )

        run(initdb, "-A", "trust", "-U", "tester", "-E", "UTF8", "--no-locale", "--no-sync")
        run(control, "start", "-l", f"{folder}/log", "-o", f"-h 127.0.0.1 -p {port} -k {folder}")
        try:
            address = f"host=127.0.0.1 port={port} user=tester dbname=postgres client_encoding=UTF8"
            yield [psql, "-XAtq", "-v", "ON_ERROR_STOP=1", address]
        finally:
            run(control, "stop", "-m", "immediate")
