"""The fields of a PMML document: the columns that it reads, the values that it derives, and its results."""

import math
import sys
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time
from itertools import count
from xml.etree.ElementTree import Element

import numpy as np

from inductdb.exporters.pmml.elements import NUMBER, TEXT, apply, apply_to_all, element, field_ref, if_present
from inductdb.models import Attribute, Domain, Predictor, Stored, Term
from inductdb.models.codes import Codes
from inductdb.models.floats import FLOAT_LIMIT, SMALLEST_NORMAL, SPLIT_FACTOR, SUBNORMAL_SPLIT
from inductdb.sql_text import Value, fold_case
from inductdb.wording import one_line

_MAX_NESTED_OPERATIONS = 40  # in one field; XML writers and parsers recurse, so deep nesting would overflow them

# pypmml takes PMML's dates and times for plain numbers, and a missing boolean for false. So these columns are declared
# as text, and the file parses them.
_DAY = r"(\d{4})-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"
_CLOCK = r"([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:\.(\d{1,6})\d*)?)?(?:Z|[+-]00(?::?00)?)?"
_TIMESTAMP = f"^{_DAY}(?:[T ]{_CLOCK})?$"
# For each domain, its pattern and the replacements that turn a match into numbers: the day as yyyymmdd, and the time of
# day as 0.hhmmssffffff.
_ISO_FORMS = {
    Domain.DATE: (_TIMESTAMP, {"day": "$1$2$3"}),
    Domain.TIME: (f"^{_CLOCK}$", {"time": "0.$1$2$3$4"}),
    Domain.TIMESTAMP: (_TIMESTAMP, {"day": "$1$2$3", "time": "0.$4$5$6$7"}),
    Domain.INSTANT: (_TIMESTAMP, {"day": "$1$2$3", "time": "0.$4$5$6$7"}),
}
_TRUE_WORDS, _FALSE_WORDS = r"^(true|t|yes|y|1|1\.0)$", r"^(false|f|no|n|0|0\.0)$"


