from merger.frontend.c.checkers.endless import watch_loops as watch_loops  # TRANSITION
