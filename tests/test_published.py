"""HIDER and DQ under `variant = published` are the papers' algorithms, and nothing else."""

import math
import random
from unittest.mock import Mock

import numpy as np
import pytest
from drawn import dataset_for, numbers
from support import accuracy, column, generated, one, predictions, record, refusal, table
from test_learners import _random_table

from inductdb.ees.sampling import random_keys
from inductdb.errors import Cancelled
from inductdb.learners.evolutionary import published
from inductdb.learners.evolutionary.published import evolution
from inductdb.learners.evolutionary.published.space import GeneSpace
from inductdb.learners.options import HiderOptions
from inductdb.work import Work

for_both = pytest.mark.parametrize("learner", ["hider", "dq"])


def cube(axes, rows=600):
    """Return rows with more distinct values than the index has bins, in ranges that are already [0, 1]."""
    draw = np.random.default_rng(0)
    points = draw.random((axes, rows))
    points[:, 0], points[:, 1] = 0, 1
    return dataset_for("class", numbers(axes), points, points.mean(axis=0) + 0.1 * draw.normal(size=rows) > 0.5)


def evolved(learner, dataset, seed=0, work=None, **options):
    space = GeneSpace.of(dataset, is_dq=learner == "dq")
    return evolution.evolve(space, dataset, HiderOptions(**options), random_keys(1, seed), work or Work())[0]


def paper_fitness(learner, dataset, low, high, angles, label, rc):
    """Return the fitness as the papers define it. The rotation is equation 3 of the DQ paper."""
    points = dataset.X.T
    if learner == "dq":
        (c1, c2), (s1, s2), centre = np.cos(angles), np.sin(angles), (low + high) / 2
        first, second = [[1, 0, 0], [0, c2, -s2], [0, s2, c2]], [[c1, -s1, 0], [s1, c1, 0], [0, 0, 1]]
        points = (points - centre) @ first @ second + centre
    inside = (((points >= low) | (low <= 0)) & ((points <= high) | (high >= 1))).all(axis=1)
    goals, errors = (inside & (dataset.labels == label)).sum(), (inside & (dataset.labels != label)).sum()
    errors *= errors > rc * goals
    coverage = (high.clip(0, 1) - low.clip(0, 1)).clip(0).prod() ** (1 / 3)
    if learner == "dq":
        return coverage / len(points) + goals / (1 + errors)
    return 2 * (len(points) - errors) + goals + coverage if goals else 0


@for_both
@pytest.mark.parametrize("rc", [0.0, 0.2])
def test_the_fitness_is_the_papers(learner, rc):
    dataset = cube(3)
    population = evolved(learner, dataset, generations=4, rc=rc)
    individuals = zip(population.low, population.high, population.angle, population.label, strict=True)
    expected = [paper_fitness(learner, dataset, *individual, rc) for individual in individuals]
    assert population.fitness == pytest.approx(expected, 1e-12)


@for_both
def test_only_dqs_crossover_can_narrow_a_bound_past_both_parents(learner):
    dataset, narrowed = cube(3, 50), []
    for seed in range(150):
        parents, children = (evolved(learner, dataset, seed, population=3, generations=n, mutation=0) for n in (1, 2))
        # A climb may have widened the best parent by a few steps.
        narrowed.append((children.low > parents.low.max(axis=0) + 0.3).any())
    assert any(narrowed) == (learner == "dq")


def test_dq_climbs_the_angles_of_its_best_in_steps_of_six_degrees():
    dataset = cube(6)
    # Of two individuals neither is crossed, so only climbing changes an angle.
    before, after = (evolved("dq", dataset, population=2, generations=n, mutation=0) for n in (1, 40))
    steps = (after.angle[0] - before.angle[0]) / (math.pi / 30)
    assert steps == pytest.approx(steps.round())
    assert np.count_nonzero(steps.round()) >= 4


def test_a_mutation_widens_one_bound_by_the_least_distance_between_rows():
    dataset = cube(3, 50)
    distances = np.linalg.norm(dataset.X[:, :, None] - dataset.X[:, None], axis=0)
    moves = set()
    for seed in range(30):
        before, after = (evolved("hider", dataset, seed, population=2, generations=n, mutation=1) for n in (1, 2))
        for widths in after.high - after.low:
            growth = min((widths - (before.high - before.low)).tolist(), key=np.linalg.norm)
            assert np.count_nonzero(growth) <= 1 and min(growth) >= 0
            moves.add(max(growth))
    assert max(moves) == pytest.approx(distances[distances > 0].min())


@for_both
@pytest.mark.parametrize("variant", ["tuned", "published"])
def test_the_mutation_rate_is_an_option(db, learner, variant):
    def text(option):
        db.execute(f"LEARN {learner}(variant = {variant}, generations = 20{option}) FROM t AS m")
        return str(db.model("m"))

    generated(db, "t", 200, "u(i, 0) x, u(i, 1) y, u(i, 2) z", "floor(3 * (x + y * z))::INT % 3")
    assert text("") == text(", mutation = 0.5") != text(", mutation = 0")


