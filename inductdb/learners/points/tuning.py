"""The tuned numbers of points. Losses and penalties are in nats. Each comment says what a change would trade."""

import math
from typing import NamedTuple

from inductdb.search.losses import Loss


class LossSettings(NamedTuple):
    """The numbers that are tuned for each loss. The defaults were tuned on the logistic loss."""

    # The precision of a normal prior on each coefficient. Higher steadies small tables, and blunts sharp effects.
    ridge: float = 2.0
    # The teacher's share of the smoothed target, per unit of unexplained loss and at most. Higher is smoother.
    teacher_weight: tuple[float, float] = (1.0, 0.7)
    boosting_speed: float = 1.5  # Higher makes the teacher faster and rougher.
    # The rounds of the main search, times `effort`, for pure noise and for none. Noise hides what more would find.
    n_rounds: tuple[int, int] = (4, 4)
    n_moves: int = 100  # The annealing moves in a round. More find better subsets, in more time.
    min_rows: tuple[int, int] = (8, 8)  # The bounds on the default of the option `min_rows`.
    has_slopes: bool = False  # The default of the option `slopes`.
    favours_adding: bool = True  # Whether positive points matter more than a shorter line.


_SETTINGS = {
    # A few outliers can sway a squared loss, so it gets a stronger ridge and a smoother target.
    "squared": LossSettings(
        ridge=15.0,
        teacher_weight=(3.0, 0.85),
        boosting_speed=1.0,
        n_rounds=(8, 20),
        n_moves=250,
        min_rows=(8, 30),
        has_slopes=True,
        favours_adding=False,
    ),
    "poisson": LossSettings(
        ridge=6.0, n_rounds=(1, 18), n_moves=200, min_rows=(8, 30), has_slopes=True, favours_adding=False
    ),
    "hazard": LossSettings(ridge=5.0, n_rounds=(2, 6), has_slopes=True),
}


def settings_for(loss: Loss) -> LossSettings:
    return _SETTINGS.get(loss.name, LossSettings())


def default_min_rows(loss: Loss, n_rows: int) -> float:
    """Return the fewest rows that a line may cover unless the option `min_rows` says otherwise."""
    fewest, most = settings_for(loss).min_rows
    return min(max(MIN_ROWS_PER_ROOT * math.sqrt(n_rows), fewest), most, DEFAULT_MIN_SHARE * n_rows)


# The features
MAX_BINS = 62  # More bins give finer thresholds, and slow each probe.
MIN_CUTS, CUTS_PER_ROOT = 16, 0.6  # An attribute with many values gets 16 + 0.6 √rows thresholds.
TAIL_FOCUS = 0.75  # Higher moves more thresholds to the tails, where a few rows can matter much.
FINE_BINS = (
    40  # With this many bins, two lines may not differ by one bin alone. Fewer forbid real steps that lie close.
)
MIN_REBINNING_GAIN = 5.0  # If refining a line gains this much, the pilot is run again with its exact thresholds.
MIN_CATEGORY_ROWS = 20  # One of very many categories needs these rows to be listed. Fewer give luck more to pick from.
CATEGORY_EVIDENCE = 1.5  # Or else it needs this multiple of the strongest evidence that luck would give.
CATEGORY_PRIOR_ROWS = 5  # These rows are added to a category's own in that evidence.
MIN_ROWS_PER_ROOT = 0.5  # Without `min_rows`, a line needs 0.5 √rows, within the loss's bounds. Fewer fit outliers.
DEFAULT_MIN_SHARE = 0.02  # But it never needs more than this share of the rows.
DEFAULT_MAX_VALUES = 6  # Without `max_values`, a test lists at most these. More fit a little better, and read worse.

# The objective
PENALTY_WEIGHT = 1.0  # The penalty for a nat of description length, on the real target. Lower finds more in pure noise.
FULL_PENALTY_ROWS = 100  # A smaller table pays a proportional part of the penalties and of the ridge.
RAMP_RIDGE = 0.3  # A ramp's share of the ridge, since few rows get its whole rise. Lower allows steeper tails.
MAX_SHRINKAGE = 4.0  # The most that the ridge times the mean squared coefficient may be.
CONDITION_NATS = 1.0  # The length of a condition, besides its attribute and its values. Higher gives shorter cards.
CONJUNCTION_NATS = 2.0  # The length of each AND. Higher gives more lines of a single test.
SLOPE_NATS = 0.5  # How much longer a ramp is than a threshold. Higher gives more steps, which are easier to add up.
CONDITION_SHARE = 0.0001  # The share of all that is explainable that a condition must earn. Higher shortens cards.
EXTRA_SHARE = 0.0002  # The same for a further value, a second bound or an OR IS NULL. Higher gives plainer tests.
MIN_NEW_VARIANCE = 0.05  # The share of a feature's variance that the others must leave. Lower lets lines cancel.
HANDFUL_VARIANCE = 0.7  # They must also leave this share of a handful of rows. Lower lets lines single out fewer.
MIN_NOISE = 1e-4  # At least this share of the loss is taken for noise. Lower chases exact targets with more lines.

