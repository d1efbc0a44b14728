"""The numbers of the published HIDER and DQ."""

# Given in the papers
OVERHANG = 0.05  # how far the search space passes each end of an attribute's range
COPIED_SHARE = 0.5  # of a generation, the rest being crossed
BOTH_BETWEEN, BOTH_OUTWARD, HIGH_OUTWARD = 0.85, 0.90, 0.95  # HIDER's crossovers, cumulated; the rest is low outward
CLIMB_TURNS = 5  # each way, on each angle of DQ's best individual
CLIMB_STEPS_PER_HALF_TURN = 30

# Left open by the papers
OUTER_SEGMENT = 0.05  # the chance of each in DQ's crossover, like HIDER's; higher explores more
NEARLY_ALL = 0.9  # a set with this share of the values may mutate to all; lower drops conditions sooner
DISTANCE_ROWS = 1000  # among which the two nearest are sought; more find a smaller step, in quadratic time

# Writing a rule
MIN_DIGITS, MAX_DIGITS = 3, 17  # of a weight, and of a bound within its range; fewer move a face further
