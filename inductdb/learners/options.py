"""The options of each learner, declared once. Validation, HELP and completion all read these declarations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Literal

from inductdb import limits
from inductdb.errors import Error
from inductdb.sql_text import Value, literal, plain
from inductdb.wording import listed

_UNLIMITED = 2**40  # a number of rows that no table reaches


@dataclass(frozen=True)
class Option:
    """The declaration of one option. A value is valid if any of the fields after `help` allows it.

    integer, number
        The inclusive range of the whole numbers, or of all the numbers, that it may be.
    words
        The keywords that it may be.
    truth
        Whether it may be TRUE or FALSE.
    form
        A kind of structured value that it may be. binding/calls.py validates those.
    """

    default: Any
    help: str
    integer: tuple[int, int] | None = None
    number: tuple[float, float] | None = None
    words: tuple[str, ...] = ()
    truth: bool = False
    form: Literal["weights", "cuts", "rules", "lef"] | None = None

    @property
    def allowed(self) -> str:
        """The valid values in words, for HELP and for error messages."""
        kinds = [*self.words, *(("TRUE", "FALSE") if self.truth else ())]
        if self.integer and self.integer[1] == _UNLIMITED:
            kinds.insert(0, f"a whole number from {self.integer[0]:,} up")
        elif self.integer:
            kinds.insert(0, f"a whole number from {self.integer[0]:,} to {self.integer[1]:,}")
        if self.number:
            kinds.insert(0, f"a number from {self.number[0]:g} to {self.number[1]:g}")
        if self.form:
            kinds += _FORM_DESCRIPTIONS[self.form]
        return listed(kinds, "or")

    def validate(self, name: str, value: object) -> Any:
        """Return a number, keyword or truth value in its normal form, or raise an Error if it is not valid."""
        if isinstance(value, str) and value.lower() in self.words:
            return value.lower()
        if type(value) is bool and self.truth:
            return value
        if type(value) is int and self.integer and self.integer[0] <= value <= self.integer[1]:
            return value
        if (type(value) is int or type(value) is float) and self.number and self.number[0] <= value <= self.number[1]:
            return float(value)
        not_this = f", not {literal(value)}" if isinstance(value, Value) else ""
        raise Error(f"{name} must be {self.allowed}{not_this}")


_FORM_DESCRIPTIONS = {
    "weights": ["a map from class to cost such as {'bad': 5}"],
    "cuts": ["a discretizer", "a stored discretization"],
    "rules": ["a rule learner"],
    "lef": ["a list of criteria such as ['importance', 'dominance']"],
}


def option(default: Any, help: str, **allowed: Any) -> Any:
    """Return a dataclass field that carries an option's declaration."""
    return field(default=default, metadata={"option": Option(default, help, **allowed)})


def declared_options(options_type: type) -> dict[str, Option]:
    return {member.name: member.metadata["option"] for member in fields(options_type)}


CRITERIA = ("cost", "disjointness", "importance", "distribution", "dominance")  # AQDT's, in the paper's order
MAX_LEAVES = 1000  # AQDT's default
WEIGHT_RANGE = 1e-9, 1e9  # the valid costs in the option `weights`

# The declarations that several learners share.
_OTHERWISE: dict[str, Any] = {"help": "what a row gets that no rule matches", "words": ("unknown", "majority")}
_SIMPLICITY: dict[str, Any] = {"help": "how much a condition must earn; higher gives shorter rules", "number": (0, 100)}
_EFFORT: dict[str, Any] = {"help": "how long to search, as a multiple of the usual", "number": (0, 1000)}
_MAX_VALUES: dict[str, Any] = {"help": "the most values that one test lists", "integer": (1, limits.NOMINAL_VALUES)}
_CUTS: dict[str, Any] = {"help": "the only thresholds to use", "form": "cuts"}
_SEED: dict[str, Any] = {"help": "the same seed gives the same model", "integer": (0, limits.SEED)}
_SAMPLE: dict[str, Any] = {
    "help": "the most rows to search, 100,000 unless the table is wide",
    "integer": (2, _UNLIMITED),
    "words": ("all",),
}
_BINS: dict[str, Any] = {"help": "the most intervals for a column", "integer": (1, limits.BINS)}


@dataclass(frozen=True, kw_only=True)
class LearnerOptions:
    weights: str | Mapping[Value, float] | None = option(
        None, "the cost of missing a row of each class", words=("balanced",), form="weights"
    )
    sample: int | str | None = option(None, **_SAMPLE)
    seed: int = option(0, **_SEED)


@dataclass(frozen=True, kw_only=True)
class RuleOptions(LearnerOptions):
    max_rules: int | None = option(None, "the most rules, the ELSE included", integer=(1, limits.RULES))
    max_conditions: int | None = option(None, "the most conditions in one rule", integer=(1, limits.RULE_TESTS))
    cuts: Any = option(None, **_CUTS)
    otherwise: str = option("majority", **_OTHERWISE)


@dataclass(frozen=True, kw_only=True)
class AnnealOptions(RuleOptions):
    simplicity: float = option(1.0, **_SIMPLICITY)
    effort: float = option(1.0, **_EFFORT)
    min_rows: int | None = option(None, "the fewest training rows that a rule takes", integer=(1, _UNLIMITED))
    max_values: int | None = option(None, **_MAX_VALUES)


