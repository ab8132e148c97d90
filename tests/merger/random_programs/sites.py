"""The lines at which a program may fail, and the choice of their text.

A check with random constants fails always or never, and neither shows a wrong merge. So a draft
first runs with a probe in place of each check, and the check is then fitted to the values that were
seen: it fails on few inputs, or narrowly on none. All the variants of a site have the effect of its
probe wherever they do not fail, so that one profile serves for every site.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random

Pair = tuple[int, int]
_WORD = 2**32


@dataclass(frozen=True)
class Variant:
    text: str
    fails: Callable[[int, int], bool]
    """Given the two probed values."""


@dataclass(frozen=True, eq=False)
class Check:
    """A statement without effect that fails for some values of two expressions."""

    kind: str | None
    """None for an assumption."""
    first: str
    second: str
    array: str = ""
    """The array to overrun, which has `length` elements."""
    length: int = 0

    def probe(self, number: int) -> str:
        return f"probe({number}, {self.first}, {self.second});"

    def variants(self, seen: list[Pair], targets: list[Pair]) -> Iterator[Variant]:
        for x, y in targets:
            if self.array:
                yield from self._accesses(seen, x)
            elif self.kind == "division-by-zero":
                yield from self._divisions(x, y)
            else:
                yield from self._claims(x, y)

    def _claims(self, x: int, y: int) -> Iterator[Variant]:
        first, second, gap = self.first, self.second, (x - y) % _WORD
        claim = "assert" if self.kind else "__VERIFIER_assume"

        def both(a, b):
            return (a, b) == (x, y)

        yield Variant(f"{claim}({first} != {x}u);", lambda a, b: a == x)
        yield Variant(f"{claim}({first} < {x}u);", lambda a, b: a >= x)
        yield Variant(f"{claim}({first} == {x}u);", lambda a, b: a != x)
        yield Variant(f"{claim}({first} != {x}u || {second} != {y}u);", both)
        yield Variant(f"if ({second} == {y}u && {first} == {x}u) {claim}(0);", both)
        yield Variant(
            f"{claim}({first} != {second} + {gap}u);", lambda a, b: (a - b) % _WORD == gap
        )
        yield Variant(
            f"{claim}({first} == {second} + {gap}u);", lambda a, b: (a - b) % _WORD != gap
        )

    def _divisions(self, x: int, y: int) -> Iterator[Variant]:
        yield Variant(f"sink = 60u / ({self.first} - {x}u);", lambda a, b: a == x)
        divisor = f"({self.first} ^ {x}u) | ({self.second} ^ {y}u)"
        yield Variant(f"sink = 60u % ({divisor});", lambda a, b: (a, b) == (x, y))

    def _accesses(self, seen: list[Pair], x: int) -> Iterator[Variant]:
        end = self.length
        shift = (end - x) % _WORD
        index = f"{self.first} + {end - x}u" if x <= end else f"{self.first} - {x - end}u"
        read = self.kind == "out-of-bounds-read"
        access = f"sink = {self.array}[{{}}];" if read else f"{self.array}[{{}}] = 1u;"
        # Sanitizers miss far overruns.
        if all((a + shift) % _WORD <= end + 1 for a, _ in seen):
            yield Variant(access.format(index), lambda a, b: (a + shift) % _WORD >= end)
        yield Variant(
            access.format(f"({index}) % {end + 1}u"),
            lambda a, b: (a + shift) % _WORD % (end + 1) == end,
        )


@dataclass(frozen=True, eq=False)
class Hazard:
    """A statement that fails unless `safe` holds. It stays bare, or gets a guard."""

    kind: str | None
    """None for a statement that must never fail."""
    safe: str
    statement: str
    gate: str = ""
    """Only for a statement without effect: an expression on whose value it may be made to wait."""

    def probe(self, number: int) -> str:
        return f"if (probe({number}, !!({self.safe}), {self.gate or 0})) {self.statement}"

    def variants(self, seen: list[Pair], targets: list[Pair]) -> Iterator[Variant]:
        always_safe = all(safe for safe, _ in seen)
        if self.kind or always_safe:
            yield Variant(self.statement, lambda safe, _: not safe)
        if not always_safe:
            yield Variant(f"if ({self.safe}) {self.statement}", lambda safe, _: False)
        for y in sorted({y for _, y in targets}) if self.gate else ():
            text = f"if ({self.gate} == {y}u) {self.statement}"
            yield Variant(text, lambda safe, b, y=y: not safe and b == y)


Site = Check | Hazard


def fit(
    random: Random, sites: list[Site], profile: list[tuple[tuple[int, ...], ...]]
) -> tuple[dict[Site, str], set[Site]]:
    """Chooses each site's text from the probes of every run. Also says which sites then fail."""
    runs = list(profile)
    ended_at: dict[int, Site] = {}
    texts = {}
    reached = [number for run in sorted(runs, key=len, reverse=True) for number, _, _ in run]
    for number in dict.fromkeys([*reached, *range(len(sites))]):
        site = sites[number]
        visits = [{(a, b) for at, a, b in run if at == number} for run in runs]
        # Values from runs that an earlier site has ended make bugs that lie behind a certain one.
        ever = sorted({(a, b) for run in profile for at, a, b in run if at == number})
        variants = site.variants(sorted(set().union(*visits)), _targets(random, ever or [(0, 0)]))
        spare = (len(runs) - len(ended_at)) * 2 // 3
        chosen = _choose(random, site, list(variants), visits, spare)
        texts[site] = chosen.text
        for index, run in enumerate(runs):
            for step, (at, a, b) in enumerate(run):
                if at == number and chosen.fails(a, b):
                    runs[index], ended_at[index] = run[:step], site
                    break
    return texts, {site for site in ended_at.values() if site.kind}


def _targets(random: Random, seen: list[Pair]) -> list[Pair]:
    """Pairs that occur, pairs whose halves occur only apart, and near misses."""
    firsts, seconds = zip(*seen, strict=True)
    unused = min(set(range(len(seen) + 1)) - set(firsts))
    return [
        *random.sample(seen, min(len(seen), 6)),
        *((random.choice(firsts), random.choice(seconds)) for _ in range(3)),
        (max(firsts), random.choice(seconds)),
        ((max(firsts) + 1) % _WORD, random.choice(seconds)),
        (unused, random.choice(seconds)),
    ]


def _choose(
    random: Random, site: Site, variants: list[Variant], visits: list[set[Pair]], spare: int
) -> Variant:
    """Ends at most `spare` runs if it can, so that the rest of the program is still reached."""
    seen = set().union(*visits)
    random.shuffle(variants)
    toll = {}
    for variant in variants:
        fatal = {pair for pair in seen if variant.fails(*pair)}
        toll[variant] = sum(not fatal.isdisjoint(pairs) for pairs in visits)
    failing = [variant for variant in variants if 0 < toll[variant] <= spare]
    if not failing or random.random() < (0.15 if isinstance(site, Check) else 0.05):
        return min(variants, key=toll.get)
    return min(failing, key=toll.get) if random.random() < 0.7 else failing[0]
