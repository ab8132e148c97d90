"""Makes inputs of what a program leaves open, as model checkers do: unset memory, and the results
of functions that nothing defines.

It writes the draws into the preprocessed text, so the lowered program and the one that confirms a
finding take them alike. Only what the analysis cannot show to be set gets one:

    int n, a[8];      int n = (a draw), a[8], *spare = (a fill of `a`, 0);
"""

from __future__ import annotations

import ctypes
from collections.abc import Iterator, Sequence

from merger.frontend.c import ir
from merger.frontend.c.analysis.cfg import union
from merger.frontend.c.analysis.plan import Plan
from merger.frontend.c.harness import FILE
from merger.frontend.c.semantics import tree, types
from merger.frontend.c.semantics.unit import Unit
from merger.frontend.c.semantics.uses import bodies, name_of, parts
from merger.frontend.c.syntax.tokens import Span
from merger.frontend.source import Position

_Insertion = tuple[int, str]
_DECLARATIONS = """long __merger_draw(const char *, long, long); \
void __merger_input_bytes(void *, unsigned long, const char *);"""
_ALLOCATING = "malloc", "alloca"
_OPENING, _CLOSING = frozenset("([{"), frozenset(")]}")


def with_draws(units: Sequence[Unit], plan: Plan, has_libraries: bool) -> Iterator[str]:
    """The text of each unit. If it `has_libraries`, they may define any function."""
    read = union(map(plan.aliases.read, plan.site_of))
    places = {
        _place(step.at)
        for step in plan.site_of
        if (isinstance(step, ir.Declare) and plan.unset.has(step.result))
        or ((made := plan.aliases.storage_of.get(step)) and made.bit & plan.unset.fresh & read)
    }
    undefined = () if has_libraries else _undefined(plan)
    for unit in units:
        statements = [step for body in bodies([unit]).values() for step in body.statements]
        found = {it for part in parts(statements) for it in _insertions(part, places)}
        text = unit.edited(sorted(found))
        if unit is units[0] and (definitions := "".join(_definitions(undefined, units))):
            text += f'\n# 1 "{FILE}"\n{_DECLARATIONS}\n{definitions}'
        yield text


def _place(at: Position) -> tuple[str, int, int]:
    return at.file, at.line, at.column


def _insertions(part: object, places: set[tuple[str, int, int]]) -> Iterator[_Insertion]:
    match part:
        case tree.Initialize(local=local, entries=None) if _place(local.span.position()) in places:
            if not local.type.const:
                yield _end_of_declarator(local.span), _initialiser(local)
        case tree.Call(span=span, arguments=[_]) if name_of(part) in _ALLOCATING:
            if _place(span.position()) in places:
                fill = f'__merger_input_bytes(__block, __size, "unset {name_of(part)}");'
                yield (
                    span.first.start,
                    f"({{ {_DECLARATIONS} unsigned long __size; void *__block = ",
                )
                yield span.at.line.source.text.index("(", span.first.end) + 1, "__size = ("
                yield span.last.start, ")"
                yield span.last.end, f"; if (__block) {fill} __block; }})"


def _end_of_declarator(span: Span) -> int:
    depth = 0
    for offset, word in span.at.line.source.words_from(span.at.end):
        if not depth and word in (",", ";"):
            return offset
        depth = max(depth + (word in _OPENING) - (word in _CLOSING), 0)
    raise span.error("a declaration does not end")


def _initialiser(local: tree.Local) -> str:
    name, type_ = local.name, local.type
    if isinstance(type_, types.Integer) and type_.size <= 8:
        draw = _draw(f"unset {name}", type_.size, type_.signed, types.is_bool(type_))
        return f" = ({{ {_DECLARATIONS} {draw}; }})"
    if isinstance(type_, types.Array):
        fill = _fill(name, name, type_)
        return f", *__after_{name} = ({{ {_DECLARATIONS} {fill} (void *)0; }})"
    fill = _fill("__value", name, type_)
    return f" = ({{ {_DECLARATIONS} __typeof__({name}) __value; {fill} __value; }})"


def _draw(source: str, size: int, is_signed: bool, is_bool: bool) -> str:
    half = 1 << 8 * size - 1
    least, most = (-half, half - 1) if is_signed or size == 8 else (0, 2 * half - 1)
    return f'__merger_draw("{source}", {least + 1}L - 1, {1 if is_bool else most}L)'


def _fill(target: str, name: str, type_: types.Type) -> str:
    """A `_Bool` has only two values."""
    text = f'__merger_input_bytes((void *)&{target}, sizeof {target}, "unset {name}");'
    while isinstance(type_, types.Array):
        type_ = type_.element
    for offset in _booleans(type_, 0):
        places = f"__at = {offset}; __at < sizeof {target}; __at += {types.size_of(type_)}"
        text += f" for (unsigned long {places}) ((unsigned char *)&{target})[__at] &= 1;"
    return text


def _booleans(type_: types.Type, offset: int) -> Iterator[int]:
    match type_:
        case types.Array(element=element) if any(True for _ in _booleans(element, 0)):
            for index in range(type_.count or 0):
                yield from _booleans(element, offset + index * types.size_of(element))
        case types.Record() if not type_.tag.union:
            for field in type_.layout.fields:
                yield from () if field.width else _booleans(field.type, offset + field.offset)
        case _ if types.is_bool(type_):
            yield offset


def _undefined(plan: Plan) -> list[ir.External]:
    system = [ctypes.CDLL(name) for name in ("libc.so.6", "libm.so.6")]
    return [
        external
        for external in plan.program.externals
        if external.is_function
        and not external.assembly
        and not external.name.startswith("__merger")
        if plan.library.effects(external).role == "unknown"
        if not any(hasattr(library, external.name) for library in system)
    ]


def _definitions(undefined: Sequence[ir.External], units: Sequence[Unit]) -> Iterator[str]:
    """Under other names, since the program's own declarations are in scope."""
    declared = {symbol.name: symbol for unit in units for symbol in unit.linked.values()}
    for number, external in enumerate(undefined):
        name, result, symbol = external.name, external.result, declared.get(external.name)
        if not (symbol and isinstance(symbol.type, types.Function)):
            continue
        if isinstance(symbol.type.result, types.Record) or (result and result.size > 8):
            continue
        if result is None or "noreturn" in symbol.attributes:
            type_, body = "void", "void _exit(int); _exit(0);" * ("noreturn" in symbol.attributes)
        elif result.kind == "int":
            type_, body = (
                "long",
                f"return {_draw(name, result.size, result.signed, external.boolean)};",
            )
        else:
            type_ = "void *" if result.kind == "pointer" else ("float", "double")[result.size // 8]
            body = f'{type_} it; __merger_input_bytes(&it, sizeof it, "{name}"); return it;'
        heading = f"{type_} __merger_open_{number}()"
        yield f'{heading} __asm__("{name}"); {heading} {{ {body} }}\n'
