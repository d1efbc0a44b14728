"""HELP. Its table of statements is here; a learner's help comes from its declared options."""

import re
from collections.abc import Iterator, Mapping
from textwrap import dedent, fill, indent
from typing import NamedTuple

from inductdb.errors import Error, suggestion
from inductdb.language import nodes
from inductdb.learners.registry import DEFAULTS, METHODS, Method
from inductdb.models import plain
from inductdb.operators.context import Context, Outcome
from inductdb.operators.data import READ_OPTIONS
from inductdb.operators.exchange import EXPORT_OPTIONS

_WIDTH = 79
CLAUSE_OPTIONS: dict[str, Mapping[str, str]] = {"IMPORT": READ_OPTIONS, "EXPORT": EXPORT_OPTIONS}


class Topic(NamedTuple):
    summary: str
    syntax: str
    example: str


TOPICS = {
    "IMPORT": Topic(
        "read a file into a table: CSV, TSV, Parquet, JSON, xlsx, ARFF, KEEL, C4.5",
        "IMPORT 'file' INTO table [REPLACE] [WITH (option = value, ...)]",
        "IMPORT 'loans.csv' INTO loans WITH (missing = ['?', '-1'])",
    ),
    "SHOW ATTRIBUTES": Topic(
        "see what a learner would make of each column",
        "SHOW ATTRIBUTES FROM source roles",
        "SHOW ATTRIBUTES FROM robots IGNORE (tie)",
    ),
    "SPLIT": Topic(
        "hold out rows for testing, the same share of each class",
        "SPLIT source [TARGET column] INTO train, test\n  [HOLDOUT share] [SEED n] [REPLACE]",
        "SPLIT robots INTO seen, unseen HOLDOUT 0.3",
    ),
    "LEARN": Topic(
        "learn rules or a tree, and store them",
        """\
        LEARN RULES FROM source roles [USING learner] [AS name]
        LEARN TREE FROM source roles [USING learner] [AS name]
        LEARN learner FROM source roles [AS name]""",
        "LEARN RULES FROM robots USING hider(max_rules = 5) AS mine",
    ),
    "DISCRETIZE": Topic(
        "cut numbers and dates into intervals",
        "DISCRETIZE source roles [USING discretizer] [AS name]",
        "DISCRETIZE loans USING mdl AS bands",
    ),
    "CREATE RULES": Topic(
        "store rules that you write, counted on a source",
        """\
        CREATE RULES name FOR source roles AS
          IF condition THEN class { ELSE IF condition THEN class }
          [ELSE class | ELSE UNKNOWN]""",
        "CREATE RULES hunch FOR robots AS IF head = 'round' THEN 'good' ELSE 'bad';",
    ),
    "AQDT": Topic(
        "turn stored rules into a tree",
        """\
        AQDT model [LEF (criterion [tolerance], ...)] [MODE COMPACT | NORMAL]
          [COSTS (column = number, ...)] [WITHOUT (column, ...)]
          [PRIORS (class = share, ...)] [ON source] [MAX LEAVES n] [AS name]
        criterion: cost, disjointness, importance, distribution, dominance""",
        "AQDT mine COSTS (head = 10) AS advisor",
    ),
    "CONVERT": Topic(
        "turn rules into a tree (as AQDT does), or a tree into rules",
        "CONVERT model TO TREE clauses-of-AQDT [AS name]\nCONVERT model TO RULES [AS name]",
        "CONVERT advisor TO RULES",
    ),
    "ALTER MODEL": Topic(
        "correct a rule or a node, as a new version",
        """\
        ALTER MODEL model edit [AS name]
        edit: DROP RULE n | ADD RULE [AT n] IF condition THEN class
          | SET RULE n IF condition THEN class | SET ELSE (class | UNKNOWN)
          | PRUNE NODE n | SET NODE n THEN class | SPLIT NODE n ON test""",
        "ALTER MODEL mine ADD RULE AT 1 IF holding = 'sword' THEN 'bad'",
    ),
    "PREDICT": Topic(
        "add a model's prediction, confidence and rule to each row",
        "PREDICT source USING model [INTO table [REPLACE]]",
        "PREDICT robots USING mine INTO verdicts",
    ),
    "TEST": Topic(
        "measure models on rows whose classes are known",
        "TEST model, ... ON source [BY RULE | BY CLASS | BY CONFUSION]\n  [INTO table [REPLACE]]",
        "TEST mine ON robots BY CLASS",
    ),
    "COMPARE": Topic(
        "cross-validate learners on the same folds",
        """\
        COMPARE learner, ... ON source, ... roles [FOLDS n | FOLDS BY column]
          [REPEAT n] [SEED n] [BY FOLD] [INTO table [REPLACE]]""",
        "COMPARE hider, c45, aqdt(rules = aq) ON robots FOLDS 5",
    ),
    "APPLY": Topic(
        "replace numbers by the intervals of a discretization",
        "APPLY discretization TO source [INTO table [REPLACE]]",
        "APPLY bands TO loans",
    ),
    "SHOW MODELS": Topic("list the newest version of each model", "SHOW MODELS", "SHOW MODELS"),
    "SHOW MODEL": Topic("print a model", "SHOW MODEL model [DEPTH n]", "SHOW MODEL advisor DEPTH 1"),
    "DESCRIBE MODEL": Topic(
        "see a model's versions, lineage and options", "DESCRIBE MODEL model", "DESCRIBE MODEL mine@1"
    ),
    "EXPORT MODEL": Topic(
        "write a model as .json, .sql, .py, .js, .html, .dot or .txt",
        "EXPORT MODEL model TO 'file' [REPLACE] [WITH (option = value, ...)]",
        "EXPORT MODEL mine TO 'mine.json'",
    ),
    "IMPORT MODEL": Topic(
        "read an exported .json model", "IMPORT MODEL 'file.json' [AS name]", "IMPORT MODEL 'mine.json' AS theirs"
    ),
    "DROP MODEL": Topic(
        "remove one version, or all versions", "DROP MODEL [IF EXISTS] model", "DROP MODEL IF EXISTS mine@1"
    ),
    "HELP": Topic("show syntax, options and an example", "HELP [statement | clause | learner]", "HELP hider"),
}
_TERMS = {
    "source": "a table, a view, a 'file' or a (query)",
    "roles": "[TARGET column] [ATTRIBUTES (column, ...)] [IGNORE (column, ...)] [NOMINAL (column, ...)]",
    "model": "name, or name@version",
    "condition": "tests joined by AND, as in SQL: x > 3, x BETWEEN 1 AND 2, x - 0.5 * y <= 1, "
    "colour IN ('red', 'blue'), x IS NULL, (x > 3 OR x IS NULL)",
}


