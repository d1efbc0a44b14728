"""The methods that make a model from examples. A new one is a function, its options, and a line here."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any, Generic, TypeVar, cast

import numpy as np

from inductdb.ees.dataset import Dataset
from inductdb.learners import options
from inductdb.learners.options import Option, declared
from inductdb.models import Discretization, Model, Predictor, RuleFamily, Scorecard, Stored, Task, Tree, Value
from inductdb.work import Work

M = TypeVar("M", bound=Model)

_SAMPLE_ROWS, _SAMPLE_CELLS = 100_000, 20_000_000


@dataclass(frozen=True)
class Method:
    name: str
    makes: type[Model]
    function: str  # module:name under inductdb.learners, imported when first used
    options_type: type
    summary: str
    is_default: bool = False  # for its kind of model
    needs_target: bool = True
    estimates: bool = False  # it learns a risk and a quantity
    is_monotone: bool = False  # it honours MONOTONE
    writes_requires: bool = False  # for the tested columns that were never missing in training

    @property
    def options(self) -> dict[str, Option]:
        return declared(self.options_type)


def _discretizer(name: str, options_type: type, summary: str, **traits: bool) -> Method:
    return Method(name, Discretization, f"discretizers.{name}:fit", options_type, summary, **traits)


METHODS = {
    method.name: method
    for method in [
        Method(
            "anneal",
            RuleFamily,
            "anneal:fit",
            options.AnnealOptions,
            "optimises a short list as a whole",
            is_default=True,
            estimates=True,
            is_monotone=True,
            writes_requires=True,
        ),
        Method("hider", RuleFamily, "evolutionary.hider:fit", options.HiderOptions, "evolves one rule at a time"),
        Method(
            "dq", RuleFamily, "evolutionary.dq:fit", options.DqOptions, "evolves turned boxes, read as weighted sums"
        ),
        Method("aq", RuleFamily, "aq:fit", options.AqOptions, "generalises from seed rows, class by class"),
        Method("c45", Tree, "c45:fit", options.C45Options, "grows and prunes a C4.5 tree", is_default=True),
        Method(
            "aqdt", Tree, "aqdt:fit", options.AqdtOptions, "learns rules, and converts them to a tree", estimates=True
        ),
        Method(
            "points",
            Scorecard,
            "points:fit",
            options.PointsOptions,
            "optimises a scorecard as a whole",
            is_default=True,
            estimates=True,
            is_monotone=True,
            writes_requires=True,
        ),
        _discretizer("one_r", options.OneROptions, "intervals of one majority class each", is_default=True),
        _discretizer("usd", options.BinOptions, "many intervals, as pure as can be"),
        _discretizer("mdl", options.BinOptions, "only the cuts that pay for themselves"),
        _discretizer("chimerge", options.ChiMergeOptions, "merges neighbours that do not differ"),
        _discretizer("equal_width", options.EqualOptions, "intervals of one width", needs_target=False),
        _discretizer("equal_frequency", options.EqualOptions, "intervals of as many rows each", needs_target=False),
    ]
}


def methods_for(kind: type[Model]) -> list[Method]:
    return [method for method in METHODS.values() if issubclass(method.makes, kind)]


@dataclass(frozen=True)
class Learner(Generic[M]):
    """A method with its options set."""

    method: Method
    options: Any

    @classmethod
    def of(cls, name: str, **settings: Any) -> "Learner[Any]":
        return cls(METHODS[name], METHODS[name].options_type(**settings))

    def fit(self, dataset: Dataset, work: Work) -> M:
        if weights := getattr(self.options, "weights", None):
            dataset = replace(dataset, target=_weighted(dataset.target, weights))
        nothing_to_learn = not dataset.attributes or dataset.y.min() == dataset.y.max()
        if nothing_to_learn and (constant := _constant_model(self.method.makes, dataset)):
            return cast(M, constant.with_ranks_as_lists())
        module, function = self.method.function.split(":")
        fit = getattr(import_module(f"inductdb.learners.{module}"), function)
        model = fit(dataset, self.options, work).with_ranks_as_lists()
        if self.method.writes_requires:
            columns = {name: dataset.X[dataset.attribute_index[name]] for name in model.tested}
            model = model.requiring([name for name, values in columns.items() if not np.isnan(values).any()])
        return cast(M, model)

    def chain(self) -> Iterator["Learner[Any]"]:
        """This learner, and those that its options name."""
        yield self
        for value in vars(self.options).values():
            if isinstance(value, Learner):
                yield from value.chain()

    @property
    def class_learner(self) -> Method | None:
        """The method in its chain that learns only classes, if there is one."""
        predicting = (each.method for each in self.chain() if issubclass(each.method.makes, Predictor))
        return next((method for method in predicting if not method.estimates), None)

    def setting(self, name: str) -> Any:
        return next((getattr(each.options, name) for each in self.chain() if hasattr(each.options, name)), None)

    @property
    def seed(self) -> int:
        return self.setting("seed") or 0

    @property
    def stored_cuts(self) -> Stored[Model] | None:
        cuts = self.setting("cuts")
        return cuts if isinstance(cuts, Stored) else None

    def max_rows(self, attributes: int) -> int:
        """The size past which a sample is searched. A theory must answer for every row."""
        sample = self.setting("sample")
        if sample is None and not any(getattr(each.options, "mode", None) == "theory" for each in self.chain()):
            return usual_sample(attributes)
        return sample if isinstance(sample, int) else 2**62

    def with_setting(self, name: str, value: Any) -> "Learner[Any]":
        """This learner with an option changed, in itself or in the learner that it names."""
        settings = vars(self.options)
        nested = {key: each.with_setting(name, value) for key, each in settings.items() if isinstance(each, Learner)}
        return Learner(self.method, replace(self.options, **({name: value} if name in settings else nested)))

    def reseeded(self, step: int) -> "Learner[Any]":
        settings = vars(self.options)
        changes = {name: value.reseeded(step) for name, value in settings.items() if isinstance(value, Learner)}
        if "seed" in settings:
            changes["seed"] = self.options.seed + step
        return Learner(self.method, replace(self.options, **changes))


def usual_sample(attributes: int) -> int:
    return min(_SAMPLE_ROWS, _SAMPLE_CELLS // max(attributes, 1))


def _weighted(target: Task, weights: str | Mapping[Value, float]) -> Task:
    if isinstance(weights, str):
        mean = sum(target.rows) / sum(map(bool, target.rows))
        return replace(target, weights=tuple(mean / rows if rows else 1.0 for rows in target.rows))
    costs = {target.coerce(label): cost for label, cost in weights.items()}
    return replace(target, weights=tuple(costs.get(label, 1.0) for label in target.values))


def _constant_model(kind: type[Model], dataset: Dataset) -> Model | None:
    target = dataset.target
    if not target.predicts_number:
        answer = target.usual_answer
    else:
        mean = np.average(dataset.y, weights=dataset.sample_weight)
        answer = target.best_answer((sum(target.rows), float(mean)))
    return kind.constant(dataset.attributes, target, answer)
