"""Models and results as HTML. The templates escape every value, and load nothing from elsewhere."""

from collections.abc import Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from inductdb import limits
from inductdb.errors import Error
from inductdb.excerpt import Excerpt
from inductdb.exporters.html import charts, numbers
from inductdb.exporters.html.cards import by_column
from inductdb.exporters.html.evidence import Evidence, Figure, History
from inductdb.exporters.html.intervals import right_by_column
from inductdb.exporters.html.kinds import counted, form_of, parts_of
from inductdb.models import Model, Stored, condition_text, identifier, literal, plain
from inductdb.wording import how_many, listed

# Okabe and Ito's colours, which stay apart for the colour-blind. More classes than these get none.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b8a900", "#555555")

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
    "spelt": condition_text,
    "how_many": how_many,
    "listed": listed,
    "css_text": lambda text: "".join(f"\\{ord(each):06x}" for each in text),  # HTML's escapes mean nothing in a style
    "grouped": "{:,}".format,
    "exact": numbers.exact,
    "estimate": numbers.estimate,
    "figure": numbers.figure,
    "percent": numbers.percent,
    "signed": numbers.signed,
    "by_column": by_column,
}
_TEMPLATES.globals |= {"charts": charts, "limits": limits, "share": Figure.share, "right_by_column": right_by_column}


def page(stored: Stored[Model], evidence: Evidence, history: History) -> str:
    model = stored.model
    try:
        form, why_no_form = form_of(stored), None
    except Error as error:
        form, why_no_form = None, error.message
    template = _TEMPLATES.select_template([f"pages/{model.kind}.html", f"pages/{model.target.noun}.html"])
    return template.render(_about(stored, evidence), history=history, form=form, why_no_form=why_no_form)


def model_fragment(stored: Stored[Model]) -> str:
    return _TEMPLATES.get_template("model.html").render(_about(stored, Evidence(counted(stored))))


def result_fragment(excerpt: Excerpt | None, text: str | None, notices: Sequence[str]) -> str:
    return _TEMPLATES.get_template("result.html").render(excerpt=excerpt, text=text, notices=notices)


def _about(stored: Stored[Model], evidence: Evidence) -> dict[str, Any]:
    model, classes = stored.model, stored.model.target.values
    return {
        "stored": stored,
        "model": model,
        "target": model.target,
        "parts": parts_of(stored),
        "evidence": evidence,
        "samples": evidence.samples,
        "main": evidence.samples[-1],
        "colours": dict(zip(classes, _COLOURS, strict=False)) if len(classes) <= len(_COLOURS) else {},
        # The mean of a quantity over very few rows all but tells their values.
        "is_private": lambda rows: not classes and rows < limits.GROUP_ROWS,
        "amount": numbers.percent if classes else numbers.figure,
    }
