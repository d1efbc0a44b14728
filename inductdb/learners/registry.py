"""The table of all learning methods. To add one, write its `fit`, declare its options, and list it in METHODS."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any, Generic, TypeVar, cast

import numpy as np

from inductdb.ees.dataset import Dataset
from inductdb.learners import options
from inductdb.learners.options import Option, declared_options
from inductdb.models import Discretization, Model, Predictor, RuleFamily, Scorecard, Stored, Task, Tree
from inductdb.models.tasks.classification import by_weight
from inductdb.sql_text import Value
from inductdb.work import Work

M = TypeVar("M", bound=Model)

# By default a learner searches a sample of at most this many rows, and this many values in all.
_SAMPLE_ROWS, _SAMPLE_CELLS = 100_000, 20_000_000
_ALL_ROWS = 2**62


@dataclass(frozen=True)
class Method:
    """A learning method: where its code is, and what it can do."""

    name: str
    model_type: type[Model]  # the kind of model that it returns
    function: str  # its `fit`, as module:name under inductdb.learners; it is imported when first used
    options_type: type
    summary: str  # one line for HELP
    is_default: bool = False  # whether it is the default for its kind of model
    needs_target: bool = True
    predicts_numbers: bool = False  # whether it can learn a risk and a quantity, as well as classes
    is_monotone: bool = False  # whether it honours MONOTONE
    writes_requires: bool = False  # whether its models get REQUIRES for tested columns that had no missing value
    related_defaults: tuple[tuple[str, Any], ...] = ()  # the options that have another default under RELATED

    @property
    def options(self) -> dict[str, Option]:
        return declared_options(self.options_type)


def _discretizer(name: str, options_type: type, summary: str, **traits: Any) -> Method:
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
            related_defaults=(("simplicity", 0.7),),  # the terms have already had to earn their place
            is_default=True,
            predicts_numbers=True,
            is_monotone=True,
            writes_requires=True,
        ),
        Method("hider", RuleFamily, "evolutionary.hider:fit", options.HiderOptions, "evolves one rule at a time"),
        Method(
            "dq",
            RuleFamily,
            "evolutionary.dq:fit",
            options.DqOptions,
            "evolves rules with diagonal boundaries, as weighted sums",
        ),
        Method("aq", RuleFamily, "aq:fit", options.AqOptions, "generalises from seed rows, class by class"),
        Method("c45", Tree, "c45:fit", options.C45Options, "grows and prunes a C4.5 tree", is_default=True),
        Method(
            "aqdt",
            Tree,
            "aqdt:fit",
            options.AqdtOptions,
            "learns rules, and converts them to a tree",
            predicts_numbers=True,
        ),
        Method(
            "points",
            Scorecard,
            "points:fit",
            options.PointsOptions,
            "optimises a scorecard as a whole",
            # Related terms take longer to read, and most have a smooth effect that one slope can follow.
            related_defaults=(("budget", 16), ("max_conditions", 2), ("slopes", True)),
            is_default=True,
            predicts_numbers=True,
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
    return [method for method in METHODS.values() if issubclass(method.model_type, kind)]


@dataclass(frozen=True)
class Learner(Generic[M]):
    """A method with its options set."""

    method: Method
    options: Any

    @classmethod
    def of(cls, name: str, **settings: Any) -> "Learner[Any]":
        return cls(METHODS[name], METHODS[name].options_type(**settings))

    def fit(self, dataset: Dataset, work: Work) -> M:
        """Learn a model. This does what every method needs: class weights, constant data, and REQUIRES."""
        if weights := getattr(self.options, "weights", None):
            dataset = replace(dataset, target=_with_class_weights(dataset.target, weights))
        if _has_nothing_to_learn(dataset) and (constant := _constant_model(self.method.model_type, dataset)):
            return cast(M, constant.with_ranks_as_lists())
        module, function = self.method.function.split(":")
        fit = getattr(import_module(f"inductdb.learners.{module}"), function)
        model = fit(dataset, self.options, work).with_ranks_as_lists()
        if self.method.writes_requires:
            columns = {name: dataset.X[dataset.attribute_index[name]] for name in model.tested}
            model = model.with_required([name for name, values in columns.items() if not np.isnan(values).any()])
        return cast(M, model)

    def chain(self) -> Iterator["Learner[Any]"]:
        """Yield this learner, and then those nested in its options, such as `aq` in `aqdt(rules = aq)`."""
        yield self
        for nested in self._nested_learners().values():
            yield from nested.chain()

    @property
    def class_learner(self) -> Method | None:
        """The first method in the chain that can predict only classes, if there is one."""
        predicting = (learner.method for learner in self.chain() if issubclass(learner.method.model_type, Predictor))
        return next((method for method in predicting if not method.predicts_numbers), None)

    def setting(self, name: str) -> Any:
        """Return an option's value from the first learner in the chain that has that option, or else None."""
        for learner in self.chain():
            if hasattr(learner.options, name):
                return getattr(learner.options, name)
        return None

    @property
    def seed(self) -> int:
        return self.setting("seed") or 0

    @property
    def stored_cuts(self) -> Stored[Model] | None:
        cuts = self.setting("cuts")
        return cuts if isinstance(cuts, Stored) else None

    def max_rows(self, n_attributes: int) -> int:
        """Return the most rows to search. A larger table is sampled."""
        sample = self.setting("sample")
        if isinstance(sample, int):
            return sample
        # AQ's theory mode promises to classify every training row correctly, so it must see them all.
        is_theory = any(getattr(learner.options, "mode", None) == "theory" for learner in self.chain())
        return _ALL_ROWS if sample == "all" or is_theory else default_sample_size(n_attributes)

    def with_setting(self, name: str, value: Any) -> "Learner[Any]":
        """Return this learner with an option changed. If it has no such option, its nested learners are changed."""
        if name in vars(self.options):
            changes = {name: value}
        else:
            changes = {key: nested.with_setting(name, value) for key, nested in self._nested_learners().items()}
        return Learner(self.method, replace(self.options, **changes))

    def with_seed_offset(self, offset: int) -> "Learner[Any]":
        """Return this learner with `offset` added to its seed, and to the seeds of its nested learners."""
        changes: dict[str, Any] = {
            key: nested.with_seed_offset(offset) for key, nested in self._nested_learners().items()
        }
        if "seed" in vars(self.options):
            changes["seed"] = self.options.seed + offset
        return Learner(self.method, replace(self.options, **changes))

    def _nested_learners(self) -> dict[str, "Learner[Any]"]:
        return {name: value for name, value in vars(self.options).items() if isinstance(value, Learner)}


