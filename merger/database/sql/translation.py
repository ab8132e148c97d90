"""Path conditions as SQL: truth values, integers and floats. `texts.py` has the rest."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import cache

from merger.database.sql.pieces import Column, Sql, Untranslatable, chained, made, only_if
from merger.database.sql.texts import TextTranslator
from merger.database.symbols import FLAG, KINDS, Apply, Cell, Kind
from merger.terms.floats import to_python
from merger.terms.term import BOOL, FLOAT, INT, Term

_LONGEST = 40_000
"""In characters. SQL repeats an operand that a term shares, so its text can grow exponentially."""
_STORAGE = {"int": "integer", "float": "real", "text": "text", "other": "blob"}
_TO_EVEN = "6755399441055744"
"""1.5 times 2 to the 52nd. Adding it rounds a double to an integer, with ties to even."""
_COMPARISONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=", "ne": "<>"}
_ARITHMETIC = {"float_add": "+", "float_sub": "-", "float_mul": "*"}
_FLOAT_TESTS = {"float_same": "=", "float_less": "<", "float_at_most": "<="}


class Translator(TextTranslator):
    """`parses` says whether the database can read an expression, which may be nested too deep."""

    def __init__(
        self, columns: list[Column], is_sqlite: bool, is_utf8: bool, parses: Callable[[str], bool]
    ) -> None:
        super().__init__(columns, is_sqlite, is_utf8)
        self._parses = parses
        self._unknown = Sql("NULL" if is_sqlite else "NULL::boolean", False)
        self._known: dict[Term, Sql] = {}
        self.condition = cache(self._condition)

    def _condition(self, term: Term) -> Sql | None:
        """SQL that is true wherever `term` is, and only there if it is sure. None says nothing.
        It may be used only together with the tests of its columns' kinds."""
        found = self.sql(term)
        if found.text == self._unknown.text or not self._parses(found.text):
            return None
        return found if found.sure else Sql(f"COALESCE({found.text}, {self._truth(True)})", False)

    def sql(self, term: Term) -> Sql:
        if term not in self._known:
            try:
                found = self._translated(term)
                if len(found.text) > _LONGEST:
                    raise Untranslatable
            except Untranslatable:
                if term.sort != BOOL:
                    raise
                found = self._unknown
            self._known[term] = found
        return self._known[term]

    def _truth(self, holds: bool) -> str:
        return str(int(holds)) if self.is_sqlite else str(holds).upper()

    def _translated(self, term: Term) -> Sql:
        if term.is_constant:
            return self._constant(term)
        match term.value:
            case Cell(column, view):
                return self._cell(self.columns[column], view)
            case Apply("compare", (name, a, b)):
                return made(f"({{}} {_COMPARISONS[name]} {{}})", self._ordered(a), self._ordered(b))
            case Apply("is_nan", (a,)):
                return made("({} = 'NaN')", self._ordered(a))
            case Apply("round", (x, digits)):
                return self._decimals(x, digits.value)
            case Apply(name, args) as applied:
                try:
                    return self.applied(applied)
                except Untranslatable:
                    return self._in_python(name, *args)
        if term.op == "ite":
            test, then, otherwise = map(self.sql, term.args)
            template = "CASE WHEN {} THEN {} ELSE {} END"
            if not test.sure:
                yes, no = self._truth(True), self._truth(False)
                template = f"CASE {{}} WHEN {yes} THEN {{}} WHEN {no} THEN {{}} END"
            return made(template, test, then, otherwise, bits=max(then.bits, otherwise.bits))
        if term.sort == BOOL:
            return self._test(term)
        return self._real(term) if term.sort == FLOAT else self._whole(term)

    def _in_python(self, name: str, *args: object) -> Sql:
        """SQLite runs in this process, and so can call Python's own function."""
        if not self.is_sqlite:
            raise Untranslatable
        parts = [self._argument(each) for each in (name, *args)]
        return made(f"python({', '.join(['{}'] * len(parts))})", *parts, sure=False)

    def _argument(self, thing: object) -> Sql:
        if not isinstance(thing, Term) or thing.sort not in (INT, FLOAT):
            return self.text(thing)
        if thing.sort == INT:
            return self.integer(thing)
        if thing.is_constant or isinstance(thing.value, Cell):
            return self.sql(thing)
        return only_if("{0} <> 0", self.sql(thing))  # SQL's arithmetic can lose a zero's sign

    def _constant(self, term: Term) -> Sql:
        if term.sort == FLOAT:
            if math.isnan(number := to_python(term.low)):
                raise Untranslatable
            return self._float(number)
        if term.sort != INT:
            return Sql(self._truth(bool(term.low)))
        bits = term.low.bit_length()
        if bits > (63 if self.is_sqlite else 4096) and term.low != -(1 << 63):
            raise Untranslatable
        cast = "bigint" if bits <= 63 else "numeric"
        return Sql(self.values.bind(term.low, cast), bits=min(bits, 63) if self.is_sqlite else bits)

    def _cell(self, column: Column, view: str) -> Sql:
        if view in ("raw", "kind"):
            raise Untranslatable
        if self.is_sqlite:  # a plus takes the column's affinity away
            is_plain = column.regular and view in column.declared
            return Sql(column.sql if is_plain else f"+{column.sql}")
        if column.regular:
            return Sql(column.sql, bits=column.bits)
        if view == "text":  # as the driver gets it
            return Sql(f"concat({column.sql})")
        return Sql(f"NULLIF(concat({column.sql}), '')::float8")

    def _has_kind(self, column: Column, kind: Kind) -> Sql:
        name = column.sql
        if not (self.is_sqlite or column.regular):  # a record of NULLs `IS NULL` too
            return Sql(f"({name} IS {'NOT ' if kind == 'null' else ''}DISTINCT FROM NULL)")
        if kind == "null" or not self.is_sqlite:
            return Sql(f"({name} IS {'' if kind == 'null' else 'NOT '}NULL)")
        if "bool" in column.kinds and kind in ("bool", "int"):
            among = "IN" if kind == "bool" else "NOT IN"
            return Sql(f"(typeof({name}) = 'integer' AND {name} {among} (0, 1))")
        return Sql(f"(typeof({name}) = '{_STORAGE[kind]}')")

    def _ordered(self, thing: object) -> Sql:
        """An integer, a decimal, a date or a time."""
        if self.is_sqlite:
            raise Untranslatable
        if not isinstance(thing, Term):
            return Sql(self.values.bind(thing))
        if isinstance(thing.value, Cell) and thing.value.view == "raw":
            return Sql(self.columns[thing.value.column].sql)
        return self.sql(thing)

    # Truth values

    def _test(self, term: Term) -> Sql:
        match term.op, term.args:
            case "not", (inner,):
                if (found := self.sql(inner)) is self._unknown:
                    return found
                is_flag = inner.op == "equal" and inner.args[0].sort == FLAG
                return self.sql(inner.args[0]) if is_flag else made("(NOT {})", found)
            case "and" | "or", _:
                parts = [self.sql(part) for part in flattened(term, term.op)]
                text = chained(term.op.upper(), [part.text for part in parts])
                return Sql(text, all(part.sure for part in parts))
            case "equal", (a, b) if isinstance(a.value, Cell) and a.value.view == "kind":
                return self._has_kind(self.columns[a.value.column], KINDS[b.low])
            case "equal", (a, b) if a.sort == FLAG and b.is_constant and not b.low:
                return made("(NOT {})", self.sql(a))
            case "equal", (a, b) if a.sort == BOOL:
                return made("({} = {})", self.sql(a), self.sql(b))
            case "equal" | "int_less", (a, b) if a.sort == INT:
                return self._comparison(a, b, term.op == "equal")
            case "mixed_less" | "mixed_same", (a, b):
                x, y = (self.sql(z) if z.sort == FLOAT else self._as_float(z) for z in (a, b))
                return self._float_test("<" if term.op == "mixed_less" else "=", x, y)
            case name, (a, b) if name in _FLOAT_TESTS:
                return self._float_test(_FLOAT_TESTS[name], self.sql(a), self.sql(b))
            case "is_nan", (x,):
                return made("({0} <> {0})" if self.is_sqlite else "({} = 'NaN')", self.sql(x))
            case "is_infinite", (x,):
                return made("(abs({}) = {})", self.sql(x), self._float(math.inf))
            case "is_negative", (x,):
                return made("({} < 0)", only_if("{0} <> 0", self.sql(x)))
        raise Untranslatable

    def _comparison(self, a: Term, b: Term, is_equality: bool) -> Sql:
        x = self.integer(a)
        if b.is_constant and abs(b.low) > 1 << x.bits:
            return made("({0} = {0})" if b.low > 0 and not is_equality else "({0} <> {0})", x)
        return made("({} = {})" if is_equality else "({} < {})", x, self.integer(b))

    def _float_test(self, sign: str, x: Sql, y: Sql) -> Sql:
        """PostgreSQL's NaN equals itself and lies above every number. SQLite's is NULL."""
        unless = "" if self.is_sqlite else " AND {1} <> 'NaN'"
        return made(f"({{0}} {sign} {{1}}{unless})", x, y)

    # Integers

    def _widened(self, number: Sql, bits: int) -> Sql:
        """So that PostgreSQL computes a result of so many bits without overflow."""
        if bits > 4096:
            raise Untranslatable
        if self.is_sqlite:
            return number
        return made("({})::bigint" if bits < 63 else "({})::numeric", number, bits=number.bits)

    def _result(self, template: str, bits: int, a: Sql, *rest: Sql) -> Sql:
        counted = bits + (self.is_sqlite and bits == 63)  # 2 to the 63rd does not fit
        return made(template, self._widened(a, bits), *rest, bits=counted)

    def _whole(self, term: Term) -> Sql:
        match term.op, term.args:
            case "int_add", (a, b):
                x, y = self.sql(a), self.sql(b)
                return self._result("({} + {})", max(x.bits, y.bits) + 1, x, y)
            case "int_mul", (a, b):
                x, y = self.sql(a), self.sql(b)
                return self._result("({} * {})", x.bits + y.bits, x, y)
            case "int_mod" | "int_floordiv", (a, b):
                return self._division(a, b, term.op == "int_mod")
            case "int_abs", (a,):
                template = "max({0}, 0 - {0})" if self.is_sqlite else "abs({})"
                return self._result(template, self.sql(a).bits, self.integer(a))
            case "int_and" | "int_or" | "int_xor", (a, b):
                templates = {"int_and": "({0} & {1})", "int_or": "({0} | {1})"}
                template = templates.get(term.op, "(({0} | {1}) & ~({0} & {1}))")
                return made(template, self._word(a), self._word(b))
            case "bounded", (a, high):
                x, most = self.integer(a), self.sql(high)
                template = "CASE WHEN {0} BETWEEN 0 AND {1} THEN {0} ELSE 0 * {0} END"
                return made(template, x, most, bits=most.bits)
            case "truncate" | "floor" | "ceil" | "round_even", (a,):
                return self._rounded(term.op, self.sql(a))
        raise Untranslatable

    def _word(self, term: Term) -> Sql:
        x = self.integer(term)
        if self.is_sqlite:
            return x
        fits = "{0} BETWEEN -9223372036854775807 AND 9223372036854775807"
        return made("({})::bigint", x if x.bits < 63 else only_if(fits, x))

    def _division(self, a: Term, b: Term, is_rest: bool) -> Sql:
        """SQL rounds towards zero, and Python down."""
        x, y = self.integer(a), self.integer(b)
        if b.low <= 0 <= b.high:
            y = made("NULLIF({}, 0)", y, sure=False, bits=y.bits)
        if is_rest and y.bits < 62:
            return made("(({0} % {1} + {1}) % {1})", self._widened(x, x.bits), y, bits=y.bits)
        behind = "({0} % {1} <> 0 AND ({0} < 0) <> ({1} < 0))" if b.low <= 0 else "({0} % {1} < 0)"
        behind += "" if self.is_sqlite else "::integer"
        if is_rest:
            wide = self._widened(x, max(x.bits, y.bits))
            return made(f"({{0}} % {{1}} + {{1}} * {behind})", wide, y, bits=y.bits)
        quotient = "{0} / {1}" if self.is_sqlite else "div({0}, {1})"
        found = made(f"({quotient} - {behind})", self._widened(x, x.bits), y, bits=x.bits)
        return found._replace(bits=x.bits + (self.is_sqlite and b.low < 0))

    def _rounded(self, how: str, x: Sql) -> Sql:
        x = only_if("abs({0}) < 2e15", x)
        if how == "round_even":
            x, how = made(f"({{}} + {_TO_EVEN} - {_TO_EVEN})", x), "truncate"
        if not self.is_sqlite:
            return made(f"{how.removesuffix('ate')}({{}})::bigint", x, bits=52)
        whole = "CAST({0} AS INTEGER)"
        steps = {"truncate": "", "floor": f" - ({{0}} < {whole})", "ceil": f" + ({{0}} > {whole})"}
        return made(f"({whole}{steps[how]})", x, bits=52)

    # Floats

    def _float(self, number: float) -> Sql:
        return Sql(self.values.bind(number, "float8"))

    def _as_float(self, term: Term, exactly: bool = True) -> Sql:
        x, bits = self.integer(term), 53 if exactly else 63
        if x.bits > bits:
            x = only_if(f"{{0}} BETWEEN -{1 << bits} AND {1 << bits}", x)
        return made("CAST({} AS DOUBLE PRECISION)", x)

    def _moderate(self, term: Term) -> Sql:
        """PostgreSQL raises an error for a result that overflows or underflows."""
        x = self.sql(term)
        if self.is_sqlite or term.op == "from_int":
            return x
        if term.is_constant and (not (size := abs(to_python(term.low))) or 1e-150 < size < 1e150):
            return x
        return only_if("abs({0}) BETWEEN 1e-150 AND 1e150 OR {0} = 0", x)

    def _real(self, term: Term) -> Sql:
        sure = not self.is_sqlite
        match term.op, term.args:
            case name, (x, y) if name in _ARITHMETIC:
                template = f"({{}} {_ARITHMETIC[name]} {{}})"
                return made(template, self._moderate(x), self._moderate(y), sure=sure)
            case "float_div", (x, y):
                return made(
                    "({} / NULLIF({}, 0))", self._moderate(x), self._moderate(y), sure=False
                )
            case "float_mod" | "float_floordiv", (x, y):
                return self._in_python(term.op.removeprefix("float_"), x, y)
            case "true_divide", (a, b):
                return made("({} / NULLIF({}, 0))", *map(self._as_float, (a, b)), sure=False)
            case "float_neg" | "float_abs", (x,):
                return made("(- {})" if term.op == "float_neg" else "abs({})", self.sql(x))
            case "float_sqrt", (x,):
                return made("sqrt({})", only_if("{0} >= 0", self.sql(x)))
            case "from_int", (a,):
                return self._as_float(a, exactly=False)
        raise Untranslatable

    def _decimals(self, x: Term, digits: int) -> Sql:
        """`round(x, digits)`. Away from a tie, the error of scaling cannot change the result."""
        if digits > 12:
            raise Untranslatable
        scale = self._float(10.0**digits)
        scaled = made("({} * {})", self._moderate(x), scale)
        nearest = f"({{0}} + {_TO_EVEN} - {_TO_EVEN})"
        clear = f"abs({{0}}) < 1e12 AND abs({{0}} - {nearest}) < 0.4995"
        return made(f"CASE WHEN {clear} THEN {nearest} / {{1}} END", scaled, scale, sure=False)


def flattened(term: Term, operator: str) -> Iterator[Term]:
    pending = [term]
    while pending:
        term = pending.pop()
        if term.op == operator:
            pending += reversed(term.args)
        else:
            yield term
