"""How accurate and how small each learner's models must be on rows that it has not seen.

Each limit lies a little past the worst of several seeds, so a search may change its course but not get worse.
C4.5 and the discretizers draw no random numbers, so their limits lie a little past their one result.
"""

import math
from typing import NamedTuple

import numpy as np
import pytest
from drawn import codes, dataset_for, learned, noisy, numbers
from sklearn import datasets
from support import accuracy, generated, one, record

from inductdb.ees.evaluate import answers

GENERATED_ROWS = 12_000
CALLS = {
    "anneal": "anneal({})",
    "hider": "hider({})",
    "dq": "dq({})",
    "hider_published": "hider(variant = published, {})",
    "dq_published": "dq(variant = published, {})",
    "aq": "aq({})",
    "aq_theory": "aq(mode = theory, {})",
    "c45": "c45({})",
    "aqdt": "aqdt(rules = anneal({}))",
    "aqdt_of_hider": "aqdt(rules = hider({}))",
    "aqdt_inexact": "aqdt(rules = aq({}), max_leaves = 40)",
}


class Concept(NamedTuple):
    """Generated rows. Each fold learns from a small sample and is tested on many, so that luck evens out."""

    columns: str
    label: str
    sample: int
    folds: int


def uniforms(count):
    return ", ".join(f"u(i, {at}) x{at}" for at in range(count))


CONCEPTS = {
    # Few noisy rows and many idle columns: a strong search fits chance here.
    "slope": Concept(uniforms(10), "x0 + x1 + 0.5 * x2 + 0.9 * (u(i, 90) - u(i, 91)) > 1.25", 150, 24),
    # Three rules and an ELSE under 10% of noise, with sets of values and missing ones.
    "planted": Concept(
        f"{uniforms(8)}, if(u(i, 20) < 0.15, NULL, u(i, 21)) gap, 'v' || floor(6 * u(i, 22))::INT AS k",
        """CASE WHEN u(i, 90) < 0.1 THEN i % 3 WHEN x0 BETWEEN 0.2 AND 0.7 AND x1 > 0.5 THEN 1
        WHEN k IN ('v1', 'v3') AND x2 < 0.7 THEN 2 WHEN gap IS NULL OR gap > 0.85 THEN 1 ELSE 0 END""",
        800,
        4,
    ),
    # A band that lies askew in three columns, under 4% of noise.
    "band": Concept(uniforms(4), "(abs(x0 - 0.6 * x1 + 0.4 * x2 - 0.4) < 0.22) <> (u(i, 90) < 0.04)", 800, 4),
    # One threshold under 15% of noise, beside idle categories: whatever else a model says is chance.
    "step": Concept(
        ", ".join([uniforms(2), *(f"'v' || floor(3 * u(i, {at}))::INT AS k{at}" for at in range(2, 8))]),
        "(x0 > 0.5) <> (u(i, 90) < 0.15)",
        500,
        4,
    ),
    # A turned box without noise.
    "box": Concept(
        uniforms(3), "abs(0.8 * x0 + 0.6 * x1 - 0.7) < 0.35 AND abs(0.8 * x1 - 0.6 * x0 - 0.1) < 0.12", 600, 4
    ),
}
FOLDS = {"wine": 5, "breast_cancer": 5, "digits": 2}  # of scikit-learn's tables

# The most error, and the most conditions (for a tree, leaves), as means over the fits.
LIMITS = [
    ("anneal", "slope", 0.292, 7.2),
    ("anneal", "planted", 0.082, 9.5),
    ("anneal", "band", 0.186, 31),
    ("anneal", "breast_cancer", 0.072, 7.5),
    ("anneal", "digits", 0.168, 77),
    ("hider", "planted", 0.147, 17.5),
    ("hider", "wine", 0.107, 10),
    ("dq", "band", 0.069, 7),
    ("dq", "box", 0.015, 4),
    ("dq", "step", 0.192, 12),
    ("dq", "wine", 0.11, 9.5),
    ("hider_published", "breast_cancer", 0.105, 13),
    ("dq_published", "box", 0.033, 15.5),
    ("aq", "slope", 0.335, 20),
    ("aq", "planted", 0.163, 51),
    ("aq", "digits", 0.165, 120),
    ("aq_theory", "box", 0.044, 53),
    ("c45", "slope", 0.318, 9.3),
    ("c45", "step", 0.157, 2.3),
    ("c45", "planted", 0.228, 54),
    ("c45", "breast_cancer", 0.083, 11.5),
    ("c45", "digits", 0.162, 69),
    ("aqdt", "planted", 0.082, 56),
    ("aqdt_of_hider", "breast_cancer", 0.078, 15),
    ("aqdt_inexact", "planted", 0.16, 38),
]