def default_sample_size(n_attributes: int) -> int:
    """Return the most rows that a learner searches by default."""
    return min(_SAMPLE_ROWS, _SAMPLE_CELLS // max(n_attributes, 1))


def with_balanced_costs(target: Task) -> Task:
    """Return a task of classes with the costs under which every class weighs the same in all."""
    totals = by_weight(target.training_counts)
    mean_total = sum(totals) / sum(total > 0 for total in totals)
    return replace(target, weights=tuple(mean_total / total if total else 1.0 for total in totals))


def _with_class_weights(target: Task, weights: str | Mapping[Value, float]) -> Task:
    """Return the task with the costs that the option `weights` gives, which is "balanced" or a cost for each class."""
    if isinstance(weights, str):
        return with_balanced_costs(target)
    costs = {target.coerce(label): cost for label, cost in weights.items()}
    return replace(target, weights=tuple(costs.get(label, 1.0) for label in target.values))


def _has_nothing_to_learn(dataset: Dataset) -> bool:
    if dataset.durations is not None and dataset.y.all():  # rows that all have the event may still differ in when
        return not dataset.attributes or not np.ptp(dataset.durations)
    return not dataset.attributes or dataset.y.min() == dataset.y.max()


def _constant_model(kind: type[Model], dataset: Dataset) -> Model | None:
    """Return a model that gives every row the same prediction, or None if this kind of model has no such form."""
    target = dataset.target
    if not target.predicts_number:
        answer = target.baseline_answer
    else:
        task = dataset.estimate
        answer = task.best_answer(task.counts_of(sum(task.rows), task.mean_of(dataset.observations)))
    return kind.constant(dataset.attributes, target, answer)
