"""Each model against CPython. A result must be right for every input that takes the same path."""

import builtins
import inspect
import itertools
import math
import operator
import random
import string
import sys
from collections import Counter
from dataclasses import dataclass, field

import pytest

from merger.python.models import MODELS, equal, lazy, truth
from merger.python.pure import Bool, Float, Int, Raised, Slice, Text, Unmodelled
from merger.terms import floats, integers
from merger.terms import operators as op
from merger.terms.evaluate import Evaluator
from merger.terms.term import BOOL, FLOAT, INT, constant, symbol

SHAPES, INPUTS = 24, 10


class Run:
    """A path. With `slack`, it knows each character to be at most that far from its value."""

    def __init__(self, assignment, slack=None):
        self.value, self.slack, self.answers, self.forks = Evaluator(assignment).value, slack, [], 0

    def holds(self, condition):
        answer = bool(self.value(condition))
        self.answers.append(condition if answer else op.not_(condition))
        return answer

    def decide(self, condition):
        self.forks += not condition.is_constant
        return self.holds(condition)

    def fails(self, condition, error):
        if self.holds(condition):
            raise Raised(error)

    def concrete(self, term):
        self.decide(op.equal(term, integers.number(self.value(term))))
        return self.value(term)

    def bounds(self, term):
        low, high = integers.bounds(term)
        if self.slack is not None and None not in (low, high):
            value = self.value(term)
            low, high = max(low, value - self.slack), min(high, value + self.slack)
            self.holds(integers.between(term, low, high))
        return low, high


@dataclass
class Maker:
    """Makes operands, and remembers the values that each symbol may take."""

    rng: random.Random
    pools: dict = field(default_factory=dict)

    def term(self, pool, sort, bounds=None):
        if self.rng.random() < 0.2 or len(pool) == 1:
            return constant(self.rng.choice(pool), sort)
        name = "operand", len(self.pools)
        if bounds:
            unknown, term = integers.bounded_symbol(name, *bounds)
            pool = [value - bounds[0] for value in pool]
        else:
            unknown = term = symbol(name, sort)
        self.pools[unknown] = pool
        return term

    def make(self, kind):
        """A plain value stands for itself, as a constant."""
        match kind:
            case Either(kinds):
                return self.make(self.rng.choice(kinds))
            case tuple() | list():
                return type(kind)(map(self.make, kind))
            case slice():
                return Slice(*map(self.make, (kind.start, kind.stop, kind.step)))
            case str() | bytes():
                points = kind if isinstance(kind, bytes) else map(ord, kind)
                return Text(tuple(map(integers.number, points)), isinstance(kind, bytes))
            case int():
                return Int(integers.number(kind))
            case float():
                return Float(floats.number(kind))
        return kind and kind(self)

    def assignment(self):
        return {unknown: self.rng.choice(pool) for unknown, pool in self.pools.items()}


@dataclass
class Either:
    kinds: tuple


def either(*kinds):
    return Either(kinds)


def ints(*pool, bounded=False):
    return lambda m: Int(m.term(pool, INT, (min(pool), max(pool)) if bounded else None))


def reals(*pool):
    return lambda m: Float(m.term([floats.bits_of(x) for x in pool], FLOAT))


def boolean(maker):
    return Bool(maker.term((0, 1), BOOL))


def texts(alphabet, shortest=0, longest=5):
    binary = isinstance(alphabet, bytes)
    pool = list(alphabet if binary else map(ord, alphabet))
    last = 0xFF if binary else next(top for top in (0x17F, 0x2FFF, 0x10FFFF) if top >= max(pool))

    def make(maker):
        count = maker.rng.randint(shortest, longest)
        return Text(tuple(maker.term(pool, INT, (0, last)) for _ in range(count)), binary)

    return make


def python(pure, value):
    match pure:
        case Int(term):
            assert term.low <= value(term) <= term.high
            return value(term)
        case Bool(term):
            return bool(value(term))
        case Float(term):
            return floats.to_python(value(term))
        case Text(chars, binary):
            assert all(0 <= c.low <= value(c) <= c.high <= sys.maxunicode for c in chars)
            return bytes(map(value, chars)) if binary else "".join(chr(value(c)) for c in chars)
        case Slice(start, stop, step):
            return slice(*python((start, stop, step), value))
        case tuple() | list():
            return type(pure)(python(each, value) for each in pure)
    return pure


