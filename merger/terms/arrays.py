"""Builds array terms, simplified. Indices are INDEX_BITS wide."""

from __future__ import annotations

from functools import cache, lru_cache

from merger.terms import operators as op
from merger.terms.term import FALSE, INDEX_BITS, TRUE, Term, constant, make

_FEW_STORES = 8
_WIDEST_STRIDE = 12  # in bits
_LEAST_FLIPPED = 2  # any two entries differ by some flip


def filled(element: Term) -> Term:
    return make("filled", -element.sort, (element,))


def table(data: bytes) -> Term:
    """`data`, and zeros after it."""
    return make("table", -8, (), data.rstrip(b"\0"))


def store(array: Term, index: Term, element: Term) -> Term:
    if array.op == "store" and array.args[1] is index:
        array = array.args[0]
    return make("store", array.sort, (array, index, element))


def blend(old: Term, start: Term, count: Term, source: Term, source_start: Term) -> Term:
    """`old`, with `count` elements from `start` on copied from `source`."""
    if count.high == 0:
        return old
    return make("blend", old.sort, (old, start, count, source, source_start))


def select(array: Term, index: Term) -> Term:
    while array.op == "store":
        at = array.args[1]
        if at is index or (at.low <= index.high and index.low <= at.high):
            break
        array = array.args[0]
    match array.op, array.args:
        case "store", (_, at, element) if at is index:
            return element
        case "store", (older, at, element) if index.is_constant and _has_few_stores(array):
            return op.ite(op.equal(at, index), element, select(older, index))
        case "filled", (element,):
            return element
        case "table", _ if index.is_constant or index.low >= len(array.value):
            return constant(array.value[index.low] if index.low < len(array.value) else 0, 8)
        case "table", _:
            number, lane = _lane(index)
            bounds = _extremes(array.value, lane.start, lane.step, number.low, number.high)
            return make("select", 8, (array, index), None, bounds)
        case "blend", (old, start, count, source, source_start):
            within = op.sub(index, start)
            inside = op.ult(within, count)
            if inside is FALSE:
                return select(old, index)
            copied = select(source, op.add(within, source_start))
            return copied if inside is TRUE else op.ite(inside, copied, select(old, index))
    return make("select", -array.sort, (array, index))


def _has_few_stores(array: Term) -> bool:
    """Then a choice for each, as for the terminator of a copied text, often leaves no array."""
    for _ in range(_FEW_STORES):
        array = array.args[0]
        if array.op != "store":
            return True
    return False


def _lane(index: Term) -> tuple[Term, slice]:
    """An index into an array of larger elements meets the same byte of each. This gives the number
    of the element, and those bytes."""
    base, phase = index, 0
    if index.op == "add" and index.args[1].is_constant:
        base, phase = index.args[0], index.args[1].low
    if base.op == "mul" and base.args[1].is_constant:
        number, size = base.args[0], base.args[1].low
        if not (number.high * size + phase) >> INDEX_BITS:
            return number, slice(phase, None, size)
    bits = min(base.zeros, _WIDEST_STRIDE)
    return op.lshr(index, constant(bits, INDEX_BITS)), slice(phase % (1 << bits), None, 1 << bits)


@lru_cache(maxsize=1024)
def _extremes(data: bytes, start: int, stride: int, low: int, high: int) -> tuple[int, int]:
    met = set(data[start::stride][low : high + 1])
    if start + high * stride >= len(data):
        met.add(0)
    return min(met), max(met)


def look_up(data: bytes, index: Term) -> Term:
    """`select(table(data), index)` as a tree of choices on the bits of the index, which a solver
    handles far better than a long chain of stores."""
    index, lane = _lane(index)
    data = data[lane][: index.high + 1]
    depth = max(len(data) - 1, 0).bit_length()
    is_set = [op.nonzero(op.extract(index, bit, 1)) for bit in range(depth)]

    @cache
    def tree(part: bytes) -> Term:
        if part.count(part[0]) == len(part):
            return constant(part[0], 8)
        half = len(part) // 2
        lower, upper, choice = part[:half], part[half:], is_set[half.bit_length() - 1]
        # In the table of a CRC, each bit of the index flips the same bits of every entry.
        flip = lower[0] ^ upper[0]
        if half >= _LEAST_FLIPPED and all(a ^ b == flip for a, b in zip(lower, upper, strict=True)):
            return op.xor(tree(lower), op.ite(choice, constant(flip, 8), constant(0, 8)))
        return op.ite(choice, tree(upper), tree(lower))

    skipped = min(index.low, len(data))
    whole = tree((bytes(skipped) + data[skipped:]).ljust(1 << depth, b"\0"))
    return op.ite(op.ult(index, constant(1 << depth, INDEX_BITS)), whole, constant(0, 8))
