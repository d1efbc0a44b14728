"""The training spec: how a version of a model was made.

It is stored with every version, and a derived version starts from a copy of its parent's. So no statement has to
walk up the lineage, and dropping a parent loses nothing.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

from inductdb.models.attributes import Attribute
from inductdb.models.model import Model
from inductdb.models.records import Record, check_type
from inductdb.models.related.links import Link, column_record, link_records, read_column_record, read_links
from inductdb.models.related.terms import terms_among
from inductdb.sql_text import identifier

T = TypeVar("T")

_TRENDS = {"up": 1, "down": -1}


@dataclass(frozen=True)
class LearnerCall:
    """A learner's name with its options as JSON values. `learners/recording.py` makes and checks these."""

    method: str
    options: Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class TrainingSpec:
    """How a version was made. The target and the attributes are not repeated here, since the model holds them."""

    source: str | None = None  # the full name of the table, or the absolute path of the file, written as SQL
    source_columns: tuple[str, ...] = ()  # in order, since the fingerprint of the rows does not cover their names
    ordered: tuple[str, ...] = ()  # the text, ENUM and boolean columns that are tested by ranges
    monotone: Mapping[str, int] = field(default_factory=dict)  # 1 if the estimate may only rise with a column, or -1
    without: tuple[str, ...] = ()  # the columns that no derived model may test
    required_if_tested: tuple[str, ...] = ()  # the columns that return to REQUIRES when an edit tests them again
    learner: LearnerCall | None = None  # None for a model that was written by hand
    cuts: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # the thresholds of a stored discretization
    written: frozenset[int] = frozenset()  # the numbers of the rules, leaves or lines whose answer a person wrote
    finds_codes: bool = True  # False after SPECIAL (), which says that every number is an amount
    never_negative: bool = False  # whether a card's target never was in training, so that it gets a floor if need be
    key: tuple[str, ...] = ()  # the columns of KEY
    as_of: Attribute | None = None  # the column of ASOF
    links: tuple[Link, ...] = ()  # all those of RELATED, over which an edit may write new terms

    def constraints(self) -> dict[str, Any]:
        """Return the constraints that are set, as the column `options` of induct.models shows them."""
        record = self.to_record()
        return {name: record[name] for name in ("ordered", "monotone", "without") if record[name]}

    @property
    def relation_clauses(self) -> list[str]:
        """KEY, ASOF and RELATED as they would be written, as far as they were given."""
        clauses = [
            self.key and f"KEY ({', '.join(map(identifier, self.key))})",
            self.as_of and f"ASOF {identifier(self.as_of.name)}",
            self.links and f"RELATED ({', '.join(link.clause() for link in self.links)})",
        ]
        return [clause for clause in clauses if clause]

    def for_learning(self, attribute: Attribute) -> Attribute:
        """Return a stored attribute with the order and the trend that a learner must see."""
        is_nominal = attribute.nominal and attribute.name not in self.ordered
        trend = self.monotone.get(attribute.name, 0)
        return Attribute(attribute.name, attribute.type, is_nominal, trend=trend, special=attribute.special)

    def to_record(self) -> Record:
        return {
            "source": self.source,
            "source_columns": list(self.source_columns),
            "ordered": list(self.ordered),
            "monotone": {name: "up" if trend > 0 else "down" for name, trend in self.monotone.items()},
            "without": list(self.without),
            "required_if_tested": list(self.required_if_tested),
            "learner": self.learner and {"method": self.learner.method, "options": dict(self.learner.options)},
            "cuts": {name: list(cuts) for name, cuts in self.cuts.items()},
            "written": sorted(self.written),
            "finds_codes": self.finds_codes,
            "never_negative": self.never_negative,
            "key": list(self.key),
            **column_record("as_of", self.as_of),
            "links": link_records(self.links),
        }

    @classmethod
    def from_record(cls, record: object, model: Model) -> Self:
        """Read the spec of a model. Raises ValueError or KeyError if the record is not one."""
        fields = check_type(record, dict)
        spec = cls(
            source=None if fields["source"] is None else check_type(fields["source"], str),
            source_columns=_read_texts(fields["source_columns"]),
            ordered=_read_texts(fields["ordered"]),
            monotone=_read_mapping(fields["monotone"], _read_trend),
            without=_read_texts(fields["without"]),
            required_if_tested=_read_texts(fields["required_if_tested"]),
            learner=None if fields["learner"] is None else _read_learner_call(check_type(fields["learner"], dict)),
            cuts=_read_mapping(fields["cuts"], _read_texts),
            written=frozenset(check_type(number, int) for number in check_type(fields["written"], list)),
            finds_codes=check_type(fields["finds_codes"], bool),
            never_negative=check_type(fields["never_negative"], bool),
            key=_read_texts(fields["key"]),
            as_of=read_column_record("as_of", fields),
            links=tuple(read_links(check_type(fields["links"], list)).values()),
        )
        for term in terms_among(attribute.name for attribute in model.attributes):
            if term.as_of != spec.as_of or term.link not in (None, *spec.links):
                raise ValueError(f"{term} does not follow the links of the model")
        if spec.never_negative and model.kind != "scorecard":
            raise ValueError("only a scorecard has a floor")
        if spec.monotone and not model.target.predicts_number:
            raise ValueError("MONOTONE needs a risk or a quantity")
        for attribute in map(spec.for_learning, model.attributes):
            if attribute.trend and attribute.nominal:
                raise ValueError(f"{attribute.name} has a trend, but no order")
        return spec


def _read_texts(values: object) -> tuple[str, ...]:
    return tuple(check_type(value, str) for value in check_type(values, list))


def _read_mapping(entries: object, read: Callable[[object], T]) -> dict[str, T]:
    return {name: read(value) for name, value in check_type(entries, dict).items()}


def _read_trend(word: object) -> int:
    if not isinstance(word, str) or word not in _TRENDS:
        raise ValueError("a trend is up or down")
    return _TRENDS[word]


def _read_learner_call(record: Record) -> LearnerCall:
    return LearnerCall(check_type(record["method"], str), check_type(record["options"], dict))
