"""Substitution. The result is simplified again on the way up."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from merger.terms import arrays, floats, integers
from merger.terms import operators as op
from merger.terms.term import FALSE, TRUE, Term

_BUILDERS: dict[str, Callable[..., Term]] = {
    "not": op.not_,
    "and": op.and_,
    "or": op.or_,
    **integers.BUILDERS,
    **{name: getattr(arrays, name) for name in ("filled", "store", "blend", "select")},
    **{
        name: getattr(op, name)
        for name in (
            *("ite", "equal", "ult", "slt", "add", "sub", "mul", "udiv", "urem", "sdiv", "srem"),
            *("bitand", "bitor", "xor", "shl", "lshr", "ashr", "concat", "numeral"),
        )
    },
}


def rebuild(term: Term, part: Callable[[Term], Term]) -> Term:
    """`term` with `part` applied to its arguments.

    Leaves out the parts that a constant condition makes irrelevant.
    """
    first = part(term.args[0])
    match term.op:
        case "ite" if first.is_constant:
            return part(term.args[1 if first is TRUE else 2])
        case "and" if first is FALSE:
            return first
        case "or" if first is TRUE:
            return first
        case "numeral" if first.is_constant:
            return first
        case "ranged":
            return first
        case "zext":
            return op.zext(first, term.sort)
        case "sext":
            return op.sext(first, term.sort)
        case "extract":
            return op.extract(first, term.value, term.sort)
    # A plain loop keeps the recursion out of C code, whose stack is small.
    args = [first]
    for arg in term.args[1:]:
        args.append(part(arg))
    if (build := _BUILDERS.get(term.op)) is None:
        return floats.build(term.op, term.sort, *args, mode=term.value)
    return build(*args)


def fold(term: Term) -> Term:
    """`term` in terms of the inputs: each version replaced by its definition, all the way down."""
    if not term.local:
        return term
    if term.folded is None:
        term.folded = rebuild(term, fold)
    return term.folded


def substitution(op: str, replace: Callable[[Term], Term]) -> Callable[[Term], Term]:
    """A function that replaces each version, or each symbol, and asks for each only once."""
    done: dict[Term, Term] = {}
    only_local = op == "version"

    def apply(term: Term) -> Term:
        if only_local and not term.local:
            return term
        result = done.get(term)
        if result is None:
            if term.op == op:
                result = replace(term)
            elif term.args:
                result = rebuild(term, apply)
            else:
                result = term
            done[term] = result
        return result

    return apply


def replaced(terms: Sequence[Term], values: Mapping[Term, Term]) -> list[Term]:
    """`terms` with some of their symbols replaced."""
    apply = substitution("symbol", lambda each: values.get(each, each))
    return [apply(term) for term in terms]