def real_operation(name):
    owner, _, attribute = name.rpartition(".")
    if owner:
        return getattr(math if owner == "math" else getattr(builtins, owner), attribute)
    return getattr(builtins, name, None) or getattr(operator, name)


def outcome(call, *args, **kwargs):
    try:
        return call(*args, **kwargs)
    except Raised as raised:
        return raised.error
    except Unmodelled:
        return Unmodelled


def compare(model, operation, kinds, named, seed, partial=False, shapes=SHAPES):
    rng, seen = random.Random(seed), Counter()
    for _ in range(shapes):
        maker = Maker(rng)
        args, kwargs = maker.make(kinds), {key: maker.make(kind) for key, kind in named.items()}
        inspect.signature(model).bind(None, *args, **kwargs)
        paths, slack = [], rng.choice((None, None, None, 0, 40))
        for _ in range(INPUTS if maker.pools else 1):
            run = Run(maker.assignment(), slack)
            known = [result for answers, result in paths if all(map(run.value, answers))]
            if not known:
                known = [outcome(model, run, *args, **kwargs)]
                paths.append((run.answers, known[0]))
            operands = python(args, run.value)
            keywords = {key: python(each, run.value) for key, each in kwargs.items()}
            try:
                expected = operation(*operands, **keywords)
            except Exception as error:
                expected = type(error)
            seen["forks"] += run.forks
            if known[0] is Unmodelled:
                assert partial or expected is TypeError, (operands, keywords)
            else:
                assert repr(python(known[0], run.value)) == repr(expected), (operands, keywords)
                seen["results"] += not isinstance(expected, type)
    assert seen["results"]
    return seen


OVERFLOW = (1 << 1024) - (1 << 970)
SMALL = ints(*range(-7, 8))
WHOLE = either(
    SMALL,
    boolean,
    ints(-9, 0, 3, 255, bounded=True),
    ints(0, 1, -1, 2**53 + 1, -(2**64), 10**30, OVERFLOW, OVERFLOW - 1, -OVERFLOW, 3 * OVERFLOW),
)
REAL = reals(0.0, -0.0, 1.0, -1.0, 0.5, 1.5, 2.5, -2.5, 0.1, 3.0, 2.0**53, 1e308, 5e-324)
ANY_REAL = either(REAL, reals(math.inf, -math.inf, math.nan, 0.0, -0.0, -3.0, 2.0**53))
NUMBER = either(WHOLE, ANY_REAL)
INDEX = either(SMALL, SMALL, boolean, ints(0, 2, 10**30, -(10**30)))
END = either(None, INDEX, INDEX)
COUNT = either(ints(-1, 0, 1, 2, 3), -1, ints(1, 2**63, -(2**63) - 1))
WIDTH = ints(-1, *range(9), 2**63)
BYTE = ints(0, 97, 98, 97, 98, 255, 256, -1)
BOUNDED = either(
    ints(-300, -16, -1, 0, 1, 9, 10, 15, 16, 99, 100, 255, 4096, bounded=True), boolean
)
SHORT = texts("ab", 0, 2)
ANYTHING = either(None, NUMBER, SHORT, texts(b"ab", 0, 2), (SMALL, SHORT), (boolean, "a"), (), [1])
CODEC = either("utf-8", "UTF8", "ascii", "latin-1")
UTF8_BYTES = texts(
    b"a\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xed\xef\xf0\xf4\xf5\xff", 0, 2
)
TAIL = b"\x80\x8f\x90\x9f\xa0\xbf"
ORDER = either("big", "little", "big", "little", "middle")
SPEC = either(
    *("", "d", "x", "X", "b", "o", "5", "05", "04x", "08b", "#06x", "#X", "+d", " 4", "-3d"),
    *("<5", "*^6", "=+6", "<05", "x>04", "6s"),
)
LATIN = "aZz09_ \t\x1c\x85\xa0\xaa\xb2\xb5\xbd\xdf\xff\u0100\u0101\u0130\u0131\u0139\u0149\u017f"
GREEK = "aA '\u03a3\u03a3\u03a3\u03c3\u01c5\u0345\u02b0\u0390\u0660\u1f88\u2167"


