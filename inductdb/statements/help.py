"""HELP shows a page about a statement, a clause, a learner or an option.

A statement's page is made from its declaration, and a learner's from its options.
"""

import re
from collections.abc import Iterator, Mapping
from textwrap import dedent, fill, indent

from inductdb.binding.context import Context, Outcome
from inductdb.errors import Error, suggestion
from inductdb.language import nodes
from inductdb.language.topics import Topic
from inductdb.learners.registry import METHODS, Method, methods_for
from inductdb.models import Discretization, Model, Predictor
from inductdb.sql_text import plain
from inductdb.statements.declaration import Statement

_WIDTH = 79
_TERMS = {
    "source": "a table, a view, a 'file' or a (query)",
    "roles": "[TARGET column [RISK value [DURATION column [HORIZON n]]] | QUANTITY column [PER column]] "
    "[WEIGHTED BY column] [ATTRIBUTES (column, ...)] [IGNORE (column, ...)] "
    "[NOMINAL (column, ...)] [ORDERED (column [(value, ...)], ...)] "
    "[MONOTONE (column UP | DOWN, ...)] [SPECIAL (column = code | column IN (code, ...), ...)] "
    "[KEY (column, ...)] [ASOF column] [RELATED (link, ...)]",
    "link": "table [AS name] [OF link] [USING (column, ...) | ON (column = column, ...)] "
    "[TIME column | TIME NONE] [IGNORE (column, ...)]",
    "aggregate": "function(link[.column] [WHERE column = value] [WITHIN n HOURS | DAYS]), where function is count, "
    "count_distinct, share, sum, avg, min, max, last, days_since_first or days_since_last",
    "answer": "a class, or the number that estimates a risk or a quantity",
    "line": "of a scorecard: IF condition THEN ADD number, or ADD number PER column FROM a TO b "
    "[EXCEPT (code, ...)]; a card that multiplies has TIMES in place of ADD",
    "model": "name, name@version, name@approved or name@latest",
    "condition": "tests joined by AND, as in SQL: x > 3, x BETWEEN 1 AND 2, x - 0.5 * y <= 1, "
    "colour IN ('red', 'blue'), x IS NULL, (x > 3 OR x IS NULL)",
}
CLAUSES = {
    "RISK": "TARGET status RISK 'bad' asks how likely that value is; TEST ... RISK 'bad' ranks by a model of classes",
    "QUANTITY": "QUANTITY price asks how much; each rule gives the mean of its rows",
    "FIDELITY": "AQDT m FIDELITY 0.99 gives the smallest tree found that agrees with the rules on 99% of the rows",
    "COSTS": "AQDT tests the cheapest attribute that the rules need first, however little cheaper it is, which can "
    "give a much larger tree; LEF (cost 0.5) lets any within half of the least cost compete",
    "REASONS": "PREDICT with a scorecard names up to four attributes, ranked by how much worse the row does than in "
    "that attribute's best bin; a line on several columns is shared equally among them",
    "ORDERED": "ORDERED (grade) makes tests on it ranges. Codes such as A to G and an ENUM have an order; "
    "words need a list, as in ORDERED (level ('low', 'medium', 'high'))",
    "REQUIRES": "REQUIRES (income, age) as the first line of a model leaves a row without an answer (NULL) if it "
    "lacks one of these values; anneal and points write it for tested columns that were never missing in training",
    "LATEST": "name@latest is the newest version. In PREDICT, and in EXPORT to SQL, code or PMML, a bare name is the "
    "approved version if there is one",
    "PROBABILITIES": "PREDICT source USING model PROBABILITIES adds a MAP from each class to its probability",
    "FORCE": "DROP MODEL name FORCE also drops the approved version, which the macros run",
    "VARIABLES": "SET VARIABLE n = 3 makes $n, which may stand for a table, file, column, model, learner or value",
    "MONOTONE": "under MONOTONE (debt UP, income DOWN) an estimate never falls as debt grows, nor rises with income",
    "WEIGHTED BY": "WEIGHTED BY w gives each row a sampling weight, of which only the ratios matter. Rates, means and "
    "measures are weighted, and rows are still counted one by one. TEST uses the model's column if its source has it",
    "PER": "QUANTITY claims PER years predicts the claims in one year, so new rows need no exposure. In a scorecard, "
    "ADD 2 PER age FROM 20 TO 60 is a slope, which adds 2 for each year past 20, up to 60",
    "DURATION": "TARGET dead RISK 1 DURATION days asks for the chance of that event within a horizon. A row without "
    "the event was only watched for that long",
    "HORIZON": "DURATION days HORIZON 365 asks for the chance of the event within 365 days; the default is a round "
    "number near the median duration",
    "SPECIAL": "SPECIAL (score = -9, income IN (9998, 9999)) names codes that are no amounts, which stand outside "
    "ranges, slopes and MONOTONE. Plain cases are found without it, and SPECIAL () turns that off",
    "KEY": "KEY (customer_id) names the entity that a row is about. It is never an attribute, and SPLIT and all folds "
    "keep its rows together",
    "ASOF": "ASOF as_of names each row's date. The row sees only the related rows before it, and other dates are "
    "tested as ages, by days_since(column)",
    "RELATED": "RELATED (customers, orders, lines OF orders USING (order_id)) learns from those tables too, through "
    "terms such as customers.country and count(orders WITHIN 90 DAYS)",
    "WITHIN": "count(orders WITHIN 90 DAYS) looks back from the as-of date; the OUTCOME of SNAPSHOTS looks forward",
    "TIMES": "in a scorecard of a quantity, IF age <= 25 THEN TIMES 1.8 multiplies the prediction, and TIMES 0.97 PER "
    "years FROM 0 TO 20 does so for each year. A card adds or multiplies, and points(form = add | times) chooses",
    "AT LEAST": "AT LEAST 0 as the last line of a scorecard that adds up a quantity is a floor on the sum",
    "SCALE": "SCALE 600 AT ODDS 50 PDO 20 before START gives a scorecard of a risk a lender's points: at 600 the odds "
    "against the risk are 50 to 1, and 20 more double them. points(score = 600, odds = 50, pdo = 20) learns one",
    "EXCEPT": "ADD 2 PER age FROM 20 TO 60 EXCEPT (999) is a slope that gives no points for the special code 999",
    "NOTATION BINS": "SHOW MODEL card NOTATION bins gives a scorecard as a table, in which a row takes one bin of each "
    "attribute; a slope, or a line on several columns, is listed by itself",
}
# Other words that lead to the help on a clause.
_SYNONYMS = {"WEIGHTED": "WEIGHTED BY", "EXPOSURE": "PER", "LEAST": "AT LEAST"}


