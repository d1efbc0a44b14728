"""The numbers of the tuned HIDER and DQ."""

# Both: covering and fitness. Costs are in goals, which are the covered rows of the rule's class.
NEGLIGIBLE_SHARE = 0.025  # of the rows, left without a search; higher gives fewer rules for stray rows
ERROR_COST = 2.0  # as published; higher gives purer and narrower rules
CONDITION_COST = 0.07  # for each root of the rows, times `simplicity`; higher gives shorter rules

# Both: evolution
FIRST_CONDITIONS = 4  # of a new individual, on average; more start narrower, and cover fewer rows
OVERHANG = 0.05  # how far a bound may pass the data's ends; more makes it easier to drop a bound, and harder to regain
COPIED_SHARE = 0.5  # of a generation, the rest being crossed; higher keeps good rules longer, and mixes less
ROULETTE_SPINS = 64  # before the best is taken instead; more follow the fitness more exactly where most are unfit
# A crossed interval lies between its parents' bounds. A draw in these ranges, which overlap, puts a bound outside them.
WIDEN_LOW_FROM, WIDEN_LOW_TO, WIDEN_HIGH_FROM = 0.85, 0.95, 0.9  # wider ranges generalise faster
CLEARED_SHARE = 0.2  # of a gene's mutations, that drop its condition; higher presses for shorter rules
REDRAWN_SHARE = 0.3  # of an interval's other mutations, that draw a bound anew; the rest widen it by one code
MISSING_ONE_IN = 3  # of that rest, which toggle missing values instead where there are any
NEARLY_ALL = 0.9  # a set that grows to this share of the values becomes all; lower drops conditions sooner

# DQ: fitness
TERM_COST = 3  # in conditions, for each further term of a sum, plus `simplicity` goals; higher turns fewer boxes
LENIENT, STRICT = 2.0, 4.0  # the adaptive cost of an error where classes overlap, and where they lie apart
STRICTNESS = 0.4  # between those it is this over the overlap; higher stays strict on noisier tables
DOMINANT_COST = 1.5  # an error costs at least this times the class's odds; above 1, a rule for all rows loses
OVERLAP_ROWS, OVERLAP_PROBES = 1000, 250  # rows searched for the neighbours of so many; more measure it more surely
NOMINAL_DISTANCE = 0.5  # between unequal values, where an ordered attribute spans 1; higher makes them matter more
NATS_PER_TERM = 2.0  # that a rule must tell for each term, times `simplicity`; higher ends the list sooner
NEARLY_PURE = 0.88  # rows left with this share in one class may differ only by noise; lower bears more of it
NATS_PER_BOUND = 3.0  # that a rule for such rows must tell besides; higher overlooks more small groups
ROWS_PER_ATTEMPT, MAX_ATTEMPTS = 500, 5  # evolutions before the list ends; more outlast bad luck, in more time

# DQ: evolution
EVOLVED_ROWS = 4_000  # the most that it sees, since turning a row costs far more than looking it up
OUTLIER_SHARE = 0.01  # at each end of an axis, left out of its scale; higher resists heavier tails
CLIMB_TURNS = 5  # steps tried each way on an angle of the best rule; more reach further, in more time
CLIMB_STEPS_PER_HALF_TURN = 30  # so a step is 6 degrees; more are finer, and reach less far
CLIMB_NUDGE = 0.05  # the most that a bound moves with each turn, as a share of its codes; higher is coarser

# DQ: a class that one box encloses
MIN_ENCLOSED = 20  # rows of the class; fewer could fit in a box by chance
TRIMMED_SHARE = 0.15  # of the class at each end, left out of its core; higher bears more noise, and starts further off
INTRUDER_SHARE = 0.1  # other rows allowed in the core, as a share of the smaller side; higher searches more, in vain
MISFIT_SHARE = 0.04  # of that side, that the box may get wrong beyond noise; higher takes other shapes for boxes
ENCLOSING_DEGREES = 2  # between the angles tried; finer fits thinner boxes, in more time

# DQ: fitting the faces
FITTED_ROWS = 20_000  # the most that it sees; more place a face more exactly, in more time
FITTING_ROUNDS = 2  # over a box's faces, since each moves the rows that decide the others
FACE_ANGLES = (0.3, 0.08, 0.02, 0.005)  # in radians, from coarse to fine; only the first may bring in another term
FACE_TURNS = (-3, -2, -1, 1, 2, 3)  # multiples of each angle; more reach further, in more time
MAX_PARTNERS = 12  # axes that a face may newly lean towards; more miss fewer on a wide table, in more time
MIN_DIGITS, MAX_DIGITS = 2, 6  # of a weight; fewer read better, and may misplace rows
GAP_WORTH = 1e-3  # of a wide gap at a bound; so small that it only breaks ties
PURE_ERROR_COST = 1e3  # under the published fitness; so high that no gain in rows outweighs an error
