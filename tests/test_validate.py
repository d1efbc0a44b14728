"""VALIDATE, TEST ... BY (column) and TEST ... BY CUTOFF."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from support import column, generated, notices, one, record, refusal

RISK_CARD = """
    SCORECARD m FOR t TARGET c RISK 1 {} AS REQUIRES (x) START -80 ADD 120 PER x FROM 0 TO 1 IF y > 0.5 THEN ADD 20
"""
MODELS = {
    "risk card": RISK_CARD,
    "scale": "SCORECARD m FOR t TARGET c RISK 1 {} AS SCALE 600 AT ODDS 1 PDO 20 START 640 IF x > 0.5 THEN ADD -60 "
    "IF y > 0.5 THEN ADD -15",
    "risk rules": "RULES m FOR t TARGET c RISK 1 {} AS IF x > 0.7 THEN 0.75 ELSE IF x > 0.3 THEN 0.4 ELSE 0.12",
    "classes": "RULES m FOR t TARGET c {} AS IF x > 0.6 THEN 1 ELSE 0",
    "quantity": "SCORECARD m FOR t QUANTITY amount {} AS START -5 ADD 10 PER x FROM 0 TO 1",
    "rate": "RULES m FOR t QUANTITY claims PER years {} AS IF x > 0.5 THEN 2.25 ELSE 0.75",
    "duration": "SCORECARD m FOR t TARGET event RISK 1 DURATION days HORIZON 50 {} AS START -14 IF x > 0.5 THEN ADD 32",
}
WEIGHTS = ["", "WEIGHTED BY w"]


@pytest.fixture
def rows(db):
    """Training rows `t` and test rows `unseen`, in which each of the MODELS is about right."""
    columns = """
        u(i, 0) x, u(i, 1) y, 1 + 4 * (i % 3) w, [NULL, 'f', 'm'][1 + i // 7 % 3] sex, 10 * x - 8 + 6 * u(i, 3) amount,
        0.5 + u(i, 4) AS years, floor(3 * x * years + u(i, 5)) claims,
        -ln(u(i, 6) + 1e-9) * if(x > 0.5, 40, 120) AS life,
        ceil(least(life, 150 * u(i, 7))) AS days, (life <= days)::INT AS event
    """
    generated(db, "everything", 3000, columns, "(u(i, 2) < 1 / (1 + pow(2, 4 - 6 * x - (y > 0.5)::INT)))::INT")
    db.execute("SPLIT everything INTO t, unseen")
    return db


def create(db, name, weights=""):
    db.execute(f"CREATE {MODELS[name].format(weights)}")


def checks(db, source="unseen", clauses=""):
    """The rows of VALIDATE for all the rows, by the name of the check."""
    result = db.execute(f"VALIDATE m ON {source} {clauses}")
    return {row[0]: dict(zip(result.columns, row, strict=True)) for row in result.rows if row[1] is None}


def failed(db, source="unseen", clauses=""):
    return {name for name, row in checks(db, source, clauses).items() if row["passed"] is False}


def arrays(db, sql):
    return np.array(db.execute(sql).rows, float).T


# BY CUTOFF


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("name", ["risk card", "scale", "risk rules"])
def test_each_cutoff_counts_what_comparing_predict_with_it_does(rows, name, weights):
    create(rows, name, weights)
    rows.execute("UPDATE unseen SET x = NULL WHERE y < 0.05")
    risk, is_case, weight = arrays(rows, f"SELECT prediction, c, {'w' if weights else 1} FROM (PREDICT unseen USING m)")
    result = rows.execute("TEST m ON unseen BY CUTOFF PROFIT (2, 7)")
    assert " ".join(result.columns[2:]) == (
        "cutoff points flagged flagged_share caught caught_share false_alarms rate_of_rest profit"
    )
    n_risks = len(set(risk[~np.isnan(risk)]))
    assert len(result.rows) in (range(90, 102) if n_risks > 100 else [n_risks])
    for *_, cutoff, _, flagged, flagged_share, caught, caught_share, false_alarms, rest, profit in result.rows:
        flags = risk >= cutoff
        assert (flagged, caught, false_alarms) == (flags.sum(), is_case[flags].sum(), (1 - is_case[flags]).sum())
        assert flagged_share == pytest.approx(np.average(flags, weights=weight))
        assert caught_share == pytest.approx(np.average(flags, weights=weight * is_case))
        assert rest == (None if flags.all() else pytest.approx(np.average(is_case[~flags], weights=weight[~flags])))
        assert profit == pytest.approx((weight * np.where(is_case, -7, 2))[~flags].sum())


@pytest.mark.parametrize(("name", "comparison"), [("risk card", ">="), ("scale", "<=")])
def test_the_points_of_a_cutoff_flag_the_same_rows(rows, name, comparison):
    create(rows, name)
    flagged_by_points = f"SELECT count(*) FROM (PREDICT unseen USING m) p WHERE p.points {comparison} cutoffs.points"
    assert one(rows, f"SELECT bool_and(flagged = ({flagged_by_points})) FROM (TEST m ON unseen BY CUTOFF) cutoffs")


def test_the_cutoffs_of_a_duration_allow_for_censoring(rows):
    create(rows, "duration")
    flagged, caught, caught_share, rest = rows.execute(
        "SELECT flagged, caught, caught_share, rate_of_rest FROM (TEST m ON everything BY CUTOFF) LIMIT 1"
    ).rows[0]
    is_flagged, life, event, days = arrays(rows, "SELECT x > 0.5, life, event, days FROM everything")
    assert (flagged, caught) == (is_flagged.sum(), (is_flagged * event * (days <= 50)).sum())
    assert caught_share == pytest.approx(is_flagged[life <= 50].mean(), abs=0.02)
    assert rest == pytest.approx((life[is_flagged == 0] <= 50).mean(), abs=0.03)


def test_classes_have_cutoffs_as_a_risk(rows):
    create(rows, "classes")
    assert "or add RISK value" in refusal(rows, "TEST m ON unseen BY CUTOFF")
    flagged = column(rows, "SELECT flagged FROM (TEST m ON unseen RISK 1 BY CUTOFF)")
    assert flagged == [one(rows, "SELECT count_if(x > 0.6) FROM unseen"), 900]


# BY (column)


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("name", list(MODELS)[2:])
def test_a_group_has_the_figures_of_plain_test_on_its_rows(rows, name, weights):
    create(rows, name, weights)
    rows.execute("CREATE VIEW v AS FROM (TEST m ON (SELECT *, y > 0.5 AS high FROM unseen) BY (sex, high))")
    result = rows.execute("FROM v")
    assert [row[2:4] for row in result.rows] == [(sex, high) for sex in ("f", "m", None) for high in (False, True)]
    for (*_, sex, high), figures in ((row[:4], row[4:]) for row in result.rows[::5]):
        group = f"FROM unseen WHERE sex {f'= {sex!r}' if sex else 'IS NULL'} AND (y > 0.5) = {high}"
        alone = rows.execute(f"TEST m ON ({group})")
        assert result.columns == ["model", "version", "sex", "high", *alone.columns[2:]]
        assert figures == pytest.approx(alone.rows[0][2:])


def test_a_group_may_be_an_input_or_have_the_name_of_a_measure(rows):
    create(rows, "risk rules")
    script = "TEST m ON (SELECT round(x) AS x, c, sex AS auc FROM unseen) BY (x, auc)"
    assert "TEST has its own column auc" in notices(rows, script)
    assert one(rows, f'SELECT sum("rows") FROM ({script})') == 900


@pytest.mark.parametrize(
    ("script", "complaint"),
    [
        ("TEST m ON unseen BY (sex) BY BAND", "TEST takes one BY"),
        ("TEST m ON unseen PROFIT (1, 2)", "PROFIT goes with BY CUTOFF"),
        ("TEST m ON unseen BY CUTOFF PROFIT (1, -2)", "both are from 0 to"),
        ("TEST m ON unseen BY (sx)", 'did you mean "sex"?'),
        ("VALIDATE m ON unseen BY (sex, SEX)", "BY names sex twice"),
        ("VALIDATE m ON everything BY (x)", "and the limit is 1,000"),
    ],
)
def test_a_wrong_by_is_refused(rows, script, complaint):
    create(rows, "risk rules")
    assert complaint in refusal(rows, script)


# The figures of VALIDATE


@pytest.mark.parametrize("name", ["risk card", "risk rules"])
def test_the_auc_has_delongs_interval_and_ks_is_scipys(rows, name):
    create(rows, name)
    risk, is_case = arrays(rows, "SELECT prediction, c FROM (PREDICT unseen USING m)")
    cases, others = risk[is_case == 1], risk[is_case == 0]
    wins = (cases[:, None] > others) + (cases[:, None] == others) / 2
    error = np.sqrt(wins.mean(axis=1).var(ddof=1) / len(cases) + wins.mean(axis=0).var(ddof=1) / len(others))
    found = checks(rows)
    interval = wins.mean() + stats.norm.ppf([0.5, 0.025, 0.975]) * error
    assert [found["auc"][end] for end in ("value", "low", "high")] == pytest.approx(interval)
    assert [found["gini"][end] for end in ("value", "low", "high")] == pytest.approx(2 * interval - 1)
    assert found["ks"]["value"] == pytest.approx(stats.ks_2samp(cases, others).statistic)


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize(
    ("name", "measures"),
    [
        ("risk card", "auc gini ks calibration"),
        ("classes", "accuracy"),
        ("quantity", "r2 calibration"),
        ("rate", "r2 deviance calibration"),
        ("duration", "concordance calibration"),
    ],
)
def test_a_true_model_passes_and_its_figures_are_those_of_test(rows, name, measures, weights):
    create(rows, name, weights)
    found, tested = checks(rows), record(rows, "TEST m ON unseen")
    assert list(found) == ["overlap", "baseline", *measures.split(), "overfit", "unanswered", "drift", "rule"]
    assert [check for check, row in found.items() if not row["passed"]] == measures.replace("calibration", "").split()
    assert failed(rows) == set()
    main = measures.split()[0]
    assert found[main]["value"] == pytest.approx(tested[main])
    if name in ("risk card", "rate", "duration"):
        assert found["calibration"]["value"] == pytest.approx(tested["actual"] / tested["predicted"])


def test_the_deviance_is_scikit_learns(rows):
    create(rows, "rate", "WEIGHTED BY w")
    rate, claims, years, w = arrays(rows, "SELECT prediction, claims, years, w FROM (PREDICT unseen USING m)")
    expected = metrics.d2_tweedie_score(claims / years, rate, sample_weight=w * years, power=1)
    assert checks(rows)["deviance"]["value"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "check"),
    [
        ("risk card", "auc"),
        ("quantity", "r2"),
        ("rate", "deviance"),
        ("rate", "calibration"),
        ("duration", "concordance"),
    ],
)
def test_an_interval_is_as_wide_as_the_figure_varies_between_samples(rows, name, check):
    create(rows, name, "WEIGHTED BY w")
    samples = "(SELECT *, floor(30 * u(x, 'sample')) AS sample FROM everything)"
    values, widths = arrays(
        rows,
        f"""SELECT value, high - low FROM (VALIDATE m ON {samples} BY (sample))
            WHERE segment IS NOT NULL AND "check" = '{check}'""",
    )
    assert 0.7 < widths.mean() / 3.92 / values.std(ddof=1) < 1.5


def test_large_weights_are_no_more_evidence_and_nor_are_repeated_rows_of_a_key(rows):
    create(rows, "risk card", "WEIGHTED BY w KEY (life)")
    auc = checks(rows)["auc"]
    assert checks(rows, "(SELECT * REPLACE (w * 1024 AS w) FROM unseen)")["auc"] == pytest.approx(auc)
    assert checks(rows, "(SELECT unseen.* FROM unseen, range(9))")["auc"]["low"] == pytest.approx(auc["low"], abs=0.002)


# Checks that fail


def shuffled(*targets):
    others = f"SELECT {', '.join(targets)} FROM unseen ORDER BY u(x, 'shuffle')"
    return f"(FROM (SELECT * EXCLUDE ({', '.join(targets)}) FROM unseen) POSITIONAL JOIN ({others}))"


@pytest.mark.parametrize(
    ("name", "targets"),
    [("risk card", "c"), ("classes", "c"), ("quantity", "amount"), ("rate", "claims"), ("duration", "event days")],
)
def test_a_shuffled_target_is_no_better_than_a_constant(rows, name, targets):
    create(rows, name)
    assert {"baseline", "overfit", "rule"} <= failed(rows, shuffled(*targets.split()))


def test_a_constant_model_fails_and_a_few_rows_decide_nothing(rows):
    rows.execute("CREATE SCORECARD m FOR t TARGET c RISK 1 AS START -10")
    assert failed(rows) == {"baseline"}
    create(rows, "risk card")
    for n_rows in (1, 2, 12):
        assert failed(rows, f"(FROM unseen ORDER BY life LIMIT {n_rows})") == set()


def test_a_doubled_base_rate_fails_calibration(rows):
    create(rows, "risk card")
    assert "calibration" in failed(rows, "(FROM unseen UNION ALL FROM unseen WHERE c = 1)")


def test_a_column_that_has_gone_missing_is_named(rows):
    create(rows, "risk card")
    assert {"unanswered", "drift"} <= failed(rows, "(SELECT * REPLACE (NULL::DOUBLE AS x) FROM unseen)")
    found = checks(rows, "(SELECT * REPLACE (NULL::DOUBLE AS y) FROM unseen)")
    assert found["drift"]["note"].startswith("the rows differ from training in y")
    assert found["unanswered"]["passed"]


def test_only_the_rule_that_has_changed_is_named(rows):
    create(rows, "risk rules")
    changed = "(SELECT * REPLACE (if(x > 0.7, (y > 0.7)::INT, c) AS c) FROM unseen)"
    [note] = column(rows, f"""SELECT note FROM (VALIDATE m ON {changed}) WHERE "check" = 'rule'""")
    assert note.startswith("rule 1: in its 2")
    assert note.endswith("and the predicted one 75.0%")


def test_each_group_has_its_measure_calibration_and_impact(rows):
    create(rows, "risk card")
    rows.execute("UPDATE unseen SET c = 0 WHERE sex = 'f' AND y < 0.6; UPDATE unseen SET x = x / 2 WHERE sex IS NULL")
    result = rows.execute("FROM (VALIDATE m ON unseen BY (sex)) WHERE segment IS NOT NULL").rows
    assert [(check, segment, passed) for check, segment, *_, passed, _ in result] == [
        *(("auc", "sex = 'f'", None), ("calibration", "sex = 'f'", False), ("impact", "sex = 'f'", None)),
        *(("auc", "sex = 'm'", None), ("calibration", "sex = 'm'", True), ("impact", "sex = 'm'", None)),
        *(("auc", "sex IS NULL", None), ("calibration", "sex IS NULL", False), ("impact", "sex IS NULL", None)),
    ]
    auc, predicted = arrays(rows, "SELECT auc, predicted FROM (TEST m ON unseen BY (sex))")
    assert [row[2] for row in result[::3]] == pytest.approx(auc)
    assert [row[2] for row in result[2::3]] == pytest.approx(predicted / record(rows, "TEST m ON unseen")["predicted"])


def test_a_model_of_classes_can_be_validated_as_a_risk_and_with_weights(rows):
    create(rows, "classes")
    clauses = "RISK 1 WEIGHTED BY w"
    assert checks(rows, clauses=clauses)["auc"]["value"] == pytest.approx(
        record(rows, f"TEST m ON unseen {clauses}")["auc"]
    )


def test_without_its_training_rows_a_model_is_not_vouched_for(rows):
    create(rows, "risk card")
    rows.execute("ALTER TABLE t RENAME TO kept")
    found = checks(rows)
    assert (found["overlap"]["passed"], found["overfit"]["passed"], found["drift"]["passed"]) == (None, None, True)
    assert checks(rows, "kept")["overlap"]["note"] == "these are the training rows"


# Overlap


@pytest.fixture
def visits(db):
    generated(db, "visits", 1000, "i % 200 AS patient_id, DATE '2024-01-01' + i::INT AS day, u(i, 0) x", "x > u(i, 1)")
    return db


def overlap(db, roles=""):
    db.execute(f"CREATE RULES m FOR t TARGET c {roles} AS IF x > 0.5 THEN TRUE ELSE FALSE")
    found = checks(db)["overlap"]
    return found["passed"], found["note"]


@pytest.mark.parametrize("roles", ["", "KEY (patient_id)"])
def test_case_64_rows_of_training_patients_are_not_held_out(visits, roles):
    visits.execute("SPLIT visits INTO t, unseen")
    shared = one(visits, "SELECT count(*) FROM unseen WHERE patient_id IN (SELECT patient_id FROM t)")
    assert overlap(visits, roles) == (
        False,
        f"{shared} of the 300 rows share their patient_id with training rows; split with KEY (patient_id)",
    )
    visits.execute("SPLIT visits KEY (patient_id) INTO t, unseen REPLACE")
    assert overlap(visits, roles) == (True, "no row is a training row; the key patient_id was compared")


def test_under_asof_later_rows_are_held_out_though_their_keys_recur(visits):
    visits.execute("SPLIT visits INTO t, unseen BY day")
    assert overlap(visits, "KEY (patient_id) ASOF day")[0]
    visits.execute("INSERT INTO unseen SELECT patient_id, max(day), 0.5, TRUE FROM t WHERE patient_id < 3 GROUP BY 1")
    assert overlap(visits, "KEY (patient_id) ASOF day")[1].startswith("3 of the 303 rows share their patient_id")


@pytest.mark.parametrize("n_leaked", [1, 4])
def test_case_65_a_few_training_rows_with_their_ids_are_a_leak(db, n_leaked):
    generated(db, "everything", 2000, "i AS id, i % 5 x", "i % 3 = 0")
    db.execute(f"SPLIT everything INTO t, unseen; INSERT INTO unseen FROM t LIMIT {n_leaked}")
    passed, note = overlap(db)
    assert (passed, note.partition(" rows")[0]) == (False, f"{n_leaked} of the {600 + n_leaked}")


def test_two_files_that_number_their_own_rows_do_not_overlap(db):
    generated(db, "t", 300, "i AS id, u(i, 0) x", "x > 0.5")
    generated(db, "unseen", 300, "i AS id, u(i, 1) x", "x > 0.5")
    assert overlap(db)[0]


def test_a_scout_stops_on_a_failed_check(rows):
    create(rows, "risk card")
    script = """
        IF (SELECT bool_and(passed) FROM (VALIDATE m ON {})) THEN APPROVE MODEL m; ELSE SELECT error('not fit'); END IF
    """
    assert "not fit" in refusal(rows, f"CREATE SCOUT gate AS {script.format('t')}; END SCOUT; RUN SCOUT gate")
    assert one(rows, "SELECT count(*) FROM induct.approvals") == 0
    rows.execute(script.format("unseen"))
    assert one(rows, "SELECT count(*) FROM induct.approvals") == 1


@pytest.mark.parametrize("change", ["h = 0 WHERE id = 7", "k = 'b' WHERE id = 7", "x = 1 - x", "k = 'A'"])
def test_a_large_source_that_has_changed_is_not_taken_for_the_training_rows(db, change):
    db.execute("""
        CREATE TABLE t AS SELECT i AS id, i % 2 AS x, -1::HUGEINT AS h, 'a' COLLATE NOCASE AS k, x = 1 AS c
        FROM range(200002) r(i);
        CREATE TABLE unseen AS SELECT 2 AS x, TRUE AS c
    """)
    assert overlap(db, "ATTRIBUTES (x)")[0]
    db.execute(f"UPDATE t SET {change}")
    assert "has changed since training" in checks(db)["overlap"]["note"]


@pytest.mark.parametrize(
    ("rows_to_test", "passed"),
    [
        ("SELECT * REPLACE (id + 5000 AS id, 'test' AS part) FROM t", False),
        ("SELECT * EXCLUDE (mrn) FROM other", None),
        ("SELECT * REPLACE (mrn - 1000 AS mrn) FROM other", False),
        ("FROM other", True),
    ],
)
def test_overlap_sees_through_new_identifiers_and_needs_the_key(db, rows_to_test, passed):
    generated(db, "everything", 2000, "i AS id, i AS mrn, 'train' AS part, i % 40 AS branch_id, u(i, 0) x", "x > 0.5")
    db.execute("CREATE TABLE t AS FROM everything LIMIT 1000; CREATE TABLE other AS FROM everything OFFSET 1000")
    db.execute(f"CREATE TABLE unseen AS {rows_to_test}")
    assert overlap(db, "KEY (mrn)")[0] is passed
    assert overlap(db)[0] is (passed is not False)


def test_rare_cases_do_not_fail_a_true_model(db):
    columns, label = "i // 200 AS sample, u(i, 0) x", "u(i, 1) < if(x > 0.9, 0.08, 0.008)"
    generated(db, "everything", 8000, columns, label)
    db.execute("CREATE TABLE t AS FROM everything WHERE sample >= 12")
    db.execute("CREATE RULES m FOR t TARGET c RISK TRUE AS IF x > 0.9 THEN 0.08 ELSE 0.008")
    assert set().union(*(failed(db, f"(FROM everything WHERE sample = {number})") for number in range(12))) == set()


def test_weights_that_undo_undersampling_do_not_hide_a_higher_risk(db):
    generated(db, "everything", 80_000, "i, u(i, 0) x", "u(i, 1) < if(i < 40000, 1, 1.5) * if(x > 0.5, 0.04, 0.01)")
    db.execute("""
        CREATE TABLE kept AS SELECT *, if(c, 1, 50) AS w FROM everything WHERE c OR u(i, 2) < 0.02;
        CREATE TABLE t AS FROM kept WHERE i < 40000; CREATE TABLE unseen AS FROM kept WHERE i >= 40000;
        CREATE RULES m FOR t TARGET c RISK TRUE WEIGHTED BY w AS IF x > 0.5 THEN 0.04 ELSE 0.01
    """)
    assert "calibration" in failed(db)


def test_the_rows_of_one_key_do_not_make_drift_by_chance(db):
    generated(db, "everything", 30_000, "i // 20 AS patient, u(patient, 0) x", "u(i, 1) < if(x > 0.5, 0.4, 0.1)")
    db.execute("CREATE TABLE t AS FROM everything WHERE patient < 1000")
    db.execute("CREATE RULES m FOR t TARGET c RISK TRUE KEY (patient) AS IF x > 0.5 THEN 0.4 ELSE 0.1")
    assert not any(failed(db, f"(FROM everything WHERE patient // 100 = {number})") for number in range(10, 15))
    assert "drift" in failed(db, "(FROM everything WHERE patient >= 1000 AND x > 0.4)")


def failed_groups(db, source):
    query = f'SELECT segment, "check" FROM (VALIDATE m ON {source} BY (sex)) WHERE segment NOTNULL AND NOT passed'
    return db.execute(query).rows


@pytest.mark.parametrize(("name", "measure"), [("risk card", "auc"), ("classes", "accuracy")])
def test_a_group_in_which_the_model_is_backwards_fails(rows, name, measure):
    create(rows, name)
    assert ("sex = 'f'", measure) in failed_groups(
        rows, "(SELECT * REPLACE (if(sex = 'f', 1 - c, c) AS c) FROM unseen)"
    )


def test_an_outlier_in_one_group_does_not_hide_the_bias_of_another(db):
    generated(db, "t", 900, "u(i, 0) x, ['f', 'm'][1 + i % 2] sex", "100 + 100 * x + 20 * (u(i, 1) - 0.5)")
    db.execute("CREATE SCORECARD m FOR t QUANTITY c AS START 100 ADD 100 PER x FROM 0 TO 1")
    biased = "(SELECT * REPLACE (if(sex = 'f', 1.3 * c, c) AS c) FROM t UNION ALL VALUES (0.5, 'm', 5e6))"
    assert failed_groups(db, biased) == [("sex = 'f'", "calibration")]


def test_no_cutoff_has_an_outcome_if_no_row_was_watched_until_the_horizon(rows):
    create(rows, "duration")
    young = "(SELECT x, least(life, 9) AS days, (life < 9)::INT AS event FROM unseen)"
    query = f"SELECT DISTINCT caught_share, rate_of_rest, profit FROM (TEST m ON {young} BY CUTOFF PROFIT (1, 4))"
    assert rows.execute(query).rows == [(None, None, None)]


def test_the_source_with_one_more_row_is_not_held_out(rows):
    create(rows, "risk rules")
    rows.execute("INSERT INTO t FROM unseen LIMIT 1")
    assert "overlap" in failed(rows, "t")


def test_what_is_not_known_of_training_fails_no_check(rows):
    rows.execute("UPDATE t SET x = NULL WHERE y < 0.2; UPDATE unseen SET x = NULL WHERE y < 0.2")
    create(rows, "risk card")
    rows.execute("ALTER TABLE t RENAME TO kept")
    assert checks(rows)["unanswered"]["passed"] is None
    rows.execute("ALTER TABLE kept RENAME TO t")
    create(rows, "classes")
    rows.execute("DROP TABLE t; ALTER MODEL m ADD RULE AT 1 IF x < 0.3 THEN 1")
    assert "rule" not in failed(rows)
