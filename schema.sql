-- The knowledge base: the tables in which inductdb stores models and scouts. Rows are written once and never changed.
-- There are no foreign keys: DuckDB cannot delete a parent and its children in one transaction.

CREATE SCHEMA IF NOT EXISTS induct;
CREATE SCHEMA IF NOT EXISTS predict;

CREATE TABLE induct.format (version INTEGER NOT NULL);
INSERT INTO induct.format VALUES (3);

-- The last version number of each name. A row stays after DROP MODEL, so that no number is used twice.
CREATE TABLE induct.names (
    name         VARCHAR NOT NULL,
    last_version INTEGER NOT NULL
);

-- One row for each version of each model. The tables below hold its parts, under the same name and version.
CREATE TABLE induct.models (
    name          VARCHAR NOT NULL,
    version       INTEGER NOT NULL CHECK (version >= 1),
    kind          VARCHAR NOT NULL,   -- rules, tree, scorecard or discretization
    operator      VARCHAR NOT NULL,
    target        VARCHAR NOT NULL,
    source        VARCHAR,
    parent        VARCHAR,            -- name@version
    options       JSON NOT NULL,
    statement     VARCHAR NOT NULL,
    size          INTEGER NOT NULL,
    conditions    INTEGER,
    fidelity      DOUBLE,
    training_rows BIGINT,
    fingerprint   VARCHAR,            -- a hash of the source's rows that ignores their order
    created_at    TIMESTAMP NOT NULL, -- UTC
    seconds       DOUBLE NOT NULL,
    imported      BOOLEAN NOT NULL,
    checksum      VARCHAR NOT NULL,   -- a hash of the model's rows in the tables below
    PRIMARY KEY (name, version)
);

-- How each version was made: the full name of its source, its constraints, and its learner with all options.
-- inductdb/models/spec.py describes the fields.
CREATE TABLE induct.specs (
    model   VARCHAR NOT NULL,
    version INTEGER NOT NULL,
    spec    JSON NOT NULL
);

-- The target and the input columns of each model.
CREATE TABLE induct.attributes (
    model        VARCHAR NOT NULL,
    version      INTEGER NOT NULL,
    position     INTEGER NOT NULL,    -- 0 is the target
    attribute    VARCHAR NOT NULL,
    type         VARCHAR NOT NULL,
    legal_values VARCHAR[]            -- NULL for an ordered attribute
);

-- The FLOAT, DOUBLE and DECIMAL attributes for which a FLOAT holding 0.3 equals the literal 0.3, as it does in SQL.
-- A model made in format 1 or 2 has no rows here. It widens that FLOAT to 0.30000001192 before it compares it.
CREATE TABLE induct.rounding (
    model     VARCHAR NOT NULL,
    version   INTEGER NOT NULL,
    position  INTEGER NOT NULL,
    attribute VARCHAR NOT NULL
);

-- The columns of REQUIRES. A row that lacks a value in one of them gets no answer.
CREATE TABLE induct.required (
    model     VARCHAR NOT NULL,
    version   INTEGER NOT NULL,
    position  INTEGER NOT NULL,
    attribute VARCHAR NOT NULL
);

-- The columns of WEIGHTED BY, PER and DURATION, and those that have special codes.
CREATE TABLE induct.roles (
    model     VARCHAR NOT NULL,
    version   INTEGER NOT NULL,
    position  INTEGER NOT NULL,
    role      VARCHAR NOT NULL,       -- weight, exposure, duration or special; or groups, which marks a model of CLUSTER
    attribute VARCHAR NOT NULL,
    type      VARCHAR NOT NULL,
    numbers   DOUBLE[] NOT NULL       -- the horizon of a duration, or the special codes
);

-- For a model with a weight, an exposure or a duration: what the training rows of each rule, node or line weigh
-- together, where the average row weighs 1. Number 0 stands for all the rows.
CREATE TABLE induct.weights (
    model   VARCHAR NOT NULL,
    version INTEGER NOT NULL,
    rule    INTEGER NOT NULL,
    cases   BIGINT,                   -- the rows with the value of a risk, or with the event of a duration
    weights DOUBLE[] NOT NULL         -- one for each class, or else one in all, which includes the exposure
);

-- The related tables that a model's terms are computed from. A parent comes before the links that hang from it.
CREATE TABLE induct.links (
    model          VARCHAR NOT NULL,
    version        INTEGER NOT NULL,
    position       INTEGER NOT NULL,
    link           VARCHAR NOT NULL,
    table_name     VARCHAR[] NOT NULL, -- the parts between its dots
    parent         VARCHAR,            -- NULL if it hangs from the source
    parent_columns VARCHAR[] NOT NULL,
    parent_types   VARCHAR[] NOT NULL,
    own_columns    VARCHAR[] NOT NULL, -- each must equal the parent's column in the same place
    own_types      VARCHAR[] NOT NULL,
    time_column    VARCHAR,
    time_type      VARCHAR,
    is_unique      BOOLEAN NOT NULL,   -- whether no two rows had the same own_columns
    ignored        VARCHAR[] NOT NULL
);

