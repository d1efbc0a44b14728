"""AQDT's tuned constants, each with what it trades."""

# The exact tree is abandoned after SPLITS_PER_LEAF splits for each leaf allowed, or MIN_SPLITS if that is more, though
# merging might still shrink it. Higher values find trees that merge late, and waste more time on those that never fit.
SPLITS_PER_LEAF = 3
MIN_SPLITS = 2000

# A rule or a class that would have no weight gets this much. It decides only where nothing else does.
TINY_WEIGHT = 1e-6

# The rest apply only to small trees.

# A node tries this many tests, growing a tree under each. More find smaller trees and take longer.
TESTS_TRIED = 12
# Within such a tree, a node that may depart from the highest gain tries this many tests. More have the same effect.
BREADTH = 4
# Effort is measured in words counted. Computing one test's gain takes about as long as counting this many words.
WORDS_PER_GAIN = 8
# Each entry has the greedy tree's greatest effort, the discrepancies of the lookahead, and factors on the cost of a
# leaf, with one tree grown for each factor. The first entry that fits is used, and if none does the greedy tree is
# kept. More discrepancies or factors find smaller trees and take longer.
LOOKAHEADS = (
    (300_000, 1, (0.5, 0.7, 1.0, 1.4)),
    (1_500_000, 1, (0.7,)),
    (20_000_000, 0, (0.7,)),
)
# A node is split only if its errors exceed this share of a leaf's cost. Lower gives pruning more to choose from.
MIN_SPLIT_ERRORS = 0.5
# A leaf's cost is the mean saving of the greedy tree's last so many leaves. More give a steadier and higher cost.
LAST_LEAVES = 3
# On a sample, the errors allowed are lowered by this many standard deviations. With fewer, the tree more often misses
# its fidelity on the whole source, and must be grown again on all rows.
SAMPLE_DEVIATIONS = 3.0
# If the source is gone, this many rows are drawn from the rules. More reach the smaller regions of the rules.
SYNTHETIC_ROWS = 10_000
