"""Turns terms into z3's. Integers and doubles come as `relaxation` and `narrowing` leave them."""

from __future__ import annotations

from merger.solver.libz3 import Context, Handle, array
from merger.terms import arrays
from merger.terms import operators as op
from merger.terms.term import BOOL, FLOAT, INDEX_BITS, INT, Term, constant, leaves

_CALLS = {
    **{name: f"mk_{name}" for name in ("not", "ite", "concat", "store", "select")},
    **{
        name: f"mk_bv{name}"
        for name in (
            *("ult", "slt", "add", "sub", "mul", "udiv", "urem", "sdiv", "srem"),
            *("xor", "shl", "lshr", "ashr"),
        )
    },
    "equal": "mk_eq",
    "bitand": "mk_bvand",
    "bitor": "mk_bvor",
    "int_less": "mk_lt",
    "int_floordiv": "mk_div",  # these two agree with Python only for a positive divisor
    "int_mod": "mk_mod",
    "float_neg": "mk_fpa_neg",
    "float_abs": "mk_fpa_abs",
    "float_same": "mk_fpa_eq",
    "float_less": "mk_fpa_lt",
    "float_at_most": "mk_fpa_leq",
    **{name: f"mk_fpa_{name}" for name in ("is_nan", "is_infinite", "is_negative")},
}
_ON_LISTS = {"and": "mk_and", "or": "mk_or", "int_add": "mk_add", "int_mul": "mk_mul"}
_ROUNDING = {
    **{f"float_{name}": f"mk_fpa_{name}" for name in ("add", "sub", "mul", "div", "sqrt", "fma")},
    "integral": "mk_fpa_round_to_integral",
}
"""The term's value, if any, names the rounding mode."""

_DIGITS = 600
"""Python refuses to convert long numbers to and from decimal in one piece."""
_PIECE = 10**_DIGITS


def _decimal(n: int) -> str:
    sign, n, pieces = "-" * (n < 0), abs(n), []
    while n >= _PIECE:
        n, piece = divmod(n, _PIECE)
        pieces.append(f"{piece:0{_DIGITS}}")
    return "".join([sign, str(n), *reversed(pieces)])


def _parsed(text: bytes) -> int:
    n, digits = 0, text.lstrip(b"-")
    for start in range(0, len(digits), _DIGITS):
        piece = digits[start : start + _DIGITS]
        n = n * 10 ** len(piece) + int(piece)
    return -n if text.startswith(b"-") else n