-- The attributes that are related terms, such as sum(orders.total WHERE kind = 'sale' WITHIN 90 DAYS), in their parts.
CREATE TABLE induct.terms (
    model         VARCHAR NOT NULL,
    version       INTEGER NOT NULL,
    position      INTEGER NOT NULL,
    attribute     VARCHAR NOT NULL,
    function      VARCHAR,             -- NULL for link.column
    link          VARCHAR,             -- NULL for the age of a date in the source
    value_column  VARCHAR,
    value_type    VARCHAR,
    where_column  VARCHAR,
    where_type    VARCHAR,
    where_value   VARCHAR,
    window_length INTEGER,
    window_unit   VARCHAR,             -- HOURS or DAYS
    as_of_column  VARCHAR,
    as_of_type    VARCHAR
);

-- The classes of the target. The `counts` and `shares` of rules, nodes and intervals are in this order.
CREATE TABLE induct.classes (
    model    VARCHAR NOT NULL,
    version  INTEGER NOT NULL,
    position INTEGER NOT NULL,
    class    VARCHAR NOT NULL,
    rows     BIGINT NOT NULL,
    weight   DOUBLE NOT NULL
);

CREATE TABLE induct.rules (
    model     VARCHAR NOT NULL,
    version   INTEGER NOT NULL,
    rule      INTEGER NOT NULL,
    condition VARCHAR NOT NULL,
    class     VARCHAR NOT NULL,
    correct   BIGINT,
    wrong     BIGINT,
    counts    BIGINT[]
);

-- The tests of each rule, or of each line of a scorecard. A slope has the operator PER, and as operands its two ends
-- and then the codes under EXCEPT.
CREATE TABLE induct.conditions (
    model     VARCHAR NOT NULL,
    version   INTEGER NOT NULL,
    rule      INTEGER NOT NULL,
    position  INTEGER NOT NULL,
    term      VARCHAR NOT NULL,
    attribute VARCHAR,                -- NULL for a sum
    operator  VARCHAR NOT NULL,
    operands  VARCHAR[] NOT NULL,
    or_null   BOOLEAN NOT NULL,
    summands  VARCHAR[],              -- the columns of a sum
    weights   DOUBLE[]                -- the weight of each of those columns
);

CREATE TABLE induct.nodes (
    model     VARCHAR NOT NULL,
    version   INTEGER NOT NULL,
    node      INTEGER NOT NULL,
    parent    INTEGER,
    condition VARCHAR NOT NULL,       -- the condition on the branch from the parent
    attribute VARCHAR,                -- the attribute that this node tests
    class     VARCHAR,
    correct   BIGINT,
    wrong     BIGINT,
    counts    BIGINT[],
    shares    DOUBLE[]                -- class probabilities estimated from rules, at a leaf with several classes
);

-- The tests of each node's branch, laid out as in induct.conditions.
CREATE TABLE induct.branches (
    model     VARCHAR NOT NULL,
    version   INTEGER NOT NULL,
    node      INTEGER NOT NULL,
    position  INTEGER NOT NULL,
    term      VARCHAR NOT NULL,
    attribute VARCHAR,
    operator  VARCHAR NOT NULL,
    operands  VARCHAR[] NOT NULL,
    or_null   BOOLEAN NOT NULL,
    summands  VARCHAR[],
    weights   DOUBLE[]
);

-- How AQDT scored the attributes that it could test at each node, by each criterion.
CREATE TABLE induct.scores (
    model     VARCHAR NOT NULL,
    version   INTEGER NOT NULL,
    node      INTEGER NOT NULL,
    position  INTEGER NOT NULL,
    attribute VARCHAR NOT NULL,
    criterion VARCHAR NOT NULL,
    score     DOUBLE NOT NULL,
    survived  BOOLEAN NOT NULL
);

-- The intervals of a discretization. Each holds low < x <= high, and an open end is NULL. For a date, low and high
-- are days since 1970. For a timestamp or a time, they are microseconds.
CREATE TABLE induct.intervals (
    model     VARCHAR NOT NULL,
    version   INTEGER NOT NULL,
    position  INTEGER NOT NULL,
    attribute VARCHAR NOT NULL,
    low       DOUBLE,
    high      DOUBLE,
    label     VARCHAR NOT NULL,
    counts    BIGINT[] NOT NULL
);

-- The task of each model that predicts a number. A model with no row here predicts a class.
CREATE TABLE induct.questions (
    model     VARCHAR NOT NULL,
    version   INTEGER NOT NULL,
    question  VARCHAR NOT NULL,       -- risk, duration, quantity or rate
    value     VARCHAR,                -- for a risk, the value whose probability is estimated
    rows      BIGINT NOT NULL,
    actual    DOUBLE NOT NULL,        -- the training rate or mean
    deviation DOUBLE                  -- a quantity's standard deviation, which decides how estimates are rounded
);

