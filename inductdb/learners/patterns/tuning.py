"""The tuned numbers of subgroup discovery. Each comment says what a change would trade."""

# What a pattern may say
MAX_TESTS = 3  # More find narrower subgroups, and are harder to read.
MAX_VALUES = 4  # The most values that a test lists. The same holds.
MIN_CUTS, CUTS_PER_ROOT, MAX_CUTS = 8, 0.4, 120  # An attribute gets 8 + 0.4 √rows thresholds. More are less round.
MIN_TAIL_ROWS = 3  # The rows beyond the outermost threshold. Fewer find rarer extremes, and make each test cost more.
MIN_CATEGORY_ROWS = 3  # A value needs these rows to be listed. With fewer, every list costs more.
TOTAL_CATEGORIES = 20_000  # The values that can be listed, of all attributes together. Each takes a bitmap's memory.
OR_NULL_SHARE = 0.25  # The share of a test with OR IS NULL, relative to the plain test. Higher adds it more often.
IS_NULL_SHARE = 0.5  # That of IS NULL, relative to all bounds on one side. Lower lets an extreme bound imitate it.

# What a pattern must show
LEVEL = 0.05  # The probability that pure noise gives any pattern. Higher finds weaker ones.
TEST_LEVEL = 0.2  # The probability that a useless test is kept. Lower gives shorter and blunter patterns.
NOVEL_SHARE = 0.15  # The share of its excess that the better patterns must leave unexplained. Higher gives fewer.
NOVEL_COST_SHARE = 0.2  # The share of its cost that this part must pay. Lower mistakes luck for novelty more often.
MAX_OVERLAP = 0.5  # Its Jaccard index with a better pattern. Lower gives more varied patterns, and weaker ones.
MAX_COMPLEMENT_OVERLAP = 0.8  # The same with the complement of one. Lower leaves fewer to the second of two classes.

# Quantities
TAIL = 0.02  # This share of the values on each side of the median is clipped. More resist outliers, and blur extremes.
QUANTILES = (0.5, 0.8, 0.95)  # The levels at which significance is tested. Each further one costs some power.

# The search
BEAM = 12  # The conjunctions that are refined at each length. More find tests that help only together, and are slower.
PENALTY_WEIGHT = 0.5  # The share of a test's cost that the beam charges. Higher prefers plainer tests to better ones.
PRIOR_CASES = 2.0  # Each subgroup is given average rows with about this many cases. More prefer broad subgroups.
SEARCH_ROWS = 24_000  # The rows that a beam search reads. More place thresholds better, and are slower.
SCREENING_ROWS, SCREENING_BEAM = 1000, 2  # The same two numbers for choosing among very many classes.
GOALS_PER_PATTERN = 2  # So many of those are then searched in full. More make up for a misleading screening.
