"""The fields of a PMML document: the columns that it reads, the sums that it derives, and its results."""

from collections.abc import Iterator
from itertools import count
from xml.etree.ElementTree import Element

from inductdb.exporters.pmml.elements import applied, element, reference
from inductdb.models import Attribute, Domain, Predictor, Term, caseless
from inductdb.wording import one_line

DATA_TYPES = {
    Domain.INTEGER: "double",  # as rules read it; an evaluator's integers may have 32 bits
    Domain.REAL: "double",
    Domain.DATE: "date",
    Domain.TIMESTAMP: "dateTime",
    Domain.INSTANT: "dateTime",
    Domain.TIME: "time",
    Domain.BOOLEAN: "boolean",
    Domain.TEXT: "string",
}
_MOST_NESTED = 40  # additions in one field, since XML's writers and readers recurse


class Fields:
    """Inputs, sums and results share one set of names."""

    def __init__(self, model: Predictor) -> None:
        self._inputs = model.used
        self._taken = {caseless(each.name) for each in (*model.attributes, model.target)}
        self._sums: dict[Term, str] = {}
        self._derived: list[Element] = []

    def new(self, wanted: str) -> str:
        """A name that no other field has. One that clashes gets a suffix, as in PREDICT."""
        names = (f"{wanted}_{number}" if number else wanted for number in count())
        name = next(each for each in names if caseless(each) not in self._taken)
        self._taken.add(caseless(name))
        return name

    def of(self, term: Term) -> str:
        """The field that holds a term."""
        if term.column is not None:
            return term.column
        if term not in self._sums:
            self._sums[term] = self._sum(term)
        return self._sums[term]

    def domain(self, term: Term) -> Domain:
        return self._inputs[term.columns[0]].domain

    def dictionary(self, target: Element) -> Element:
        fields = [*map(_input, self._inputs.values()), target]
        return element("DataDictionary", *fields, numberOfFields=len(fields))

    def schema(self, target: Element) -> Element:
        inputs = (element("MiningField", name=name) for name in self._inputs)
        return element("MiningSchema", *inputs, element("MiningField", name=target.get("name"), usageType="target"))

    def transformations(self) -> Iterator[Element]:
        """The sums that have been asked for."""
        if self._derived:
            yield element("LocalTransformations", *self._derived)

    def _sum(self, term: Term) -> str:
        """From left to right. PMML's own `sum` would skip a missing value."""
        pairs = zip(term.columns, term.weights, strict=True)
        total, *others = (applied("*", weight, reference(name)) for name, weight in pairs)
        for number, summand in enumerate(others, 1):
            total = applied("+", total, summand)
            if number % _MOST_NESTED == 0:
                total = reference(self._derive(f"part {len(self._derived) + 1} of a sum", total))
        return self._derive(one_line(str(term)), total)

    def _derive(self, wanted: str, expression: Element) -> str:
        name = self.new(wanted)
        self._derived.append(element("DerivedField", expression, name=name, optype="continuous", dataType="double"))
        return name


def _input(attribute: Attribute) -> Element:
    """It lists no legal values, so that an unseen one is valid."""
    domain = attribute.domain
    missing = [element("Value", value="NaN", property="missing")] if domain.numeric else []
    optype = "continuous" if domain.ordered else "categorical"
    return element("DataField", *missing, name=attribute.name, optype=optype, dataType=DATA_TYPES[domain])