@nodes.node
class Help(nodes.Statement):
    topic: tuple[nodes.Name, ...] = ()


def show_help(node: Help, context: Context) -> Outcome:
    subject = " ".join(name.text for name in node.topic).upper()
    topics = context.interpreter.topics
    pages = _find_pages(subject, topics)
    if not pages:
        hint = suggestion(subject, [*topics, *METHODS, *CLAUSES]) or "; HELP alone lists the topics"
        raise Error(f'no help on "{subject.lower()}"{hint}', node.topic[0].at)
    rows = [(topic, "\n".join(lines)) for topic, lines in pages.items()]
    return context.table({"topic": "VARCHAR", "help": "VARCHAR"}, rows, "\n\n".join(text for _, text in rows))


def _find_pages(subject: str, topics: Mapping[str, Topic]) -> dict[str, Iterator[str]]:
    """Return the lines of each page about a subject, which is in upper case. The closest kind of match wins."""
    if not subject:
        return {"": _overview(topics)}
    if subject.lower() in METHODS and subject not in topics:
        return {subject.lower(): _method_page(METHODS[subject.lower()])}
    if (clause := _SYNONYMS.get(subject, subject)) in CLAUSES:
        meanings = {clause: CLAUSES[clause]}
        if clause in _TERMS["roles"]:
            meanings["roles"] = _TERMS["roles"]
        if clause == "RELATED":
            meanings |= {term: _TERMS[term] for term in ("link", "aggregate")}
        return {clause: _definitions(meanings)}
    if subject in topics:
        return {subject: _statement_page(topics[subject])}
    if terms := {term: meaning for term, meaning in _TERMS.items() if f"[{subject} " in meaning}:
        return {subject: _definitions(terms)}
    names = [name for name in topics if _begin_alike(name, subject)]
    if not names:
        names = [name for name, topic in topics.items() if _has_clause(topic, subject)]
    if names:
        return {name: _statement_page(topics[name]) for name in names}
    return {name: _method_page(method) for name, method in METHODS.items() if subject.lower() in method.options}


