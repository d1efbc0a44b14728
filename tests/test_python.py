"""The Python API and the scikit-learn estimators."""

import pickle
import re
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.base import clone, is_regressor
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import estimator_checks_generator
from support import ROBOT_RULES, ROUNDS, accuracy, predictions

import inductdb
from inductdb.sklearn import RuleClassifier, RuleRegressor, ScorecardClassifier, ScorecardRegressor, TreeClassifier

DATA = {"x": [1.0, 2.0, None, 4.0] * 10, "k": ["a", "b", "b", None] * 10, "c": ["<p>", "q", "q", "q"] * 10}


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_is_a_source(db, frame):
    db.register("frame", frame(DATA))
    result = db.execute("LEARN RULES FROM frame")
    assert result.rows[0][:2] == ("frame_anneal", 1)
    assert "the target is c" in result.notices[0]
    assert accuracy(db, "frame", "frame_anneal") == 1


def test_a_result_converts_and_outlives_the_database():
    with inductdb.connect() as db:
        result = db.execute("CREATE TABLE t AS FROM range(5) t(x); FROM t WHERE x > ?", [2])
    assert (result.columns, result.rows) == (["x"], [(3,), (4,)])
    assert result.df().x.tolist() == result.pl()["x"].to_list() == result.arrow()["x"].to_pylist() == [3, 4]
    with pytest.raises(inductdb.Error, match="closed"):
        db.execute("SELECT 1")


def test_a_result_has_the_notices_of_every_statement(robots):
    robots.execute(f"{ROBOT_RULES}; PREDICT robots USING paper INTO judged")
    predict = "PREDICT judged USING paper INTO again REPLACE"
    alone = robots.execute(predict).notices
    assert alone
    assert robots.execute(f"{predict}; FROM again").notices == alone
    assert robots.execute(f"FOR n IN (FROM range(2)) DO {predict}; END FOR; SELECT 1").notices == 2 * alone
    assert robots.execute("FROM again").notices == []


def test_an_instant_needs_no_other_package(db):
    assert db.execute("SELECT TIMESTAMPTZ '2024-01-01 01:00+01'").rows == [(datetime(2024, 1, 1, tzinfo=UTC),)]


def test_models_and_results_display_in_a_notebook(db):
    db.register("frame", pd.DataFrame(DATA))
    for shown in (db.execute("LEARN TREE FROM frame AS m"), db.model("m"), db.execute("FROM frame")):
        assert "&lt;p&gt;" in shown._repr_html_()
    assert "60 of 100 rows hidden" in db.execute("FROM range(100)")._repr_html_()


def test_a_model_is_found_by_name_and_version(robots):
    robots.execute(f"{ROBOT_RULES}; ALTER MODEL paper SET ELSE 'bad'")
    assert str(robots.model("Paper@1")).endswith("ELSE UNKNOWN")
    assert (robots.model("paper").name, robots.model("paper").version) == ("paper", 2)


# These checks concern how input is read, or how rows and columns reach the model's SQL. All the estimators do that in
# one base class, so it is enough for the rule list to pass them. INDUCTDB_MUTATIONS above 1 runs them on all.
CHECKS_OF_SHARED_CODE = (
    "sparse|sample_weights?_|dtype|data_not_an_array|contiguous|readonly|n_features_in|invariance|pipeline|takes_y"
    "|positive_only"
)
EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": "only the ratios of weights matter, so 2 is not a repeated row",
    "check_sample_weight_equivalence_on_sparse_data": "only the ratios of weights matter, so 2 is not a repeated row",
}


@pytest.mark.parametrize(
    "estimator",
    [RuleClassifier(), TreeClassifier("aqdt"), RuleRegressor(), ScorecardClassifier(), ScorecardRegressor()],
    ids=lambda estimator: type(estimator).__name__,
)
@pytest.mark.filterwarnings("ignore::UserWarning")  # notices, of the checks' tiny tables
def test_the_estimators_pass_scikit_learns_checks(estimator):
    runs_all, n_passed = ROUNDS > 1 or isinstance(estimator, RuleClassifier), 0
    for instance, check in estimator_checks_generator(estimator):
        name = check.func.__name__
        is_shared = re.search(CHECKS_OF_SHARED_CODE, name) or check.keywords.get("readonly_memmap")
        # The check of the array API only skips itself, unless SciPy is configured for it.
        if name not in (*EXPECTED_FAILURES, "check_array_api_input") and (runs_all or not is_shared):
            check(instance)
            n_passed += 1
    assert n_passed > (40 if runs_all else 20)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_an_estimator_takes_text_and_missing_values_in_a_search(frame):
    X, y = frame({name: DATA[name] for name in "xk"}), pd.Series(DATA["c"], name="verdict")
    grid = {"ruleclassifier__learner": ["anneal", "hider"], "ruleclassifier__options": [{"weights": {"q": 2}}]}
    search = GridSearchCV(make_pipeline(FunctionTransformer(), RuleClassifier()), grid, cv=2).fit(X, y)
    fitted = pickle.loads(pickle.dumps(search.best_estimator_[-1]))
    assert fitted.predict(X).tolist() == DATA["c"]
    assert "THEN '<p>'" in fitted.text_
    assert fitted.predict_proba(X)[:2].round().tolist() == [[1, 0], [0, 1]]


