"""The tuned numbers of anneal. Each comment says what a change would trade."""

# The score
CODE_WEIGHT = 0.5  # For a nat of the classes' code length. Higher favours pure rules even where no prediction changes.
ERROR_WEIGHT = 1.25  # For a row that gets the wrong class. Higher buys training accuracy with more tests.
PENALTY_WEIGHT = 0.4  # For a nat of a rule's description length, times `simplicity`. Higher gives shorter lists.
RULE_NATS = 4.0  # The length of a rule, besides its tests. Higher gives fewer and longer rules.
MISSING_NATS = 1.0  # The length of OR IS NULL. Higher lets fewer tests have it.
SHORT_LIST = 4  # Past this many values, each further one is as long as the first. Lower gives shorter lists of values.

# The bins
CUTS_PER_ROOT, EXTRA_CUTS = 3, 4  # An attribute gets 3 √rows + 4 thresholds. More are finer, and slower to search.
FEW_VALUES = 32  # A nominal attribute with at most these values may list any of them, however rare.
FREQUENT_ROWS = 5  # A value of any other needs these rows to be listed. Fewer give luck more values to pick from.
MAX_VALUES = 1000  # Only so many of the commonest values can be listed. More make every packed test longer.
MAX_TESTS = 32  # The most tests in a rule, unless `max_conditions` is given. Each takes memory in every slot.

# The chains
CHAINS = 4  # More depend less on luck, and each costs a full search.
MANY_CLASSES, CHAINS_FOR_MANY_CLASSES = 8, 2  # With more classes a list is long, and its rules average out luck.
EFFORT_FOR_MANY_CLASSES = 1.5  # A long list gains more from further moves than from further chains.

# Very many classes
MAX_CLASSES_WITHOUT_TREE = 40  # With more, the leaves of a tree compete with the list.
ERRORS_PER_CONDITION = 1.5  # What a condition must save in that contest. Higher favours the list, which is shorter.

# The cooling schedule
STAGES = 16  # The number of temperatures. The moves of a stage depend on the length of the list at its start.
START_TEMPERATURE = 2.5  # Higher escapes deeper minima, and spends more moves on poor lists.
HEATING_ROWS, HEATING_EXPONENT = 1000, 0.3  # With more rows scores differ more, so it grows with this power of them.
END_TEMPERATURE = 0.3  # The end of the geometric fall. Lower spends more stages on small gains.
QUENCH_DIVISOR = 3  # The last stage but one runs at the end temperature divided by this, and the last at 0.
MOVES, MOVES_PER_RULE = 4000, 500  # Over all stages, times `effort`. More find better lists, in more time.

# How often each move of editing.py is drawn. Those that choose the best test gain more often, but must read the rows.
NUDGE_WEIGHT = 30
DROP_WEIGHT = 8
SWAP_AT_RANDOM_WEIGHT = 14
ADD_AT_RANDOM_WEIGHT = 8
SWAP_BEST_WEIGHT = 10
ADD_BEST_WEIGHT = 4
DELETE_WEIGHT = 3
ADVANCE_WEIGHT = 8
SIBLING_WEIGHT = 3
GROW_WEIGHT = 2
EMPTY_LIST_GROWTH_ONE_IN = 10  # While the list is empty, one in these other moves grows a rule. Lower is slow on noise.

# Editing a rule
NUDGE_EXPONENT = 4  # A bound moves by this power of a uniform share of its range. Higher gives smaller steps.
MISSING_ONE_IN = 4  # Where values are missing, one in these nudges and random tests is about them.
EDITING_TRIES = 4  # The most attributes among which a test is chosen. More choose better, and vary less.
WIDE_TRIES_DIVISOR = 4  # A wide table tries up to its attributes divided by this, so that the few good ones are met.
MIN_WORDS_SAMPLED = 6  # A class with more words of 64 rows is sampled. More give surer gains, more slowly.

# Growing a rule
GROWING_TRIES = 12  # The same as EDITING_TRIES, for each test of a new rule.
RANDOM_GOAL_SHARE = 0.1  # The share of new rules with a random class and position. They explore, and mostly fail.
REPLACING_SHARE = 0.2  # The share of new rules that replace a rule. Higher renews the list more, and lengthens it less.
PURE_RULE_ROWS = 8  # A new rule is rated as if it had these rows, all of its class. More demand a purer rule.
SEED_DRAWS = 64  # The draws to find a gaining row that the rule must cover. More find one where few rows gain.
CAUTION_RANGE = 2  # The scaled losses are from 1 to 1 + this times the gains. Higher gives narrower first tests.
SPARE_STEPS = 3  # The steps beyond one for each test, since a step may only narrow a test that the rule has.

