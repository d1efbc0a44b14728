"""Binding: the names and options in a statement are resolved against the database, and checked.

Every statement gets a `Context` and returns an `Outcome`, which are in context.py. LEARN uses these modules in turn:

calls.py       turns `hider(rc = 0.1)` into a learner with checked options
sources.py     opens a table, a view, a file or a query as a `Relation`
roles.py       decides which column is the target and which are inputs
tasks.py       decides whether the task is classification, a risk or a quantity
related/       resolves the links of RELATED, finds terms over them, and adds those to the source
problems.py    profiles the inputs, leaves out the useless ones, and returns the `Problem` to learn
counting.py    counts the fitted model on all the rows
storing.py     stores it as a new version

These check what a model is made from:

dirty_columns.py    refuses numbers and dates that a few bad cells have turned into text
outcome_codes.py    refuses a code such as -999 in a quantity, an exposure or a duration
orders.py           finds the order of a column under ORDERED
constraints.py      checks a model against MONOTONE, WITHOUT, min_rows and the limits on its size

These apply a stored model to rows:

columns.py             finds its attributes among the columns of a source
testing.py             resolves the clauses that TEST and VALIDATE share
profiling.py           records the distributions of its inputs and outputs
shift_notices.py       warns when the inputs differ grossly from those distributions
recorded_sources.py    finds its training rows again
bin_counts.py          counts a scorecard's bins on those rows, if it was stored without the counts

These make a model of rules that a user wrote:

rule_binder.py           resolves the columns and values in the rules
written_rules.py         builds a rule family
written_scorecards.py    builds a scorecard

And these serve any statement:

literals.py, settings.py    check numbers, values and `name = value` options
variables.py                replaces each `$name` by its value, which variable_values.py writes
destinations.py             writes the tables of INTO
scope.py                    describes the SQL around a nested statement
block_queries.py            runs the query of FOR or IF
"""