def chained(*parts):
    def make(maker):
        made = [maker.make(part) for part in parts]
        return Text(tuple(char for part in made for char in part.chars), made[0].binary)

    return make


CASES = []


def case(names, *kinds, partial=False, forks=True, **named):
    """`partial` allows Unmodelled where Python gives a result."""
    for name in names.split():
        CASES.append(pytest.param(name, kinds, named, partial, forks, id=name))


case("add sub mul truediv floordiv mod divmod eq ne lt le gt ge", NUMBER, NUMBER, forks=False)
case("truediv floordiv mod divmod and_ or_ xor", WHOLE, WHOLE, forks=False)
case("and_ or_ xor", boolean, either(boolean, REAL))
case("lshift rshift", WHOLE, either(SMALL, boolean))
case("pow", WHOLE, either(ints(0, 1, 2, 3, 11), boolean, 2, 9))
case("pow", either(NUMBER, 2, 1e308), either(SMALL, ANY_REAL, -1, 0, 1, 2.0), partial=True)
case("pow", WHOLE, either(ints(0, 1, 5), 0, 65537), SMALL)
case("neg pos invert abs float int round int.bit_length float.is_integer", NUMBER, forks=False)
case("math.floor math.ceil math.trunc math.fabs math.sqrt", NUMBER, forks=False)
case("math.isnan math.isinf math.isfinite", NUMBER, forks=False)
RATIO = ints(0, 1, -6, 8, 12, 35, 97, 360, 10**20)
case("math.gcd math.lcm", RATIO, either(RATIO, 360, 1 << 70), partial=True)
case("math.gcd math.lcm", SMALL, SMALL, boolean)
case("math.isqrt math.factorial int.as_integer_ratio", either(SMALL, boolean))
case("float.as_integer_ratio", ANY_REAL, partial=True)
case("math.comb math.perm", SMALL, SMALL)
case("math.degrees math.radians", NUMBER, forks=False)
case("math.log math.log2 math.log10 math.exp", either(ints(0, 1), reals(-0.0, 1.0)), partial=True)
case("math.copysign", NUMBER, NUMBER, partial=True)
case("round", ints(*range(-255, 256, 5), 149, 151), either(SMALL, -1, -2, None))
case("bool not_ len", ANYTHING, forks=False)
case("eq ne", ANYTHING, ANYTHING, forks=False)
case("eq ne", (SMALL, ANY_REAL), (boolean, ANY_REAL), partial=True)
case("contains", (SMALL, SHORT, None), ANYTHING, forks=False)
for scalar in SMALL, boolean, ANY_REAL:
    case("min max", scalar, scalar, scalar, forks=False)
