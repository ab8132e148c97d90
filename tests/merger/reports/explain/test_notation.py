import pytest

from merger.engine.cells import Cell
from merger.engine.merging.projection import named
from merger.reports.explain.c import notation
from merger.reports.explain.notation import Printer
from merger.terms import operators as op
from merger.terms.term import BOOL, Term, constant, symbol


def cell(name, bits=32, signed=False):
    return named(Cell(name, constant(0, bits), signed=signed))


def written(*terms):
    return Printer(notation({1: "a"}.get)).conjunction(terms)


def n(value, bits=32):
    return constant(value, bits)


x, y, u, c = cell("x", signed=True), cell("y", signed=True), cell("u"), cell("c", 8, signed=True)
tag, offset = cell("object(p)", 64), cell("offset(p)", 64)


@pytest.mark.parametrize(
    ("term", "text"),
    [
        (op.equal(x, n(-1)), "x == -1"),
        (op.equal(u, n(-1)), "u == 4294967295"),
        (op.equal(c, n(121, 8)), "c == 'y'"),
        (op.sle(x, n(8)), "x <= 8"),
        (op.slt(n(-3), x), "x > -3"),
        (op.ult(x, n(8)), "(unsigned int)x < 8"),
        (op.slt(u, n(0)), "(int)u < 0"),
        (op.slt(op.sext(c, 32), x), "c < x"),
        (op.ult(op.sext(x, 64), n(8, 64)), "(unsigned long)x < 8"),
        (op.slt(op.zext(c, 32), n(200)), "(unsigned char)c < 200"),
        (op.unequal(op.sub(x, n(48)), y), "x - 48 != y"),
        (op.equal(op.sub(x, op.sub(y, u)), n(1)), "x - (y - u) == 1"),
        (op.equal(op.mul(op.add(x, y), y), n(6)), "(x + y) * y == 6"),
        (op.equal(op.bitand(u, n(6)), n(2)), "(u & 6) == 2"),
        (op.equal(op.add(op.sext(x, 64), op.sext(y, 64)), n(1, 64)), "(long)x + (long)y == 1"),
        (op.between(x, -2, 5), "x >= -2 && x <= 5"),
        (op.not_(op.between(c, 48, 57)), "c < '0' || c > '9'"),
        (op.between(u, -2, 5), "u + 2 <= 7"),
        (
            op.and_(op.or_(op.slt(x, y), op.nonzero(u)), op.nonzero(y)),
            "(x < y || u != 0) && y != 0",
        ),
        (op.nonzero(symbol(("rand", "a:b.c:7", (1, 2)), 31)), "rand@7 != 0"),
        (op.nonzero(symbol(("stdin", "b.c:7", (1, 2), 3), 8)), "stdin@7[3] != 0"),
        (Term("is_new", BOOL, (x, y), None), "is_new(x, y)"),
    ],
)
def test_terms(term, text):
    assert written(term) == text


@pytest.mark.parametrize(
    ("name", "distance", "text"),
    [
        (1, 0, "p == &a"),
        (1, 4, "p == (char *)&a + 4"),
        (1, -4, "p == (char *)&a - 4"),
        (0, 0, "p == NULL"),
    ],
)
def test_pointers(name, distance, text):
    assert written(op.equal(offset, n(distance, 64)), op.equal(tag, n(name, 64))) == text


def test_two_pointers_with_one_name_are_not_mixed_up():
    other = cell("object(p)", 64)
    parts = op.equal(tag, n(1, 64)), op.equal(other, n(0, 64)), op.equal(offset, n(4, 64))
    assert written(*parts) == "object(p) == &a && object(p)\u2032 == NULL && offset(p) == 4"


def test_an_exponential_and_deep_term_is_abridged():
    term = x
    for _ in range(5000):
        term = op.mul(term, op.xor(term, y))
    text = written(op.nonzero(term))
    assert "…" in text
    assert len(text) <= 100


def test_a_long_conjunction_says_how_much_is_left_out():
    text = written(op.all_of(op.nonzero(cell(f"v{index}")) for index in range(3000)))
    assert text.startswith("v0 != 0 && v1 != 0")
    assert text.endswith(f"… {3000 - text.count('!=')} more")
