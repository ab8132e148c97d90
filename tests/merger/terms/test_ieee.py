"""IEEE operations: the evaluator against the machine, the circuits against the evaluator, and the
solver on queries with known answers."""

import ctypes
import math
import random
import subprocess
from fractions import Fraction
from functools import partial

import pytest

from merger.solver.arithmetic.circuits import circuit
from merger.solver.arithmetic.landmarks import Stage, landmarks
from merger.solver.backend import NoModel
from merger.solver.solver import Solver
from merger.terms import floats
from merger.terms import operators as op
from merger.terms.evaluate import Evaluator
from merger.terms.ieee import FORMATS, first_key
from merger.terms.term import constant, symbol

TYPES = {32: ("float", "f"), 64: ("double", ""), 80: ("long double", "l")}
MODES = "trunc", "floor", "ceil", "rint", "round"
TRIALS = 70


def sample(rng, bits):
    """Bits that favour the edges: of the range, of the integer types, and of rounding."""
    form = FORMATS[bits]
    top = (1 << form.exponent) - 1
    near = rng.choice([0, 0, 0, 7, 15, 16, 23, 31, 32, 52, 63, 64, 127, -126, -149, -1022, -1074])
    usual = min(top, max(0, form.bias + near + rng.randint(-2, 2)))
    exponent = rng.choice([0, 1, top, top - 1, rng.randint(0, top), *[usual] * 7])
    ones, cut = (1 << form.fraction) - 1, rng.randint(0, form.fraction)
    noise = rng.getrandbits(form.fraction)
    fraction = rng.choice([0, 0, ones, noise, noise >> cut << cut, noise >> cut, form.quiet])
    return form.join(rng.random() < 0.4, exponent << form.fraction | fraction)


def integer(rng, bits):
    size = rng.randint(0, bits)
    return rng.choice([1, -1]) * rng.choice([rng.getrandbits(size), 1 << size]) % (1 << bits)


def operations(bits):
    """Each has a term, the same in C, and the C types of its result and its second operand."""
    kind, suffix = TYPES[bits]
    x, y, n = symbol("x", bits), symbol("y", bits), partial(symbol, "y")
    for name, operator in ("add", "+"), ("sub", "-"), ("mul", "*"), ("div", "/"):
        yield getattr(floats, name)(x, y), f"x {operator} y", kind, kind
    for build, operator in (floats.same, "=="), (floats.less, "<"), (floats.at_most, "<="):
        yield build(x, y), f"x {operator} y", "int", kind
    for name, call in ("neg", "-"), ("absolute", f"fabs{suffix}"), ("sqrt", f"sqrt{suffix}"):
        yield getattr(floats, name)(x), f"{call}(x)", kind, kind
    yield floats.is_nan(x), "x != x", "int", kind
    yield floats.is_infinite(x), "x == INFINITY || x == -INFINITY", "int", kind
    for mode in MODES:
        yield floats.integral(mode, x), f"{mode}{suffix}(x)", kind, kind
    yield floats.fmod(x, y), f"fmod{suffix}(x, y)", kind, kind
    yield floats.scale(x, n(32)), f"ldexp{suffix}(x, y)", kind, "int"
    for other in TYPES.keys() - {bits}:
        yield floats.convert(x, other), "x", TYPES[other][0], kind
    for width, name in (32, "int"), (64, "long"):
        yield floats.to_int(x, width), "x", name, kind
    for width, name in (32, "int"), (64, "long"), (128, "__int128"):
        yield floats.from_int(n(width), bits), "y", kind, name
        yield floats.from_int(op.zext(n(width), width + 1), bits), "y", kind, f"unsigned {name}"


