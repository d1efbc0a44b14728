"""Models and results as HTML. The templates escape every value, and load nothing from elsewhere."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from inductdb.excerpt import Excerpt
from inductdb.exporters import regions
from inductdb.exporters.heading import provenance_facts
from inductdb.models import Model, Stored, Value, literal, plain, spell_condition

# Okabe and Ito's colours, which stay apart for the colour-blind.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b8a900", "#555555")


def _figure(number: float | None) -> str:
    if number is None:
        return ""
    return f"{number:,.0f}" if isinstance(number, int) or abs(number) >= 1000 else f"{number:#.3g}".rstrip(".")


_TEMPLATES = Environment(
    loader=PackageLoader("inductdb.exporters"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "literal": literal,
    "plain": plain,
    "spelt": spell_condition,
    "grouped": "{:,}".format,
    "figure": _figure,
}


class Evidence(NamedTuple):
    """How a model does on some rows."""

    rows: str  # which rows these are
    classes: Sequence[Value]
    confusion: Mapping[tuple[Value, Value | None], int]
    picture: regions.Picture | None = None


class Figures(NamedTuple):
    """How a model that estimates does on some rows: TEST's results under their headings."""

    rows: str  # which rows these are
    tables: Mapping[str, tuple[Sequence[str], Sequence[Sequence[Any]]]]


def page(stored: Stored[Model], evidence: Evidence | None = None, figures: Figures | None = None) -> str:
    facts = provenance_facts(stored)
    if options := {name: value for name, value in json.loads(stored.provenance.options).items() if value is not None}:
        facts["Options"] = ", ".join(
            f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in options.items()
        )
    return _rendered(
        "page.html",
        stored,
        evidence=evidence,
        figures=figures,
        facts=facts,
        picture=evidence and evidence.picture,
        frame=regions,
    )


def model_fragment(stored: Stored[Model]) -> str:
    return _rendered("model.html", stored)


def result_fragment(excerpt: Excerpt | None, text: str | None, notices: Sequence[str]) -> str:
    return _TEMPLATES.get_template("result.html").render(excerpt=excerpt, text=text, notices=notices)


def _rendered(template: str, stored: Stored[Model], **more: Any) -> str:
    model = stored.model
    places = {label: place for place, label in enumerate(model.target.values)}

    def colour(label: Value) -> str:
        place = places.get(label, len(places))
        return _COLOURS[place] if place < len(_COLOURS) else f"hsl({place * 137.5 % 360:.0f} 55% 45%)"

    about = {"name": str(stored), "summary": stored.summary.removeprefix(f"{stored}: "), "text": model.text()}
    return _TEMPLATES.get_template(template).render(model=model, **about, colour=colour, **more)
