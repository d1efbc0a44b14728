"""The tuned numbers of what the learners share. Each comment says what a change would trade."""

# A rule's rows in a sample must exceed `min_rows` by this many standard deviations. With fewer, more rules fall short.
SAMPLE_DEVIATIONS = 4.0

# Winsorizing: the residuals of so many rows may be cut. More resist a heavy tail, and shrink the effects within it.
MIN_WINSORIZED, WINSORIZED_PER_ROOT, MAX_WINSORIZED = 4, 0.12, 20  # 4 + 0.12 √rows, and at most 20
WINSORIZING_DEVIATIONS = 4.0  # A residual within this many times the usual ones is never cut.
MAX_SHARE_OF_ONE_ROW = 0.05  # A row is capped at this share of the others' total, or at the next largest amount,
CAPPING_RATIO = (
    2.0  # if it is this many times that cap. Lower of either makes the mean steadier, and too low more often.
)
MIN_ROWS_TO_CAP = 100  # In a smaller table one row may well be much of the total.
WINSORIZING_ROUNDS = 4  # Each leaves about 5 / rows of an outlier's pull on the mean.

# The teacher
MIN_TEACHER_GAIN = 3.0  # The nats that it must gain on held-out rows. Lower mistakes luck for skill more often.
TEACHER_FOLDS = 3  # With more, each fit sees more rows, and each further fold costs a fit.

# Gradient boosting
MAX_ROUNDS = 200  # More trees help only on clean tables, which hardly need a teacher.
LEARNING_RATE = 0.15  # A lower rate is smoother, and needs more trees.
ROUNDS_PER_CHECK = 5  # The held-out loss is computed this often. More often stops more exactly, and is slower.
PATIENCE = 20  # The rounds without a gain after which boosting stops. More outlast longer plateaus.
TREE_DEPTH = 3  # Deeper trees see more interactions, and more noise.
TREE_RIDGE = 10.0  # It is added to a node's hessian. A higher value shrinks small leaves more.
TREE_ROW_SHARE = 0.6  # The share of the rows that a tree is fitted to. Lower is smoother and faster.
TREE_MAX_ROWS = 8000  # This bounds the time of a tree. A shallow tree gains little from more rows.
TREE_ATTRIBUTE_SHARE = 0.5  # The share of the attributes that a level may split. Lower is smoother and faster.
THRESHOLDS_PER_NODE = 24  # About this many of an attribute's thresholds are tried. More are sharper, and slower.

# Fitting points
NEWTON_TOLERANCE = 0.02  # Newton's method stops when a step would gain fewer nats than this.
MAX_HALVINGS = 30  # A step that raises the loss is halved at most this often.
MAX_NEWTON_STEPS = 30  # A fit that starts far from its minimum needs about ten.
INTERCEPT_TOLERANCE, MAX_INTERCEPT_STEPS = 1e-9, 200  # Bisection may need a step for each binary digit.
FLOOR_ROUNDS = 20  # To fit START above a floor. The more rows are at the floor, the more rounds it needs.