def models(term, bits, second):
    rng, form = random.Random(f"{term}{bits}"), FORMATS[bits]
    for _ in range(TRIALS):
        x = sample(rng, bits)
        if "int" in second or second.endswith("long"):
            width = 128 if "128" in second else 32 if "int" in second else 64
            yield {symbol("x", bits): x, symbol("y", width): integer(rng, width)}
            continue
        close = form.join(rng.random() < 0.5, form.magnitude(x) ^ rng.getrandbits(3))
        y = rng.choice([sample(rng, bits), sample(rng, bits), close])
        if bits == 80 and rng.random() < 0.1 and term.op not in ("float_integral", "float_scale"):
            x ^= 1 << 63  # an encoding that no operation gives
        yield {symbol("x", bits): x, symbol("y", bits): y}


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ieee")
    functions = [
        f"void f{bits}_{index}({result} *r, {TYPES[bits][0]} *a, {second} *b)"
        f"{{ {TYPES[bits][0]} x = *a; {second} y = *b; *r = {text}; }}\n"
        for bits in TYPES
        for index, (_, text, result, second) in enumerate(operations(bits))
    ]
    (folder / "f.c").write_text("#include <math.h>\n" + "".join(functions))
    subprocess.run(["gcc", "-shared", "-fPIC", "f.c", "-o", "f.so", "-lm"], cwd=folder, check=True)
    return ctypes.CDLL(str(folder / "f.so"))


@pytest.mark.parametrize("bits", TYPES)
def test_values_are_the_machines(machine, bits):
    for index, (term, text, _, second) in enumerate(operations(bits)):
        for model in models(term, bits, second):
            x, y = model.values()
            cells = [ctypes.create_string_buffer(n.to_bytes(16, "little")) for n in (0, x, y)]
            machine[f"f{bits}_{index}"](*cells)
            expected = int.from_bytes(cells[0].raw, "little") % (1 << (term.sort or 1))
            allowed = [model]
            if term.op in ("float_add", "float_mul", "float_fmod"):  # either NaN may be passed on
                nans = all(FORMATS[bits].rank(n) > FORMATS[bits].infinity for n in (x, y))
                allowed += [dict(zip(model, (y, x), strict=True))] * nans
            assert expected in [Evaluator(each).value(term) for each in allowed], (text, x, y)


@pytest.mark.parametrize("bits", TYPES)
def test_circuits_give_the_same(bits):
    for term, text, _, second in operations(bits):
        built = circuit(term, term.args, partial(symbol, "free"), rough=False)
        for model in models(term, bits, second):
            expected = Evaluator(model).value(term)
            if term.op == "float_fmod":
                form = FORMATS[bits]
                model[symbol("free", form.exponent + form.fraction)] = form.magnitude(expected)
            assert Evaluator(model).value(built) == expected, (text, *model.values())


@pytest.mark.parametrize("radix", [2, 10])
def test_first_key_is_the_first(radix):
    rng, form = random.Random(radix), FORMATS[80]

    def value(key):
        return form.number(floats.numeral(constant(key, 28), radix, 80).low)

    for _ in range(200):
        x = Fraction(rng.choice([1, 999, 1000, 4095, rng.randint(1, 9999)]), 2 ** rng.randint(0, 9))
        first, beyond = first_key(x, radix, 28), first_key(x, radix, 28, beyond=True)
        assert value(first - 1) < x <= value(first)
        assert value(beyond - 1) <= x < value(beyond)