-- The estimate of each rule or leaf. Its `class` in induct.rules or induct.nodes is that estimate as it is printed.
CREATE TABLE induct.estimates (
    model    VARCHAR NOT NULL,
    version  INTEGER NOT NULL,
    rule     INTEGER NOT NULL,
    estimate DOUBLE,
    rows     BIGINT,
    actual   DOUBLE
);

-- The lines of a scorecard. Line 0 is START.
CREATE TABLE induct.points (
    model     VARCHAR NOT NULL,
    version   INTEGER NOT NULL,
    rule      INTEGER NOT NULL,
    condition VARCHAR NOT NULL,       -- for a slope, PER column FROM a TO b
    points    DOUBLE NOT NULL,        -- or the factor, if the card multiplies; for a slope, that of one unit
    rows      BIGINT,                 -- the training rows that it applies to; for a slope, those with a value
    actual    DOUBLE                  -- the rate or mean of the target in those rows
);

-- The form of a scorecard that multiplies, or has a floor or a lender's scale. Any other has no row here.
CREATE TABLE induct.forms (
    model   VARCHAR NOT NULL,
    version INTEGER NOT NULL,
    form    VARCHAR NOT NULL,         -- times, add or scale
    numbers DOUBLE[] NOT NULL         -- the floor of add; or the score, the odds and the PDO of scale
);

-- The training rows in each bin of a scorecard's table, which SHOW MODEL ... NOTATION bins shows with its points.
CREATE TABLE induct.bins (
    model    VARCHAR NOT NULL,
    version  INTEGER NOT NULL,
    position INTEGER NOT NULL,
    bin      VARCHAR NOT NULL,        -- the condition that its rows meet
    rows     BIGINT NOT NULL,
    actual   DOUBLE
);

-- In this table and in induct.outputs, the figures of a source with weights are weighted, and the counts are of
-- effective rows. `mean` and `deviation` leave out special codes.
-- The distribution of each tested attribute in all the rows of the source. It is not part of the model, so the
-- checksum leaves it out. A histogram has either `values` or `edges`. With values, `counts` holds the rows with each
-- value, with other seen values, with unlisted values, and with no value. With edges, it holds the rows below the
-- first edge, up to each edge, above the last edge, and with no value.
CREATE TABLE induct.summaries (
    model     VARCHAR NOT NULL,
    version   INTEGER NOT NULL,
    attribute VARCHAR NOT NULL,
    missing   DOUBLE NOT NULL,        -- the fraction of rows with no value
    mean      DOUBLE,
    deviation DOUBLE,
    seen      VARCHAR[],              -- the values that occurred, if they differ from the legal values
    values    VARCHAR[],              -- if it is nominal or has few values: those, the most common first
    edges     DOUBLE[],               -- otherwise: the minimum, numbers near some quantiles, and the maximum,
                                      -- in the units of induct.intervals
    counts    BIGINT[]
);

-- The edges of a summary that an export may include: common values, and round numbers with many rows on both sides.
CREATE TABLE induct.shareable_edges (
    model     VARCHAR NOT NULL,
    version   INTEGER NOT NULL,
    attribute VARCHAR NOT NULL,
    edges     DOUBLE[] NOT NULL
);

-- What a model predicted for all the rows of its source, including those with no target. DRIFT compares with this.
CREATE TABLE induct.outputs (
    model     VARCHAR NOT NULL,
    version   INTEGER NOT NULL,
    rows      BIGINT NOT NULL,
    part_rows BIGINT[] NOT NULL,      -- the number of rows for each rule, leaf or line
    mean      DOUBLE,                 -- the mean of a scorecard's predictions
    edges     DOUBLE[],               -- with `counts`, their histogram, as in induct.summaries
    counts    BIGINT[]
);

-- Every approval of a version. The latest one for a name decides what name@approved means.
CREATE TABLE induct.approvals (
    name        VARCHAR NOT NULL,
    version     INTEGER NOT NULL,
    approved_at TIMESTAMP NOT NULL,   -- UTC
    note        VARCHAR
);

-- The names whose approved version was dropped. They have no macros until a version is approved again.
CREATE TABLE induct.withdrawn (
    name VARCHAR NOT NULL
);

-- Scouts, which are stored scripts.
CREATE TABLE induct.scouts (
    name       VARCHAR NOT NULL,
    parameters VARCHAR[] NOT NULL,
    statement  VARCHAR NOT NULL,      -- the whole CREATE SCOUT, which line numbers in errors refer to
    created_at TIMESTAMP NOT NULL     -- UTC
);

-- The log of scouts' runs. A row is written when its run ends, and stays after DROP SCOUT.
CREATE TABLE induct.runs (
    scout      VARCHAR NOT NULL,
    started_at TIMESTAMP NOT NULL,    -- UTC
    seconds    DOUBLE NOT NULL,
    succeeded  BOOLEAN NOT NULL,
    message    VARCHAR                -- the error message, if the run failed
);
