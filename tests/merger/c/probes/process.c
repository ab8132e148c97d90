#include "probe.h"

PROBE(isatty, "fails for a closed descriptor") { return SHOW_CALL(isatty(40)); }
PROBE(isatty, "says no") { return !isatty(0); }
PROBE(isatty, "changes its answer") { return isatty(0) != isatty(0); }