def measured(db, learner, name, seed=0):
    """A learner's mean error and size under cross-validation."""
    if name in CONCEPTS:
        concept = CONCEPTS[name]
        generated(db, "t", GENERATED_ROWS, concept.columns, concept.label)
        sample, folds = concept.sample, concept.folds
    else:
        bundle = getattr(datasets, f"load_{name}")(as_frame=True)
        db.register("t", bundle.data.assign(c=bundle.target))
        sample, folds = "all", FOLDS[name]
    call = CALLS[learner].format(f"sample = {sample}, seed = {seed}")
    result = record(db, f"COMPARE {call} ON t FOLDS {folds}")
    return result["error"], result["size" if call.startswith(("c45", "aqdt")) else "conditions"]


@pytest.mark.parametrize(("learner", "name", "max_error", "max_size"), LIMITS, ids=[f"{a}-{b}" for a, b, *_ in LIMITS])
def test_a_learner_is_accurate_and_small(db, learner, name, max_error, max_size):
    error, size = measured(db, learner, name)
    assert error <= max_error
    assert size <= max_size


def shape_figures(db, shape, flipped, seed=0):
    """dq's mean error against the true classes, and its mean rules, with a share of the training labels flipped."""
    figures = []
    for angle in (0.2, 0.6, 1.0, 1.9):
        x, y, cos, sin = f"(u(i, {angle}) - 0.5)", f"(u(i, {-angle}) - 0.5)", math.cos(angle), math.sin(angle)
        turned = f"{x} * {cos} + {y} * {sin} p, {y} * {cos} - {x} * {sin} q"
        generated(db, "t", 4000, f"i, {x} x, {y} y, {turned}", f"({shape})::INT")
        label = f"if(u(i, 90) < {flipped}, (c + 1 + i % max(c) OVER ()) % (max(c) OVER () + 1), c)::INT AS c"
        training = f"(SELECT x, y, {label} FROM t WHERE i < 1000)"
        size = record(db, f"LEARN dq(seed = {seed}) FROM {training} AS m")["size"]
        figures.append((1 - accuracy(db, "(FROM t WHERE i >= 1000)"), size))
    return np.mean(figures, axis=0)


SHAPES = {
    "squares": "floor(greatest(abs(p), abs(q)) / 0.15).least(2)",
    "bar": "abs(p) < 0.4 AND abs(q) < 0.12",
    "triangle": "q > -0.2 AND q + 1.5 * abs(p) < 0.35",  # nearly fills a box, and must not be taken for one
}


@pytest.mark.parametrize(
    ("shape", "flipped", "max_error", "max_rules"),
    [("squares", 0.01, 0.01, 3.5), ("squares", 0.04, 0.03, 7), ("bar", 0.02, 0.006, 2.5), ("triangle", 0, 0.012, 5)],
)
def test_dq_finds_turned_shapes_through_noise(db, shape, flipped, max_error, max_rules):
    error, rules = shape_figures(db, SHAPES[shape], flipped)
    assert error <= max_error
    assert rules <= max_rules


def test_dq_finds_small_pure_boxes_among_evenly_mixed_classes(db):
    columns = [f"u(i, {at}) AS x{at}" for at in range(14)]
    columns += [f"'v' || floor(20 * u(i, {at})) AS k{at}" for at in range(14, 20)]
    label = "CASE WHEN x0 < 0.25 AND x1 < 0.4 THEN 0 WHEN x2 < 0.25 AND x3 < 0.4 THEN 1"
    generated(db, "t", 4000, ", ".join(columns), f"{label} WHEN x4 < 0.3 AND x5 < 0.4 THEN 2 ELSE i % 3 END")
    for seed in range(2):
        db.execute(f"LEARN dq(seed = {seed}) FROM t TARGET c AS m")
        assert accuracy(db, "t") > 0.48  # the boxes give 0.52, and a guess gives 0.33