case("min max", [SMALL, SMALL], forks=False)
case("min max", NUMBER, NUMBER, NUMBER)
case("min max", SHORT, SHORT)
case("chr", either(WHOLE, ints(-1, 0, 0xD800, 0x10FFFF, 0x110000, 2**31)), forks=False)
case("bytes", either([BYTE, BYTE], (BYTE,), [], WIDTH, texts(b"ab"), SHORT))
case(
    "bytes str.encode", texts("a\x7f\x80\xff\u0100\u07ff\u0800\ud800\uffff\U00010000", 0, 2), CODEC
)
case("str.encode", texts("a\xe9\u20ac\U0010ffff"))
case("str bytes.decode", UTF8_BYTES, CODEC)
case("bytes.decode", chained(texts(b"\xe0\xed\xef", 1, 1), texts(TAIL, 2, 2), texts(b"a", 0, 1)))
case("bytes.decode", chained(texts(b"\xf0\xf4\xf5\xf8", 1, 1), texts(TAIL, 3, 3)), errors="strict")
HANDLER = either("ignore", "replace", "surrogateescape")
case("str.encode", texts("aa\x80\u0100\ud800", 0, 2), CODEC, HANDLER, partial=True)
case("bytes.decode", UTF8_BYTES, CODEC, HANDLER, partial=True)
case("bytes.hex", UTF8_BYTES, forks=False)
case("bytes.translate", UTF8_BYTES, either(bytes(range(256))[::-1], bytes(range(256)).swapcase()))
case("bytes.translate", texts(b"abc"), either(None, bytes(256), b"short"), texts(b"ab", 0, 2))
PACKED = ints(0, 1, -2, 127, 128, -128, -129, 255, 256, 65535, -32768, 1 << 24)
case("int.to_bytes", PACKED, ints(-1, 0, 1, 1, 2, 2, 3), ORDER, signed=boolean)
case("int.to_bytes", PACKED)
case("int.from_bytes", either(UTF8_BYTES, [BYTE, BYTE]), ORDER, signed=boolean, forks=False)
case("str hex oct bin", either(BOUNDED, BOUNDED, SHORT, None))
case("format", BOUNDED, SPEC, partial=True)
case("format", BOUNDED, either("d", "x", "X", "b", "o", "03", "4d", "010b"))
case("repr", either(BOUNDED, None))
case("format", ints(-(10**6), 999, 1000, 65536, bounded=True), either(",", "_x", ">9,d", "+_"))
case("format", texts("abc"), either(".2", "4.1s", ".0"))
case("format", either(SHORT, SHORT, None), SPEC, partial=True)
case(
    "str.format",
    either("{} {}", "{1}{0:03x}{{}}", "{!r:>4}{!s}", "{n:3}"),
    BOUNDED,
    BOUNDED,
    n=SHORT,
)
case("str.format", texts("{{}}0a:"), BOUNDED, a=SHORT, partial=True)
case("str.format", either("{}{0}", "{0}{}", "{2}", "{}"), BOUNDED, partial=True)
case("mod", either("%d%%", "<%5s>", "%-4x|", "%04X", "%+03i", "% d", "%-05o", "%05s"), BOUNDED)
case("mod", either("%s=%c", "%3s%-2c"), (SHORT, either(BOUNDED, SHORT)))
case("mod", either(b"%s %02x", b"%3s%c"), (texts(b"ab"), BOUNDED))
case("mod", texts("%%%sd0a"), either(BOUNDED, (), (BOUNDED, BOUNDED)), partial=True)
case("int", texts("0123456789" * 2 + "_ +-\u0663\x1c\x85a"), forks=False)
DIGITS = texts("0159_\u0663", 0, 2)
case("float", texts("0123456789..eE_ +-\u0663\x1c\x85"))
case("float", texts(b"019..e_ -\x0b\x85"))
case(
    "float",
    chained(texts(" -+", 0, 1), DIGITS, ".", DIGITS, texts("e", 0, 1), texts("-3920", 0, 4)),
)
for word in "inf", "nan", "infinity":
    letters = (texts(letter * 4 + letter.upper() * 4 + "_", 1, 1) for letter in word)
    case("float", chained(texts(" -+", 0, 2), *letters, texts("  1", 0, 1)))
case("int", texts(b"0123456789_ +-\x1c\x85\x0b"), forks=False)
case("int", texts("019afzAZ_ ", 1, 3), base=ints(-1, 0, 1, 2, 10, 16, 36, 37))
PREFIXED = chained(texts(" -+0", 0, 1), "0", texts("xXbo0_", 1, 1), texts("0011_7f ", 0, 3))
case("int", PREFIXED, either(0, 0, 2, 8, 16), forks=False)
case("contains bytes.find bytes.rindex bytes.count", texts(b"ab"), BYTE, forks=False)
for table in string.ascii_letters, string.printable * 3, "acegikmoqsuwy", "ba", "":
    case("contains", table, texts("abcyzAZ0~\x7f", 0, 2), forks=False)
    case("str.find str.rfind", table, texts("abcyzAZ0~\x7f", 1, 1), forks=False)