def test_every_column_of_a_frame_is_a_feature_and_notices_are_warnings():
    X = pd.DataFrame({"year": range(1950, 2010), "noise": [1, 2, 3] * 20, "tags": [[1]] * 60})
    with pytest.warns(UserWarning, match="left out tags"):
        assert "year" in RuleClassifier().fit(X, X.year > 1980).text_
    with pytest.warns(UserWarning, match="stronger than chance"):
        RuleClassifier().fit(X[["noise"]], X.year > 1980)


STEPS = np.arange(60) % 6


@pytest.mark.parametrize(
    ("values", "y", "printed"),
    [
        (pd.cut(STEPS, [-1, 1, 3, 9]), STEPS > 3, "'(3, 9]'"),
        (pd.arrays.IntervalArray.from_arrays(STEPS, STEPS + 1), STEPS > 4, "'(5, 6]'"),
        (pd.period_range("2024-01", periods=6, freq="M")[STEPS], STEPS > 3, "TIMESTAMP '2024-04-"),
        (pd.arrays.SparseArray(STEPS, fill_value=0), STEPS > 3, "x > 3"),
        (pd.to_timedelta(STEPS, "min"), STEPS > 3, "x > 2"),
        (pd.Categorical(STEPS), STEPS % 3 == 1, "x IN (1, 4)"),
    ],
    ids=["cut", "interval", "period", "sparse", "timedelta", "categorical"],
)
def test_each_type_of_column_is_learned_from(values, y, printed):
    X = pd.DataFrame({"x": values})
    fitted = RuleClassifier().fit(X, y)
    assert printed in fitted.text_
    assert fitted.predict(X).tolist() == y.tolist()