class Translation:
    def __init__(self) -> None:
        self.z3 = Context()
        self.known: dict[Term, Handle] = {}
        self.with_arrays: set[Term] = set()
        self._sorts: dict[int, Handle] = {}

    def translate(self, term: Term) -> Handle:
        known = self.known.get(term)
        if known is None:
            known = self.known[term] = self.z3.keep(self._build(term))
        return known

    def value(self, model: Handle, symbol: Term) -> int:
        result = (Handle * 1)()
        self.z3.model_eval(model, self.known[symbol], True, result)
        if symbol.sort == BOOL:
            return int(self.z3.get_bool_value(result[0]) > 0)
        text = self.z3.get_numeral_string(result[0])
        return int(text) if 0 < len(text) < _DIGITS else _parsed(text)

    def _sort(self, sort: int) -> Handle:
        if sort not in self._sorts:
            z3 = self.z3
            if sort < 0:
                made = z3.mk_array_sort(self._sort(INDEX_BITS), self._sort(-sort))
            elif sort >= INT:
                made = z3.mk_int_sort() if sort == INT else z3.mk_fpa_sort_double()
            else:
                made = z3.mk_bv_sort(sort) if sort else z3.mk_bool_sort()
            self._sorts[sort] = z3.keep(made)
        return self._sorts[sort]

    def _build(self, term: Term) -> Handle:
        parts = term.args
        if term.op == "select" and parts[0].op == "table":
            return self._same(term, arrays.look_up(parts[0].value, parts[1]))
        if term.op == "numeral":
            return self._same(term, parts[0])
        if term.op in ("mul", "udiv", "urem") and (narrow := _narrowed(term)) is not None:
            return self._same(term, narrow)
        args = []
        for part in parts:
            args.append(self.translate(part))
        if term.sort < 0 or not self.with_arrays.isdisjoint(parts):
            self.with_arrays.add(term)
        z3, made = self.z3, Handle()
        match term.op:
            case name if name in _CALLS:
                made = getattr(z3, _CALLS[name])(*args)
            case name if name in _ON_LISTS:
                made = getattr(z3, _ON_LISTS[name])(2, array(args))
            case "constant" if term.sort == BOOL:
                made = z3.mk_true() if term.low else z3.mk_false()
            case "constant" if term.sort == FLOAT:
                bits = self.translate(constant(term.low, 64))
                made = z3.mk_fpa_to_fp_bv(bits, self._sort(FLOAT))
            case "constant":
                made = z3.mk_numeral(_decimal(term.low).encode(), self._sort(term.sort))
            case "symbol":
                made = z3.mk_fresh_const(b"s", self._sort(term.sort))
            case "zext":
                made = z3.mk_zero_ext(term.sort - parts[0].sort, args[0])
            case "sext":
                made = z3.mk_sign_ext(term.sort - parts[0].sort, args[0])
            case "extract":
                made = z3.mk_extract(term.value + term.sort - 1, term.value, args[0])
            case "filled":
                made = z3.mk_const_array(self._sort(INDEX_BITS), args[0])
            case "table":
                made = self._table(term.value)
            case "blend":
                made = self._blend(*args)
            case "apply":
                made = self._apply(term.value, args)
            case "from_bits":
                made = z3.mk_fpa_to_fp_bv(args[0], self._sort(FLOAT))
            case "from_signed":
                made = z3.mk_fpa_to_fp_signed(self._mode("rne"), args[0], self._sort(FLOAT))
            case "to_signed":
                made = z3.mk_fpa_to_sbv(self._mode(term.value), args[0], term.sort)
            case name:
                made = getattr(z3, _ROUNDING[name])(self._mode(term.value or "rne"), *args)
        return made

    def _same(self, term: Term, other: Term) -> Handle:
        translated = self.translate(other)
        for symbol in leaves(term, "symbol"):  # `other` may lack some that a model needs
            self.translate(symbol)
        if other in self.with_arrays:
            self.with_arrays.add(term)
        return translated

    def _mode(self, name: str) -> Handle:
        return self.z3.keep(getattr(self.z3, f"mk_fpa_{name}")())

    def _table(self, data: bytes) -> Handle:
        table = arrays.filled(constant(0, 8))
        for index, byte in enumerate(data):
            if byte:
                table = arrays.store(table, constant(index, INDEX_BITS), constant(byte, 8))
        return self.translate(table)

    def _blend(
        self, old: Handle, start: Handle, count: Handle, source: Handle, source_start: Handle
    ) -> Handle:
        z3, keep = self.z3, self.z3.keep
        index = keep(z3.mk_const(z3.mk_string_symbol(b"index"), self._sort(INDEX_BITS)))
        within = keep(z3.mk_bvsub(index, start))
        there = keep(z3.mk_bvadd(within, source_start))
        copied = keep(z3.mk_select(source, there))
        inside = keep(z3.mk_bvult(within, count))
        kept = keep(z3.mk_select(old, index))
        element = keep(z3.mk_ite(inside, copied, kept))
        return keep(z3.mk_lambda_const(1, array([index]), element))

    def _apply(self, name: str, args: list[Handle]) -> Handle:
        """An uninterpreted function over the integers."""
        z3, sort, count = self.z3, self._sort(INT), len(args)
        label = z3.mk_string_symbol(name.encode())
        function = z3.keep(z3.mk_func_decl(label, count, array([sort] * count), sort))
        return z3.keep(z3.mk_app(function, count, array(args)))


def _narrowed(term: Term) -> Term | None:
    """The same value from a smaller circuit, if the operands' high bits are known to be clear."""
    a, b = term.args
    if term.op != "mul" and not b.low:
        return None
    bits = (a.high * b.high if term.op == "mul" else a.high | b.high).bit_length()
    if not 0 < bits < term.sort:
        return None
    narrow = getattr(op, term.op)(op.extract(a, 0, bits), op.extract(b, 0, bits))
    return op.zext(narrow, term.sort)
