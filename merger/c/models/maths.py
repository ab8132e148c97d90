"""math.h."""

from merger.c.models.call import Model

MODELS: dict[str, Model] = {}
