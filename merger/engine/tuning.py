"""The engine's tuning constants. They trade time for merges, and none can make a verdict wrong.

Work stands in for time, so that a search repeats. One unit is a node added to the tree.
"""

# Bounds

FIRST_BOUND = 16
"""Rounds of a loop. Most loops over input end within it."""
WORK_PER_ROUND = 40
"""Times the bound squared: the work after which it rises although nodes are open, so that short
inputs cannot starve long ones."""
SEED_ROUNDS = 256
"""How far past its own size a seed may raise the bound, since few loops read a byte a round."""
FIRST_TIMEOUT, LONGEST_TIMEOUT, TIMEOUT_SHARE = 1.0, 8.0, 1 / 8
"""Seconds that a run may take without a step. A hang must not hold up the other paths, so this
grows only when they are done: to the second number, or to that share of a longer time limit."""

# Beside native runs

UNCOUNTED = 3
"""Work may take so many times as long as its count says, before the clock stands in for it."""
FREE_TRIAL = 0.2
"""Seconds of work that each way of searching may spend before its lack of progress tells."""
FIRST_FOLLOWING_EFFORT, LAST_FOLLOWING_EFFORT = 300_000, 5_000_000
"""For one query about a followed input. It doubles with each round of such inputs."""
MOST_ASKED = 8
"""Queries for one goal in such a round."""

# Joining. Seconds are counted work.

WORK_SECONDS, JOINED_STEP_SECONDS = 100e-6, 25e-6
"""What a unit of the search's work counts for, an interpreted step among them, and a joined
step."""
BEFORE_JOINING = 0.25
"""The search's own start. One that pruning keeps small ends within it, and keeps its path
counts."""
LEAST_STEPS = 100
"""Of a run, before it is set aside for a turn of joining. It must repeat its prefix afterwards."""
JOINING_TURN, STEPS_BETWEEN_LOOKS = 0.5, 512
JOINING_SHARES, PATIENCE = (6, 1, 0.2), 6.0
"""Its work for each second of the search's: at first, after so many seconds, and once it is known
that it cannot settle every goal."""
NEAR_END, SHARE_NEAR_END = 6.0, 0.1
"""If running every path looks like taking no longer than this, joining gets only such a share."""
JOINED_ROUNDS = 16, 128, 1024
"""The bounds, in turn, on a loop or a recursion whose end depends on input."""
FIRST_ASKED_ROUND, COUNTED_ROUNDS = 4, 32
"""From this round on, the solver is asked at each doubling whether a loop can go on. Ranges end
most loops sooner. So many rounds count as one if the loop has an exit that input cannot affect."""
FIRST_ASKED_PLAIN_ROUND = 1024
"""The same for rounds in which nothing forks, which are cheap."""
ITERATED_ROUNDS = 2
"""So many count as one if an iterator ends the loop, which ranges do not always show."""
CAUTIOUS_WIDENINGS, MOST_WIDENINGS = 6, 12
"""So often an end of a range moves to the next constant in the loop, before it is dropped. The
second counts rounds, since a wider state may change further cells."""
LONGEST_NATIVE_LOOP = 8000
"""The rounds of loops in which nothing is watched. A run is far quicker at those."""
ROUNDS_ON_A_PATH, MOST_STEPS_ON_A_PATH, MOST_EFFORT_ON_A_PATH = 128, 200_000, 8_000_000
"""For a region that a path has come to. Each path pays again, so a larger one is split."""
MOST_DECLINED = 3
"""A region is split when a side exit has kept it from being joined so many times more than not."""
FEW_JOINED_PATHS = 64
"""With more, the search that joins regions is unlikely to end before the other."""
RANDOM_TRIALS = 2
"""A model checks only what the formula allows. These runs also check some of what it rules out."""
MOST_JOINED_BRANCHES = 499
"""Of a fuzz harness. No formula settles a whole library, and native runs need the time."""
MOST_JOINED_STEPS = 1_500_000
"""Their terms take up to about 500 MB."""
BRIEF_JOINED_EFFORT, FIRST_JOINED_EFFORT = 200_000, 500_000
JOINED_SLICE, MOST_JOINED_EFFORT = 1_000_000, 1 << 30
"""Ctrl-C waits for the end of a slice. A solver that cannot go on where it stopped starts again
with ever more effort, up to the second number."""
MOST_FORKED_VALUES, MOST_FORKED_OBJECTS = 16, 256
"""For a step that needs a concrete value: of a range, and of constants that paths have chosen."""
MOST_CASES = 300
"""Of one step. Splitting a text has one for each way in which its separators can lie."""
MOST_FAILED_PROOFS, MOST_HARD_PREFERENCES = 8, 2
"""Each is a question about the whole formula, and only simplifies it or tidies a witness."""

