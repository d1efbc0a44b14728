"""The fields of a PMML document: the columns that it reads, the values that it derives, and its results."""

import math
import sys
from collections.abc import Iterator
from datetime import date, datetime, time
from itertools import count
from xml.etree.ElementTree import Element

import numpy as np

from inductdb.exporters.pmml.elements import NUMBER, TEXT, applied, combined, element, if_present, reference
from inductdb.models import Attribute, Domain, Predictor, Stored, Term, Value, caseless
from inductdb.models.codes import Codes
from inductdb.models.floats import FLOAT_LIMIT, SMALLEST_NORMAL, SPLIT_FACTOR, SUBNORMAL_SPLIT
from inductdb.wording import one_line

_MAX_NESTED = 40  # additions in one field, since XML's writers and readers recurse

# pypmml takes PMML's dates and times for plain numbers, and a missing boolean for false. So these columns are declared
# as text, and the file parses them.
_DAY = r"(\d{4})-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"
_CLOCK = r"([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:\.(\d{1,6})\d*)?)?(?:Z|[+-]00(?::?00)?)?"
_TIMESTAMP = f"^{_DAY}(?:[T ]{_CLOCK})?$"
# A domain's pattern, and its parts as numbers: the day as yyyymmdd, and the time of day as 0.hhmmssffffff.
_ISO_FORMS = {
    Domain.DATE: (_TIMESTAMP, {"day": "$1$2$3"}),
    Domain.TIME: (f"^{_CLOCK}$", {"time": "0.$1$2$3$4"}),
    Domain.TIMESTAMP: (_TIMESTAMP, {"day": "$1$2$3", "time": "0.$4$5$6$7"}),
    Domain.INSTANT: (_TIMESTAMP, {"day": "$1$2$3", "time": "0.$4$5$6$7"}),
}
_TRUE, _FALSE = r"^(true|t|yes|y|1|1\.0)$", r"^(false|f|no|n|0|0\.0)$"