class Fields:
    """Collects the fields of one document while its model is being built.

    Inputs, derived fields and outputs share one namespace, so every new name is reserved here. A field is derived when
    it is first asked for.
    """

    def __init__(self, stored: Stored[Predictor]) -> None:
        self._model = model = stored.model
        self._inputs, self._codes, self._seen = model.inputs, stored.codes, stored.seen
        self._taken = {fold_case(column.name) for column in (*model.attributes, model.target)}
        self._field_names: dict[object, str] = {}  # by term, by (term, operand), or by (column, part of a timestamp)
        self._derived: list[Element] = []

    def reserve_name(self, preferred_name: str) -> str:
        """Return a name that no other field has. If the preferred one is taken, it gets a suffix, as in PREDICT."""
        candidates = (f"{preferred_name}_{number}" if number else preferred_name for number in count())
        name = next(candidate for candidate in candidates if fold_case(candidate) not in self._taken)
        self._taken.add(fold_case(name))
        return name

    def derive(self, preferred_name: str, expression: Element, field_type: dict[str, str] = NUMBER) -> str:
        """Add a derived field, and return its name."""
        name = self.reserve_name(one_line(preferred_name))
        self._derived.append(element("DerivedField", expression, name=name, **field_type))
        return name

    def combine(self, operator: str, operands: Sequence[Element]) -> Element:
        """Return a sum or a product that is taken from left to right. PMML's own `sum` would skip a missing value."""
        total, *others = operands
        for number, operand in enumerate(others, 1):
            total = apply(operator, total, operand)
            if number % _MAX_NESTED_OPERATIONS == 0:
                total = field_ref(self.derive(f"part {len(self._derived) + 1} of a total", total))
        return total

    def for_term(self, term: Term) -> str:
        """Return the name of the field that holds a term. For a timestamp, that field holds only the day."""
        if term not in self._field_names:
            self._field_names[term] = self._derive_sum(term) if term.column is None else self._parse_column(term.column)
        return self._field_names[term]

    def for_comparison(self, term: Term, operand: Value) -> tuple[str, Value]:
        """Return a field and a constant that compare with each other as a term and an operand do.

        PMML has no usable constant for a date, a time or infinity. For those, the field has the sign of the term minus
        the operand, and the constant is 0.
        """
        if isinstance(operand, bool):
            return self.for_term(term), float(operand)
        if not isinstance(operand, date | time) and operand not in (math.inf, -math.inf):
            return self.for_term(term), operand
        if (term, operand) not in self._field_names:
            sign = self._sign_of_difference(term, operand)
            self._field_names[term, operand] = self.derive(f"{term} compared with {operand}", sign)
        return self._field_names[term, operand], 0.0

    def domain(self, term: Term) -> Domain:
        return self._inputs[term.columns[0]].domain

    def derive_answer_flag(self, extra_check: Element | None = None) -> str | None:
        """Derive a field that is missing for a row that gets no answer. Return its name, or None if all rows get one.

        A row gets none if it lacks a required value, if it has a date, a time or a boolean that cannot be parsed, or if
        it fails `extra_check`.
        """
        checks = [apply("isNotMissing", field_ref(self.for_term(Term.of(name)))) for name in self._model.required]
        for name, attribute in self._inputs.items():
            if attribute.domain in (*_ISO_FORMS, Domain.BOOLEAN):
                parsed = apply("isNotMissing", field_ref(self.for_term(Term.of(name))))
                checks.append(apply("or", apply("isMissing", field_ref(name)), parsed))
        if extra_check is not None:
            checks.append(extra_check)
        return self.derive("1 if there is an answer", apply("if", apply_to_all("and", checks), 1.0)) if checks else None

    def data_dictionary(self, target: Element) -> Element:
        fields = [*map(self._data_field, self._inputs.values()), target]
        return element("DataDictionary", *fields, numberOfFields=len(fields))

    def mining_schema(self, target: Element) -> Element:
        inputs = (element("MiningField", name=name) for name in self._inputs)
        return element("MiningSchema", *inputs, element("MiningField", name=target.get("name"), usageType="target"))

    def local_transformations(self) -> Iterator[Element]:
        """Yield the element that holds the fields derived so far, if there are any."""
        if self._derived:
            yield element("LocalTransformations", *self._derived)

    def _data_field(self, attribute: Attribute) -> Element:
        """Return the declaration of an input column. It lists no legal values, so that an unseen value is valid."""
        name, domain = attribute.name, attribute.domain
        if domain.numeric:  # Whole numbers are doubles too, since an evaluator's integers may have 32 bits.
            return element("DataField", element("Value", value="NaN", property="missing"), name=name, **NUMBER)
        if domain is Domain.TEXT:
            # A number such as 7 may stand for the code 007, so its text is invalid unless the model knows that too.
            ambiguous = []
            if name in self._codes:
                ambiguous = sorted(_texts_of_numbers(self._codes[name]) - self._model.known_text(attribute, self._seen))
            invalid = (element("Value", value=text, property="invalid") for text in ambiguous)
            return element("DataField", *invalid, name=name, **TEXT)
        return element("DataField", element("Value", value="", property="missing"), name=name, **TEXT)

    def _parse_column(self, name: str) -> str:
        """Return the field that holds a column in a form that can be compared. That may be the column itself."""
        domain = self._inputs[name].domain
        if domain in _ISO_FORMS:
            return next(iter(self._iso_parts(name).values()))
        if domain is Domain.BOOLEAN:
            word = apply("lowercase", field_ref(name))
            zero_if_false = apply("if", apply("matches", word, _FALSE_WORDS), 0.0)
            number = apply("if", apply("matches", word, _TRUE_WORDS), 1.0, zero_if_false)
            return self.derive(f"{name} as 1 or 0", if_present(name, number))
        return self._round_to_float32(name) if self._inputs[name].is_float32 else name

    def _round_to_float32(self, name: str) -> str:
        """Derive a column rounded to single precision. It takes arithmetic, as pypmml reads `float` as `double`."""
        # This is Veltkamp's splitting, which models/floats.py explains.
        magnitude = apply("abs", field_ref(name))
        scaled = apply("if", apply("lessThan", magnitude, FLOAT_LIMIT), apply("*", field_ref(name), SPLIT_FACTOR), 0.0)
        split = apply("if", apply("lessThan", magnitude, SMALLEST_NORMAL), SUBNORMAL_SPLIT, scaled)
        rounded = apply("-", split, apply("-", split, field_ref(name)))
        return self.derive(f"{name} as a float", if_present(name, rounded))

    def _derive_sum(self, term: Term) -> str:
        pairs = zip(term.columns, term.weights, strict=True)
        summands = [apply("*", weight, field_ref(self.for_term(Term.of(name)))) for name, weight in pairs]
        return self.derive(str(term), self.combine("+", summands))

    def _iso_parts(self, name: str) -> dict[str, str]:
        """Return the fields that hold the day and the time of day of a column, as far as it has them."""
        pattern, parts = _ISO_FORMS[self._inputs[name].domain]
        for part, digits in parts.items():
            if (name, part) not in self._field_names:
                number = apply("replace", field_ref(name), pattern, digits)
                parsed = apply("if", apply("matches", field_ref(name), pattern), number)
                self._field_names[name, part] = self.derive(f"{part} of {name}", if_present(name, parsed))
        return {part: self._field_names[name, part] for part in parts}

    def _sign_of_difference(self, term: Term, operand: Value) -> Element:
        """Return an expression with the sign of `term - operand`, for an operand that is infinite, a date or a time."""
        if isinstance(operand, float):  # The evaluators have no way of writing infinity in common.
            field, sign = self.for_term(term), math.copysign(1.0, operand)
            is_infinite = apply("greaterThan", apply("*", sign, field_ref(field)), sys.float_info.max)
            return if_present(field, apply("if", is_infinite, 0.0, -sign))
        digits = {}
        if isinstance(operand, date):
            digits["day"] = float(f"{operand.year}{operand:%m%d}")
        if isinstance(operand, datetime | time):
            digits["time"] = float(f"0.{operand:%H%M%S%f}")
        parts = self._iso_parts(term.columns[0]).items()
        return apply_to_all("+", [apply("-", field_ref(field), digits[part]) for part, field in parts])


def _texts_of_numbers(codes: Codes) -> set[str]:
    """Return the texts into which an evaluator may convert some numbers, before the model sees them."""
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
