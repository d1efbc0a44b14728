"""AQDT's tuned numbers."""

# The exact tree is given up after this many splits, though merging might still shrink it. More find exact trees
# that merge late, and waste more time on those that never fit.
SPLITS_PER_LEAF, LEAST_SPLITS = 3, 2000

# Best first, a split is worth the rows that it sets right, plus this share of those that its node gets wrong, since
# a split that sets nothing right may open the way for one that does. Higher looks further past such splits.
PROMISE_OF_ERRORS = 0.1

TRACE = 1e-6  # the weight of a rule that gets no row right; so small that it decides only where no other does
