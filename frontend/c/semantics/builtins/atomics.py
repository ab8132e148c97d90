"""gcc's `__atomic_*` and `__sync_*` functions. With one thread they are plain reads and writes."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from merger.frontend.c.semantics import operators, tree, types
from merger.frontend.c.semantics.builtins.call import Builtins, Call
from merger.frontend.c.semantics.tree import Expression

_OPERATORS = {"add": "+", "sub": "-", "and": "&", "or": "|", "xor": "^", "nand": "&"}


def _read(call: Call, pointer: Expression) -> Expression:
    place = call.at(pointer)
    return call.cast(place, place.type)


def _write(call: Call, pointer: Expression, value: Expression) -> Expression:
    return call.discard(call.store(pointer, value))


def _scalar_at(call: Call, pointer: Expression) -> Expression:
    if not types.is_scalar((place := call.at(pointer)).type):
        raise call.span.unsupported("an atomic exchange of a struct")
    return place


def _update(
    call: Call,
    pointer: Expression,
    operand: Expression,
    compute: Callable[[Expression, Expression], Expression] = lambda old, given: given,
    gives_old: bool = True,
) -> Expression:
    place = _scalar_at(call, pointer)
    old = tree.Slot(type_ := types.unqualified(place.type), call.span)
    new = call.cast(compute(old, call.once(call.cast(operand, type_))), type_)
    return tree.Update(type_, call.span, place, old, new, gives_old)


def _fetch(name: str, gives_old: bool, call: Call) -> Expression:
    """The arithmetic wraps around, and moves a pointer by bytes."""

    def compute(old: Expression, given: Expression) -> Expression:
        unsigned = types.INTEGERS[max(types.size_of(old.type), 4), False]
        moves = isinstance(old.type, types.Pointer) and name in ("add", "sub")
        left = call.cast(old, types.VOID_POINTER if moves else unsigned)
        result = call.binary(_OPERATORS[name], left, call.cast(given, unsigned))
        return operators.unary("~", result, call.span) if name == "nand" else result

    return _update(call, call.value(0), call.value(1), compute, gives_old)


def _exchange_indirectly(call: Call) -> Expression:
    return _write(call, call.value(2), _update(call, call.value(0), _read(call, call.value(1))))


def _swap_if(call: Call, expected: Expression, desired: Expression) -> Expression:
    """Gives the old value."""

    def compute(old: Expression, new: Expression) -> Expression:
        return operators.conditional(_same(call, old, expected), new, old, call.span)

    return _update(call, call.value(0), desired, compute)


def _same(call: Call, old: Expression, expected: Expression) -> Expression:
    if isinstance(old.type, types.Float):
        raise call.span.unsupported("an atomic comparison of floating-point values")
    return call.cast(call.binary("==", old, call.cast(expected, old.type)), types.BOOL)


def _sync_swap(gives_old: bool, call: Call) -> Expression:
    old = _swap_if(call, expected := call.once(call.value(1)), call.value(2))
    return old if gives_old else _same(call, old, expected)


def _compare_exchange(by_value: bool, call: Call) -> Expression:
    desired = call.value(2) if by_value else _read(call, call.value(2))
    place = _scalar_at(call, pointer := call.once(call.value(1)))
    expected = call.once(call.cast(place, place.type))
    return _same(call, call.store(pointer, _swap_if(call, expected, desired)), expected)


def _flag(call: Call) -> Expression:
    return call.cast(call.value(0), types.Pointer(types.BOOL))


def _is_lock_free(call: Call) -> Expression:
    return call.cast(call.binary("<=", call.value(0), 8), types.BOOL)


BUILTINS: Builtins = {
    "__atomic_load_n": (2, lambda call: _read(call, call.value(0))),
    "__atomic_load": (3, lambda call: _write(call, call.value(1), _read(call, call.value(0)))),
    "__atomic_store_n": (3, lambda call: _write(call, call.value(0), call.value(1))),
    "__atomic_store": (3, lambda call: _write(call, call.value(0), _read(call, call.value(1)))),
    "__atomic_exchange_n": (3, lambda call: _update(call, call.value(0), call.value(1))),
    "__atomic_exchange": (4, _exchange_indirectly),
    "__atomic_compare_exchange_n": (6, partial(_compare_exchange, True)),
    "__atomic_compare_exchange": (6, partial(_compare_exchange, False)),
    "__atomic_test_and_set": (2, lambda call: _update(call, _flag(call), call.number(1))),
    "__atomic_clear": (2, lambda call: _write(call, _flag(call), call.number(0))),
    "__atomic_always_lock_free": (2, _is_lock_free),
    "__atomic_is_lock_free": (2, _is_lock_free),
    "__atomic_thread_fence": (0, Call.discard),
    "__atomic_signal_fence": (0, Call.discard),
    "__sync_synchronize": (0, Call.discard),
    "__sync_val_compare_and_swap": (3, partial(_sync_swap, True)),
    "__sync_bool_compare_and_swap": (3, partial(_sync_swap, False)),
    "__sync_lock_test_and_set": (2, lambda call: _update(call, call.value(0), call.value(1))),
    "__sync_lock_release": (1, lambda call: _write(call, call.value(0), call.number(0))),
    **{f"__atomic_fetch_{name}": (2, partial(_fetch, name, True)) for name in _OPERATORS},
    **{f"__atomic_{name}_fetch": (2, partial(_fetch, name, False)) for name in _OPERATORS},
    **{f"__sync_fetch_and_{name}": (2, partial(_fetch, name, True)) for name in _OPERATORS},
    **{f"__sync_{name}_and_fetch": (2, partial(_fetch, name, False)) for name in _OPERATORS},
}