case("getitem", string.printable, ints(*range(-102, 102)), forks=False)
case("str.join", SHORT, SHORT)
case(
    "str.isdecimal str.isnumeric str.isprintable str.isidentifier", texts(LATIN, 0, 2), forks=False
)
case("str.casefold", texts(LATIN))
case("str.lower str.upper str.swapcase str.capitalize str.title str.casefold", texts(GREEK))
case("str.isupper str.islower", texts(GREEK, 1, 2), forks=False)


def text_cases(kind):
    def own(names):
        return " ".join(f"{kind}.{name}" for name in names.split())

    def of(alphabet, *lengths):
        return texts(alphabet if kind == "str" else alphabet.encode("latin-1", "ignore"), *lengths)

    word, part, spaced = of("aab", 0, 6), of("aab", 0, 2), of("ab \t\x1c\xa0", 0, 6)
    case("add eq ne lt le gt ge contains", word, either(part, part, word, SHORT), forks=False)
    case("mul", part, COUNT)
    case("mul", either(COUNT, REAL), part)
    case("ord", part, forks=False)
    case("getitem", of("abcdef"), INDEX, forks=False)
    case("getitem", of("abcdef", 0, 7), slice(END, END, END))
    case("getitem", of("abcdef", 3, 7), slice(END, END, either(None, -1, 2, -2)))
    searches = own("find rfind index rindex count startswith endswith")
    case(searches, word, part, forks=False)
    case(searches, word, part, END, END, forks=False)
    case(own("startswith endswith"), word, either((part, part), ()), END, forks=False)
    case(own("split rsplit"), word, part, COUNT)
    case(own("split rsplit"), spaced, maxsplit=COUNT)
    case(own("splitlines"), of("a\r\n\r\n\x0b\x1c\x85"), boolean)
    case(own("partition rpartition removeprefix removesuffix"), word, part)
    case(own("strip lstrip rstrip"), spaced, either(None, of("ab \t", 0, 4)))
    case(own("replace"), word, part, of("ac", 0, 2), COUNT)
    case(own("replace"), word, of("aab", 2, 2), of("cd", 2, 2), COUNT, forks=False)
    case(own("join"), part, either([], [word], (word, part, word), [word, SMALL]))
    case(own("lower upper swapcase capitalize title"), of(LATIN))
    tests = own("isdigit isalpha isalnum isspace isupper islower isascii")
    case(tests, of(LATIN, 0, 2), forks=False)
    case(own("zfill ljust rjust center"), of("+-1"), WIDTH)
    case(own("ljust rjust center"), word, WIDTH, part)
    case(own("expandtabs"), of("a\t\t\r\n"), ints(-1, 0, 1, 3, 4, 2**31))


text_cases("str")
text_cases("bytes")


@pytest.mark.parametrize(("name", "kinds", "named", "partial", "forks"), CASES)
def test_model_agrees_with_cpython(name, kinds, named, partial, forks):
    seen = compare(MODELS[name], real_operation(name), kinds, named, name, partial)
    assert forks or not seen["forks"]