def show_help(node: nodes.Help, context: Context) -> Outcome:
    asked = " ".join(name.text for name in node.topic).upper()
    if not asked:
        pages = {"": _overview()}
    elif asked.lower() in METHODS and asked not in TOPICS:
        pages = {asked.lower(): _method_page(METHODS[asked.lower()])}
    else:
        names = [asked] if asked in TOPICS else [name for name in TOPICS if _begin_alike(name, asked)]
        names = names or [name for name, topic in TOPICS.items() if _has_clause(topic, asked)]
        pages = {name: _statement_page(name) for name in names}
    if not pages:
        hint = suggestion(asked, [*TOPICS, *METHODS]) or "; HELP alone lists the topics"
        raise Error(f'no help on "{asked.lower()}"{hint}', node.topic[0].at)
    rows = [(topic, "\n".join(page)) for topic, page in pages.items()]
    return context.table({"topic": "VARCHAR", "help": "VARCHAR"}, rows, "\n\n".join(row[1] for row in rows))


def _begin_alike(name: str, asked: str) -> bool:
    return all(one == other for one, other in zip(name.split(), asked.split(), strict=False))


def _has_clause(topic: Topic, asked: str) -> bool:
    """Whether a statement's syntax has these words, itself or in a term such as its roles."""
    syntax = " ".join([topic.syntax, *_terms(topic).values()])
    return re.search(rf"\b{re.escape(asked)}\b", syntax, re.IGNORECASE) is not None


def _terms(topic: Topic) -> dict[str, str]:
    return {term: meaning for term, meaning in _TERMS.items() if f" {term}" in topic.syntax}


def _overview() -> Iterator[str]:
    yield "Statements (any other goes to DuckDB as SQL):"
    yield from _definitions({name: topic.summary for name, topic in TOPICS.items()})
    yield from _method_list("Learners", "rules", "tree")
    yield from _method_list("Discretizers", "discretization")
    yield "\nHELP LEARN or HELP hider tells more. The knowledge base is tables: FROM induct.rules;"


def _method_list(title: str, *kinds: str) -> Iterator[str]:
    yield f"\n{title}:"
    methods = (method for method in METHODS.values() if method.kind in kinds)
    yield from _definitions(
        {each.name: each.summary + " (default)" * (each.name in DEFAULTS.values()) for each in methods}
    )


def _statement_page(name: str) -> Iterator[str]:
    topic = TOPICS[name]
    yield fill(f"{name}: {topic.summary}", _WIDTH) + "\n"
    yield indent(dedent(topic.syntax), "  ")
    if terms := _terms(topic):
        yield "\nwhere"
        yield from _definitions(terms)
    if "WITH (" in topic.syntax:
        yield "\nOptions:"
        yield from _definitions(CLAUSE_OPTIONS[name.split()[0]])
    if "learner" in topic.syntax and name != "HELP":
        yield from _method_list("Learners, each with options as in hider(rc = 0.1)", "rules", "tree")
    if "discretizer" in topic.syntax:
        yield from _method_list("Discretizers", "discretization")
    yield f"\nExample:\n  {topic.example}"


def _method_page(method: Method) -> Iterator[str]:
    yield f"{method.name}: {method.summary}\n\nOptions, with their defaults:"
    for name, option in method.options.items():
        yield f"  {name}" + ("" if option.default is None else f" = {plain(option.default)}")
        yield indent(fill(f"{option.help}: {option.allowed}", _WIDTH - 6), " " * 6)
    statement = {"rules": "LEARN RULES FROM robots", "tree": "LEARN TREE FROM robots"}.get(
        method.kind, "DISCRETIZE loans"
    )
    yield f"\nExample:\n  {statement} USING {method.name}"


def _definitions(meanings: Mapping[str, str]) -> Iterator[str]:
    width = max(map(len, meanings), default=0) + 4
    for term, meaning in meanings.items():
        yield fill(meaning, _WIDTH, initial_indent=f"  {term}".ljust(width), subsequent_indent=" " * width)
