"""points's tuned numbers. Losses and prices are in nats."""

# What the search may choose from
MIN_CUTS, CUTS_PER_ROOT = 16, 0.6  # an attribute gets 16 + 0.6 √rows cuts; more are finer, and slow each scan
TAIL_FOCUS = 0.75  # higher moves more of those from the middle to the tails, where a few rows can matter much
FINE_CODES = 40  # from here lines may not differ by one code alone; fewer forbid real steps that lie close
MISSED_NATS = 5.0  # that exact thresholds must gain a line to become cuts; lower repeats the pilot more often
FREQUENT_ROWS = 20  # that one of very many values needs to be listed; fewer let chance pick among more values
TELLING, PRIOR_ROWS = 1.5, 5  # or its evidence, shrunk by these rows, against chance's most; lower lets in more chance
USUAL_LEAST_ROWS, USUAL_LEAST_SHARE = 8, 0.02  # the lesser, unless `min_rows` is given; fewer allow lines for outliers
USUAL_MOST_VALUES = 6  # that a test lists, unless `max_values` is given; more fit a little better, and read worse

# The score, which the search lowers
RISK_RIDGE = 2.0  # the precision of the prior on a line's log odds; higher steadies small tables, and blunts crisp ones
QUANTITY_RIDGE = 15.0  # the same, in deviations of the target; higher also keeps lines off a few outliers
SLOPE_RIDGE = 0.3  # times that, on a slope's whole rise, which few rows get; lower allows steeper tails
MAX_SHRINKAGE = 4.0  # the ridge times a line's mean square; higher lets twin lines share a large effect
CONDITION_NATS = 1.0  # to state a condition, besides its column and its values; higher gives shorter cards
CONJUNCTION_NATS = 2.0  # for each condition of a line past the first; higher gives more lines of one
SLOPE_NATS = 0.5  # for a slope beyond a step; higher gives more steps, which are easier to add up
CONDITION_SHARE = 0.0001  # of all that is explained, which a condition must earn; higher shortens cards of large tables
EXTRA_SHARE = 0.0002  # the same, for a further value, a second bound or OR IS NULL; higher gives plainer tests
MIN_NOVELTY = 0.05  # of a line's variance, that the others must leave; lower allows lines that nearly cancel
MIN_NOISE = 1e-4  # the share of a quantity's variance taken for noise; lower chases exact targets with more lines

# Telling evidence from chance
HONEST_PRICE = 1.0  # of a nat that states a line, without a teacher; lower finds more in pure noise
HONEST_ROWS = 100  # fewer rows pay a part of that and of the ridge, so that a few clean ones are still learned
AMPLE_ROWS, AMPLE_ROOM = 10_000, 0.4  # past these rows a pilot may leave this of the budget untaught; more is faster
SKILL_NATS = 6.0  # that the teachers must save on rows not seen; lower lets chance pass for skill more often
ADDED_SHARE = 0.15  # of their opinion, which must improve the pilot; higher leaves more weak tables untaught
RISK_TRUST = 1.0, 0.7  # the teachers' part in a target, per share unexplained and at most; higher is smoother
QUANTITY_TRUST = 3.0, 0.85  # the same; higher, since a few outliers can sway a line
CHANCE_PRICE = 0.4  # of the honest price, for the noise that smoothing leaves; higher shortens cards of small tables

# The teachers
NET_STEPS, LOOSENING = 12, 0.65  # of the net's penalty, and its factor at each; finer steps stop more exactly, slowly
FIRST_LASSO = 2.0  # in deviations of chance; higher spends steps on nothing, and lower may start past the best
MIN_NET_STEPS = 5  # before the net may stop; fewer can stop before a weak cause has entered
NET_RIDGE = 2.0  # times the lasso; higher shares weight among alike columns, and shrinks strong causes
BENDS, BEND = 10, 0.6  # ramps of an ordered attribute, and their height; more of either give less straight curves
RISK_PACE = 1.5  # of the trees' learning, against a quantity's; higher is faster, and rougher
TREE_SHARES = 0.2, 0.4, 0.6, 0.8, 1.0  # that are tried for the blend; more choose more finely, and fit more chance

# The rounds
PILOT_ROUNDS = 3  # on the real amounts; more find deeper crisp patterns before a teacher is asked, in more time
RISK_ROUNDS, QUANTITY_ROUNDS = 4, 20  # times `effort`; more find better cards, but noise soon hides that for a risk
RUNNERS_UP = 80  # features that stay in the pool for the next round; more combine better, and slow each move
NEWTON_STEPS, SETTLED_NATS = 4, 0.02  # the most steps of a refit, and the gain at which it stops; more is more exact

# Proposing features
ROOT_TESTS = 30  # attributes whose best test is proposed alone; more widen the pool, whose cost is quadratic
BEAM = 6  # of those tests, that are extended at once; more find more interactions whose parts say little
PROBES, PROBES_PER_LINE = 20, 1.0  # the least scans around the card's lines; more vary them more, each at a pass
PROBE_TESTS = 3  # as ROOT_TESTS, for each of those
PROBED_ROWS = 2000  # past this a scan samples its rows; more propose more surely, and more slowly
NUDGES = 3  # variants of each test of the card; more settle it in fewer rounds, with a wider pool
STEPS = 1, 1, 2, 3, 5  # in codes, of a nudge; larger ones explore more, and gain less often
MISSING_SHARE = 0.2  # of nudges, that move the missing values where there are any; the others move a bound

# Choosing from the pool
RISK_MOVES, QUANTITY_MOVES = 100, 250  # in a round; more find better subsets, in more time
MAX_DROPPED = 4  # lines in a move; more escape deeper minima, and undo more that was good
MAX_THRIFT = 1.2  # a refill divides a gain by up to 1 + this for each further condition; lower favours long lines
HEAT = 0.6  # the first temperature, in the worth of a weak line; higher wanders further

# Writing the card
SLACK, SLACK_SHARE = 0.15, 0.0001  # the loss, and share of what is explained, worth a rounder threshold
DIGIT_SLACK = 0.25  # of that, which is worth dropping a third digit of some points; higher gives shorter points
REACH = 2  # codes by which a threshold may move; more find rounder ones, and may change what a line is about
MAX_DIGITS = 4  # tried within that reach, before the middle of the best gap is taken as it is
COMMON_SHARE = (
    0.8  # of the rows, past which a test takes points from the others; higher gives more, and duller, reasons
)
