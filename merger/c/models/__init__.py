"""Summaries of library functions. Each adds no branches: its result is one if-then-else term.

A model has a row in `merger.frontend.c.library`, which says what it touches, and most have a
wrapper in the runtime, which checks native calls. It must meet its hazards before it assigns.
"""

from importlib import import_module
from pkgutil import iter_modules

from merger.c.models.call import Model

MODELS: dict[str, Model] = {
    name: model
    for module in iter_modules(__path__)
    for name, model in getattr(import_module(f"{__name__}.{module.name}"), "MODELS", {}).items()
}