@for_both
def test_the_printed_rules_select_in_sql_what_their_individuals_did(db, monkeypatch, learner):
    searched = []

    def watched(space, dataset, *others):
        population, selected = evolution.evolve(space, dataset, *others)
        goals = int((dataset.labels[selected] == population.label[0]).sum())
        searched.append((goals, int(selected.sum()) - goals))
        return population, selected

    monkeypatch.setattr(published, "evolve", watched)
    columns = """1e6 + 50 * u(i, 0) x, if(u(i, 7) < 0.1, NULL, u(i, 1) / 1000) y, floor(40 * u(i, 2))::INT - 20 n,
        if(u(i, 8) < 0.1, NULL, 'v' || floor(5 * u(i, 3))) k, DATE '2024-01-01' + floor(400 * u(i, 4))::INT d"""
    generated(db, "t", 700, columns, "floor(u(i, 0) + u(i, 1) + u(i, 2) + u(i, 3) + u(i, 4))::INT")
    db.execute(f"LEARN {learner}(variant = published, generations = 30) FROM t AS m")
    left, found = "FROM t", []
    for condition, label in db.execute("SELECT condition, class FROM induct.rules ORDER BY rule").rows:
        counts = f"SELECT count(*) FILTER (c = {label}), count(*) FILTER (c <> {label})"
        found += db.execute(f"{counts} {left} WHERE {condition}").rows
        db.execute(f"DELETE {left} WHERE {condition}")
    assert found == searched
    assert one(db, "SELECT count(*) FROM t") == 0
    assert bool(one(db, "SELECT count(*) FROM induct.conditions WHERE attribute IS NULL")) == (learner == "dq")


@for_both
def test_covering_goes_on_to_the_last_row(db, learner):
    generated(db, "t", 300, "i AS x", "CASE WHEN i = 299 THEN 'c' WHEN i >= 150 THEN 'b' ELSE 'a' END")
    db.execute(f"LEARN {learner}(variant = published, weights = balanced) FROM t AS m")
    assert accuracy(db, "t") == 1


@for_both
def test_the_options_of_every_rule_learner_are_honoured(iris, learner):
    def learned(options, source="iris"):
        size = record(iris, f"LEARN {learner}(variant = published, {options}) FROM {source} AS m")["size"]
        return size, str(iris.model("m"))

    size, text = learned("max_rules = 2")
    assert size == 2 and text.endswith("ELSE UNKNOWN")
    assert learned("max_rules = 2, otherwise = majority")[0] == 2 and None not in predictions(iris, "iris")
    assert learned("max_rules = 2, seed = 0")[1] == text != learned("max_rules = 2, seed = 1")[1]
    table(iris, "t", "x, c", "0, 'good' / 0, 'good' / 1, 'good' / 1, 'good' / 1, 'bad'", 20)
    learned("weights = {'bad': 5}", "t")
    assert predictions(iris, "(FROM range(2) t(x))") == ["good", "bad"]


@pytest.mark.parametrize(
    ("learner", "option"),
    [
        ("hider", "simplicity = 1"),
        ("hider", "max_conditions = 3"),
        ("dq", "cuts = mdl"),
        ("dq", "fitness = adaptive"),
        ("dq", "fitness = hider"),
    ],
)
def test_an_option_that_the_paper_lacks_is_refused(robots, learner, option):
    message = refusal(robots, f"LEARN {learner}(variant = published, {option}) FROM robots")
    assert option.split()[0] in message and "needs variant = tuned" in message


def test_the_recorded_options_are_those_of_the_variant(iris):
    iris.execute("LEARN dq(generations = 1) FROM iris; LEARN dq(generations = 1, variant = published) FROM iris")
    recorded = "SELECT options ->> ['simplicity', 'fitness'] FROM induct.models ORDER BY version"
    assert column(iris, recorded) == [["1.0", "adaptive"], ["0.0", "dq"]]


@for_both
def test_a_long_evolution_can_be_stopped(learner):
    work = Work(stop=Mock(is_set=Mock(side_effect=[False, False, True])))
    with pytest.raises(Cancelled):
        evolved(learner, cube(3), work=work, generations=100_000)


@for_both
@pytest.mark.parametrize("seed", range(6))
def test_any_table_gives_a_model(db, learner, seed):
    draw = random.Random(seed)
    rows = _random_table(db, draw)
    option = draw.choice(["population = 2", "rc = 1", "weights = {0: 1e9, 1: 1e-9}", "sample = 2", "max_rules = 1"])
    call = f"{learner}(variant = published, generations = 5, {option})"
    assert record(db, f"LEARN {call} FROM t AS m")["training_rows"] == rows