@dataclass(frozen=True, kw_only=True)
class PointsOptions:
    budget: int = option(20, "the most conditions in all", integer=(1, limits.BUDGET))
    max_conditions: int = option(3, "the most conditions in one line", integer=(1, limits.BUDGET))
    slopes: bool | None = option(None, "whether a line may count per unit; by default, unless for a risk", truth=True)
    form: str | None = option(None, "for a quantity; by default the rows choose", words=("add", "times"))
    score: float | None = option(None, "a lender's scale: the points at odds, 600 unless given", number=(-1e9, 1e9))
    odds: float | None = option(None, "the odds against the risk at score, 50 unless given", number=(1e-6, 1e6))
    pdo: float | None = option(None, "the points that double those odds, 20 unless given", number=(1, 1e6))
    min_rows: int | None = option(None, "the fewest training rows that a line applies to", integer=(1, _UNLIMITED))
    max_values: int | None = option(
        None, **_MAX_VALUES | {"help": "the most values that one test lists, 6 unless given"}
    )
    cuts: Any = option(None, **_CUTS)
    sample: int | str | None = option(None, **_SAMPLE)
    seed: int = option(0, **_SEED)
    effort: float = option(1.0, **_EFFORT)


def _by_variant(tuned_default: Any, help: str, **allowed: Any) -> Any:
    """Return the field of an option whose default depends on the variant. It is None until `__post_init__` sets it."""
    return field(default=None, metadata={"option": Option(tuned_default, help, **allowed)})


@dataclass(frozen=True, kw_only=True)
class HiderOptions(RuleOptions):
    otherwise: str = option("unknown", **_OTHERWISE)
    population: int = option(100, "rules in each generation", integer=(2, limits.POPULATION))
    generations: int = option(300, "generations for each rule", integer=(1, limits.GENERATIONS))
    rc: float = option(0.0, "errors that a rule makes for free, as a share of the rows it gets right", number=(0, 1))
    simplicity: float = _by_variant(1.0, **_SIMPLICITY)
    mutation: float = option(0.5, "the share of each generation that mutates", number=(0, 1))
    variant: str = option("tuned", "published is the paper's algorithm, unrefined", words=("tuned", "published"))

    # The published algorithm lacks these options, so with that variant each may have only the value given here.
    _PUBLISHED: ClassVar[Mapping[str, Any]] = {"simplicity": 0.0, "max_conditions": None, "cuts": None}

    def __post_init__(self) -> None:
        is_published = self.variant == "published"
        for name, published_value in self._PUBLISHED.items():
            value = getattr(self, name)
            if value is None:
                default = published_value if is_published else declared_options(type(self))[name].default
                object.__setattr__(self, name, default)
            elif is_published and value != published_value:
                setting = name if published_value is None else f"{name} = {plain(value)}"
                raise Error(f"{setting} is not in the paper, so it needs variant = tuned, not published")


@dataclass(frozen=True, kw_only=True)
class DqOptions(HiderOptions):
    fitness: str = _by_variant(
        "adaptive", "what ranks the rules; dq and hider are after those papers", words=("adaptive", "dq", "hider")
    )

    _PUBLISHED: ClassVar[Mapping[str, Any]] = {**HiderOptions._PUBLISHED, "fitness": "dq"}


@dataclass(frozen=True, kw_only=True)
class AqOptions(RuleOptions):
    mode: str = option("pattern", "theory allows no training error; pattern does", words=("theory", "pattern"))
    maxstar: int = option(5, "partial rules kept while specialising", integer=(1, limits.POPULATION))


@dataclass(frozen=True, kw_only=True)
class C45Options(LearnerOptions):
    confidence: float = option(0.25, "of the error estimates; lower prunes more", number=(1e-6, 0.5))
    small: int = option(2, "the fewest rows in each of two branches of a test", integer=(1, 2**31))
    max_leaves: int | None = option(None, "the most leaves", integer=(1, limits.LEAVES))
    max_depth: int | None = option(None, "the most tests on the way to a leaf", integer=(1, limits.TREE_DEPTH))


@dataclass(frozen=True, kw_only=True)
class AqdtOptions:
    rules: Any = option(None, "what learns the rules to convert, anneal unless given", form="rules")
    mode: str = option("compact", "normal gives each value a branch", words=("compact", "normal"))
    max_leaves: int = option(MAX_LEAVES, "the most leaves, whatever the fidelity", integer=(1, limits.LEAVES))
    fidelity: float | str = option(
        0.99, "the share of the rows on which the tree agrees with the rules", number=(0, 1), words=("exact",)
    )
    lef: Sequence[str] | None = option(None, "what chooses each node's attribute, in place of counting", form="lef")


@dataclass(frozen=True, kw_only=True)
class BinOptions:
    bins: int = option(64, **_BINS)


@dataclass(frozen=True, kw_only=True)
class EqualOptions:
    bins: int = option(10, **_BINS)


@dataclass(frozen=True, kw_only=True)
class OneROptions(BinOptions):
    small: int = option(6, "rows of one class that an interval needs", integer=(1, 2**31))


@dataclass(frozen=True, kw_only=True)
class ChiMergeOptions(BinOptions):
    significance: float = option(
        0.9, "how surely neighbours must differ to stay apart; 0.1 means the same as 0.9", number=(1e-9, 1 - 1e-9)
    )
