"""The tuned numbers of REVISE. Losses and costs are in nats. Each comment says what a change would trade."""

from typing import NamedTuple

from inductdb.search.losses import Loss


class LossSettings(NamedTuple):
    """The numbers that are tuned for each loss. The defaults were tuned on the logistic loss."""

    ridge: float = 2.0  # It pulls a line towards its stored points. Higher steadies rare lines, and keeps old points.
    residual_scale: float = 1.0  # The gain of a row with a residual of 1, while a new rule is grown.


_SETTINGS = {"squared": LossSettings(ridge=1.0, residual_scale=0.5)}


def settings_for(loss: Loss) -> LossSettings:
    return _SETTINGS.get(loss.name, LossSettings())


# The cost of a change. "Rule" stands for a line too.
EDIT_COST = 8.0  # For changing a rule's condition at all. Higher gathers the changes in fewer rules.
BOUND_COST = 3.0  # For moving or adding a threshold. Higher ignores smaller shifts.
VALUE_COST = 1.5  # For listing or removing a value, or OR IS NULL. Higher keeps lists as they are.
NEW_TEST_COST = 1.0  # For adding a test, besides its column and its values. Higher gives shorter rules.
DROPPED_TEST_COST = 1.0  # Higher keeps tests that exclude a few good rows.
NEW_RULE_COST = 8.0  # Besides its tests. Below EDIT_COST, new rules would patch those that should be edited.
DROPPED_RULE_COST = 12.0  # Higher keeps rules that do a little harm.
CHANGED_CLASS_COST = 12.5  # Below DROPPED_RULE_COST, a useless rule would take the class of the ELSE and stay.
MOVED_RULE_COST = 4.0  # For each rule that is out of its stored order. Higher changes conditions instead.
REFITTED_START_COST = 3.0  # To move START alone. Higher lets the mean prediction drift further.
REFITTED_LINE_COST = 0.5  # For each line, to refit a card whose lines all stay. Higher keeps its points for longer.
FRESH_DISCOUNT = 0.1  # The share of its cost that a rule of the fresh model pays. Lower follows that model sooner.

# The gain of a change
MIN_EXPLAINABLE_SHARE = 0.0004  # The share of all that is explainable that counts as a nat. Higher changes less.
GAIN_PAST_FRESH = 0.25  # The share that counts of a gain over the fresh model. Higher fits more noise.
REFUTING_EVIDENCE = 8.0  # A stored answer that loses this much is refuted. Lower drops outdated rules sooner.
REFUTED_RULE_REWARD = 2.0  # For dropping a refuted rule. Higher drops some that still help.
MIN_NOISE = 1e-4  # At least this share of the loss is taken for noise. Lower chases exact targets with more changes.

# The loss of classes, counted in errors
CLEAN_ERRORS_PER_NAT = 0.25  # The errors that make a nat in a clean table,
NOISY_ERRORS_PER_NAT = 2.0  # and the further ones for each unit of unexplained loss. Higher changes less by luck.
DIFFERS_FROM_STORED = 0.1  # For a row whose class changes. Higher changes fewer decisions, and corrects fewer.
DIFFERS_FROM_FRESH = 0.4  # For a row that the fresh model decides otherwise. Higher follows it more, and keeps less.
NOISY_SHARE = 0.33  # With less unexplained, that falls in proportion, since errors are then clear evidence.
UNKNOWN_ERROR = 0.5  # For a row without an answer. Higher answers more of them, less surely.

# The search
MAX_BINS = 64  # Of an ordered column, while the column of a new test is chosen. More choose more surely, and slowly.
MAX_CATEGORIES = 1000  # A new test lists only so many of a column's commonest values. The time grows with the square.
TOLERANCE = 0.3  # The loss that a rounder threshold is worth. Higher gives shorter numbers.
DIGIT_TOLERANCE = 0.05  # The loss that dropping a third digit of some points is worth.
GROWN_TESTS = 4  # The most tests of a rule that is grown from residuals. Each costs a pass over the rows.
GROWN_CLASSES = 3  # A rule is grown for each of so many classes that are missed most.
POSITIONS = 8  # The positions that are tried for a rule. More need less reordering, and slow long lists.
PARTS_TRIED = 16  # The fresh or dropped parts that one move tries. More suit long models, in more time.
EFFORT = 1_000_000  # The parts in all the candidates that one descent tries. More let longer models finish.
FINALISTS = 3  # The candidates of a move that are scored exactly. More get past those that only look good.
BASELINE_ROUNDS = 4  # The fits of a duration's baseline and points in turns, under KEEP ALL. More get nearer to Cox's.
SLOPE_QUANTILES = 0.0, 0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98, 1.0  # The ends that are tried for a slope.
