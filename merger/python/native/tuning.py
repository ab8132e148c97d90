"""The tuning constants of native runs. None can make a verdict wrong. Seconds are counted work."""

LONGEST = 1024
"""For texts and containers, unless the user has set a bound."""

HEAD_START, SHARE_OF_HEAD_START = 1.5, 0.1
"""Of a search that may still be complete: in seconds, and at most as a share of the entry's time.
Most small ones end within it."""
HEAD_START_WITH_GAPS = 0.1
MUCH_SOURCE = 20_000
"""In bytes. Few searches of so much code are complete, so native runs get ready at once, and the
search has the head start and the weights of one with gaps."""
SHORT_SHARE = 1.0
"""An entry among many that has less time begins with native runs, which find more in it."""
FIRST_TURN, TURN = 0.05, 0.3
WEIGHTS = {"search": (1.0, 1.0), "native": (1.0, 0.03)}
WEIGHTS_WITH_GAPS = {"search": (0.5, 0.15), "native": (1.0, 0.3)}
"""Each one's weight while it makes progress, and the least that it falls to."""
LONG_QUERY = 0.5
"""By the clock. The search gives way before it asks a longer one."""
STALLED_AFTER, PATIENCE, SHARE_OF_PATIENCE = 3, 1.0, 0.2
"""Native runs have stalled at so many times the work that they had done when they last learnt
something, plus a patience: in seconds, and at most as a share of the entry's time."""
FEW_INPUTS = 0.03
"""With a smaller share of distinct inputs among the runs of a turn, all have been tried."""

SILENCE = 0.5
"""By the clock, for a turn that is overdue. Only a run that is stuck in C code gets this far."""
MOST_REPLAYS = 3
"""For one failure that a fresh process does not repeat."""
TRIES_FOR_A_FINDING, TRIES_FOR_A_DOUBT, TRIES_FOR_A_TEST = 400, 60, 60
SHARE_FOR_SHRINKING, LONGEST_SHRINKING = 0.25, 1.0
"""For one input, by the clock: of the time that is left, and in seconds."""