# Synthetic rows
MAX_AUGMENTED_ROWS = 5000  # A larger table gets none. It has less room for luck, and its forest would cost more.
AUGMENTED_EFFORT = 0.8  # The effort of the chain with synthetic rows. Higher is slower, and hardly more accurate.
AUGMENTED_EFFORT_ROWS = 2000  # Past these rows, that effort grows in proportion.
DIRECT_EFFORT = 0.3  # The effort of each chain on the real rows alone. Higher finds exact patterns more often.
ROWS_PER_DIRECT_CHAIN = 1000  # There is one more such chain for each, since they win more often with more rows.
SHORTER_BY = 1  # Such a chain competes without a handicap if its penalty is lower by this much.
MIN_SYNTHETIC_ROWS = 1500  # More trace the forest's boundary more closely, and slow each move.
NEIGHBOUR_DRAWS = 10  # The neighbour is the nearest of these rows. More keep synthetic rows closer to real ones.
NOMINAL_DISTANCE = 0.5  # The distance between two different values, where an ordered attribute has a range of 1.
FROM_NEIGHBOUR = 0.41  # The share of a synthetic row's values from the neighbour. They fill the gaps between rows.
FROM_ANY_ROW = 0.18  # The share from any row of the class. Higher explores more, and breaks more correlations.
TREES = 40  # More give steadier labels, in more time.
LEAF_ROWS = 3  # A node with at most these real rows is a leaf. Higher smooths the forest.
TREE_TRIES_PER_ROOT = 0.5  # A node tries 1 + this times √attributes splits. More give stronger but more similar trees.
DRAWS_PER_ATTRIBUTE, DRAWS_PER_TRY = 4, 4  # The draws to find splits that separate rows. Fewer give up sooner.
PRUNING_DISCOUNT = 0.6  # The factor on the penalties while pruning on the real rows. Lower trusts the forest more.
PRUNING_MOVES_PER_RULE = 20  # With more, every test is more likely to be tried.
PRUNING_DROP_WEIGHT, PRUNING_DELETE_WEIGHT = 2, 1  # A list has more tests to try than rules.

# Refining thresholds
REFINING_DEVIATIONS = 1.5  # A new bound must lead by these standard deviations. Higher keeps more of the bins' bounds.

# Telling evidence from luck
TINY_ROWS = 50  # So few rows can prove nothing, so their list of classes is kept as it is.
SMALL_ROWS = 1000  # With more rows, a short pilot chain first measures the noise.
PILOT_EFFORT = 0.15  # A lower effort leaves more unexplained, which is then taken for noise.
NOISY_SHARE = 0.3  # A table is noisy if the pilot leaves more than this share of the classes' entropy.
EXACT_SHARE, EXACT_CHAINS = 0.02, 2  # If it leaves less than this, only a shorter list remains to be found.
NOISE_PENALTY = 2.0  # Penalties rise by this times the excess over NOISY_SHARE. Higher shortens noisy tables' lists.
CLASSES_TRIED = 3  # A teacher tries these classes to support a list that lacks evidence. More give luck more tries.
FULL_PENALTY_ROWS = 100  # A smaller table pays a proportional part of the penalties for a list of estimates.

# Bands
BANDS = 24  # More follow the target more closely, and slow each move.
WEIGHT_LEVELS = 3  # Where the weights vary, each band is divided by weight into so many. More slow each move.
CONDITION_NATS = 4.0  # Added to each test in place of RULE_NATS, since more rules tell more rows apart.
BAND_WORDS_FACTOR = 3  # All bands together are sampled like this many classes. More give surer gains, more slowly.
BAND_START_TEMPERATURE = 4.0  # It does not grow with the rows, since the loss is scaled to the penalties.
GAIN_MARGIN = 0.005  # A probability is kept this far from 0 and 1 in row gains, or a pure rule's few misses would rule.
GAIN_MARGIN_SHARE = 0.1  # For a rare risk the margin is at most this share of it, or all rules would look alike.
SMOOTHED_LIST_FACTOR = 2.0  # Smoothing lowers the penalties, but is no evidence for a value. Higher lists fewer.

# Two noisy classes, learned from the teacher's probabilities
CLASS_TEACHER_WEIGHT = 1.2, 0.92  # The teacher's share of the target, per unit of unexplained loss and at most.
SMOOTHED_LOSS_SCALE = 1.9  # Smoothed errors hold less noise, so they count for more. Higher gives longer lists.
SMOOTHED_LOSS_ROWS = 5000  # Past these rows that scale falls with their square root, so large tables get short lists.
SMOOTHED_CODE_WEIGHT = 0.15  # In place of CODE_WEIGHT. It only has to guide the search where no prediction changes.
SMOOTHED_CHAINS, SMOOTHED_EFFORT = 2, 1.5  # More of either find better lists, in more time.

# Risks and quantities
ESTIMATE_TEACHER_WEIGHT = 1.7, 0.98  # Higher than for classes, since a rule that fits noise also gets too bold a value.
SMOOTHED_PENALTY = 0.5  # A factor on the penalties for a smoothed target. Higher shortens the lists of small tables.
MIN_SMOOTHED_PENALTY = 0.04  # The least penalty for a nat of a test. Higher shortens the lists of weak tables.
DEFAULT_MIN_SHARE = 0.00018  # The least share of all that is explainable that a nat of a test must gain,
MIN_SHARES = {"squared": 0.00022}  # and the losses that have a share of their own. Higher shortens other lists.
MIN_ROWS_PER_ROOT = 0.9  # Without `min_rows`, a rule takes at least this times the square root of the unexplained rows.
# For that minimum, a longer table counts as this long. Otherwise a rare group of large amounts would get no rule.
MIN_ROWS_TABLE_SIZE_CAP = 10_000
ESTIMATE_CHAINS, ESTIMATE_EFFORT = 2, 3.0  # More of either find better lists, in more time.
