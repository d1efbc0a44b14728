"""anneal's tuned numbers."""

# The score, which the search lowers
LABEL_PRICE = 0.5  # of a nat that codes the rows' classes; higher favours pure rules even where no class changes
ERROR_PRICE = 1.25  # of a row given the wrong class; higher buys training accuracy with more tests
TEST_PRICE = 0.4  # of a nat that states a rule, times `simplicity`; higher gives shorter lists
RULE_NATS = 4.0  # to state a rule, besides its tests; higher gives fewer and longer rules
MISSING_NATS = 1.0  # to say that a test passes missing values; higher lets fewer tests do so
SHORT_LIST = 4  # values; each further one costs as much as the first, so lower gives shorter lists of values

# What the search may choose from
CUTS_PER_ROOT, EXTRA_CUTS = 3, 4  # an attribute gets 3 √rows + 4 cuts; more are finer, but dearer to state and search
FEW_VALUES = 32  # a nominal attribute with no more may list any of them, however rare
FREQUENT_ROWS = 5  # that a value of any other needs to be listed; fewer let chance pick among more values
MAX_VALUES = 1000  # that can be listed, the commonest first; more make every test longer
MAX_TESTS = 32  # in a rule, unless `max_conditions` is given; each one reserves memory in every rule

# The chains, which are independent searches of which the best wins
CHAINS = 4  # more even out luck, each at the cost of a full search
MANY_CLASSES, CHAINS_FOR_MANY_CLASSES = 8, 2  # past 8 classes a list is long, and its many rules even out luck
EFFORT_FOR_MANY_CLASSES = 1.5  # of each of those; a long list gains more from moves than from further chains

# The cooling of one chain
STAGES = 16  # temperatures; the moves of a stage follow the length of the list at its start
HOT = 2.5  # the first temperature; higher escapes deeper minima, and spends more moves on poor lists
HOT_ROWS, HOT_EXPONENT = 1000, 0.3  # past 1,000 rows scores differ by more, so HOT grows with this power of the rows
COLD = 0.3  # the end of the geometric fall; lower spends more stages on small gains
QUENCH_DIVISOR = 3  # the last stage but one runs at COLD over this, and the last at 0
MOVES, MOVES_PER_RULE = 4000, 500  # over all stages, times `effort`; more find better lists, in more time

# How often each move is tried. Those that choose from counts are likelier to gain, but read the rows.
NUDGE_WEIGHT = 30  # shift a bound, or toggle a value
DROP_WEIGHT = 8  # remove a test
SWAP_AT_RANDOM_WEIGHT = 14  # replace a test with a random one
ADD_AT_RANDOM_WEIGHT = 8  # add a random test
SWAP_BEST_WEIGHT = 10  # replace a test with one chosen from counts
ADD_BEST_WEIGHT = 4  # add a test chosen from counts
DELETE_WEIGHT = 3  # remove a rule
ADVANCE_WEIGHT = 8  # move a rule forward
SIBLING_WEIGHT = 3  # add a copy of a rule with one test chosen anew
GROW_WEIGHT = 2  # grow a new rule, which is the dearest move
LONE_GROWTH_ONE_IN = 10  # of the other moves grow a rule while the ELSE is alone; lower spends longer on pure noise

# Editing a rule
NUDGE_EXPONENT = 4  # a bound moves by this power of a uniform share of its range; higher gives smaller steps
MISSING_ONE_IN = 4  # nudges and random tests that concern missing values, where there are any, and not the others
EDITING_TRIES = 4  # the most attributes to choose a test among; more choose better, and vary less
WIDE_TRIES_DIVISOR = 4  # a wide table gets up to its attributes over this instead, so that the few good ones are met
MIN_WORDS_READ = 6  # of 64 rows, that a class may have before it is sampled; more give surer gains, more slowly

# Growing a rule
GROWING_TRIES = 12  # as EDITING_TRIES, for each test of a new rule
AIMLESS_SHARE = 0.1  # of new rules, that take any class and position and not an error's; they explore, and mostly fail
REPLACING_SHARE = 0.2  # of new rules, that replace a rule; higher renews the list more, and lengthens it less
IDEAL_ROWS = 8  # a new rule is rated as if it took this many rows, all of its class; more demand a purer rule
SEED_DRAWS = 64  # to find a gaining row that the rule must keep; more find one where few gain
CAUTION_RANGE = 2  # scaled losses come to between 1 and 1 + this times the gains; higher gives narrower first tests
SPARE_STEPS = 3  # beyond one for each test, since a step may only tighten a test that the rule has

