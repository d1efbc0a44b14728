"""The discretizers' tuned numbers. Those that a user may set are options."""

# From this many distinct values on, a supervised method starts from quantiles. More of either cut finer, more slowly.
MAX_DISTINCT, QUANTILES = 10_000, 2_000

MIN_EXPECTED = 0.5  # rows in a cell of chimerge's χ²; higher lets small intervals join more readily
ROUNDING_PARTS = 200  # an equal_width cut may move by its width over this, to be shorter; higher keeps more digits
