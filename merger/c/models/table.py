"""Every summary, by name. A key of a module's `MODELS` is one or more names."""

from merger.c.models import files, heap, maths, numbers, numerals, primitives, sources, strings
from merger.c.models.stdio import output, reading, scanning

_STDIO = output, reading, scanning
MODELS = {
    name: model
    for module in (files, heap, maths, numbers, numerals, primitives, sources, strings, *_STDIO)
    for names, model in module.MODELS.items()
    for name in names.split()
}