def test_one_option_can_be_searched_over():
    given = {"seed": 1}
    estimator = RuleClassifier(options=given).set_params(options__max_rules=3, learner="hider")
    assert (estimator.options, estimator.learner, given) == ({"seed": 1, "max_rules": 3}, "hider", {"seed": 1})
    search = GridSearchCV(RuleClassifier(), {"options__max_rules": [2, 3]}, cv=2).fit(STEPS[:, None], STEPS // 2)
    assert search.best_params_ == {"options__max_rules": 3}


@pytest.fixture
def drawn():
    draw = np.random.default_rng(0)
    X = pd.DataFrame(
        {"idle": draw.random(2000), "strong": draw.random(2000), "weak": draw.choice(["a", "b", "c"], 2000)}
    )
    return X, 4 * (X.strong > 0.7) + 2 * (X.weak == "a") - 3 + draw.logistic(size=2000) / 2


@pytest.mark.parametrize(
    "kind", [RuleClassifier, TreeClassifier, RuleRegressor, ScorecardClassifier, ScorecardRegressor]
)
def test_importances_follow_the_columns_and_add_up_to_one(kind, drawn):
    X, amounts = drawn
    y = amounts if is_regressor(kind()) else amounts > -1.5 * (kind is not ScorecardClassifier)
    idle, strong, weak = kind().fit(X, y).feature_importances_
    assert idle < 0.05 < weak < strong
    assert idle + strong + weak == pytest.approx(1)


def test_a_trees_importances_are_those_of_its_gini_gains():
    X = pd.DataFrame({"a": [0] * 40 + [1] * 40, "b": ([0] * 20 + [1] * 20) * 2})
    # The root's impurity is 30 rows. The first test leaves 20 of them, and the second none.
    assert sorted(TreeClassifier().fit(X, X.a & X.b).feature_importances_) == pytest.approx([1 / 3, 2 / 3])


@pytest.mark.parametrize("rare", ["bad", "worse"])
def test_a_cards_probabilities_are_predicts_whichever_class_is_rarer(db, drawn, rare):
    X, amounts = drawn
    y = pd.Series(np.where(amounts > 0, rare, "good"), name="status")
    fitted = pickle.loads(pickle.dumps(ScorecardClassifier(options={"budget": 5}).fit(X, y)))
    db.register("t", X.assign(status=y))
    db.execute(f"CREATE SCORECARD m FOR t RISK '{rare}' AS {fitted.text_}")
    assert fitted.predict_proba(X)[:, fitted.classes_.tolist().index(rare)].tolist() == predictions(db, "t")
    assert fitted.score(X, y) > 0.9


@pytest.mark.parametrize("kind", ["object", "category"])
def test_a_row_gets_the_same_class_in_any_batch(kind):
    X = pd.DataFrame({"rooms": pd.Series([1, 2, 2.0, "3+"] * 10, dtype=object).astype(kind)})
    fitted = TreeClassifier().fit(X, ["no", "yes", "yes", "no"] * 10)
    for batch in ([2], [2.0], ["2"], [2, np.nan], [2, 1.5], [2, "3+"], [2, None], [np.int8(2), pd.NA]):
        for rooms in (pd.Series(batch), pd.Series(batch, dtype=object)):
            assert fitted.predict(rooms.to_frame("rooms"))[0] == "yes", rooms


def test_a_value_that_cannot_be_read_as_in_training_is_refused():
    codes = TreeClassifier().fit(pd.DataFrame({"x": ["007", "8"] * 10}), [0, 1] * 10)
    assert codes.predict(pd.DataFrame({"x": [8]})).tolist() == [1]
    with pytest.raises(ValueError, match="holds 7 where training had the text '007'"):
        codes.predict(pd.DataFrame({"x": [8, 7]}))
    numbers = TreeClassifier().fit(pd.DataFrame({"x": [1, 2] * 10}), [0, 1] * 10)
    assert numbers.predict(pd.DataFrame({"x": ["1", 2, None]}))[:2].tolist() == [0, 1]
    with pytest.raises(ValueError, match="x held numbers in training"):
        numbers.predict(pd.DataFrame({"x": [1, "many"]}))


def test_any_name_serves_for_a_target_or_a_column():
    X = pd.DataFrame({"a": 0, "A": STEPS % 2, "self": pd.to_timedelta(STEPS // 2, "s"), "": 1}, index=STEPS)
    y = pd.Series(STEPS == 5, name="self")
    for columns, target in ((list(X), y), (["a", "A"], pd.Series(STEPS % 2, name="self"))):
        fitted = TreeClassifier().fit(X[columns], target)
        assert fitted.predict(X[columns]).tolist() == target.tolist()
        assert fitted.feature_importances_[1] > 0


def test_an_ordered_categorical_of_words_keeps_its_order():
    levels = ["low", "medium", "high"]
    X = pd.DataFrame({"level": pd.Categorical(levels * 20, levels, ordered=True)})
    fitted = TreeClassifier().fit(X, [0, 1, 1] * 20)
    assert fitted.predict(pd.DataFrame({"level": levels})).tolist() == [0, 1, 1]


def test_probabilities_are_shrunk_as_in_predict(db):
    draw = np.random.default_rng(0)
    X = pd.DataFrame(draw.random((300, 2)), columns=["a", "b"])
    y = np.digitize(X.a + draw.normal(0, 0.15, 300), [0.33, 0.66])
    db.register("t", X.assign(y=y))
    db.execute("LEARN TREE FROM t TARGET y AS m")
    expected = db.execute("SELECT map_values(probabilities) FROM (PREDICT t USING m PROBABILITIES)").rows
    fitted = TreeClassifier().fit(X, y)
    assert fitted.predict_proba(X) == pytest.approx(np.array([shares for (shares,) in expected]))
    assert fitted.predict_proba(X).min() > 0
    weighted = TreeClassifier(options={"weights": {2: 5}}).fit(X, y)
    assert weighted.predict_proba(X)[:, 2].mean() > fitted.predict_proba(X)[:, 2].mean()


@pytest.mark.parametrize("kind", [RuleClassifier, ScorecardClassifier, ScorecardRegressor])
def test_a_row_without_a_required_value_gets_the_training_mean(kind, drawn):
    X, amounts = drawn
    y = amounts if kind is ScorecardRegressor else amounts > 0
    fitted, broken = kind().fit(X, y), X[:3].assign(strong=np.nan)
    answers = fitted.predict(broken) if kind is ScorecardRegressor else fitted.predict_proba(broken)[:, 1]
    assert answers.tolist() == pytest.approx([y.mean()] * 3)


def test_weights_undo_a_sample_and_only_their_ratios_matter(drawn):
    X, amounts = drawn
    y = amounts > 0
    kept = y | (X.index % 5 == 0)
    weights = np.where(y[kept], 1.0, 5.0)
    fitted = ScorecardClassifier(options={"budget": 4}).fit(X[kept], y[kept], sample_weight=weights)
    assert fitted.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), rel=0.15)
    assert clone(fitted).fit(X[kept], y[kept], sample_weight=weights * 1024).text_ == fitted.text_


def test_a_class_without_weight_is_never_predicted():
    X, y = STEPS[:, None], STEPS // 2
    fitted = RuleClassifier().fit(X, y, sample_weight=y)
    assert fitted.classes_.tolist() == [0, 1, 2]
    assert fitted.predict([[0], [3], [5]]).tolist() == [1, 1, 2]


def test_a_learner_that_takes_no_weights_accepts_only_equal_ones():
    X, y = STEPS[:, None], STEPS > 2
    assert TreeClassifier().fit(X, y, sample_weight=np.full(60, 2)).score(X, y) == 1
    with pytest.raises(ValueError, match="c45 cannot honour WEIGHTED BY; anneal and points can"):
        TreeClassifier().fit(X, y, sample_weight=STEPS)


def test_a_cell_that_a_sparse_matrix_leaves_out_is_zero():
    fitted = RuleRegressor().fit(sparse.csr_array(STEPS[:, None]), 10 * (STEPS == 0))
    assert fitted.predict(sparse.csc_matrix([[0], [3]])).tolist() == [10, 0]


@pytest.mark.parametrize(("y", "monotone"), [(STEPS == 5, {"x": 1}), ((STEPS > 0) & (STEPS != 4), [1])])
def test_a_trend_is_that_of_the_second_class_whichever_is_rarer(y, monotone):
    X = pd.DataFrame({"x": STEPS})
    chances = RuleClassifier(monotone=monotone).fit(X, y).predict_proba(X[:6])[:, 1]
    assert (np.diff(chances) >= 0).all()
    assert chances[0] < chances[-1]


def test_words_follow_a_trend_in_the_order_that_is_given():
    levels = ["low", "medium", "high"]
    X = pd.DataFrame({"level": levels * 20})
    fitted = RuleRegressor(ordered={"level": levels}, monotone={0: -1}).fit(X, [30, 10, 20] * 20)
    assert fitted.predict(X[:3]).tolist() == [30, 15, 15]


def test_special_names_codes_or_says_that_there_are_none():
    X, y = pd.DataFrame({"x": np.where(STEPS == 0, -999, STEPS)}), np.where(STEPS == 0, -999, 10 * STEPS)
    with pytest.raises(ValueError, match="looks like a code"):
        RuleRegressor().fit(X, y)
    assert RuleRegressor(special={}).fit(X, y).predict(X[:1]) < 0
    fitted = RuleRegressor(special={"x": -999}, monotone={"x": 1}).fit(X, np.where(STEPS == 0, 90, y))
    assert fitted.predict(X[:1]) > fitted.predict(X[5:6])


@pytest.mark.parametrize(
    ("arguments", "weights", "message"),
    [
        ({"monotone": {"incme": 1}}, None, "monotone names 'incme', which X lacks.*income"),
        ({"monotone": {"income": "up"}}, None, "1, -1 or 0, not 'up'"),
        ({"monotone": [1, 0]}, None, "for every column"),
        ({"special": {3: -9}}, None, "special names 3"),
        ({}, -STEPS, "cannot be negative"),
    ],
)
def test_a_wrong_argument_is_refused(arguments, weights, message):
    with pytest.raises(ValueError, match=message):
        RuleRegressor(**arguments).fit(pd.DataFrame({"income": STEPS}), STEPS, sample_weight=weights)


@pytest.mark.parametrize(
    ("estimator", "roles", "mark"),
    [
        (ScorecardRegressor(options={"form": "times", "budget": 3}), "QUANTITY y", "TIMES"),
        (ScorecardClassifier(options={"score": 500, "budget": 3}), "TARGET y RISK TRUE", "SCALE 500"),
    ],
)
def test_a_card_of_another_form_gives_the_predictions_and_reasons_of_predict(db, drawn, estimator, roles, mark):
    X, amounts = (part[:400] for part in drawn)
    X, y = X.rename(columns={"strong": "reasons"}), np.exp(amounts / 4) if mark == "TIMES" else amounts > 0
    fitted = estimator.fit(X, y)
    assert mark in fitted.text_
    assert fitted.feature_importances_.argmax() == 1
    db.register("t", X.assign(y=y))
    db.execute(f"CREATE SCORECARD m FOR t {roles} AS {fitted.text_}")
    *_, expected, _, reasons = zip(*db.execute("PREDICT t USING m").rows, strict=True)
    assert (fitted.predict(X) if mark == "TIMES" else fitted.predict_proba(X)[:, 1]).tolist() == list(expected)
    assert fitted.reasons(X) == list(reasons)
    assert any("reasons" in of_row for of_row in reasons)
