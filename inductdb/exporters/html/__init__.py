"""Renders models and query results as HTML, with the Jinja templates in exporters/templates/.

The templates escape every value, and a page loads nothing from elsewhere. A *part* is a numbered piece of a model that
gets statistics of its own: a rule, a leaf, a line of a scorecard or an interval.

    evidence.py      the measurements and the history that a page is given
    verdict.py       the checks of VALIDATE, in words
    cutoffs.py       the cut-offs of a risk, with short numbers that flag the same rows
    kinds.py         the parts and the form of each kind of model
    form.py          the form in which a reader tries a case
    line_groups.py   a scorecard's bins by column, and their curves
    sums.py          the sums of points whose risks a scorecard's page lists
    intervals.py     a discretization's intervals as parts
    regions.py       the decision regions of a model with two attributes
    charts.py        axes and ticks
    grids.py         rows counted in a grid, which a chart shows instead of single rows
    numbers.py       the formats of numbers
    phrases.py       the words for a class, for what is predicted, and for a related term

templates/page.html is the frame of a page, and templates/pages/ fills it in for each task. templates/kinds/ shows the
model itself, on the page and in a notebook. templates/forms/ holds the form's scripts, and
templates/scripts/ those of the rest of the page.
"""

import math
import re
from collections.abc import Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from inductdb import limits
from inductdb.errors import Error
from inductdb.excerpt import Excerpt
from inductdb.exporters.html import charts, numbers, phrases
from inductdb.exporters.html.cutoffs import opening_cutoff
from inductdb.exporters.html.evidence import Evidence, History
from inductdb.exporters.html.intervals import accuracy_by_column
from inductdb.exporters.html.kinds import build_form, parts_of, sample_from_counts
from inductdb.exporters.html.line_groups import bin_effect, group_lines
from inductdb.exporters.html.sums import example_sums, formula_of_sum
from inductdb.exporters.html.verdict import Verdict
from inductdb.models import Model, Stored, condition_text
from inductdb.models.checks import MEASURE_NAMES
from inductdb.sql_text import identifier, literal, plain
from inductdb.wording import how_many, listed

# Okabe and Ito's colours, which colour-blind readers can tell apart. If there are more classes, none gets a colour.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b8a900", "#555555")


def _escape_css(text: str) -> str:
    """Return text for a CSS string. HTML's escapes mean nothing inside a style element."""
    return "".join(f"\\{ord(character):06x}" for character in text)


_TEMPLATES = Environment(
    loader=PackageLoader("inductdb.exporters"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "literal": literal,
    "identifier": identifier,
    "plain": plain,
    "condition_text": condition_text,
    "how_many": how_many,
    "listed": listed,
    "css_text": _escape_css,
    "thousands": "{:,}".format,
    "exact": numbers.exact,
    "estimate": numbers.estimate,
    "approximate": numbers.approximate,
    "percent": numbers.percent,
    "signed": numbers.signed,
    "group_lines": group_lines,
    "bin_effect": bin_effect,
    "opening_cutoff": opening_cutoff,
    "term_in_words": phrases.term_in_words,
    "page_title": phrases.title,
    "example_sums": example_sums,
    "formula_of_sum": formula_of_sum,
    "class_name": phrases.class_name,
    "class_in_sentence": phrases.class_in_sentence,
    "capitalised": phrases.capitalised,
    "subject": phrases.subject,
    "deadline": phrases.deadline,
}
_TEMPLATES.tests |= {"named_with_column": phrases.needs_column}
_TEMPLATES.globals |= {
    "charts": charts,
    "limits": limits,
    "exp": math.exp,
    "measure_names": {check: phrases.capitalised(name) for check, name in MEASURE_NAMES.items()},
    "accuracy_by_column": accuracy_by_column,
}


def page(stored: Stored[Model], evidence: Evidence, history: History) -> str:
    """Return a model's page as a whole HTML document."""
    model = stored.model
    try:
        form, no_form_reason = build_form(stored), None
    except Error as error:
        form, no_form_reason = None, error.message
    task = model.target.noun if model.target.is_observed else "groups"
    template = _TEMPLATES.select_template([f"pages/{model.kind}.html", f"pages/{task}.html"])
    return template.render(
        _template_variables(stored, evidence), history=history, form=form, no_form_reason=no_form_reason
    )


def model_fragment(stored: Stored[Model]) -> str:
    """Return the HTML that a notebook shows for a model."""
    return _TEMPLATES.get_template("model.html").render(
        _template_variables(stored, Evidence(sample_from_counts(stored)))
    )


def result_fragment(excerpt: Excerpt | None, text: str | None, notices: Sequence[str]) -> str:
    """Return the HTML that a notebook shows for a statement's result."""
    template = _TEMPLATES.get_template("result.html")
    return template.render(excerpt=excerpt, text=text, notices=notices, shortened=_shortened)


def _shortened(number: str) -> str:
    """Return a number with at most six decimals, as pandas shows it. A small one keeps four significant digits."""
    if not re.fullmatch(r"-?\d{1,9}\.\d{7,}(e-\d+)?", number):
        return number
    return f"{float(number):.6f}" if abs(float(number)) >= 0.001 else f"{float(number):.4g}"


def progress_fragment(activity: str, fraction_done: float | None) -> str:
    """Return the HTML that a notebook shows while a statement runs."""
    return _TEMPLATES.get_template("progress.html").render(activity=activity, fraction_done=fraction_done)


def _template_variables(stored: Stored[Model], evidence: Evidence) -> dict[str, Any]:
    model, classes = stored.model, stored.model.target.values
    return {
        "stored": stored,
        "model": model,
        "target": model.target,
        "parts": parts_of(stored),
        "evidence": evidence,
        "verdict": Verdict(evidence.checks, model.units[0]),
        "samples": evidence.samples,
        "main_sample": evidence.samples[-1],  # the test rows if there are any, and otherwise the training rows
        "colours": dict(zip(classes, _COLOURS, strict=False)) if len(classes) <= len(_COLOURS) else {},
        # The mean of a quantity over very few rows almost gives their values away.
        "is_private": lambda rows: not classes and rows < limits.GROUP_ROWS,
        "format_measure": numbers.measure,
        "format_statistic": numbers.percent if classes else numbers.approximate,
    }
