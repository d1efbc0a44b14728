"""Upper limits on sizes, and the minimum counts that protect privacy in exports.

The upper limits are well above real use. A statement that exceeds one is refused before it does any work.
"""

STATEMENT_CHARACTERS = 5_000_000
NESTING = 32  # the depth of parentheses, and of statements inside statements
BLOCKS = 100  # the depth of blocks, scouts and scripts that run one another
COLUMNS = 5_000
CLASSES = 1_000
NOMINAL_VALUES = 10_000
RULES = 5_000
RULE_TESTS = 1_000  # in one rule
LINES = 300  # of a scorecard. Its sum nests one level for each line, and DuckDB and SQLite stop at 1,000 levels.
BUDGET = 200  # conditions in a learned scorecard
LINKS = 20  # under RELATED
LINK_DEPTH = 3  # the links between the source and a table
CANDIDATE_TERMS = 1_500  # that one search of related tables tries. Beyond that, the most complex are not tried.
WINDOW_LENGTH = 100_000  # in hours or days
# A join of related rows is refused if it would make more pairs of rows than both of these allow.
JOINED_PAIRS, JOINED_PAIRS_PER_ROW = 200_000_000, 1_000
SNAPSHOT_DATES = 10_000
LEAVES = 100_000
TREE_DEPTH = 90  # EXPORT MODEL can write a tree as Python, which allows 100 levels of indentation
POPULATION = 10_000
GENERATIONS = 100_000
BINS = 10_000
CLUSTERS = 100
GROUPS = 1_000
FOLDS = 1_000
REPEATS = 100
SEED = 2**32 - 1

# An export includes a value that the model does not test only if at least this many training rows have it.
SHARED_ROWS = 20
# An export shows the mean of a group, or a cell of a chart, only if it covers at least this many rows.
GROUP_ROWS = 5
