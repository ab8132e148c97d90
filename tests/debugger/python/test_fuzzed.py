"""The stand-in for Atheris's `FuzzedDataProvider` reads bytes as the real one does."""

import random

import pytest

from merger.debugger.python.prelude.fuzzed import ALL_REMAINING, FuzzedDataProvider

CALLS = [
    *[(name,) for name in ("ConsumeBool", "ConsumeFloat", "ConsumeRegularFloat", "buffer")],
    *[(name,) for name in ("ConsumeProbability", "remaining_bytes")],
    *[
        (f"Consume{name}", count)
        for name in ("Bytes", "Int", "UInt", "String", "Unicode", "UnicodeNoSurrogates")
        for count in (0, 1, 3, 9, ALL_REMAINING)
    ],
    *[("ConsumeIntInRange", -5, high) for high in (-6, -5, 0, 250, 251, 2**40, 2**64 - 6, 2**90)],
    *[(f"Consume{name}List", 2) for name in ("Float", "RegularFloat", "Probability")],
    ("ConsumeFloatInRange", -1, 2.5),
    ("ConsumeFloatListInRange", 2, 0.0, 1.0),
    ("ConsumeIntList", 2, 3),
    ("ConsumeIntListInRange", 2, 1, 1000),
    ("PickValueInList", [1, 2, 3]),
    ("PickValueInList", list(range(300))),
    ("ConsumeBytes", -1),
]


def outcome(provider, name, *given):
    try:
        return ascii(getattr(provider, name)(*given))
    except Exception as error:
        return type(error)


def test_values_that_atheris_3_gives():
    provider = FuzzedDataProvider(b"\xfe\xff\x01o\xeb\x02\x00\xd8\x03\xbc\x02")
    assert provider.ConsumeIntInRange(0, 999) == 700
    assert provider.ConsumeInt(2) == -2
    assert provider.ConsumeUnicode(2) == "ok"
    assert provider.ConsumeUnicodeNoSurrogates(1) == "\0"
    assert provider.ConsumeFloat() == float("-inf")
    assert (provider.remaining_bytes(), provider.ConsumeBool()) == (0, False)


def test_against_atheris():
    real, chance = pytest.importorskip("atheris").FuzzedDataProvider, random.Random(0)
    for _ in range(5000):
        data = bytes(
            chance.choices([*range(256), *range(12), *[0xD8] * 30], k=chance.randrange(40))
        )
        ours, theirs = FuzzedDataProvider(data), real(data)
        for call in chance.choices(CALLS, k=4):
            assert outcome(ours, *call) == outcome(theirs, *call), (data, call)
