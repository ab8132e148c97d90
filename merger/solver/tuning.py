"""The solver's tuning constants. They trade time against decided queries: none can make an answer
wrong. Effort is in z3's resource units."""

EFFORT_A_SECOND = 2_000_000
THEORY_COST = 8  # on a joined formula with floats, a unit of effort takes about so much longer
WIDE_RANGE = 1 << 16  # on integers with more values, the integer theory beats a circuit
MOST_LINEAR_FAILURES = 3  # after so many, a joined formula is left to the circuit
EFFORT_OF_A_POLL = 30  # Bitwuzla counts nothing, but asks whether to stop about so often
LOW_EFFORT = 100_000  # for what only saves work, such as a smaller core
SOME_EFFORT = 2_000_000  # for what may save whole paths
FULL_EFFORT = 100_000_000  # for what leaves the search incomplete if it is not decided

# Caches. Each is emptied when it is full, which bounds the memory of a long search.
MOST_CACHED_TERMS = 300_000
MOST_CACHED_QUERIES = 30_000
MOST_CACHED_COLUMNS = 20_000  # each has a value for every value of a symbol
QUERIES_PER_GOAL = 8  # every lookup scans them, for each of its terms
MODELS_TRIED = 2  # evaluating an old model costs a good part of a call to z3

LONGEST_QUERY = 600.0  # seconds: z3 needs a finite limit, and does not count all of its work
CALL_WORK = 10  # a call to z3, in units of a query that a cache settles

# Value sets
WIDEST_SET = 10  # bits: enough for a byte or a short length, at 1,024 evaluations a term
DEEPEST_SET = 200  # a deeper term is the work of a loop, and is seldom asked about twice
LARGEST_TABLE_TEST = 40  # terms: a test of a character class is far smaller

FEW_TEXT_SYMBOLS = 6  # with so few, a numeral's circuit is small, and the shortest form seldom fits

# Guessing. Work is tries times terms, at about a microsecond each.
TINY_QUERY, TINY_TRIES = 60, 12  # terms and tries that together cost less than a call to z3
BRIEF_GUESSING = 600  # what the plainest values take, before z3 is asked about floats
FIRST_GUESSING = 5_000  # finds most models of FLOATs, in less time than the integer theory takes
SOME_GUESSING = 20_000  # for a nonlinear query: about as long as FIRST_EFFORT takes
MOST_GUESSING = 40_000  # before a circuit, which takes far longer
LONG_GUESSING = 200_000  # before narrowed FLOATs, on which z3 takes seconds and often fails
CONSTANTS_TRIED = 16  # the latest ones, which are nearest to the goal
DEEPEST_DISTANCE = 6  # below so many `and`s and `or`s, a comparison hardly changes the cost
RANDOM_STARTS = 30  # the best of these is where a stuck search goes on

# Integers
FIRST_EFFORT = 50_000  # the integer theory settles most queries within this, or not for long
MOST_NONLINEAR_EFFORT = 300_000  # it undercounts nonlinear work, which so takes much more time
MOST_NARROW_EFFORT = 5_000_000  # for each width, so that the integer theory gets another turn
WIDTHS = 4, 8, 16, 32, 64  # most models are small, and narrow circuits are quick
WIDEST = 2200  # holds the product of any two integers that a double can hold
MANY_FIELDS = 4  # the integer theory is slow on so many bit fields, so bit-vectors go first
LEMMA_BITS = 1100  # enough for any double; larger numbers only slow z3 down
MOST_REFINEMENTS = 8  # lemmas that have not settled a query by then are ruling out single points

# Floats. A query that cannot afford its circuits is not started.
ROUGH_PRICE, DIGIT_PRICE = 400, 40  # a circuit's effort for each bit, and for each pair of bits
MOST_CIRCUIT_EFFORT = 30_000_000  # leaves time for the refinements, each of which starts anew
MOST_MIXED_EFFORT = 3_000_000  # after narrowing, when only a model is likely to be of use
LARGE_PLAIN_PART = 100  # terms without floats; with more, z3's time goes into those
LEAST_EFFORT_FOR_LARGE = 1_000_000  # with less, z3 gets nowhere on such a query's circuits
GUESSES_PLACED = 3  # finding inputs that give the guessed numbers takes a call to z3 each time
MOST_LANDMARKS = 10  # each adds four comparisons to every monotonic operation
MOST_QUOTIENT_BITS = 32  # `fmod` takes a subtraction for each; beyond, its digits are left free
