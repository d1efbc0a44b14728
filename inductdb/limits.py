"""Limits well above real use. Past one, a statement is refused at once."""

STATEMENT_CHARACTERS = 5_000_000
NESTING = 32
BLOCKS = 100
COLUMNS = 5_000
CLASSES = 1_000
NOMINAL_VALUES = 10_000
RULES = 5_000
RULE_TESTS = 1_000
LINES = 300  # a sum nests as deep, and DuckDB and SQLite stop at 1,000
BUDGET = 200
LEAVES = 100_000
TREE_DEPTH = 90  # Python, a target of EXPORT, allows 100 levels of indentation
POPULATION = 10_000
GENERATIONS = 100_000
BINS = 10_000
FOLDS = 1_000
REPEATS = 100
SEED = 2**32 - 1

SHARED_ROWS = 20  # a value that no test names leaves the file in an export only if so many training rows have it
GROUP_ROWS = 5  # the fewest whose mean, or whose cell in a chart, an export shows