class Fields:
    """Inputs, derived values and results share one set of names."""

    def __init__(self, stored: Stored[Predictor]) -> None:
        self._model = model = stored.model
        self._inputs, self._codes, self._seen = model.inputs, stored.codes, stored.seen
        self._taken = {caseless(each.name) for each in (*model.attributes, model.target)}
        self._names: dict[object, str] = {}
        self._derived: list[Element] = []

    def new(self, wanted: str) -> str:
        """A name that no other field has. One that clashes gets a suffix, as in PREDICT."""
        names = (f"{wanted}_{number}" if number else wanted for number in count())
        name = next(each for each in names if caseless(each) not in self._taken)
        self._taken.add(caseless(name))
        return name

    def derive(self, wanted: str, expression: Element, kind: dict[str, str] = NUMBER) -> str:
        """Add a derived field, and return its name."""
        name = self.new(one_line(wanted))
        self._derived.append(element("DerivedField", expression, name=name, **kind))
        return name

    def of(self, term: Term) -> str:
        """Return the field that holds a term. Of a timestamp it holds only the day."""
        if term not in self._names:
            self._names[term] = self._sum(term) if term.column is None else self._reading(term.column)
        return self._names[term]

    def compared(self, term: Term, operand: Value) -> tuple[str, Value]:
        """Return a field and a number or text that compare with each other as a term and an operand do."""
        if isinstance(operand, bool):
            return self.of(term), float(operand)
        if not isinstance(operand, date | time) and operand not in (math.inf, -math.inf):
            return self.of(term), operand
        if (term, operand) not in self._names:
            self._names[term, operand] = self.derive(f"{term} compared with {operand}", self._sign(term, operand))
        return self._names[term, operand], 0.0

    def domain(self, term: Term) -> Domain:
        return self._inputs[term.columns[0]].domain

    def answered(self, further_check: Element | None = None) -> str | None:
        """Derive a field that is missing in the rows that get no answer, and return its name, if there can be any.

        A row gets none if it lacks a required value, or has a date, a time or a boolean that cannot be parsed.
        """
        checks = [applied("isNotMissing", reference(self.of(Term.of(name)))) for name in self._model.required]
        for name, attribute in self._inputs.items():
            if attribute.domain in (*_ISO_FORMS, Domain.BOOLEAN):
                parsed = applied("isNotMissing", reference(self.of(Term.of(name))))
                checks.append(applied("or", applied("isMissing", reference(name)), parsed))
        if further_check is not None:
            checks.append(further_check)
        return self.derive("1 if there is an answer", applied("if", combined("and", checks), 1.0)) if checks else None

    def dictionary(self, target: Element) -> Element:
        fields = [*map(self._input, self._inputs.values()), target]
        return element("DataDictionary", *fields, numberOfFields=len(fields))

    def schema(self, target: Element) -> Element:
        inputs = (element("MiningField", name=name) for name in self._inputs)
        return element("MiningSchema", *inputs, element("MiningField", name=target.get("name"), usageType="target"))

    def transformations(self) -> Iterator[Element]:
        """The fields that have been derived so far."""
        if self._derived:
            yield element("LocalTransformations", *self._derived)

    def _input(self, attribute: Attribute) -> Element:
        """It lists no legal values, so that an unseen one is valid."""
        name, domain = attribute.name, attribute.domain
        if domain.numeric:  # Whole numbers are doubles too, since an evaluator's integers may have 32 bits.
            return element("DataField", element("Value", value="NaN", property="missing"), name=name, **NUMBER)
        if domain is Domain.TEXT:
            doubtful = (
                sorted(_printed(self._codes[name]) - self._model.known_text(attribute, self._seen))
                if name in self._codes
                else []
            )
            invalid = (element("Value", value=text, property="invalid") for text in doubtful)
            return element("DataField", *invalid, name=name, **TEXT)
        return element("DataField", element("Value", value="", property="missing"), name=name, **TEXT)

    def _reading(self, name: str) -> str:
        domain = self._inputs[name].domain
        if domain in _ISO_FORMS:
            return next(iter(self._iso_parts(name).values()))
        if domain is Domain.BOOLEAN:
            word = applied("lowercase", reference(name))
            number = applied(
                "if", applied("matches", word, _TRUE), 1.0, applied("if", applied("matches", word, _FALSE), 0.0)
            )
            return self.derive(f"{name} as 1 or 0", if_present(name, number))
        return self._rounded(name) if self._inputs[name].is_float32 else name

    def _rounded(self, name: str) -> str:
        """Derive a column rounded to a FLOAT. This takes arithmetic, since pypmml reads `float` as `double`."""
        size = applied("abs", reference(name))
        scaled = applied("if", applied("lessThan", size, FLOAT_LIMIT), applied("*", reference(name), SPLIT_FACTOR), 0.0)
        split = applied("if", applied("lessThan", size, SMALLEST_NORMAL), SUBNORMAL_SPLIT, scaled)
        rounded = applied("-", split, applied("-", split, reference(name)))
        return self.derive(f"{name} as a float", if_present(name, rounded))

    def _sum(self, term: Term) -> str:
        """From left to right. PMML's own `sum` would skip a missing value."""
        pairs = zip(term.columns, term.weights, strict=True)
        total, *others = (applied("*", weight, reference(self.of(Term.of(name)))) for name, weight in pairs)
        for number, summand in enumerate(others, 1):
            total = applied("+", total, summand)
            if number % _MAX_NESTED == 0:
                total = reference(self.derive(f"part {len(self._derived) + 1} of a sum", total))
        return self.derive(str(term), total)

    def _iso_parts(self, name: str) -> dict[str, str]:
        """Return the fields that hold the day and the time of day of a column, as far as it has them."""
        pattern, parts = _ISO_FORMS[self._inputs[name].domain]
        for part, digits in parts.items():
            if (name, part) not in self._names:
                number = applied("replace", reference(name), pattern, digits)
                parsed = applied("if", applied("matches", reference(name), pattern), number)
                self._names[name, part] = self.derive(f"{part} of {name}", if_present(name, parsed))
        return {part: self._names[name, part] for part in parts}

    def _sign(self, term: Term, operand: Value) -> Element:
        """Return a number with the sign of a term minus an operand that no constant can spell."""
        if isinstance(operand, float):  # The evaluators share no spelling of infinity.
            field, side = self.of(term), math.copysign(1.0, operand)
            is_infinite = applied("greaterThan", applied("*", side, reference(field)), sys.float_info.max)
            return if_present(field, applied("if", is_infinite, 0.0, -side))
        digits = {}
        if isinstance(operand, date):
            digits["day"] = float(f"{operand.year}{operand:%m%d}")
        if isinstance(operand, datetime | time):
            digits["time"] = float(f"0.{operand:%H%M%S%f}")
        parts = self._iso_parts(term.columns[0]).items()
        return combined("+", [applied("-", reference(field), digits[part]) for part, field in parts])


def _printed(codes: Codes) -> set[str]:
    """Return the texts that an evaluator may make of some numbers, which it does before the model sees them."""
    texts = set()
    for number in codes.numbers:
        texts.add(np.format_float_positional(number, trim="0"))
        if number and not 1e-3 <= abs(number) < 1e7:  # Java writes these with an exponent.
            texts.add(np.format_float_scientific(number, trim="0", exp_digits=1).replace("+", "").upper())
        if number.is_integer():
            texts.add(str(int(number)))
        if number in (0, 1):
            texts.add("true" if number else "false")
    return texts
