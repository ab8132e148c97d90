"""The terms for reading stdin against glibc, on many seeded texts and with no solver.

Both ways round: a text gives symbols that predict what glibc does with it, and any values of the
symbols spell a text on which glibc does what they predict.
"""

import ctypes
import random
from types import SimpleNamespace

import pytest

from merger.c.models.stdio import reading as models
from merger.c.models.stdio.formats import parsed
from merger.c.models.stdio.scanner import Scanner
from merger.c.models.stdio.sources import Reader, String
from merger.c.stdin import NONE, Stdin, number
from merger.frontend.c.library import TABLE
from merger.terms import operators as op
from merger.terms.evaluate import Evaluator
from merger.terms.term import signed, symbol, symbols_in

LIBC = ctypes.CDLL("libc.so.6")
LIBC.fmemopen.restype = ctypes.c_void_p
BOUND, SIZE = 24, 112
FRAGMENTS = [
    *(" ", " ", "\n", "\t ", ",", ",", "-", "+", "%", "0", "7", "12", "089", "200", "0x", "0X1f"),
    *("4294967295", "3294967296", "9223372036854775808", "9" * 20, ".", ".5", "e", "e-2", "p1"),
    *("inf", "INFinity", "infi", "nan", "na", "(nil)", "(ni", "ab", "]", "\0"),
]
DIRECTIVES = [
    *("%d", "%d", "%u", "%hd", "%hhu", "%ld", "%lu", "%*d", "%f", "%lf", "%*f", " ", " ", ","),
    *("%i", "%o", "%lx", "%3d", "%1i", "%2x", "%p", "%c", "%3c", "%s", "%2s", "%*s", "%n", "%hhn"),
    *("%[0-9a]", "%2[^,\n]", "%[]-]", "%%", "7", "%4f", "%2lg", "%1e", "%Lf", "%2l[a-z]"),
]


class Reading:
    """Stands for a call, its step and the trace. `choose_value` gives a fresh symbol its value."""

    def __init__(self, text, choose_value=None):
        self.stdin, self.step, self.trace = Stdin(BOUND), self, self
        program = SimpleNamespace(externals=[SimpleNamespace(name="scanf")])
        self.run = SimpleNamespace(stdin=text, plan=SimpleNamespace(program=program))
        self.effects = TABLE["scanf"]
        self.where, self.key, self.inputs, self._cells = "", 0, [], {}
        self.model = dict.fromkeys(symbols_in(self.stdin.length), len(text))
        self.value, self._choose_value = Evaluator(self.model).value, choose_value

    def read(self, cell):
        return self._cells.get(cell, cell.initial)

    def assign(self, cell, term):
        self._cells[cell] = term

    def input(self, item, values):
        self.inputs.append(item)
        values = map(self._choose_value, item.symbols) if self._choose_value else values
        self.model.update(zip(item.symbols, values, strict=True))

    def settled(self, term):
        return term

    def proves(self, condition):
        return bool(self.value(condition))

    def scanned(self, source, written):
        scanner, stored = Scanner(source, wide=False), []
        scanner.scan(parsed(written, scans=True))
        for values, when in scanner.stored:
            pairs = (pair for pair in zip(values, when, strict=True) if self.value(pair[1]))
            data = b"".join(self.value(it).to_bytes(it.sort // 8, "little") for it, _ in pairs)
            stored.append(data.ljust(SIZE, b"\0"))
        return signed(self.value(scanner.result), 32), stored

    def results(self, calls):
        for written in calls:
            self.key += 1
            if written is None:
                result = signed(self.value(models.getchar(self, None).term), 32)
            else:
                reader = Reader(self, None)
                result = self.scanned(reader, written)
                reader.finish()
            yield result, bool(self.value(op.slt(self.read(self.stdin.remaining), NONE)))


def real_results(text, calls):
    stream = ctypes.c_void_p(LIBC.fmemopen(text, ctypes.c_size_t(len(text)), b"r"))
    for written in calls:
        if written is None:
            result = LIBC.getc(stream)
        else:
            count = sum(getattr(part, "takes", 0) for part in parsed(written, scans=True))
            targets = [ctypes.create_string_buffer(SIZE) for _ in range(count)]
            result = LIBC["__isoc99_fscanf"](stream, written.encode(), *targets)
            result = result, [target.raw for target in targets]
        yield result, bool(LIBC.feof(stream))
    LIBC.fclose(stream)


def some_text(rng):
    return "".join(rng.choices(FRAGMENTS, k=rng.randint(0, 6))).encode()[:BOUND]


def some_format(rng, directives):
    return "".join(rng.choices(directives, k=rng.choice([1, 1, 2, 3])))


def some_calls(rng):
    directives = rng.choice([DIRECTIVES, DIRECTIVES[:14]])
    return [*(some_format(rng, directives) if rng.random() < 0.8 else None for _ in range(3)), None]


def some_value(rng, bits):
    if bits == 8:
        return rng.choice(b"  \n,,+-.0019eExiInNa%]")
    if bits < 8:
        return rng.randint(0, 3) > 0 if bits == 1 else rng.choice([0, 0, 0, 1, 2, 31])
    infinity = {32: 0xFF << 23, 64: 0x7FF << 52}.get(bits, 0)
    usual = [0, rng.randint(1, 99), infinity, infinity + 5, infinity >> 1, rng.getrandbits(bits)]
    return (rng.choice(usual) * rng.choice([1, 1, -1]) ^ rng.randint(0, 1) << bits - 1) % 2**bits


def test_a_text_gives_symbols_that_predict_glibc(count=120):
    rng = random.Random(1)
    for _ in range(count):
        text, calls = some_text(rng), some_calls(rng)
        reading, expected = Reading(text), list(real_results(text, calls))
        assert list(reading.results(calls)) == expected, (text, calls)
        spelt = reading.stdin.text(reading.inputs, reading.value, trim=False)
        assert list(real_results(spelt, calls)) == expected, (text, spelt, calls)


@pytest.mark.parametrize("trim", [False, True])
def test_any_symbols_spell_a_text_that_glibc_reads_as_predicted(trim, count=60):
    rng = random.Random(trim)
    for _ in range(count):
        length, calls = rng.choice([rng.randint(0, 6), BOUND]), some_calls(rng)
        reading = Reading(bytes(length), lambda fresh: int(some_value(rng, fresh.sort)))
        predicted = list(reading.results(calls))
        text = reading.stdin.text(reading.inputs, reading.value, trim)
        assert predicted == list(real_results(text, calls)), (text, calls)
        assert len(text) <= length or any(item.detail.form == "real" for item in reading.inputs)


def test_a_symbolic_string_is_scanned_as_glibc_does(count=100):
    rng = random.Random(2)
    characters = [symbol(("character", index), 8) for index in range(BOUND)]
    for _ in range(count):
        text, written = some_text(rng), some_format(rng, DIRECTIVES)
        reading = Reading(text)
        reading.model.update(zip(characters, text.ljust(BOUND, b"5"), strict=True))
        source = String(reading, characters, reading.stdin.length)
        result = reading.scanned(source, written)
        met_end = bool(reading.value(op.slt(source.end.remaining, number(0))))
        following = text[reading.value(source.used_in_all) :][:1]
        expected = list(real_results(text, [written, None]))
        assert (result, met_end) == expected[0], (text, written)
        assert (following[0] if following else -1) == expected[1][0], (text, written)
