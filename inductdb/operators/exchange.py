"""EXPORT MODEL and IMPORT MODEL. sqlglot and jinja2 are imported only for the formats that need them."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from inductdb.compilers.attributional import attributional_text
from inductdb.compilers.dot import graph
from inductdb.compilers.heading import heading
from inductdb.compilers.javascript import JavaScript
from inductdb.compilers.python import Python
from inductdb.compilers.text import model_text
from inductdb.errors import Error, placed
from inductdb.language import nodes
from inductdb.learners.options import Option
from inductdb.models import Classifier, Stored
from inductdb.operators.calls import settings_of, simple_value
from inductdb.operators.context import Context, Outcome
from inductdb.operators.storing import store
from inductdb.storage.open_files import require_no_database
from inductdb.storage.portable import from_json, to_json, write_whole
from inductdb.wording import listed

Settings = dict[str, nodes.Setting]
EXPORT_OPTIONS = {
    "dialect": "of .sql: duckdb (default), postgres, sqlite or spark",
    "table": "that .sql reads; by default the model's source",
    "test": "the table that .html measures the model on; by default its source",
    "notation": "of .txt: rules (default) or attributional",
}


class _Format(NamedTuple):
    write: Callable[[Stored, Settings, Context], str]
    options: tuple[str, ...] = ()
    needs_classifier: bool = True


def _text(stored: Stored, settings: Settings, context: Context) -> str:
    text = model_text(stored.model)
    if _word(settings, "notation", ("rules", "attributional")) == "attributional":
        if not isinstance(stored.model, Classifier):
            raise Error("the attributional notation is for rules and trees", settings["notation"].at)
        text = attributional_text(stored.model)
    return "\n".join([*heading(stored, "--"), text, ""])


def _sql(stored: Stored, settings: Settings, context: Context) -> str:
    from inductdb.compilers.dialects import DIALECTS
    from inductdb.operators.deployment import scoring_query

    return scoring_query(stored, _word(settings, "dialect", DIALECTS), _table(settings, "table"), context)


def _html(stored: Stored, settings: Settings, context: Context) -> str:
    from inductdb.operators.report import report

    return report(stored, _table(settings, "test"), context)


_FORMATS = {
    ".json": _Format(lambda stored, *_: to_json(stored), needs_classifier=False),
    ".sql": _Format(_sql, ("dialect", "table")),
    ".py": _Format(lambda stored, *_: Python(stored).text()),
    ".js": _Format(lambda stored, *_: JavaScript(stored).text()),
    ".mjs": _Format(lambda stored, *_: JavaScript(stored).text()),
    ".html": _Format(_html, ("test",), needs_classifier=False),
    ".dot": _Format(lambda stored, *_: graph(stored)),
    ".txt": _Format(_text, ("notation",), needs_classifier=False),
}


def _word(settings: Settings, name: str, words: tuple[str, ...]) -> str:
    if name not in settings:
        return words[0]
    with placed(settings[name].at):
        return str(Option(words[0], "", words=words).checked(name, simple_value(settings[name])))


def _table(settings: Settings, name: str) -> nodes.Table | None:
    if (setting := settings.get(name)) is None or isinstance(setting.value, nodes.Table):
        return setting and setting.value  # type: ignore[return-value]
    if not isinstance(text := simple_value(setting), str) or not text:
        raise Error(f"{name} must name a table", setting.at)
    return nodes.Table(tuple(text.split(".")) if isinstance(setting.value, nodes.Literal) else (text,), setting.at)


def export_model(node: nodes.ExportModel, context: Context) -> Outcome:
    stored, path = context.load(node.model), Path(node.file.path).expanduser()
    extension, is_classifier = path.suffix.lower(), isinstance(stored.model, Classifier)
    fitting = [name for name, each in _FORMATS.items() if is_classifier or not each.needs_classifier]
    if extension not in fitting:
        what = "a model" if is_classifier else "a discretization"
        raise Error(f"the extension says how to export {what}: end the name in {listed(fitting, 'or')}", node.file.at)
    settings = settings_of(node.settings, dict.fromkeys(_FORMATS[extension].options), f"EXPORT to {extension}")
    try:
        require_no_database(context.engine, path)
    except Error as error:
        raise Error(f"cannot write {node.file}: {error.message}", node.file.at) from None
    try:
        if path.exists() and not node.replace:
            raise Error(f"{node.file} already exists; add REPLACE to overwrite it", node.file.at)
        write_whole(path.resolve(), _FORMATS[extension].write(stored, settings, context))
    except OSError as failure:
        raise Error(f"cannot write {node.file}: {str(failure.strerror).lower()}", node.file.at) from None
    columns = {"model": "VARCHAR", "version": "INTEGER", "file": "VARCHAR"}
    return context.table(columns, [(stored.name, stored.version, path)], f"wrote {stored} to {path}")


def import_model(node: nodes.ImportModel, context: Context) -> Outcome:
    context.require_writable()
    try:
        path = Path(node.file.path).expanduser()
        require_no_database(context.engine, path)
        stored = from_json(path.read_bytes())
    except (OSError, Error) as failure:
        cause = str(failure.strerror).lower() if isinstance(failure, OSError) else failure.message
        raise Error(f"cannot import {node.file}: {cause}", node.file.at) from None
    return store(node.alias.text if node.alias else stored.name, stored.model, stored.provenance, context)
