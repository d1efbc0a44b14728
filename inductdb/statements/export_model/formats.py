"""The exporter and the options for each file extension.

Some imports are inside functions, so that sqlglot and jinja2 are loaded only for the formats that need them.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from inductdb.binding.context import Context
from inductdb.binding.settings import simple_value
from inductdb.errors import Error, errors_at
from inductdb.exporters import bin_tables
from inductdb.exporters.dot import graph
from inductdb.exporters.heading import heading
from inductdb.exporters.javascript import JavaScript
from inductdb.exporters.pmml import leaves_without_confidence, scorecard, tree_model
from inductdb.exporters.programs import Program
from inductdb.exporters.python import Python
from inductdb.exporters.rulesets import NOTATIONS, as_text, rulesets
from inductdb.language import nodes
from inductdb.learners.options import Option
from inductdb.models import FirstMatch, Model, Predictor, Scorecard, Stored
from inductdb.storage.model_json import to_json
from inductdb.wording import listed

P = TypeVar("P", bound=Predictor)
Settings = dict[str, nodes.Setting]


class Format(NamedTuple):
    """How models of the kind `takes` are written to a file with some extension."""

    extension: str
    takes: type[Model]
    write: Callable[[Stored[Any], Settings, Context], str]
    options: tuple[str, ...] = ()


def _write_text(stored: Stored[Model], settings: Settings, context: Context) -> str:
    with errors_at(settings["notation"].at if settings else None):
        notation, text = _word_option(settings, "notation"), stored.model.text()
        if notation in NOTATIONS:
            text = as_text(rulesets(stored.as_kind(FirstMatch).model, notation), notation)
        elif notation == bin_tables.NOTATION:
            text = bin_tables.as_text(stored.as_kind(Scorecard).model)
    return "\n".join([*heading(stored, "--"), text, ""])


def _write_csv(stored: Stored[Scorecard], settings: Settings, context: Context) -> str:
    if settings and _word_option(settings, "notation") != bin_tables.NOTATION:
        raise Error("a .csv file holds the table of bins, so its notation is bins", settings["notation"].at)
    card = stored.model
    if left_out := [*bin_tables.opening_lines(card), *card.form.closing]:
        context.notice(f"the file holds only the table, and does not say {listed(left_out, 'or')}")
    if card.form.multiplies:
        context.notice("the card multiplies, so the file's points are factors, and must not be added")
    return bin_tables.as_csv(card)


def _write_rules_sql(stored: Stored[FirstMatch], settings: Settings, context: Context) -> str:
    from inductdb.exporters.dialects import first_match

    return _write_sql(stored, first_match, settings, context)


def _write_card_sql(stored: Stored[Scorecard], settings: Settings, context: Context) -> str:
    from inductdb.exporters.dialects import sum_of_points

    return _write_sql(stored, sum_of_points, settings, context)


def _write_sql(
    stored: Stored[P], to_columns: Callable[[P, str], dict[str, str]], settings: Settings, context: Context
) -> str:
    from inductdb.statements.export_model.scoring_sql import scoring_query

    dialect = _word_option(settings, "dialect")
    columns = to_columns(stored.model, dialect)
    if not boolean_option(settings, "explain"):
        columns = {"prediction": columns["prediction"]}
    return scoring_query(stored, dialect, _table_option(settings, "table"), columns, context)


def _write_rules_pmml(stored: Stored[FirstMatch], settings: Settings, context: Context) -> str:
    document = tree_model(stored)
    if lacking := leaves_without_confidence(stored.model):
        context.notice(
            f"the PMML has no confidence, since it cannot say that {stored.model.part} {lacking[0]}, "
            "with no training rows, has none"
        )
    return document


def _write_predictor_page(stored: Stored[Predictor], settings: Settings, context: Context) -> str:
    from inductdb.statements.export_model.html_report import predictor_page

    return predictor_page(stored, _table_option(settings, "test"), _columns_option(settings, "by"), context)


def _write_discretization_page(stored: Stored[Model], settings: Settings, context: Context) -> str:
    from inductdb.statements.export_model.html_report import discretization_page

    return discretization_page(stored, _table_option(settings, "test"), context)


def _program_formats(extension: str, language: type[Program]) -> list[Format]:
    return [
        Format(extension, FirstMatch, lambda stored, *_: language(stored).first_match_source(stored.model)),
        Format(extension, Scorecard, lambda stored, *_: language(stored).scorecard_source(stored.model)),
    ]


_SQL_OPTIONS = "dialect", "table", "explain"
# A model is written in the first format that has the file's extension and takes its kind.
FORMATS = [
    Format(".json", Model, lambda stored, *_: to_json(stored)),
    Format(".sql", FirstMatch, _write_rules_sql, _SQL_OPTIONS),
    Format(".sql", Scorecard, _write_card_sql, _SQL_OPTIONS),
    *_program_formats(".py", Python),
    *_program_formats(".js", JavaScript),
    *_program_formats(".mjs", JavaScript),
    Format(".pmml", FirstMatch, _write_rules_pmml),
    Format(".pmml", Scorecard, lambda stored, *_: scorecard(stored)),
    Format(".html", Predictor, _write_predictor_page, ("test", "by")),
    Format(".html", Model, _write_discretization_page, ("test",)),
    Format(".dot", FirstMatch, lambda stored, *_: graph(stored)),
    Format(".txt", Model, _write_text, ("notation",)),
    Format(".csv", Scorecard, _write_csv, ("notation",)),
]


OPTIONS = {
    "dialect": "of .sql: duckdb (default), postgres, sqlite or spark",
    "table": "or view that .sql reads; required unless the model's source is one",
    "explain": "TRUE gives .sql the other columns of PREDICT too",
    "test": "the table that .html measures the model on; by default its source",
    "by": "the columns whose groups .html shows, as in ['sex', 'region']",
    "notation": "of .txt: rules (default), attributional, english or bins; of .csv: bins",
}
# The values that each of these options takes. The first is the default.
WORDS = {
    "dialect": ("duckdb", "postgres", "sqlite", "spark"),
    "explain": ("FALSE", "TRUE"),
    "notation": ("rules", *NOTATIONS, bin_tables.NOTATION),
}


def _word_option(settings: Settings, name: str) -> str:
    words = WORDS[name]
    if name not in settings:
        return words[0]
    with errors_at(settings[name].at):
        return str(Option(words[0], "", words=words).validate(name, simple_value(settings[name])))


def boolean_option(settings: Settings, name: str) -> bool:
    if name not in settings:
        return False
    with errors_at(settings[name].at):
        return bool(Option(False, "", truth=True).validate(name, simple_value(settings[name])))


def _table_option(settings: Settings, name: str) -> nodes.Table | None:
    """Return the table that an option names. Text in quotes is split at its dots, as in 'schema.table'."""
    if (setting := settings.get(name)) is None:
        return None
    if isinstance(setting.value, nodes.Table):
        return setting.value
    if not isinstance(text := simple_value(setting), str) or not text:
        raise Error(f"{name} must name a table", setting.at)
    return nodes.Table(tuple(text.split(".")) if isinstance(setting.value, nodes.Literal) else (text,), setting.at)


def _columns_option(settings: Settings, name: str) -> list[nodes.Name]:
    """Return the columns that an option lists as text. One column needs no list."""
    if (setting := settings.get(name)) is None:
        return []
    values = [item.value for item in setting.value] if isinstance(setting.value, list) else [simple_value(setting)]
    if not all(isinstance(value, str) for value in values):
        raise Error(f"{name} takes the names of columns, as in {name} = ['sex', 'region']", setting.at)
    return [nodes.Name(str(value), setting.at) for value in values]