# The teacher
LARGE_TABLE_ROWS, LARGE_TABLE_VALUES = 10_000, 250_000  # A table with more of both is large.
LARGE_TABLE_UNUSED_SHARE = 0.4  # It gets no teacher unless its pilot leaves more of the budget. Higher is faster.
MAX_BOOSTED_ATTRIBUTES_PER_ROW = 2  # On a wider table, the elastic net alone teaches as well, and far sooner.
MIN_TEACHER_GAIN = 6.0  # What the teacher must gain on held-out rows. Lower mistakes luck for skill more often.
CLEAR_TEACHER_LEAD = 10.0  # A teacher that leads the pilot by these nats is used. Lower blurs more exact cards.
TRIAL_STEP = 0.15  # With a smaller lead, a step this far towards the teacher must improve the pilot
MIN_STEP_GAIN = 0.3  # by these nats. Higher of either uses the teacher less often.
SMOOTHED_PENALTY = 0.4  # A factor on the penalties for a smoothed target. Higher shortens the cards of small tables.
TREE_SHARES = 0.2, 0.4, 0.6, 0.8, 1.0  # The trees' shares of the blend that are tried. More would fit the folds.
NET_STEPS, LASSO_DECAY = 12, 0.65  # The elastic net's penalties, and the ratio of each to the last.
FIRST_LASSO = 2.0  # In standard deviations of the noise. Higher wastes steps, and lower may start past the best.
MIN_NET_STEPS = 5  # With fewer, the net could stop before a weak cause has entered.
NET_RIDGE = 2.0  # The ridge over the lasso. Higher spreads weight over similar columns, and shrinks strong causes.
NET_RAMPS, NET_RAMP_HEIGHT = 10, 0.6  # For each ordered attribute. More of either allow curves that are less straight.

# The rounds
PILOT_ROUNDS = 3  # More find deeper exact patterns before the teacher is asked, in more time.
RUNNERS_UP = 80  # The features that stay in the pool for the next round. More combine better, and slow each move.
NEWTON_STEPS = 4  # The most steps of a refit. It starts near the minimum.

# The candidates
ROOT_TESTS = 30  # The attributes whose best single test is proposed. The time of a pool grows with its square.
BEAM = 6  # So many of those tests are extended at once. More find more interactions whose parts say little alone.
MIN_PROBES, PROBES_PER_LINE = 20, 1.0  # The probes around the card's lines. Each costs a pass over its rows.
PROBE_TESTS = 3  # The same as ROOT_TESTS, for each other probe.
PROBED_ROWS = 2000  # A probe of more rows reads a sample. More propose more surely, and more slowly.
MIN_NEW_RAMPS, RAMP_VALUES = 24, 600_000  # A pool has new ramps up to so many values in all. More are slower.
NUDGES = 3  # The random variants of each test of the card. More need fewer rounds, with a larger pool.
STEPS = 1, 1, 2, 3, 5  # The bins by which a variant moves a bound. Larger steps explore more, and gain less often.
MISSING_SHARE = 0.2  # The share of variants that toggle OR IS NULL, where values are missing.

# Choosing from the pool
MAX_DROPPED = 4  # The most lines that a move drops. More escape deeper minima, and undo more that was good.
MAX_PER_CONDITION = 1.2  # Each move draws `per_condition` up to this. Lower favours lines of many conditions.
START_TEMPERATURE = 0.6  # As a multiple of the worth of a weak line. Higher wanders further.

# Pruning on the real target
CONJUNCTION_EVIDENCE = 0.5  # The share of its full penalty that a conjunction must earn. Higher leaves fewer.
FURTHER_LINE_EVIDENCE = 1.5  # The same for each line of a column but its best,
FURTHER_LINE_SHARE = 0.04  # unless it is worth this share of that best line. Higher gives fewer, larger steps.
FURTHER_LIST_EVIDENCE = 0.45  # The least share of its penalty that a further list of values must earn.
# A line's penalty is multiplied by the ratio of its true variance to the assumed one, less this, if that is above 1.
# Higher lets more lines fit noise. At 0, tables of skewed amounts lose useful lines.
USUAL_EXCESS_VARIANCE = 2.0
REFILLING_ROUNDS = 2  # The rounds that spend the budget of dropped conjunctions on single tests. More are slower.
STEEP_RAMP_SHARE = 0.15  # A ramp is steep if at most this share of the rows lies between its ends.
MIN_RAMP_LEAD = 2.0  # It becomes a step unless it fits better by these nats. Higher of either gives more steps.
PRUNING_RIDGE = 0.05  # The share of the ridge that is kept, so that a line which separates the classes stays finite.

# The form
SKEWED_VARIATION = 0.7  # An amount is skewed if its standard deviation is this share of its mean.
GROWING_VARIANCE = 2.0  # Or the errors of the high predictions may have this many times the variance of the low ones.
ADDING_LEAD_PER_ROOT = 2.0  # A card that adds must then be better by 2 √rows nats. Higher multiplies more often.
MIN_MULTIPLYING_LEAD = 2.0  # Otherwise a card that multiplies must be better by these nats, since adding is easier.
MIN_MEAN_SHARE = 0.01  # In that comparison, a prediction is held above this share of the mean.

# Writing the card
TOLERANCE = 0.15  # The rise in the loss that a rounder number is worth,
TOLERANCE_SHARE = 0.0001  # plus this share of all that is explainable.
DIGIT_TOLERANCE = 0.25  # A line's points lose their third digit if that costs less than this share of the tolerance.
REFINING_BINS = 2  # A threshold may move by these bins. More find rounder numbers, and may change what a line means.
MAX_DIGITS = 4  # Round thresholds are tried to this many digits, before the middle of the best gap is taken.
MAX_ADDING_SHARE = 0.8  # A line that would add points for more of the rows takes them from the others instead.
