"""Makers of pydantic models.

pydantic validates in compiled code, which would fix every value. So a model whose rules are all
known is put together directly, under those rules, and only its finding calls the class.
"""

from __future__ import annotations

import inspect
import typing
from typing import Any

from merger.debugger.python.contracts import constraints
from merger.debugger.python.inputs import hints, input_shapes, library_types
from merger.debugger.python.inputs.annotations import Shapes
from merger.debugger.python.inputs.hints import Written
from merger.debugger.python.inputs.input_shapes import Scope, Shape, Unmade
from merger.debugger.python.prelude import makers, value_makers

_IDLE_SETTINGS = frozenset(
    {
        "title",
        "frozen",
        "extra",
        "strict",
        "populate_by_name",
        "validate_by_name",
        "from_attributes",
    }
    | {"validate_by_alias", "alias_generator", "arbitrary_types_allowed", "validate_assignment"}
    | {"json_schema_extra", "json_encoders", "protected_namespaces", "validate_default"}
)
"""They change no value that fits its annotation."""
_OF_UNSET_FIELDS = frozenset(("model_fields_set", "__pydantic_fields_set__", "exclude_unset"))


def is_model(cls: type) -> bool:
    return any(f"{c.__module__}.{c.__name__}" == "pydantic.main.BaseModel" for c in cls.__mro__)


def shape_of(shapes: Shapes, cls: Any, scope: Scope) -> Shape:
    fields = getattr(cls, "model_fields", None)
    if fields is None:
        raise Unmade(f"{cls.__qualname__} is a model of pydantic 1; give a factory for it")
    parts, unknown, gaps = dict[str, Shape](), list[Any](), list[str]()
    required, tells_unset = list[str](), not _OF_UNSET_FIELDS.isdisjoint(shapes.reach.names)
    for name, field in fields.items():
        stated = typing.cast(Any, typing.Annotated)[field.annotation, field]
        keyword = field.validation_alias if isinstance(field.validation_alias, str) else name
        try:
            with shapes.validated(unknown), shapes.unshared():  # pydantic copies containers
                parts[keyword] = shapes.field(
                    cls, name, Written(stated, hints.space_of(cls)), scope
                )
        except Unmade as cause:
            if field.is_required():
                raise Unmade(f"in the field {cls.__name__}.{name}, {cause}") from None
            gaps.append(f"{cls.__name__}.{name} was left to its default, since {cause}")
        if field.is_required():
            required.append(keyword)
        elif keyword in parts and not field.default_factory:
            tells_unset |= not _is_among(field.default, stated, parts[keyword])
        if _is_assigned(shapes, name):
            gaps.append(f"{cls.__name__}.{name} was not tried as it is once other code changes it")
    validators = _validators(cls)
    is_known = validators is not None and not unknown
    is_direct = is_known and len(parts) == len(fields)
    direct = value_makers.unvalidated(cls, [*fields], validators or []) if is_direct else None
    shape = library_types.by_keywords(cls, parts, direct)
    if tells_unset and len(required) < len(parts):
        bare = library_types.by_keywords(cls, {keyword: parts[keyword] for keyword in required})
        shape = input_shapes.either([shape, bare])
        gaps.append(f"the defaults of {cls.__name__} were tried only all together")
    if cls.model_config.get("extra") == "allow":
        gaps.append(f"{cls.__name__} was not given extra fields")
    for reason in gaps:
        shape = shape._replace(make=makers.with_gap(reason, shape.make))
    return shape._replace(kind=(cls,), eager=True)


def _is_among(default: Any, stated: Any, shape: Shape) -> bool:
    """pydantic does not validate a default, so it need not be a value that could be passed."""
    if default is None:
        return input_shapes.accepts(shape.kind, (type(None),))
    return not constraints.rejects(stated, default)


def _is_assigned(shapes: Shapes, name: str) -> bool:
    uses = (node for source in shapes.reach.sources for node in source.attributes.get(name, ()))
    return any(type(node.ctx).__name__ != "Load" for node in uses)


def _validators(cls: Any) -> list[tuple[str, Any]] | None:
    """Each with its field, or with none if it is of the whole. None unless these are all that
    the model does besides checking types, and each takes one valid value."""
    found, decorators = [], cls.__pydantic_decorators__
    has_more = cls.__pydantic_custom_init__ or cls.__pydantic_post_init__
    has_more = has_more or cls.__pydantic_root_model__ or decorators.validators
    if has_more or decorators.root_validators or not _IDLE_SETTINGS.issuperset(cls.model_config):
        return None
    for each in *decorators.field_validators.values(), *decorators.model_validators.values():
        if each.info.mode != "after" or len(inspect.signature(each.func).parameters) != 1:
            return None
        names = getattr(each.info, "fields", [""])
        found += [(name, each.func) for name in (cls.model_fields if "*" in names else names)]
    return found