def _begin_alike(name: str, subject: str) -> bool:
    return all(word == subject_word for word, subject_word in zip(name.split(), subject.split(), strict=False))


def _has_clause(topic: Topic, subject: str) -> bool:
    """Return whether some words occur in a statement's syntax, or in a term of it such as its roles."""
    syntax = " ".join([topic.syntax, *_terms(topic).values()])
    return re.search(rf"\b{re.escape(subject)}\b", syntax, re.IGNORECASE) is not None


def _terms(topic: Topic) -> dict[str, str]:
    return {term: meaning for term, meaning in _TERMS.items() if f" {term}" in topic.syntax}


def _overview(topics: Mapping[str, Topic]) -> Iterator[str]:
    yield "Statements (any other goes to DuckDB as SQL):"
    yield from _definitions({name: topic.summary for name, topic in topics.items()})
    yield from _method_list("Learners", Predictor)
    yield from _method_list("Discretizers", Discretization)
    yield "\nHELP LEARN or HELP hider tells more. The knowledge base is tables: FROM induct.rules;"


def _method_list(title: str, kind: type[Model]) -> Iterator[str]:
    yield f"\n{title}:"
    summaries = {
        method.name: f"{method.summary} (default)" if method.is_default else method.summary
        for method in methods_for(kind)
    }
    yield from _definitions(summaries)


def _statement_page(topic: Topic) -> Iterator[str]:
    yield fill(f"{topic.name}: {topic.summary}", _WIDTH) + "\n"
    yield indent(dedent(topic.syntax), "  ")
    if terms := _terms(topic):
        yield "\nwhere"
        yield from _definitions(terms)
    if topic.options:
        yield "\nOptions:"
        yield from _definitions(topic.options)
    if "learner" in topic.syntax and topic is not STATEMENT:
        yield from _method_list("Learners, each with options as in hider(rc = 0.1)", Predictor)
    if "discretizer" in topic.syntax:
        yield from _method_list("Discretizers", Discretization)
    yield f"\nExample:\n  {topic.example}"


def _method_page(method: Method) -> Iterator[str]:
    yield f"{method.name}: {method.summary}\n\nOptions, with their defaults:"
    for name, option in method.options.items():
        yield f"  {name}" + ("" if option.default is None else f" = {plain(option.default)}")
        yield indent(fill(f"{option.help}: {option.allowed}", _WIDTH - 6), " " * 6)
    yield f"\nExample:\n  {method.model_type.example} USING {method.name}"


def _definitions(meanings: Mapping[str, str]) -> Iterator[str]:
    width = max(map(len, meanings), default=0) + 4
    for term, meaning in meanings.items():
        yield fill(meaning, _WIDTH, initial_indent=f"  {term}".ljust(width), subsequent_indent=" " * width)


STATEMENT = Statement(
    name="HELP",
    node=Help,
    run=show_help,
    summary="show syntax, options and an example",
    syntax="HELP [statement | clause | learner | option]",
    example="HELP hider",
)
