"""Turns specifiers and declarators into types."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from merger.frontend import limits
from merger.frontend.c.semantics import constants, literals, operators, tree, types
from merger.frontend.c.semantics.scope import Scope
from merger.frontend.c.semantics.types import Array, Integer, Opaque, Pointer, Record, Type
from merger.frontend.c.syntax.attributes import Attribute
from merger.frontend.c.syntax.nodes import ast
from merger.frontend.c.syntax.tokens import Span

_MODES = {"QI": 1, "byte": 1, "HI": 2, "SI": 4, "DI": 8, "TI": 16, "word": 8, "pointer": 8}
_BIGGEST_ALIGNMENT = 16
_BASIC: dict[str, Type] = {
    "void": types.VOID,
    "_Bool": types.BOOL,
    "char signed": types.SIGNED_CHAR,
    "char unsigned": types.UNSIGNED_CHAR,
    "float": types.FLOAT,
    "double": types.DOUBLE,
    "_Float32": replace(types.FLOAT, spelling="_Float32"),
    **{name: replace(types.DOUBLE, spelling=name) for name in ("_Float64", "_Float32x")},
    **dict.fromkeys(("__int128", "__int128 signed"), types.INT128),
    "__int128 unsigned": types.UNSIGNED_INT128,
    **{name: Opaque(name, 2, 2) for name in ("_Float16", "__fp16", "__bf16")},
    **{name: Opaque(name, 16, 16) for name in ("_Float128", "__float128", "_Decimal128")},
    "_Decimal32": Opaque("_Decimal32", 4, 4),
    "_Decimal64": Opaque("_Decimal64", 8, 8),
    **{
        " ".join(sorted(f"{sign} {length} {word}".split())): unsigned if "un" in sign else signed
        for length, signed, unsigned in (
            ("short", types.SHORT, types.UNSIGNED_SHORT),
            ("", types.INT, types.UNSIGNED),
            ("long", types.LONG, types.SIZE),
            ("long long", types.LONG_LONG, types.UNSIGNED_LONG_LONG),
        )
        for sign in ("", "signed", "unsigned")
        for word in ("", "int")
    },
}


def _derivations(node: ast.Node) -> tuple[list[ast.Node], ast.Node]:
    """The pointers, arrays and functions of a declarator from the name outwards, and the rest."""
    chain, core = [], node.type
    while isinstance(core, (ast.PtrDecl, ast.ArrayDecl, ast.FuncDecl)):
        chain.append(core)
        core = core.type
    return chain, core


def attributes_of(node: ast.Node) -> dict[str, Attribute]:
    """The attributes of a declaration. Of several `aligned`, `alignment` looks at all."""
    return {attribute.name: attribute for attribute in _attributes(node)}


def _attributes(node: ast.Node) -> list[Attribute]:
    _, core = _derivations(node)
    own = core.attributes or () if isinstance(core, ast.TypeDecl) else ()
    return [item for item in (*node.quals, *own) if isinstance(item, Attribute)]


def alignment(scope: Scope, node: ast.Node) -> int:
    """The alignment that a declaration asks for, or 0."""
    wanted = _aligned(scope, _attributes(node))
    for specifier in getattr(node, "align", None) or ():
        if isinstance(specifier.alignment, ast.Typename):
            type_ = declared_type(scope, specifier.alignment, specifier.coord)
            operators.require_complete(type_, specifier.coord)
            wanted = max(wanted, types.alignment_of(type_))
        else:
            wanted = max(wanted, _power_of_two(scope, specifier.alignment))
    return wanted


def _aligned(scope: Scope, attributes: Iterable[Attribute]) -> int:
    given = [item.expression for item in attributes if item.name == "aligned"]
    return max((_power_of_two(scope, x) if x else _BIGGEST_ALIGNMENT for x in given), default=0)


def _power_of_two(scope: Scope, node: ast.Node) -> int:
    value = scope.integer(node)
    if value < 0 or value & (value - 1):
        raise node.coord.error(f"{value} is not a power of two")
    return value


def is_inferred(node: ast.Node) -> bool:
    return getattr(getattr(node.type, "type", None), "names", None) == ["__auto_type"]


def declared_type(scope: Scope, node: ast.Node, span: Span) -> Type:
    """The type in a declaration, a typedef or a type name."""
    chain, core = _derivations(node)
    if isinstance(core, ast.TypeDecl):
        type_ = _qualify(_specified(scope, core.type, span), core.quals)
    else:
        type_ = _qualify(_specified(scope, core, span), node.quals)
    attributes = attributes_of(node)
    if vector := attributes.get("vector_size"):
        size = _power_of_two(scope, vector.expression)
        type_ = Opaque("a vector type", size, size)
    if mode := attributes.get("mode"):
        type_ = _with_mode(type_, mode)
    for link in reversed(chain):
        match link:
            case ast.PtrDecl():
                type_ = _qualify(Pointer(type_), link.quals)
            case ast.ArrayDecl():
                type_ = _array(scope, type_, link.dim, span)
            case _:
                type_ = _function(scope, type_, link, span)
        check_extent(type_, span)
    if "transparent_union" in attributes and isinstance(type_, Record):
        type_.tag.transparent = True
    if "aligned" in attributes and not isinstance(node, ast.Decl):
        type_ = replace(type_, aligned=alignment(scope, node))
    return type_


def check_extent(type_: Type, span: Span) -> None:
    """Each of a chain of typedefs or structs can double what a pass has to walk through."""
    extent = types.extent_of(type_)
    for limit, used in (limits.TYPE_DEPTH, extent.depth), (limits.TYPE_PARTS, extent.parts):
        if used > limit.most:
            raise span.past(limit)


def _qualify(type_: Type, qualifiers: list[object]) -> Type:
    if "_Atomic" in qualifiers:
        size = types.size_of(type_) if isinstance(type_, Record) and types.is_complete(type_) else 0
        # gcc aligns a struct so that one instruction can move it.
        is_moved_whole = size in (2, 4, 8, 16) and size > types.alignment_of(type_)
        type_ = replace(type_, atomic=True, aligned=size if is_moved_whole else type_.aligned)
    if "restrict" in qualifiers and isinstance(type_, Pointer):
        type_ = replace(type_, restrict=True)
    return types.qualified(type_, "const" in qualifiers, "volatile" in qualifiers)


def _with_mode(type_: Type, mode: Attribute) -> Type:
    name = "".join(token.value for token in mode.arguments).strip("_")
    if isinstance(type_, Integer) and name in _MODES:
        resized = types.INTEGERS[_MODES[name], type_.signed]
        return types.qualified(resized, type_.const, type_.volatile)
    if name == "TC":
        return Opaque("_Complex _Float128", 32, 16)
    if name in ("SF", "DF"):
        return types.FLOAT if name == "SF" else types.DOUBLE
    raise mode.span.unsupported(f"the machine mode {name}")


def _array(scope: Scope, element: Type, dimension: ast.Node | None, span: Span) -> Type:
    operators.require_complete(element, span)
    if dimension is None:
        return types.array_of(element, None)
    length = tree.Local(dimension.coord.text, types.SIZE, span, hidden=True)
    if isinstance(dimension, ast.ID) and dimension.name == "*":
        return types.array_of(element, None, length)
    size = scope.value(dimension)
    if not isinstance(size.type, Integer):
        raise size.span.error("the size of an array must be an integer")
    count = constants.evaluate(size)
    if isinstance(count, int):
        if count < 0 or count * types.size_of(element) >= 1 << 63:
            raise size.span.error(f"an array cannot have {count} elements")
        return types.array_of(element, count)
    if scope.parent is None:
        raise size.span.error("an array at file scope needs a constant size")
    scope.lengths.append(operators.assign(tree.Name(types.SIZE, span, length), size, size.span))
    return types.array_of(element, None, length)


def _function(scope: Scope, result: Type, node: ast.FuncDecl, span: Span) -> Type:
    if isinstance(result, (Array, types.Function)):
        raise span.error(f"a function cannot return {types.describe(result)}")
    result = types.unqualified(result)
    if node.args is None and scope.unit.target.c23:
        return types.Function(result, ())
    if node.args is None or isinstance(node.args.params[0], ast.ID):
        return types.Function(result, None)
    found = parameters(scope.nested(), node.args.params, span)
    variadic = isinstance(node.args.params[-1], ast.EllipsisParam)
    return types.Function(result, tuple(types.unqualified(item.type) for item in found), variadic)


def parameters(scope: Scope, nodes: list[ast.Node], span: Span) -> list[tree.Local]:
    """Declares the parameters in `scope`."""
    found = []
    for node in nodes:
        if isinstance(node, ast.EllipsisParam):
            continue
        place = node.coord or span
        type_ = declared_type(scope, node, place)
        match type_:
            case types.Void() if len(nodes) == 1 and not node.name:
                break
            case Array():
                qualifiers = getattr(node.type, "dim_quals", [])
                type_ = _qualify(Pointer(type_.element, type_.count), qualifiers)
            case types.Function():
                type_ = Pointer(type_)
        found.append(tree.Local(node.name or "", type_, place))
        if node.name:
            if node.name in scope.names:
                raise place.error(f"the parameter '{node.name}' is declared twice")
            scope.names[node.name] = found[-1]
    return found


def _specified(scope: Scope, node: ast.Node, span: Span) -> Type:
    match node:
        case ast.IdentifierType():
            return _named(scope, node.names, span)
        case ast.TypeOf():
            if isinstance(node.expr, ast.Typename):
                type_ = declared_type(scope, node.expr, span)
            else:
                type_ = scope.check(node.expr).type
            return type_ if node.op == "typeof" else types.unqualified(type_)
        case ast.BitIntType():
            size = -(-scope.integer(node.width) // 8)
            alignment = min(1 << (size - 1).bit_length(), 8 if scope.unit.target.x86_64 else 16)
            return Opaque("_BitInt", types.round_up(size, alignment), alignment)
        case ast.Typename():
            return declared_type(scope, node, span)
    # All the declarators of a declaration share this node, and it defines one type.
    defined = scope.unit.defined_types
    if node not in defined:
        define = _enum if isinstance(node, ast.Enum) else _record
        defined[node] = define(scope, node)
    return defined[node]


def _named(scope: Scope, names: list[str], span: Span) -> Type:
    key = " ".join(sorted(names))
    if key in _BASIC:
        return _BASIC[key]
    if key == "char":
        return literals.char_type(scope.unit.target)
    if key in ("double long", "__float80"):
        return literals.long_double(scope.unit.target)
    if key == "_Float64x":
        return replace(literals.long_double(scope.unit.target), spelling=key)
    if "_Complex" in names:
        part = _named(scope, [name for name in names if name != "_Complex"] or ["double"], span)
        if isinstance(part, types.Float):
            return types.complex_of(part)
        name = f"_Complex {types.describe(part)}"
        return Opaque(name, 2 * types.size_of(part), types.alignment_of(part))
    symbol = scope.find(key)
    if not isinstance(symbol, Type):
        raise span.error(f"'{' '.join(names)}' is not a type")
    return symbol


def declare_tag(scope: Scope, node: ast.Node) -> Record:
    """The struct or union of this name in this very scope, new if need be."""
    name, union = node.name or "", isinstance(node, ast.Union)
    type_ = scope.tags.get(name) if scope.parent else scope.find_tag(name)
    if type_ is None:
        unit = scope.unit
        type_ = Record(types.Tag(name, union, unit.find_tag, structural=unit.target.c23))
        if name:
            scope.tags[name] = type_
    return _of_kind(type_, node)


def _of_kind(type_: Type, node: ast.Node) -> Record:
    if not isinstance(type_, Record) or type_.tag.union != isinstance(node, ast.Union):
        raise node.coord.error(f"'{node.name}' is another kind of tag")
    return type_


def _record(scope: Scope, node: ast.Node) -> Type:
    if node.decls is None:
        if known := scope.find_tag(node.name):
            return _of_kind(known, node)
        # A prototype in a header may rely on a `struct name;` that was never parsed.
        return declare_tag(scope if scope.flow else scope.unit, node)
    record = declare_tag(scope, node)
    if record.tag.definition:
        if record.tag.structural:
            scope.unit.doubtful = True  # gcc checks that the definitions agree
            return record
        raise node.coord.error(f"{types.describe(record)} is defined twice")
    attributes = {attribute.name for attribute in node.attributes}
    members = []
    for item in node.decls:
        if isinstance(item, ast.StaticAssert):
            static_assert(scope, item)
        elif member := _member(scope, item, "packed" in attributes, item.coord or node.coord):
            members.append(member)
    names = [member.name for member in members if member.name]
    if len(set(names)) < len(names):
        raise node.coord.error(f"{types.describe(record)} has two members of one name")
    end = node.coord.last
    if "ms_struct" in attributes and any(member.width is not None for member in members):
        end.line.source.pass_over("the attribute ms_struct", end.start)
    record.tag.transparent = "transparent_union" in attributes
    record.tag.definition = types.lay_out(
        members,
        union=record.tag.union,
        aligned=_aligned(scope, node.attributes),
        limit=end.line.source.packing(end.start),
        padding_aligns=not scope.unit.target.x86_64,
    )
    check_extent(record, node.coord)
    if record.layout.size >= 1 << 63:
        raise node.coord.error(f"{types.describe(record)} is too large")
    return record


def _member(scope: Scope, node: ast.Decl, packed: bool, span: Span) -> types.Member | None:
    type_ = declared_type(scope, node, span)
    width = None
    if node.bitsize is not None:
        width = scope.integer(node.bitsize)
        if not isinstance(type_, (Integer, Opaque)) or not 0 <= width <= 8 * type_.size:
            raise span.error(f"a bit-field of {types.describe(type_)} cannot have {width} bits")
        if type_.size > 8:
            type_ = Opaque("a bit-field of a 128-bit type", type_.size, type_.size)
    elif not node.name and (not isinstance(node.type, (ast.Struct, ast.Union)) or node.type.name):
        return None
    if types.is_variable(type_):
        raise span.unsupported("a variable-length array in a struct")
    if not isinstance(type_, Array):
        operators.require_complete(type_, span)
    packed = packed or "packed" in attributes_of(node)
    return types.Member(node.name or "", type_, width, packed, alignment(scope, node))


def static_assert(scope: Scope, node: ast.StaticAssert) -> None:
    if not scope.integer(node.cond):
        raise node.coord.error("static assertion failed")


def _enum(scope: Scope, node: ast.Enum) -> Type:
    """It and its constants get the types that gcc picks for them."""
    given = node.underlying_type
    fixed = types.unqualified(declared_type(scope, given, node.coord)) if given else None
    if fixed is not None and not isinstance(fixed, Integer):
        raise node.coord.error(f"an enum cannot have the type {types.describe(fixed)}")
    if node.values is None:
        if fixed and node.name:
            scope.tags.setdefault(node.name, fixed)
        return scope.find_tag(node.name) or types.UNSIGNED
    earlier = scope.tags.get(node.name)
    if scope.unit.target.c23 and isinstance(earlier, Integer) and earlier.enumerators:
        scope.unit.doubtful = True  # gcc checks that the definitions agree
        return earlier
    numbers = _declare_constants(scope, node, fixed)
    values = [int(number.value) for number in numbers]
    type_ = fixed or _chosen_type(scope, node, min(values), max(values))
    wide = [number for number in numbers if number.type is not types.INT]
    # Since gcc 13, one constant that is no int gives all of them the type of the enum.
    for number in numbers if wide and scope.unit.target.gcc >= 13 else wide:
        number.type = type_
    names = (item.name for item in node.values.enumerators)
    type_ = replace(type_, enumerators=tuple(zip(names, values, strict=True)))
    if node.name:
        scope.tags[node.name] = type_
    return type_


def _declare_constants(scope: Scope, node: ast.Enum, fixed: Integer | None) -> list[tree.Number]:
    numbers = []
    value = -1
    for item in node.values.enumerators:
        value = scope.integer(item.value) if item.value else value + 1
        if item.name in scope.names:
            raise item.coord.error(f"'{item.name}' is declared twice")
        fitting = (t for t in (types.INT, types.UNSIGNED, types.LONG) if t.wrap(value) == value)
        numbers.append(tree.Number(fixed or next(fitting, types.SIZE), item.coord, value))
        scope.names[item.name] = numbers[-1]
    return numbers


def _chosen_type(scope: Scope, node: ast.Enum, low: int, high: int) -> Integer:
    attributes = {attribute.name: attribute for attribute in node.attributes}
    for size in (1, 2, 4, 8) if "packed" in attributes or scope.unit.target.short_enums else (4, 8):
        type_ = types.INTEGERS[size, low < 0]
        if (type_.wrap(low), type_.wrap(high)) == (low, high):
            break
    if "mode" in attributes:
        resized = _with_mode(type_, attributes["mode"])
        return resized if isinstance(resized, Integer) else type_
    return type_
