"""Revision's tuned numbers. Losses and prices are in nats."""

# The price of a change
TOUCH_NATS = 8.0  # to change a rule's condition at all; higher gathers the changes in fewer rules
BOUND_NATS = 3.0  # to move or to state a threshold; higher ignores smaller shifts
VALUE_NATS = 1.5  # to list or unlist a value, or the missing ones; higher keeps lists as they are
TEST_NATS = 1.0  # to add a test, besides naming its column and its values; higher gives shorter rules
DROPPED_TEST_NATS = 1.0  # higher keeps tests that turn away a few good rows
RULE_NATS = 8.0  # to add a rule, besides its tests; below TOUCH_NATS, a new rule patches one that should be mended
DROPPED_RULE_NATS = 12.0  # higher keeps rules that do a little harm
CLASS_NATS = 12.5  # to change a class; below the last, a rule that has lost its point takes the ELSE's, and stays
ORDER_NATS = 4.0  # for each rule that is out of its order; higher changes conditions instead
POINTS_NATS = 0.5  # for each line, to refit an unchanged card; higher keeps its points for longer
FRESH_SHARE = 0.1  # of its price, that a rule of a fresh fit pays; lower follows that fit sooner

# What a change earns
EXPLAINED_SHARE = 0.0004  # of what is explained, below which no nat is priced; higher spares large tables trifles
SURPLUS_SHARE = 0.25  # that counts, of a gain beyond a fresh fit; higher improves on the learner, and fits more chance
REFUTING_NATS = 8.0  # against its answer, for its rule to lose its standing; lower clears stale rules away sooner
STALE_NATS = 2.0  # that dropping such a rule earns; higher clears away some that still help
ERRORS_PER_NAT = 0.25, 2.0  # on clean rows, and more per share unexplained; higher changes fewer classes by chance
FLIP_ERRORS = 0.1  # for each row whose class changes; higher changes fewer decisions, and mends less
DISSENT_ERRORS = 0.4  # for each row that a fresh fit decides otherwise; higher follows it further, and keeps less
NOISY_SHARE = 0.33  # unexplained, below which that falls, as errors then speak clearly; higher trusts them sooner
UNKNOWN_ERRORS = 0.5  # for a row left unknown; higher answers more of them, less surely
MIN_NOISE = 1e-4  # the share of a quantity's variance taken for noise; lower chases exact targets with more changes

# The search
BINS = 64  # of an ordered column, while one is chosen for a new test; more choose more surely, and more slowly
SLACK = 0.3  # the loss that is worth a rounder threshold; higher gives shorter numbers
GROWN_TESTS = 4  # in a rule that is grown from the errors; more find narrower ones, each at a pass over the rows
GROWN_CLASSES = 3  # the most missed, for which a rule is grown; more mend more in a round, in more time
PLACES = 8  # that are tried for a new rule; more spare reordering it, and slow long lists
KIN = 16  # of the fresh or the dropped parts, that are tried at one site; more suit long models, in more time
EFFORT = 1_000_000  # parts, over all the drafts that a descent tries; more let longer models finish, in more time
FINALISTS = 3  # of a site's proposals, that are judged exactly; more outlast more that only look good
AMOUNT_BITS = 20  # of a quantity, as rules' sums are counted; more resolve it beside an outlier, more slowly

# A card's points
RISK_RIDGE = 2.0  # the precision that holds a line's log odds near the stored ones; higher steadies rare lines
QUANTITY_RIDGE = 1.0  # the same, in rows; higher also lets stale points linger
NEWTON_STEPS, SETTLED_NATS = 30, 0.02  # the most steps of a fit, and the gain at which it stops; more is more exact
DIGIT_NATS = 0.05  # that are worth dropping a third digit of some points; higher gives shorter points
SLOPE_ENDS = 0.0, 0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98, 1.0  # the quantiles tried; more are finer, and slower
