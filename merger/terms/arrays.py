"""Builds array terms, simplified. Indices are INDEX_BITS wide."""

from __future__ import annotations

from merger.terms import operators as op
from merger.terms.term import FALSE, INDEX_BITS, TRUE, Term, constant, make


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
        case "filled", (element,):
            return element
        case "table", _ if index.is_constant or index.low >= len(array.value):
            return constant(array.value[index.low] if index.low < len(array.value) else 0, 8)
        case "blend", (old, start, count, source, source_start):
            within = op.sub(index, start)
            inside = op.ult(within, count)
            if inside is FALSE:
                return select(old, index)
            copied = select(source, op.add(within, source_start))
            return copied if inside is TRUE else op.ite(inside, copied, select(old, index))
    return make("select", -array.sort, (array, index))


def look_up(data: bytes, index: Term) -> Term:
    """`select(table(data), index)` as a tree of choices on the bits of the index, which a solver
    handles far better than a long chain of stores."""
    depth = max(len(data) - 1, 0).bit_length()

    def tree(start: int, bit: int) -> Term:
        part = data[start : start + (1 << bit)].ljust(1 << bit, b"\0")
        if part.count(part[0]) == len(part):
            return constant(part[0], 8)
        middle = start + (1 << bit - 1)
        if not index.low < middle <= index.high:
            return tree(middle if index.low >= middle else start, bit - 1)
        is_set = op.nonzero(op.extract(index, bit - 1, 1))
        return op.ite(is_set, tree(middle, bit - 1), tree(start, bit - 1))

    return op.ite(op.ult(index, constant(1 << depth, INDEX_BITS)), tree(0, depth), constant(0, 8))