X, Y, N = symbol("x", 64), symbol("y", 64), symbol("n", 32)
F = partial(floats.number, sort=64)
ADD, MUL, DIV = floats.add, floats.mul, floats.div
UNIT = [floats.at_most(F(0.0), X), floats.at_most(X, F(1.0))]
TENTH = floats.to_int(MUL(X, F(10.0)), 32)
REAL = floats.from_int(N, 64)
POSSIBLE = {
    "nan": [op.not_(floats.less(X, F(0.0))), op.not_(floats.at_most(F(0.0), X))],
    "last bucket": [*UNIT, op.equal(TENTH, constant(10, 32))],
    "equation": [floats.same(ADD(MUL(X, F(3.0)), F(0.25)), F(1234.75))],
    "absorbed": [floats.less(F(0.0), X), floats.less(X, F(1e300)), floats.same(ADD(X, F(1.0)), X)],
    "two": [floats.same(MUL(X, Y), F(391.0)), floats.less(F(5.0), X), floats.less(X, Y)],
    "bits": [floats.less(F(2.5), DIV(X, F(7.0))), op.equal(op.extract(X, 0, 16), constant(99, 16))],
    "computed source": [floats.same(floats.from_int(op.mul(N, constant(3, 32)), 64), F(51.0))],
    "root": [floats.same(floats.sqrt(REAL), F(111.0))],
    "remainder": [floats.same(floats.fmod(X, F(360.0)), F(17.0)), floats.less(F(400.0), X)],
}
IMPOSSIBLE = {
    "order": [floats.less(DIV(X, Y), F(1.0)), floats.less(F(2.0), DIV(X, Y))],
    "past the buckets": [*UNIT, op.ult(constant(10, 32), TENTH)],
    "square": [floats.less(MUL(X, X), F(0.0))],
    "finite": [floats.less(F(1e-6), floats.absolute(X)), floats.is_infinite(DIV(F(100.0), X))],
    "round trip": [op.unequal(floats.to_int(REAL, 32), N)],
    "root": [*UNIT, floats.less(F(1.0), floats.sqrt(X))],
    "remainder": [floats.at_most(F(360.0), floats.fmod(X, F(360.0)))],
    "sum": [*UNIT, floats.less(F(0.0), Y), floats.less(ADD(X, Y), X)],
    "infinity": [floats.less(F(math.inf), ADD(X, Y))],
}


@pytest.mark.parametrize("name", POSSIBLE)
def test_a_model_is_found(name):
    model = Solver().solve(POSSIBLE[name])
    assert all(map(Evaluator(model).value, POSSIBLE[name]))


@pytest.mark.parametrize("name", IMPOSSIBLE)
def test_a_query_is_refuted(name):
    assert Solver().solve(IMPOSSIBLE[name]) is NoModel.UNSATISFIABLE


@pytest.mark.parametrize("bits", TYPES)
def test_landmarks_are_true(bits):
    """At the operand, and beside it, that gives each landmark as its result."""
    rng, form, x = random.Random(bits), FORMATS[bits], symbol("x", bits)
    for _ in range(3):
        fixed, start = constant(sample(rng, bits), bits), sample(rng, bits)
        for term in MUL(x, fixed), DIV(x, fixed), DIV(fixed, x), floats.sqrt(x):
            numbers = [form.number(Evaluator({x: start}).value(term))]
            facts = op.all_of(landmarks([Stage(term, term, term.args)], numbers))
            for value in start, start ^ 1, start ^ 2, start ^ form.sign, 0, sample(rng, bits):
                assert Evaluator({x: value}).value(facts)
    for radix in 2, 10:
        term = floats.numeral(key := symbol("key", 96), radix, bits)
        for _ in range(20):
            magnitude = form.magnitude(sample(rng, bits)) % form.infinity
            facts = op.all_of(Stage(term, term, term.args).passes(magnitude))
            middle = (form.exactly(magnitude) + form.exactly(magnitude + 1)) / 2
            for step in -1, 0, 1:
                assert Evaluator({key: first_key(middle, radix, 96) + step}).value(facts)


def planted(rng):
    """Comparisons of random expressions, each as it comes out on one model."""
    model = {X: F(rng.uniform(-9, 9)).low, Y: sample(rng, 64), N: integer(rng, 32)}

    def expression(depth):
        if not depth:
            return rng.choice([X, Y, REAL, F(rng.choice([0.1, 3.0, -7.5, 1e9]))])
        name, x = rng.choice(["add", "sub", "mul", "div", "sqrt", "floor"]), expression(depth - 1)
        if name in ("sqrt", "floor"):
            return getattr(floats, name)(x) if name == "sqrt" else floats.integral(name, x)
        return getattr(floats, name)(x, expression(0))

    tests = [floats.less(expression(rng.randint(0, 2)), expression(0)) for _ in range(4)]
    return [test if Evaluator(model).value(test) else op.not_(test) for test in tests]


def test_planted_models_are_found():
    rng, solver = random.Random(0), Solver()
    for _ in range(12):
        query = planted(rng)
        assert all(map(Evaluator(solver.solve(query)).value, query))
