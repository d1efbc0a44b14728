-- The knowledge base. Rows are written once and never changed.
-- There are no foreign keys: DuckDB cannot delete a parent and its children in one transaction.

CREATE SCHEMA IF NOT EXISTS induct;
CREATE SCHEMA IF NOT EXISTS predict;

CREATE TABLE induct.format (version INTEGER NOT NULL);
INSERT INTO induct.format VALUES (3);

-- Outlives DROP MODEL, so that a version number is never used twice.
CREATE TABLE induct.names (
    name         VARCHAR NOT NULL,
    last_version INTEGER NOT NULL
);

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
    fingerprint   VARCHAR,            -- of the source's rows, in any order
    created_at    TIMESTAMP NOT NULL, -- UTC
    seconds       DOUBLE NOT NULL,
    imported      BOOLEAN NOT NULL,
    checksum      VARCHAR NOT NULL,   -- of the model's rows in the tables below
    PRIMARY KEY (name, version)
);

-- How each version was made: the full name of its source, its constraints, and its learner with all options.
-- inductdb/models/spec.py describes the fields.
CREATE TABLE induct.specs (
    model   VARCHAR NOT NULL,
    version INTEGER NOT NULL,
    spec    JSON NOT NULL
);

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

-- Every `counts` and `shares` list follows these positions.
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

-- The tests of each rule, or line of a scorecard. A slope has the operator PER, and its ends as operands.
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
    summands  VARCHAR[],              -- a sum's columns
    weights   DOUBLE[]                -- and their factors
);

CREATE TABLE induct.nodes (
    model     VARCHAR NOT NULL,
    version   INTEGER NOT NULL,
    node      INTEGER NOT NULL,
    parent    INTEGER,
    condition VARCHAR NOT NULL,       -- of the branch from the parent
    attribute VARCHAR,                -- tested here
    class     VARCHAR,
    correct   BIGINT,
    wrong     BIGINT,
    counts    BIGINT[],
    shares    DOUBLE[]                -- estimated from rules, at a leaf that cannot tell classes apart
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

-- low < x <= high, and NULL at an open end. For a date, low and high count days from 1970; for a
-- timestamp or a time, microseconds.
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

-- A model with no row here asks for a class.
CREATE TABLE induct.questions (
    model     VARCHAR NOT NULL,
    version   INTEGER NOT NULL,
    question  VARCHAR NOT NULL,       -- risk or quantity
    value     VARCHAR,                -- whose risk it is
    rows      BIGINT NOT NULL,
    actual    DOUBLE NOT NULL,        -- the training rate or mean
    deviation DOUBLE                  -- of a quantity, which sets the digits of its estimates
);

-- A row for each rule or leaf. Its `class` in induct.rules or induct.nodes is the estimate as printed.
CREATE TABLE induct.estimates (
    model    VARCHAR NOT NULL,
    version  INTEGER NOT NULL,
    rule     INTEGER NOT NULL,
    estimate DOUBLE,
    rows     BIGINT,
    actual   DOUBLE
);

-- The lines of a scorecard. START is 0.
CREATE TABLE induct.points (
    model     VARCHAR NOT NULL,
    version   INTEGER NOT NULL,
    rule      INTEGER NOT NULL,
    condition VARCHAR NOT NULL,       -- for a slope, PER column FROM a TO b
    points    DOUBLE NOT NULL,        -- for a slope, of each unit
    rows      BIGINT,                 -- that it applies to; for a slope, those with a value
    actual    DOUBLE                  -- their training rate or mean
);

-- What each tested attribute was like in all the rows of the source. It is no part of the model, so the checksum
-- leaves it out.
CREATE TABLE induct.summaries (
    model     VARCHAR NOT NULL,
    version   INTEGER NOT NULL,
    attribute VARCHAR NOT NULL,
    missing   DOUBLE NOT NULL,        -- as a share of the rows
    mean      DOUBLE,
    deviation DOUBLE,
    seen      VARCHAR[],              -- its values, where they are not its legal ones
    values    VARCHAR[],              -- the commonest first, if it is nominal or has few
    edges     DOUBLE[],               -- or else the least, some near quantiles and the greatest, as in induct.intervals
    counts    BIGINT[]                -- of each value, other known and unlisted ones; or below, up to each edge and
                                      -- above; and last the missing
);

-- The edges of a summary that an export may hold: round numbers with many rows on both sides, and common values.
CREATE TABLE induct.shareable_edges (
    model     VARCHAR NOT NULL,
    version   INTEGER NOT NULL,
    attribute VARCHAR NOT NULL,
    edges     DOUBLE[] NOT NULL
);

-- What a model did with all the rows of its source, also with those that have no target. DRIFT compares with it.
CREATE TABLE induct.outputs (
    model     VARCHAR NOT NULL,
    version   INTEGER NOT NULL,
    rows      BIGINT NOT NULL,
    part_rows BIGINT[] NOT NULL,      -- of each rule, leaf or line
    mean      DOUBLE,                 -- of a scorecard's predictions
    edges     DOUBLE[],               -- and their histogram, as in induct.summaries
    counts    BIGINT[]
);

-- The last of a name's rows is name@approved.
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

CREATE TABLE induct.scouts (
    name       VARCHAR NOT NULL,
    parameters VARCHAR[] NOT NULL,
    statement  VARCHAR NOT NULL,      -- the whole CREATE SCOUT, from which an error counts its line
    created_at TIMESTAMP NOT NULL     -- UTC
);

-- A row is written when its run ends. It outlives DROP SCOUT.
CREATE TABLE induct.runs (
    scout      VARCHAR NOT NULL,
    started_at TIMESTAMP NOT NULL,    -- UTC
    seconds    DOUBLE NOT NULL,
    succeeded  BOOLEAN NOT NULL,
    message    VARCHAR                -- the error
);
