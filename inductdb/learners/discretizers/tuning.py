"""The discretizers' tuned constants. Those that a user may set are in learners/options.py."""

# On an attribute with more than MAX_DISTINCT distinct values, a supervised method starts from QUANTILES quantiles.
# Raising either gives finer cuts and takes longer.
MAX_DISTINCT = 10_000
QUANTILES = 2_000

# ChiMerge divides by an expected count of at least this. A higher floor lets small intervals merge more readily.
MIN_EXPECTED = 0.5

# An equal-width cut may move by the width divided by this, to become a shorter number. Higher keeps more digits.
ROUNDING_PARTS = 200
