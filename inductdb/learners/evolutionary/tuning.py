"""The constants of the tuned HIDER and DQ, each with what it trades.

Costs are measured in goals, which are the covered rows of the rule's class.
"""

# Covering and fitness, for both learners

# Covering stops when this share of the rows is left. Higher gives fewer rules for stray rows.
NEGLIGIBLE_SHARE = 0.025
# This is the published cost of an error. Higher gives purer and narrower rules.
ERROR_COST = 2.0
# A condition costs this times the square root of the rows, times `simplicity`. Higher gives shorter rules.
CONDITION_COST = 0.07

# Evolution, for both learners

# A new individual has about this many conditions. With more it starts narrower, and covers fewer rows.
INITIAL_CONDITIONS = 4
# A bound may go this far outside [0, 1]. Further makes it easier to drop a bound, and harder to regain it.
OVERHANG = 0.05
# This share of a generation is copied, and the rest is crossed. Higher keeps good rules longer, and mixes them less.
COPIED_SHARE = 0.5
# Selection takes the best individual after this many rejections. More follow the fitness better where most are unfit.
ROULETTE_SPINS = 64
# A crossed bound usually lies between the parents'. A uniform draw from WIDEN_LOW_FROM to WIDEN_LOW_TO puts the lower
# bound outside them, and one from WIDEN_HIGH_FROM up does that to the upper bound. Wider ranges generalise faster.
WIDEN_LOW_FROM, WIDEN_LOW_TO, WIDEN_HIGH_FROM = 0.85, 0.95, 0.9
# This share of a gene's mutations drop its condition. Higher presses for shorter rules.
CLEARED_SHARE = 0.2
# This share of an interval's other mutations draw a bound anew. The rest widen the interval by one bin.
REDRAWN_SHARE = 0.3
# If the attribute has missing values, one in this many of those widenings toggles whether they pass instead.
MISSING_ONE_IN = 3
# A set that grows to this share of the values becomes all of them. Lower drops conditions sooner.
NEARLY_ALL = 0.9

# DQ's fitness

# Each further term of a sum costs as much as this many conditions, plus `simplicity`. Higher rotates fewer boxes.
TERM_COST = 3
# The adaptive cost of an error is STRICTNESS divided by the overlap of the classes, kept between these two limits.
# A higher STRICTNESS keeps the cost high on noisier tables.
STRICTNESS = 0.4
MIN_ERROR_COST, MAX_ERROR_COST = 2.0, 4.0
# An error costs at least this times the odds of the rule's class. Above 1, a rule that covers every row loses.
DOMINANT_COST = 1.5
# The overlap is measured on OVERLAP_PROBES rows, whose neighbours are sought among OVERLAP_ROWS. More are more precise.
OVERLAP_ROWS, OVERLAP_PROBES = 1000, 250
# Unequal nominal values are this far apart, where an ordered attribute spans 1. Higher makes them matter more.
NOMINAL_DISTANCE = 0.5
# A rule must gain this many nats for each of its terms, times `simplicity`. Higher ends the list sooner.
NATS_PER_TERM = 2.0
# If one class has this share of the remaining rows, the others may be only noise. Lower tolerates more noise.
NEARLY_PURE = 0.88
# A rule for such rows must also gain this many nats for each of its bounds. Higher overlooks more small groups.
NATS_PER_BOUND = 3.0
# Before the list ends, a failed evolution is repeated once for every ROWS_PER_ATTEMPT remaining rows, up to
# MAX_ATTEMPTS in all. More attempts outlast bad luck, and take longer.
ROWS_PER_ATTEMPT, MAX_ATTEMPTS = 500, 5
# An error costs this in a repeated evolution. Lower finds a box more surely, and a less pure one.
RETRY_ERROR_COST = 1.0

# DQ's evolution

# An evolution sees at most this many rows, since rotating a row costs far more than looking it up in the index.
MAX_EVOLUTION_ROWS = 4_000
# An axis is scaled without this share of the rows at each end. Higher resists heavier tails.
OUTLIER_SHARE = 0.01
# Hill-climbing tries this many steps each way on an angle. More reach further, and take longer.
CLIMB_STEPS = 5
# This makes a step 6 degrees. More steps are finer, and reach less far.
CLIMB_STEPS_PER_HALF_TURN = 30
# With each step, a bound moves by at most this share of its attribute's bins. Higher is coarser.
CLIMB_NUDGE = 0.05

# DQ's search for a box that encloses a class

# The class must have this many rows. Fewer could fit in a box by chance.
MIN_ENCLOSED = 20
# The core of a class leaves out this share of its rows at each end. Higher tolerates more noise, but starts rougher.
TRIMMED_SHARE = 0.15
# The next two are shares of the class's rows, or of the other rows if those are fewer.
# The core may hold this many rows of other classes. Higher searches more often, mostly in vain.
MAX_OTHERS_IN_CORE = 0.1
# The box may make this many errors that do not look like noise. Higher mistakes other shapes for boxes.
MAX_REAL_ERRORS = 0.04
# The angles that are tried are this many degrees apart. Closer angles fit thinner boxes, and take longer.
ENCLOSING_DEGREES = 2

# DQ's refitting of faces

# Refitting sees at most this many rows. More position a face more exactly, and take longer.
MAX_FITTING_ROWS = 20_000
# Each face is fitted this many times, since moving one changes the rows that decide the others.
FITTING_ROUNDS = 2
# A face is tilted by these angles in radians, from coarse to fine. Only the first may bring in another term.
FACE_ANGLES = (0.3, 0.08, 0.02, 0.005)
# These multiples of each angle are tried. More reach further, and take longer.
FACE_STEPS = (-3, -2, -1, 1, 2, 3)
# A face may be tilted towards this many new axes. More miss fewer on a wide table, and take longer.
MAX_PARTNERS = 12
# A weight has between these numbers of digits. Fewer read better, and may put rows on the wrong side.
MIN_DIGITS, MAX_DIGITS = 2, 6
# A bound in a narrow gap costs up to this much more than one in a wide gap. It is so small that it only breaks ties.
NARROW_GAP_COST = 1e-3
# An error costs this under the paper's fitness with rc = 0. It is so high that in practice no gain outweighs one.
PURE_ERROR_COST = 1e3