# Distillation
MAX_DISTILLED_ROWS = 5000  # a larger table is searched as it is: it fits less chance, and a forest costs more
DISTILLED_EFFORT_ROWS = 2000  # past this the effort of the distilled chain grows with the rows
RIVAL_EFFORT = 0.3  # of each chain on the real rows alone; higher finds crisp patterns more often, in more time
ROWS_PER_RIVAL = 1000  # one more such chain for each, since they win more often as rows grow
SHORTER_BY = 1  # in price, for a rival to count as shorter and compete without a handicap
MIN_BLENDS = 1500  # more trace the forest's boundary more closely, and slow each move
NEIGHBOUR_DRAWS = 10  # rows among which a blend's neighbour is the nearest; more keep blends closer to real rows
NOMINAL_DISTANCE = 0.5  # between unequal values, where an ordered attribute spans 1; higher makes them matter more
FROM_NEIGHBOUR = 0.41  # the share of a blend's values from the neighbour; these fill the gaps between rows
FROM_ANYONE = 0.18  # the share from any row of the class; higher explores more, and breaks more correlations
TREES = 60  # more give steadier labels, in more time
LEAF_ROWS = 3  # a node with no more real rows is a leaf; higher smooths the forest
TREE_TRIES_PER_ROOT = 0.5  # a node tries 1 + this times √attributes tests; more make trees stronger but more alike
DRAWS_PER_ATTRIBUTE, DRAWS_PER_TRY = 4, 4  # to find tests that part a node's rows; fewer give up on nodes sooner
PRUNING_DISCOUNT = 0.6  # on prices, as a distilled list is pruned on the real rows; lower trusts the forest more
PRUNING_MOVES_PER_RULE = 20  # more are likelier to try every test
PRUNING_DROP_WEIGHT, PRUNING_DELETE_WEIGHT = 2, 1  # a list has more tests to try than rules

# Refining the bounds
REFINING_DEVIATIONS = 1.5  # by which a new bound's gain must exceed chance; higher keeps more of the coarse cuts

# Telling evidence from chance
TINY_ROWS = 50  # so few can prove nothing, and their list of classes stands as it is
SMALL_ROWS = 1000  # up to here the forest guards against chance; past it a short search first measures the noise
PILOT_EFFORT = 0.15  # of that search; lower leaves more unexplained, which is then taken for noise
CLEAN_SHARE = 0.3  # of the classes' uncertainty; a table is noisy if the pilot leaves more
CRISP_SHARE, CRISP_CHAINS = 0.02, 2  # if it leaves less there is no chance to fit, and only a shorter list to find
NOISE_PRICE = 2.0  # prices rise by this times the share past that; higher gives noisy tables shorter lists
CLASSES_TRIED = 3  # by a teacher, to bear out a list that does not pay; more give chance more tries
HONEST_ROWS = 100  # from here a list of estimates without a teacher pays its full code length; fewer rows pay a part

# The teacher
TAUGHT_LIST_FACTOR = 2.0  # smoothing lowers prices, but is no evidence for a value; higher lists fewer

# Searching in bands
BANDS = 24  # more follow the amounts more closely, and slow each move
CONDITION_NATS = 4.0  # for each test, in place of RULE_NATS, since more rules tell more rows apart
BAND_WORDS_READ = 3  # all bands together are read as so many classes are; more give surer gains, more slowly
BAND_HOT = 4.0  # as HOT, for any number of rows, since the loss is scaled to the prices
MIN_EXPECTED = 0.005  # a chance, as a test is chosen; lower lets a pure rule's few misses rule the choice

# Two noisy classes, learned from the teacher
DECISION_TRUST = 1.2, 0.92  # the teacher's part in a target, per share unexplained and at most; higher is smoother
DECISION_SCALE = 1.9  # smoothed errors hold less chance, so they count for more; higher gives longer lists
DECISION_ROWS = 5000  # past this that scale falls with the root of the rows, so that large tables get short lists
DECISION_LABEL_PRICE = 0.15  # as LABEL_PRICE; it only has to guide the search where no class changes
TAUGHT_CHAINS, TAUGHT_EFFORT = 2, 1.5  # more of either find better lists, in more time

# Risks and quantities
ESTIMATE_TRUST = 1.7, 0.98  # as DECISION_TRUST; higher, since a rule fitted to chance also gets too bold an estimate
TAUGHT_PRICE = 0.04  # the least smoothed nats that a nat of a test must save; higher shortens lists of weak tables
RISK_SHARE, QUANTITY_SHARE = 0.00018, 0.00022  # and the least share of what can be explained; higher shortens the rest
CHANCE_PRICE = 0.5  # of the honest price, for the noise that smoothing leaves; higher shortens lists of small tables
SLIVER_ROWS_PER_ROOT = 0.9  # without `min_rows`, a rule takes this times the root of the unexplained rows
ESTIMATE_CHAINS, ESTIMATE_EFFORT = 2, 3.0  # more of either find better lists, in more time
