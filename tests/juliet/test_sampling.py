from collections import Counter
from types import SimpleNamespace

from merger.juliet.sampling import from_each_family, sample


def family(cwe, name, variants):
    return [
        SimpleNamespace(name=f"{cwe}{name}_{v}", cwe=cwe, family=f"{cwe}{name}", variant=v)
        for v in variants
    ]


WIDE = [case for name in "abcdef" for case in family(1, name, range(9))]
SUITE = [*WIDE, *family(2, "a", [0]), *family(2, "b", range(20))]


def test_each_family_gives_its_share_and_variants_are_spread():
    drawn = from_each_family(SUITE, 3, 0)
    assert list(Counter(case.family for case in drawn).values()) == [3] * 6 + [1, 3]
    assert Counter(case.variant for case in drawn if case.cwe == 1) == dict.fromkeys(range(9), 2)


def test_a_sample_has_every_variant():
    drawn = sample(SUITE, 1, 0)
    assert {case.variant for case in drawn} == set(range(20))
    assert len(drawn) <= 22


def test_the_seed_alone_decides_what_a_cwe_gives():
    drawn = from_each_family(WIDE, 2, 5)
    assert drawn == [case for case in from_each_family(SUITE, 2, 5) if case.cwe == 1]
    assert drawn != from_each_family(WIDE, 2, 6)
