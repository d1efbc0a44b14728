"""What anneal promises of any list: the analyst's constraints, and only values that have evidence."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from drawn import TASKS, codes, dataset_for, learned, noisy, numbers

from inductdb.ees.evaluate import answers, with_counts
from inductdb.models import Attribute
from inductdb.work import Work

for_each_task = pytest.mark.parametrize("task", TASKS)
for_each_estimate = pytest.mark.parametrize("task", ["risk", "quantity"])


def wavy(task, rows, seed=0, trends=()):
    """Rows whose target rises and falls with two columns that have gaps, and differs between twelve codes."""
    draw = np.random.default_rng(seed)
    x, code = draw.normal(size=(3, rows)), draw.integers(0, 12, rows)
    signal = 2 * (x[0] + np.sin(3 * x[0]) - x[1] + x[1] * x[2] + code % 2) - 2
    x[draw.random(x.shape) < 0.05] = np.nan
    return noisy(task, [*numbers(3, trends), codes(12)], [*x, code], signal, draw)


def fewest_rows(model, dataset):
    return min(model.target.total(rule.counts) for rule in with_counts(model, dataset).rules)


def listed(model):
    return [test.operands for rule in model.rules for test in rule.condition if test.term.column == "code"]


def worst_step(model, dataset, column, trend):
    """The most that the estimate moves against a trend, on rows unlike the training ones, as one column grows."""
    draw = np.random.default_rng(column)
    rows = replace(dataset, X=draw.permuted(dataset.X, axis=1))
    estimates = []
    for value in np.linspace(-4, 4, 81):
        rows.X[column] = value
        estimates.append(answers(model, rows))
    return (-trend * np.diff(estimates, axis=0)).max()


@for_each_estimate
@pytest.mark.parametrize(("seed", "trends"), list(enumerate([(1,), (1, -1), (1, -1, 1), (-1, 0, -1), (0, 1, 1)])))
def test_a_list_with_trends_is_monotone_on_any_row(task, seed, trends):
    dataset = wavy(task, 800, seed, trends)
    model = learned(dataset, effort=0.3)
    assert model.size > 2
    assert all(worst_step(model, dataset, at, trend) <= 0 for at, trend in enumerate(trends) if trend)
    # The search itself holds the trends, so that the estimates stay close to those of their rows.
    assert abs((answers(model, dataset) - dataset.y).mean()) < 0.03 * dataset.y.std()


@for_each_estimate
def test_a_list_without_trends_follows_the_waves(task):
    draw = np.random.default_rng(0)
    x = draw.normal(size=(1, 800))
    model = learned(dataset := noisy(task, numbers(1), x, 3 * np.sin(2 * x[0]), draw), effort=0.3)
    assert min(worst_step(model, dataset, 0, trend) for trend in (1, -1)) > 0


@for_each_task
@pytest.mark.parametrize("rows", [600, 2000])
def test_every_rule_takes_min_rows(task, rows):
    dataset, least = wavy(task, rows), rows // 6
    assert fewest_rows(learned(dataset, effort=0.3), dataset) < least
    model = learned(dataset, effort=0.3, min_rows=least)
    assert model.size > 2
    assert fewest_rows(model, dataset) >= least


@for_each_task
def test_min_rows_counts_the_rows_of_the_source_and_not_of_the_sample(task):
    source = wavy(task, 30_000)
    model = learned(source.sample(np.arange(len(source)), 1500, 0), effort=0.3, min_rows=2500)
    assert model.size > 2
    assert fewest_rows(model, source) >= 2500


@for_each_task
def test_min_rows_past_half_of_the_rows_leaves_the_else(task):
    assert learned(wavy(task, 300), effort=0.3, min_rows=151).size == 1


@for_each_task
@pytest.mark.parametrize("is_ranked", [False, True])
def test_no_test_lists_more_than_max_values(task, is_ranked):
    draw, letters = np.random.default_rng(0), tuple("abcdefghijkl")
    code = draw.integers(0, 12, 1500)
    enum = f"ENUM({', '.join(map(repr, letters))})"
    attribute = Attribute("code", enum, not is_ranked, letters)
    dataset = noisy(task, [attribute], [code], 6.0 * (code > 5) - 3, draw)
    assert max(map(len, listed(learned(dataset, effort=0.3)))) > 2
    assert max(map(len, listed(learned(dataset, effort=0.3, max_values=2)))) == 2


@for_each_task
def test_of_thousands_of_codes_only_those_with_evidence_are_listed(task):
    draw, telling = np.random.default_rng(0), {7, 1234, 3999}
    x = draw.normal(size=12_000)
    code = np.where(draw.random(len(x)) < 0.04, draw.choice(list(telling), len(x)), draw.integers(0, 4000, len(x)))
    dataset = noisy(task, [*numbers(1), codes(4000)], [x, code], x - 1 + 4 * np.isin(code, list(telling)), draw)
    assert {value for values in listed(learned(dataset, effort=0.3)) for value in values} == telling


@for_each_estimate
def test_a_few_clean_rows_are_learned(task):
    dataset = dataset_for(task, numbers(1), [range(12)], [0] * 6 + [1] * 6)
    assert [len(rule.condition) for rule in learned(dataset).rules] == [1, 0]


@for_each_task
def test_noisy_parity_is_found_beside_a_slope_that_the_teacher_sees(task):
    draw = np.random.default_rng(0)
    bits = draw.integers(0, 2, (16, 3000))
    dataset = noisy(task, numbers(16), bits, 5 * (bits[:3].sum(axis=0) % 2) + bits[3] - 3, draw)
    assert {"x0", "x1", "x2"} <= set(learned(dataset).inputs)


class PicklingExecutor(ThreadPoolExecutor):
    def submit(self, *job):
        return super().submit(*pickle.loads(pickle.dumps(job)))


@for_each_task
def test_jobs_that_are_sent_away_give_the_same_list(task):
    dataset = wavy(task, 1500)
    with PicklingExecutor(2) as executor:
        assert learned(dataset, Work(executor), effort=0.3) == learned(dataset, effort=0.3)


def test_a_rare_group_of_large_amounts_in_a_long_table_gets_its_rule():
    draw = np.random.default_rng(0)
    is_large = np.arange(100_000) < 40
    amounts = 10 + draw.normal(size=100_000) + is_large * draw.uniform(5000, 15000, 100_000)
    dataset = dataset_for("quantity", numbers(2), [draw.random(100_000), is_large], amounts)
    assert list(learned(dataset).inputs) == ["x1"]
