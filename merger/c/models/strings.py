"""string.h and wchar.h. `width` is the size of an element, and counts are of elements."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from merger.c.memory.contents import largest
from merger.c.memory.objects import Place
from merger.c.models.call import (
    NO_LIMIT,
    Call,
    Model,
    Row,
    Sweep,
    at_stop,
    find,
    in_bytes,
    index_of_stop,
    length_of,
    walk,
)
from merger.c.step import CStep
from merger.c.values import ZERO, Value, word
from merger.frontend.c.analysis.faults import OVERLAP
from merger.terms import operators as op
from merger.terms.term import FALSE, TRUE, Term, constant

WIDE = 4
_LONGEST_FILL = 256  # each wide character is a write on its own condition
Change = Callable[[Term], Term]

# Copying


def check_apart(target: Place, written: Term, source: Place, read: Term, when: Term = TRUE) -> None:
    """Both ranges have passed their checks, so their ends do not wrap round."""
    if target.object is not None and target.object is source.object:
        start, other = target.offset, source.offset
        meet = op.ult(start, op.add(other, read)), op.ult(other, op.add(start, written))
        target.step.hazard(OVERLAP, op.all_of([when, op.nonzero(written), op.nonzero(read), *meet]))


def _copy_memory(call: Call, width: int, may_overlap: bool = False) -> Value:
    """Compilers assign a struct to itself by memcpy, so every library allows that one overlap."""
    target, source, count = call.place(0), call.place(1), in_bytes(call.number(2), width)
    source.check(count)
    target.check(count, write=True)
    if not may_overlap:
        check_apart(target, count, source, count, op.unequal(target.offset, source.offset))
    target.copy_from(source, count)
    return target.pointer


def _set(call: Call, width: int) -> Value:
    target, element, count = call.place(0), call.number(1, 8 * width), call.number(2)
    target.check(in_bytes(count, width), write=True)
    if width == 1 or element.high == 0:
        target.fill(op.resize(element, 8), in_bytes(count, width))
    elif target.tracked:
        for index in range(_most_elements(call.step, count, target)):
            target.write(Value(element), index * width, op.ult(word(index), count))
    return target.pointer


def _most_elements(step: CStep, count: Term, target: Place) -> int:
    """A bound on the count of a wide write that has passed its check."""
    most = min(largest(step, count), largest(step, target.extent) // WIDE)
    if most > (held := max(step.trace.value(count), _LONGEST_FILL)):
        step.trace.restrict(op.ule(count, word(held)), f"wmemset was held to {held} characters")
    return min(most, held)


def _copy(call: Call, width: int, appends: bool = False) -> Value:
    target, source = call.place(0), call.place(1)
    end = _end_of(target, width) if appends else target
    size = in_bytes(op.add(length_of(source, width=width), word(1)), width)
    source.check(size)
    end.check(size, write=True)
    check_apart(target, op.add(op.sub(end.offset, target.offset), size), source, size)
    end.copy_from(source, size)
    return target.pointer


def _bytes_read(length: Term, most: Term, width: int) -> Term:
    """By a copy that stops at a terminator or after `most` elements."""
    return in_bytes(op.ite(op.ult(length, most), op.add(length, word(1)), most), width)


def _copy_padded(call: Call, width: int) -> Value:
    target, source, count = call.place(0), call.place(1), call.number(2)
    length = length_of(source, count, width)
    target.check(in_bytes(count, width), write=True)
    check_apart(target, in_bytes(count, width), source, _bytes_read(length, count, width))
    target.fill(constant(0, 8), in_bytes(count, width))
    target.copy_from(source, in_bytes(length, width))
    return target.pointer


def _end_of(text: Place, width: int) -> Place:
    return text.moved(op.sub(find(text, op.nonzero, width=width).end, text.offset))


def _append_some(call: Call, width: int) -> Value:
    target, source, most = call.place(0), call.place(1), call.number(2)
    end = _end_of(target, width)
    length = length_of(source, most, width)
    size = in_bytes(length, width)
    end.check(op.add(size, word(width)), write=True)
    whole = op.add(op.sub(end.offset, target.offset), op.add(size, word(width)))
    check_apart(target, whole, source, _bytes_read(length, most, width))
    end.copy_from(source, size)
    end.moved(size).write(Value(constant(0, 8 * width)))
    return target.pointer


# Comparing


def _same(element: Term) -> Term:
    return element


def _lower(letter: Term) -> Term:
    is_upper = op.between(letter, ord("A"), ord("Z"))
    return op.ite(is_upper, op.bitor(letter, constant(32, letter.sort)), letter)


def _order(rows: Sequence[Row], change: Change = _same) -> Value:
    """As in glibc: the difference of two bytes, but only the sign for wide characters."""

    def difference(index: int, row: Row) -> Term:
        a, b = map(change, row.bytes)
        if a.sort == 8 or change is _lower:
            return op.sub(op.zext(a, 32), op.zext(b, 32))
        above = op.ite(op.equal(a, b), constant(0, 32), constant(1, 32))
        return op.ite(op.slt(a, b), constant(-1, 32), above)

    return Value(at_stop(rows, difference, lambda _: constant(0, 32)))


def _compare_memory(call: Call, width: int) -> Value:
    left, right, count = call.place(0), call.place(1), call.number(2)
    left.check(in_bytes(count, width))
    right.check(in_bytes(count, width))
    return _order(walk([left, right], op.equal, count, width))


def _walk_both(call: Call, most: Term, width: int, change: Change) -> list[Row]:
    def agree(a: Term, b: Term) -> Term:
        return op.and_(op.equal(change(a), change(b)), op.and_(op.nonzero(b), op.nonzero(a)))

    return walk([call.place(0), call.place(1)], agree, most, width)


def _compare(call: Call, width: int, limited: bool = False, change: Change = _same) -> Value:
    return _order(_walk_both(call, call.number(2) if limited else NO_LIMIT, width, change), change)


def _folding(call: Call, index: int) -> Change:
    return _lower if call.step.trace.choose(op.nonzero(call.number(index))) else _same


def _agreeing(call: Call, width: int) -> Value:
    return Value(index_of_stop(_walk_both(call, call.number(2), width, _folding(call, 3))))


# Searching


def _length(call: Call, width: int, limited: bool = False) -> Value:
    return Value(length_of(call.place(0), call.number(1) if limited else NO_LIMIT, width))


def _pointer(text: Place, offset: Term, found: Term) -> Value:
    return Value(offset, text.pointer.tag).when(found)


def _stop_in_memory(call: Call, text: Place, width: int) -> Sweep:
    wanted, count = call.number(1, 8 * width), call.number(2)
    return find(text, lambda element: op.unequal(element, wanted), count, width)


def _find_in_memory(call: Call, width: int) -> Value:
    text = call.place(0)
    stop = _stop_in_memory(call, text, width)
    return _pointer(text, stop.end, op.ult(stop.index, call.number(2)))


def _find(call: Call, width: int, or_end: bool = False) -> Value:
    text, wanted = call.place(0), call.number(1, 8 * width)
    stop = find(text, lambda e: op.and_(op.nonzero(e), op.unequal(e, wanted)), width=width)
    return _pointer(text, stop.end, TRUE if or_end else op.equal(stop.element, wanted))


def _last(text: Place, sweep: Sweep, wanted: Term) -> Value:
    active, found, offset = TRUE, FALSE, sweep.start
    for index, row in enumerate(sweep.rows):
        active = op.and_(active, row.allowed)
        here = op.all_of([active, sweep.has_begun(index), op.equal(row.bytes[0], wanted)])
        found, offset = op.or_(found, here), op.ite(here, sweep.offset(index), offset)
        active = op.and_(active, row.goes_on)
    return _pointer(text, offset, found)


def _find_last(call: Call, width: int) -> Value:
    text, wanted = call.place(0), call.number(1, 8 * width)
    return _last(text, find(text, op.nonzero, width=width), wanted)


def _memrchr(call: Call) -> Value:
    text, wanted, count = call.place(0), call.number(1, 8), call.number(2)
    text.check(count)
    return _last(text, find(text, lambda _: TRUE, count), wanted)


def _all_of(memory: Place, count: Term, width: int = 1) -> list[Row]:
    memory.check(in_bytes(count, width))
    return walk([memory], lambda _: TRUE, count, width)


def _span(text: Place, letters: Place, width: int, among: bool) -> Sweep:
    """Passes the elements that are among `letters`, or those that are not."""
    rows = walk([letters], op.nonzero, width=width)

    def goes_on(element: Term) -> Term:
        listed = FALSE
        for row in reversed(rows):
            listed = op.and_(row.goes_on, op.or_(op.equal(element, row.bytes[0]), listed))
        return listed if among else op.and_(op.nonzero(element), op.not_(listed))

    return find(text, goes_on, width=width)


def _span_length(call: Call, width: int, among: bool) -> Value:
    """The result is mostly added to the pointer, and in this form the sum simplifies."""
    stop = _span(call.place(0), call.place(1), width, among)
    return Value(stop.index if stop.start is stop.own else stop.elements(stop.own, stop.end))


def _skip(call: Call, width: int) -> Value:
    text = call.place(0)
    among = call.step.trace.choose(op.nonzero(call.number(2, 32)))
    return _pointer(text, _span(text, call.place(1), width, among).end, TRUE)


def _find_any(call: Call, width: int) -> Value:
    text = call.place(0)
    stop = _span(text, call.place(1), width, among=False)
    return _pointer(text, stop.end, op.nonzero(stop.element))


def _search(
    text: Place, most: Term | None, needle: Sequence[Row], width: int, change: Change = _same
) -> tuple[Value, Sweep]:
    """Reads up to the end of the first match. Without `most`, a zero ends the text."""
    length = index_of_stop(needle)
    prefixes: list[Term] = []  # item i: the last i + 1 elements are the needle's first
    complete: list[Term] = []

    def goes_on(element: Term) -> Term:
        prefixes[:] = [
            op.and_(before, op.equal(change(element), change(row.bytes[0])))
            for before, row in zip([TRUE, *prefixes], needle, strict=False)
        ]
        ends = (op.and_(it, op.equal(length, word(i + 1))) for i, it in enumerate(prefixes))
        complete.append(op.any_of(ends))
        return op.and_(op.not_(complete[-1]), op.nonzero(element) if most is None else TRUE)

    is_empty = op.equal(length, ZERO)
    limit = op.ite(is_empty, ZERO, NO_LIMIT if most is None else most)
    if most is None:
        sweep = find(text, goes_on, limit, width, padding=0)
    else:  # any padding could be part of a match
        sweep = Sweep(walk([text], goes_on, limit), text.offset, text.offset, width)
    found = at_stop(sweep.rows, lambda index, row: complete[index], lambda _: is_empty)
    size = op.mul(length, word(width))
    offset = sweep.at_end(lambda index: op.sub(sweep.offset(index + 1), size))
    return _pointer(text, op.ite(is_empty, text.offset, offset), found), sweep


def _find_string(call: Call, width: int, change: Change = _same) -> Value:
    text, needle = call.place(0), call.place(1)
    return _search(text, None, walk([needle], op.nonzero, width=width), width, change)[0]


def _searched(call: Call, width: int) -> Value:
    text, needle = call.place(0), walk([call.place(1)], op.nonzero, width=width)
    return Value(_search(text, None, needle, width, _folding(call, 2))[1].index)


def _memmem(call: Call) -> Value:
    text, size, needle, length = call.place(0), call.number(1), call.place(2), call.number(3)
    text.check(size)
    return _search(text, size, _all_of(needle, length), 1)[0]


def _line_length(call: Call) -> Value:
    most = call.number(1)
    passed = find(call.place(0), lambda byte: op.unequal(byte, constant(ord("\n"), 8)), most).index
    return Value(op.ite(op.ult(passed, most), op.add(passed, word(1)), passed))


# Between bytes and wide characters


def _ascii_length(call: Call, width: int) -> Value:
    text, most = call.place(0), call.number(1)
    return Value(find(text, lambda element: op.between(element, 1, 127), most, width).index)


def _ascii_prefix(call: Call) -> Value:
    return Value(find(call.place(0), lambda byte: op.between(byte, 0, 127), call.number(1)).index)


def _convert(call: Call, width: int) -> None:
    """From elements of `width` to those of the other width."""
    target, source, count, other = call.place(0), call.place(1), call.number(2), WIDE // width
    rows = _all_of(source, count, width)
    target.check(in_bytes(count, other), write=True)
    for index, row in enumerate(rows):
        target.write(Value(op.resize(row.bytes[0], 8 * other)), index * other, row.allowed)


_NARROW_AND_WIDE: dict[tuple[str, str], Callable[..., Value | None]] = {
    ("memcpy", "wmemcpy"): _copy_memory,
    ("memmove", "wmemmove"): partial(_copy_memory, may_overlap=True),
    ("memset", "wmemset"): _set,
    ("strcpy", "wcscpy"): _copy,
    ("strncpy", "wcsncpy"): _copy_padded,
    ("strcat", "wcscat"): partial(_copy, appends=True),
    ("strncat", "wcsncat"): _append_some,
    ("memcmp", "wmemcmp"): _compare_memory,
    ("strcmp", "wcscmp"): _compare,
    ("strncmp", "wcsncmp"): partial(_compare, limited=True),
    ("strcasecmp", "wcscasecmp"): partial(_compare, change=_lower),
    ("strncasecmp", "wcsncasecmp"): partial(_compare, limited=True, change=_lower),
    ("strlen", "wcslen"): _length,
    ("strnlen", "wcsnlen"): partial(_length, limited=True),
    ("memchr", "wmemchr"): _find_in_memory,
    ("strchr", "wcschr"): _find,
    ("strchrnul", "wcschrnul"): partial(_find, or_end=True),
    ("strrchr", "wcsrchr"): _find_last,
    ("strspn", "wcsspn"): partial(_span_length, among=True),
    ("strcspn", "wcscspn"): partial(_span_length, among=False),
    ("strpbrk", "wcspbrk"): _find_any,
    ("strstr", "wcsstr"): _find_string,
    ("__merger_ascii_length", "__merger_wide_ascii_length"): _ascii_length,
    ("__merger_skip", "__merger_wide_skip"): _skip,
    ("__merger_agreeing", "__merger_wide_agreeing"): _agreeing,
    ("__merger_searched", "__merger_wide_searched"): _searched,
    ("__merger_widen", "__merger_narrow"): _convert,
}

MODELS: dict[str, Model] = {
    **{
        name: partial(model, width=width)
        for names, model in _NARROW_AND_WIDE.items()
        for name, width in zip(names, (1, WIDE), strict=True)
    },
    "__merger_length_before": lambda call: Value(_stop_in_memory(call, call.place(0), 1).index),
    "__merger_line_length": _line_length,
    "__merger_ascii_prefix": _ascii_prefix,
    "memrchr": _memrchr,
    "memmem": _memmem,
    "strcasestr": partial(_find_string, width=1, change=_lower),
}
