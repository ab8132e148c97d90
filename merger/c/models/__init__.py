"""Summaries of library functions. Each adds no branches: its result is one if-then-else term.

A model has a row in `frontend.c.library`, which says what it touches, and most have a wrapper in
the runtime, which checks calls that run natively. It must meet its hazards before it assigns.
"""

from merger.c.models import heap, numbers, output, stdin, strings
from merger.c.models.call import Model

MODELS: dict[str, Model] = {
    **heap.MODELS,
    **numbers.MODELS,
    **output.MODELS,
    **stdin.MODELS,
    **strings.MODELS,
}
