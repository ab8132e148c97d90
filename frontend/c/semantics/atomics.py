"""gcc's `__atomic_*` and `__sync_*` functions. With one thread they are plain reads and writes."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from merger.frontend.c.semantics import operators, tree, types
from merger.frontend.c.semantics.tree import Expression

if TYPE_CHECKING:
    from merger.frontend.c.semantics.use import Builtins, Use

_OPERATORS = {"add": "+", "sub": "-", "and": "&", "or": "|", "xor": "^", "nand": "&"}


def _at(use: Use, pointer: Expression) -> Expression:
    return operators.dereference(pointer, use.span)


def _read(use: Use, pointer: Expression) -> Expression:
    place = _at(use, pointer)
    return operators.cast(place, place.type, use.span)


def _write(use: Use, pointer: Expression, value: Expression) -> Expression:
    return use.discard([operators.assign(_at(use, pointer), value, use.span)])


def _update(
    use: Use,
    pointer: Expression,
    operand: Expression,
    compute: Callable[[Expression, Expression], Expression],
    *,
    gives_old: bool = True,
) -> Expression:
    place = _at(use, pointer)
    type_ = types.unqualified(place.type)
    if not types.is_scalar(type_):
        raise use.span.unsupported("an atomic exchange of a struct")
    old = tree.Slot(type_, use.span)

    def update(given: Expression) -> Expression:
        new = operators.cast(compute(old, given), type_, use.span)
        return tree.Update(type_, use.span, place, old, new, gives_old)

    return use.let(operators.cast(operand, type_, use.span), update)


def _exchange(use: Use, pointer: Expression, value: Expression) -> Expression:
    return _update(use, pointer, value, lambda old, new: new)


def _fetch(name: str, gives_old: bool, use: Use) -> Expression:
    """The arithmetic wraps around, and moves a pointer by bytes."""

    def compute(old: Expression, given: Expression) -> Expression:
        unsigned = types.INTEGERS[max(types.size_of(old.type), 4), False]
        left, right = (operators.cast(item, unsigned, use.span) for item in (old, given))
        if isinstance(old.type, types.Pointer) and name in ("add", "sub"):
            left = operators.cast(old, types.VOID_POINTER, use.span)
        result = use.binary(_OPERATORS[name], left, right)
        return operators.unary("~", result, use.span) if name == "nand" else result

    return _update(use, use.value(0), use.value(1), compute, gives_old=gives_old)


def _swap_if(use: Use, expected: Expression, desired: Expression) -> Expression:
    """Gives the old value."""

    def compute(old: Expression, new: Expression) -> Expression:
        return operators.conditional(_same(use, old, expected), new, old, use.span)

    return _update(use, use.value(0), desired, compute)


def _same(use: Use, old: Expression, expected: Expression) -> Expression:
    if isinstance(old.type, types.Float):
        raise use.span.unsupported("an atomic comparison of floating-point values")
    same = use.binary("==", old, operators.cast(expected, old.type, use.span))
    return operators.cast(same, types.BOOL, use.span)


def _sync_swap(gives_old: bool, use: Use) -> Expression:
    def swap(expected: Expression) -> Expression:
        old = _swap_if(use, expected, use.value(2))
        return old if gives_old else _same(use, old, expected)

    return use.let(use.value(1), swap)


def _compare_exchange(by_value: bool, use: Use) -> Expression:
    desired = use.value(2) if by_value else _read(use, use.value(2))

    def swap(pointer: Expression, expected: Expression) -> Expression:
        old = _swap_if(use, expected, desired)
        return _same(use, operators.assign(_at(use, pointer), old, use.span), expected)

    def with_expected(pointer: Expression) -> Expression:
        if not types.is_scalar(_at(use, pointer).type):
            raise use.span.unsupported("an atomic exchange of a struct")
        return use.let(_read(use, pointer), partial(swap, pointer))

    return use.let(use.value(1), with_expected)


def _flag(use: Use) -> Expression:
    return operators.cast(use.value(0), types.Pointer(types.BOOL), use.span)


def _is_lock_free(use: Use) -> Expression:
    return operators.cast(use.binary("<=", use.value(0), 8), types.BOOL, use.span)


BUILTINS: Builtins = {
    "__atomic_load_n": (2, lambda use: _read(use, use.value(0))),
    "__atomic_load": (3, lambda use: _write(use, use.value(1), _read(use, use.value(0)))),
    "__atomic_store_n": (3, lambda use: _write(use, use.value(0), use.value(1))),
    "__atomic_store": (3, lambda use: _write(use, use.value(0), _read(use, use.value(1)))),
    "__atomic_exchange_n": (3, lambda use: _exchange(use, use.value(0), use.value(1))),
    "__atomic_exchange": (
        4,
        lambda use: _write(
            use, use.value(2), _exchange(use, use.value(0), _read(use, use.value(1)))
        ),
    ),
    "__atomic_compare_exchange_n": (6, partial(_compare_exchange, True)),
    "__atomic_compare_exchange": (6, partial(_compare_exchange, False)),
    "__atomic_test_and_set": (2, lambda use: _exchange(use, _flag(use), use.number(1))),
    "__atomic_clear": (2, lambda use: _write(use, _flag(use), use.number(0))),
    "__atomic_always_lock_free": (2, _is_lock_free),
    "__atomic_is_lock_free": (2, _is_lock_free),
    "__sync_val_compare_and_swap": (3, partial(_sync_swap, True)),
    "__sync_bool_compare_and_swap": (3, partial(_sync_swap, False)),
    "__sync_lock_test_and_set": (2, lambda use: _exchange(use, use.value(0), use.value(1))),
    "__sync_lock_release": (1, lambda use: _write(use, use.value(0), use.number(0))),
    **dict.fromkeys(
        ("__atomic_thread_fence", "__atomic_signal_fence", "__sync_synchronize"),
        (0, lambda use: use.discard([])),
    ),
    **{
        form.format(name): (2, partial(_fetch, name, gives_old))
        for name in _OPERATORS
        for form, gives_old in (
            ("__atomic_fetch_{}", True),
            ("__atomic_{}_fetch", False),
            ("__sync_fetch_and_{}", True),
            ("__sync_{}_and_fetch", False),
        )
    },
}
