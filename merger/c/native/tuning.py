"""The tuning constants of native runs. None can make a verdict wrong. Seconds are counted work."""

LONGEST_INPUT = 4096
"""Bytes of stdin, unless a seed is longer. It is libFuzzer's default too."""
MOST_RESTORED_BYTES = 2 << 20
"""With more in its globals, a fork for each run is cheaper than copying them back."""
LONGEST_START = 10.0
"""By the clock, for a harness's own set-up."""

# Which programs begin with native runs, and keep most of the time for them

MANY_DECISIONS, MANY_BRANCHES = 150, 500
"""As counted in the text before the analysis, and in the plan after it."""
MANY_COVERED, MANY_KEPT = 250, 150
"""Branches and inputs. A program with fewer may well be proved, however large its source is."""
OPENING_FOR_A_DECISION, OPENING_PATIENCE = 0.003, 0.5
"""The first turn lasts about as long as the analysis beside it, unless it finds nothing more."""

# Turns

HEAD_START = 2.5
"""Of the search of a small program. Most end within it."""
TURN, FIRST_TURN, SPARE_TURN = 0.4, 0.1, 1.0
NODE_SECONDS, STEP_SECONDS = 100e-6, 100e-6
"""What a unit of the search's work counts for, and an interpreted step."""
LONG_QUERY = 1.0
"""By the clock. The search of a large program pays in advance for a longer one, and the solver
gives up on it when it follows an input."""
Z3_MEMORY, SEARCH_MEMORY = 300, 550
"""In MiB, beside a large program. One circuit for a checksum can take gigabytes. While merger holds
more than the second, its search gets no more turns."""
SMALL_SHARES = {
    "search": (1, 1),
    "checking": (0.5, 0.02),
    "solver": (0.15, 0.01),
}
LARGE_SHARES = {
    "search": (0.03, 0.03),
    "checking": (0.05, 0.03),
    "fast": (1, 0.4),
    "solver": (0.1, 0.04),
}
"""Each one's weight while it makes progress, and the least that it falls to. Where there is no fast
executor, the checking one has its weights. Beside a small program, its least weight grows with the
branches."""
STALLED_AFTER, PATIENCE, LONG_PATIENCE = 3, 1.0, 30.0
"""Native runs have stalled at so many times the work that they had done when they last kept an
input, plus a patience. The long one is for a large program whose search has ended."""
PROMISING_PACE = 30
"""Paths a second. Beside stalled runs, a search that is so quick has the weight 1."""
BRIEF_TRY, BRIEF_PATIENCE = 1.0, 0.05
"""For the runs past the bound or the gaps of a small program whose search has ended."""

# Following one input with the solver

MOST_STEPS, MOST_FOLLOWING = 20_000, 1.5
RUNS_FOR_OBJECTS = 16
"""After so many, the cells and the terms that they made are dropped."""
