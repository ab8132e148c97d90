"""Seeded samples of a suite that take from every family."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from random import Random

from merger.juliet.case import AnyCase


def from_each_family(cases: Sequence[AnyCase], count: int, seed: int) -> list[AnyCase]:
    """`count` flow variants of each family, spread as evenly as they can be within each CWE.

    What is drawn for a CWE does not depend on the others, so a part of a run can be repeated.
    """
    families: dict[str, list[AnyCase]] = defaultdict(list)
    for case in cases:
        families[case.family].append(case)
    used: Counter[tuple[int, str]] = Counter()
    chosen: set[str] = set()
    for family, members in families.items():
        Random(f"{seed} {family}").shuffle(members)
        for case in sorted(members, key=lambda case: used[case.cwe, case.variant])[:count]:
            used[case.cwe, case.variant] += 1
            chosen.add(case.name)
    return [case for case in cases if case.name in chosen]


def sample(cases: Sequence[AnyCase], count: int, seed: int) -> list[AnyCase]:
    """`count` flow variants of each family, and one case of each variant that they leave out."""
    drawn = from_each_family(cases, count, seed)
    chosen = {case.name for case in drawn}
    for variant in {case.variant for case in cases} - {case.variant for case in drawn}:
        names = [case.name for case in cases if case.variant == variant]
        chosen.add(Random(f"{seed} {variant}").choice(names))
    return [case for case in cases if case.name in chosen]