# Memory

HEAVIEST_TREE = 600_000
"""In writes and refutations of about 800 bytes each. A heavier tree is searched depth first."""
MOST_CONJUNCTS = 1_000_000
"""In the merge table, which then takes about as much memory as the tree."""
WORK_PER_SWEEP = 200_000
"""Between two sweeps for unused terms. Each goes through all terms."""

# Queries and witnesses

FEW_SYMBOLS = 4
"""A query over up to twice as many goes straight to the solver. A guess frees this many."""
MOST_GUESSES_FIRST = 16
"""After so many guesses have come before exact queries, a brief exact one is tried first."""
SHORT_TEXTS = 8, 14, 64, 256
"""The lengths to which texts are cut before the exact query. Most goals need no long one."""
MOST_WITNESS_QUERIES = 150
"""A witness that is merely ugly must not hold up the search."""
MOST_REPLAYS = 3
"""A candidate that does not replay may do so from another path. Each try runs a sanitizer."""

# Error guards

FREE_CORE_WORK = 4000
"""One node's cores may cost this, about two seconds, and as much as all the solving before them.
So a small search does without a costly formula, and a large one soon pays for it."""
MOST_DELETIONS, CORE_WORK, MOST_DOUBTS = 40, 1000, 3
"""For one core: the deletions, their work, and those that the solver cannot settle."""
LARGEST_CONDITION, MOST_CONDITIONS = 60, 128
"""Preconditions grow with each assignment that they pass. Beyond these, cores take over."""
LARGEST_FACTOR, MOST_SPANS = 1 << 24, 512
"""Of one range: its factors and its intervals. Those of a hash would grow without end."""
MOST_EXPANDED_BITS = 3
"""Projection takes each case of so many unknown bits, which doubles a formula each time."""
MOST_LOOP_STATES = 1024
"""A loop that has not repeated a state in so many rounds is counting, and never will."""

# The order of the search

VISIT_WORK = 15
"""A run's fixed cost."""
TURN, SHORT_TURN = 15_000, 8
"""The work of the first turn, in which a small search ends, and what the turns of the order that is
not favoured are divided by."""
FRUITLESS_TURNS = 8
"""The most directed turns without a closed goal before depth-first order is favoured again."""
FIRST_REACH, IDLE_PICKS, STRIDE = 32, 100, 20
"""The depth of the nodes that directed search begins with, the picks without a find after which it
goes deeper, and the nodes after which a run without a find is set aside."""
RAREST_SHARE, CLIMBING_SHARE = 0.5, 0.6
"""The share of all picks that go to the least tried branch, and of those for a miss that climb."""
MISSES_KEPT, ATTEMPTS, NEARER = 16, 3, 0.25
"""For an uncovered branch: the paths that missed it, the tries to vary one of them, and the chance
of stopping at each decision on the way back, which favours the last ones."""
BEFORE_A_FIND = 8
"""The state that led to a new branch is rare, so the decisions just before it are tried too."""
PATH_SCORE = 4
"""What a path adds to a branch's score. Finding it infeasible is cheaper, and adds one."""
HOPELESS_DISTANCE, VISITS_PER_STEP, NEAREST_NODES = 32, 12, 200
"""A climb gains about one unit of branch distance for so many visits, among so many nodes."""
UNGUIDED_SHARE, CHANCE_SHARE, VISITS_PER_EVENT = 0.5, 0.1, 16
"""A program may not allow the events that would break a specification. So these shares of the picks
go to coverage and to chance, and so many visits at one distance count as one more event."""