def field_table(task, rows, seed):
    """Like an analyst's: a rare class, many weak causes, idle columns and a code."""
    draw = np.random.default_rng(seed)
    x, code = draw.normal(size=(16, rows)), draw.integers(0, 20, rows)
    signal = [0.8, 0.6, 0.4, 0.3, 0.2] @ x[:5] + 0.8 * (x[5] > 0) * (x[0] > 0) - 2
    return noisy(task, [*numbers(16), codes(20)], [*x, code], signal, draw)


def field_figures(task, weights, seed=0):
    """The mean balanced accuracy, AUC or R² on fresh rows, and the mean conditions, over several noisy tables."""
    fresh, figures = field_table(task, 20_000, 100), []
    for table in range(6):
        model = learned(field_table(task, 1500, table), weights=weights, seed=seed)
        predicted = answers(model, fresh)
        if task == "class":
            figure = np.mean([(predicted[fresh.labels == label] == label).mean() for label in (0, 1)])
        else:
            figure = fresh.target.compute_metrics(predicted, fresh.observations)[0]
        figures.append((figure, model.conditions))
    return np.mean(figures, axis=0)


@pytest.mark.parametrize(
    ("task", "weights", "least_figure", "max_conditions"),
    [("class", "balanced", 0.677, 9.5), ("risk", None, 0.724, 17), ("quantity", None, 0.213, 27)],
)
def test_anneal_learns_noisy_tables_in_few_conditions(task, weights, least_figure, max_conditions):
    figure, conditions = field_figures(task, weights)
    assert figure >= least_figure
    assert conditions <= max_conditions


@pytest.mark.parametrize("rows", [400, 3000])
@pytest.mark.parametrize(
    ("task", "weights"), [("class", None), ("class", "balanced"), ("risk", None), ("quantity", None)]
)
def test_anneal_finds_nothing_in_shuffled_targets(task, weights, rows):
    sizes = []
    for seed in range(5):
        table = field_table(task, rows, seed)
        shuffled = np.random.default_rng(seed).permutation(table.y)
        sizes.append(learned(dataset_for(task, table.attributes, table.X, shuffled), weights=weights).size)
    assert sizes.count(1) >= 4


def discretized(db, method):
    """The error of answering by each interval's main class, and the intervals, on a column with five steps."""
    share = "[0.05, 0.9, 0.2, 0.95, 0.1][1 + list_count(list_filter([0.13, 0.37, 0.52, 0.81], lambda cut: x > cut))]"
    generated(db, "t", GENERATED_ROWS, "i < 600 AS seen, round(u(i, 0), 2) x", f"u(i, 1) < {share}")
    size = record(db, f"DISCRETIZE (SELECT x, c FROM t WHERE seen) USING {method} AS d")["size"]
    db.execute("CREATE OR REPLACE TABLE binned AS FROM (APPLY d TO t)")
    answers = "SELECT x, avg(c::INT) > 0.5 AS answer FROM binned WHERE seen GROUP BY x"
    return one(db, f"SELECT avg((c <> answer)::INT) FROM binned JOIN ({answers}) USING (x) WHERE NOT seen"), size


@pytest.mark.parametrize(
    ("method", "max_error", "most_intervals"),
    [
        ("one_r", 0.1, 6),
        ("usd", 0.1, 7),
        ("mdl", 0.1, 5),
        ("chimerge", 0.1, 12),
        ("equal_width", 0.185, 10),
        ("equal_frequency", 0.17, 10),
    ],
)
def test_a_discretizer_finds_the_steps_with_few_intervals(db, method, max_error, most_intervals):
    error, intervals = discretized(db, method)
    assert error <= max_error
    assert intervals <= most_intervals


def test_mdl_cuts_no_column_that_says_nothing(db):
    generated(db, "t", 600, uniforms(20), "u(i, 90) < 0.5")
    assert record(db, "DISCRETIZE t USING mdl")["size"] <= 21
