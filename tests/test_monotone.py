"""The check of MONOTONE agrees with trying every pair of rows."""

import random
from itertools import combinations, product

import pytest
from support import ROUNDS

from inductdb.models import Attribute, Node, Term, Test
from inductdb.models.monotone import worst_violation

LEVELS = "low", "medium", "high"
NUMBERS = [half / 2 for half in range(-1, 8)]
VALUES = {"x": [*NUMBERS, None], "z": [*NUMBERS, None], "level": [*LEVELS, None]}


def random_test(draw):
    name, or_null = draw.choice(["x", "x", "z", "level"]), draw.random() < 0.2
    if name == "level":
        return Test(
            Term.of(name), draw.choice(["IN", "NOT IN"]), tuple(draw.sample(LEVELS, draw.randint(1, 2))), or_null
        )
    operator = draw.choice(["<", "<=", ">", ">=", ">", "=", "<>", "BETWEEN", "IS NULL"])
    operands = sorted(draw.sample(range(4), {"BETWEEN": 2, "IS NULL": 0}.get(operator, 1)))
    return Test(Term.of(name), operator, tuple(operands), or_null and bool(operands))


def estimate(rules, row):
    def passes(test):
        value = row[test.term.column]
        return test.accepts_missing if value is None else test.accepts(value, test.operands)

    return next((rule.label for rule in rules if all(map(passes, rule.condition))), None)


def is_monotone(rules, name, trend):
    others = [other for other in VALUES if other != name]
    for values in product(*(VALUES[other] + ["unseen"] * (other == "level") for other in others)):
        found = (
            estimate(rules, {name: value, **dict(zip(others, values, strict=True))}) for value in VALUES[name][:-1]
        )
        if any(trend * (high - low) < 0 for low, high in combinations([each for each in found if each is not None], 2)):
            return False
    return True


@pytest.mark.parametrize(("name", "trend"), [("x", 1), ("x", -1), ("level", 1), ("level", -1)])
def test_the_check_is_exact(name, trend):
    draw, verdicts = random.Random(f"{name}{trend}"), []
    attributes = {
        "x": Attribute("x", "DOUBLE", trend=trend * (name == "x")),
        "z": Attribute("z", "DOUBLE"),
        "level": Attribute("level", f"ENUM{LEVELS}", True, tuple(sorted(LEVELS)), trend=trend * (name == "level")),
    }
    for _ in range(150 * ROUNDS):
        conditions = [tuple(random_test(draw) for _ in range(draw.randint(1, 2))) for _ in range(draw.randint(1, 4))]
        conditions += [()] * (draw.random() < 0.7)
        rules = [Node(condition, float(draw.randrange(3)), number=n) for n, condition in enumerate(conditions, 1)]
        verdicts.append(worst_violation(rules, attributes) is None)
        assert verdicts[-1] == is_monotone(rules, name, trend), rules
    assert 0.2 < sum(verdicts) / len(verdicts) < 0.9


@pytest.mark.parametrize(("weight", "is_accepted"), [(0.5, True), (-0.5, False)])
def test_a_weighted_sum_follows_a_trend_by_the_sign_of_its_weight(weight, is_accepted):
    attributes = {"x": Attribute("x", "DOUBLE", trend=1), "z": Attribute("z", "DOUBLE")}
    rules = [Node((Test(Term(("z", "x"), (1.0, weight)), ">", (3.0,)),), 0.9, number=1), Node((), 0.1, number=2)]
    assert (worst_violation(rules, attributes) is None) == is_accepted
