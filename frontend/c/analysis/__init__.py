"""Static passes over the IR, in the order cfg, aliases, taint, goals, plan."""
