"""The constants of the published HIDER and DQ."""

# Given in the papers

# A bound may go this far outside an attribute's range, which is scaled to [0, 1].
OVERHANG = 0.05
# This share of a generation is copied, and the rest is crossed.
COPIED_SHARE = 0.5
# These are the cumulative probabilities of HIDER's crossovers. The fourth, which takes the rest, moves only the lower
# bound outward.
BOTH_BETWEEN, BOTH_OUTWARD, HIGH_OUTWARD = 0.85, 0.90, 0.95
# DQ's hill-climbing tries this many steps each way on each angle, and a step is 6 degrees.
CLIMB_STEPS = 5
CLIMB_STEPS_PER_HALF_TURN = 30

# Left open by the papers

# DQ's crossover draws from each outer segment with this probability, like HIDER's. Higher explores more.
OUTER_SEGMENT = 0.05
# A set with this share of the values may mutate to all of them. Lower drops conditions sooner.
NEARLY_ALL = 0.9
# The two nearest rows are sought among this many. More find a smaller mutation step, in quadratic time.
DISTANCE_ROWS = 1000

# A rule's weights, and its bounds relative to their range, have between these numbers of digits. Rounding to fewer
# digits moves a face further.
MIN_DIGITS, MAX_DIGITS = 3, 17
