"""AQDT's tuned numbers."""

# The exact tree is given up after this many splits, though merging might still shrink it. More find exact trees
# that merge late, and waste more time on those that never fit.
SPLITS_PER_LEAF, MIN_SPLITS = 3, 2000

# The small tree
TRIES = 12  # tests that a node tries out, with a tree below each; more find smaller trees, in more time
BREADTH = 4  # tests among which a node of such a tree may make a detour; more likewise
WORDS_PER_RATING = 8  # that take as long to count as it takes to rate a test
# Up to each effort of the greedy tree, in words counted: the detours, and factors on the price of a leaf, with a tree
# grown for each. More of either find smaller trees. Past the last the greedy tree stands.
SEARCHES = (
    (300_000, 1, (0.5, 0.7, 1.0, 1.4)),
    (1_500_000, 1, (0.7,)),
    (20_000_000, 0, (0.7,)),
)
SPARE_GROWTH = 0.5  # of a leaf's price, the errors below which a node is not split; lower leaves more to prune from
LAST_LEAVES = 3  # of the greedy tree, whose saving is taken as the price of a leaf; more are steadier, and dearer
SAMPLE_DEVIATIONS = 3.0  # of margin in the errors allowed on a sample; lower more often has to read all rows
IMAGINED_ROWS = 10_000  # drawn from the rules' counts when the source is gone; more reach smaller corners

TRACE = 1e-6  # the weight of a rule that gets no row right; so small that it decides only where no other does