EDGES = either(
    ints(-1, 0, 65, 0x10FFFF, 0x110000, OVERFLOW - 1, OVERFLOW), boolean, ANY_REAL, SHORT, None
)
THRESHOLDS = (1.0, 709.782712893384, 710.4758600739439)
LIMITS = either(
    NUMBER,
    reals(*(s * y for x in THRESHOLDS for y in (x, math.nextafter(x, 800)) for s in (1, -1)), 0.5),
)
KINDS = "bcdeEfFgGnosxX%"
DIRECTIVES = either(*(f"%{flags}{kind}" for kind in "acdeEfFgGiorsuxX" for flags in ("", "#9.2")))


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("format", (EDGES, either("", ",", "_x", "c>3", *KINDS, *(f"+08.2{k}" for k in KINDS)))),
        (
            "str.format",
            (either(*(f"{{0!r:{k}}}" for k in "sc"), *map("{{:{}}}".format, KINDS)), EDGES),
        ),
        ("mod", (DIRECTIVES, EDGES)),
        ("mod", (chained("%%%s ", DIRECTIVES), (EDGES, EDGES))),
        ("str.center", (SHORT, either(WIDTH, 3), either(SHORT, "*"))),
        ("str.replace", (SHORT, SHORT, SHORT, COUNT)),
        ("round", (ANY_REAL, ints(-400, -308, 0, 2, 400))),
        *((name, (LIMITS, LIMITS)) for name in ("math.log", "math.atan2")),
        *((name, (LIMITS,)) for name in lazy.REALS if name not in ("round", "math.atan2")),
    ],
)
def test_a_lazy_text_hides_no_exception(name, kinds):
    """All inputs that give the same answers end in the same way."""
    rng, operation, checked = random.Random(name), real_operation(name), 0
    for _ in range(40 if name in lazy.REALS else 300):
        maker, ends = Maker(rng), {}
        args = maker.make(kinds)
        for _ in range(6):
            run = Run(maker.assignment())
            if (predicted := outcome(lazy.CHECKS[name], run, *args)) is Unmodelled:
                break
            operands = python(args, run.value)
            try:
                end = type(operation(*operands))
            except Exception as error:
                end = type(error)
            if predicted:  # a template that is wrong anyway may fail sooner
                assert end in (predicted, predicted if name in lazy.REALS else ValueError), operands
            else:
                assert ends.setdefault(tuple(run.answers), end) is end, operands
                assert end is float or name not in lazy.REALS, operands
            checked += 1
    assert checked


def test_every_model_has_a_case():
    assert {each.values[0] for each in CASES} == set(MODELS) - {"spans"}  # see test_patterns.py


def test_truth_and_equality():
    compare(lambda path, a: Bool(truth(a)), bool, (ANYTHING,), {}, 1)
    compare(lambda path, a, b: Bool(equal(a, b)), operator.eq, (ANYTHING, ANYTHING), {}, 2)


@pytest.mark.parametrize("conversion", ["", "!s", "!r", "!a"])
def test_conversions_in_fields(conversion):
    template = either(*(f"{{{conversion}:{spec}}}" for spec in ("", "4", "<3", "*^7")))
    compare(MODELS["str.format"], str.format, (template, BOUNDED), {}, 3)


@pytest.mark.parametrize(
    ("name", "kinds"),
    [("str", (SMALL,)), ("repr", ("a",)), ("mul", ("ab", 10**6)), ("str.upper", (b"a",))],
)
def test_what_is_not_covered(name, kinds):
    maker = Maker(random.Random(0))
    args = maker.make(kinds)
    assert outcome(MODELS[name], Run(maker.assignment()), *args) is Unmodelled


@pytest.mark.parametrize("name", ["isalpha", "isupper", "isspace", "lower", "upper", "title"])
def test_characters_from_all_of_unicode(name):
    unknown, char = integers.bounded_symbol("character", 0, sys.maxunicode)
    far = random.Random(name).sample(range(0x20000), 300)
    paths = []
    for code in itertools.chain(range(0x600), far, (0x10400, 0x10428, sys.maxunicode)):
        run = Run({unknown: code})
        known = next((result for answers, result in paths if all(map(run.value, answers))), None)
        if known is None:
            known = MODELS[f"str.{name}"](run, Text((char,)))
            paths.append((run.answers, known))
        assert python(known, run.value) == getattr(chr(code), name)()


def test_slices_fork_only_for_distinct_results():
    start, stop, paths = symbol("start", INT), symbol("stop", INT), set()
    letters = Maker(random.Random(0)).make("abc")
    for a, b in itertools.product(range(-6, 7), repeat=2):
        run = Run({start: a, stop: b})
        MODELS["getitem"](run, letters, Slice(Int(start), Int(stop), None))
        paths.add(tuple(run.answers))
    assert len(paths) == len({"", "a", "b", "c", "ab", "bc", "abc"})


def test_constant_runs_become_ranges():
    _, char = integers.bounded_symbol("character", 0, 0x17F)
    letters = Maker(random.Random(0)).make(string.ascii_letters * 5)
    assert repr(MODELS["contains"](Run({}), letters, Text((char,))).term).count("int_less") == 4
