"""One formula settles Python functions, and whatever it does not describe is left to the search."""

import re
import textwrap

import pytest

from merger import Options, check
from merger.html import check_page
from merger.reports.explain.explanation import explain

STREAK = """
    def target(days: list[bool]):
        run = best = 0
        for active in days:
            run = run + 1 if active else 0
            if run > best:
                best = run
        assert best <= len(days)
        return 1 // (best - 13)  # bug: ZeroDivisionError
"""
SETTLED = {
    "a list of any length": STREAK,
    "a text of any length": """
        def target(text: str):
            kept = ""
            for index, char in enumerate(text[:6]):
                if char in "ab" and index != 2:
                    kept += char
            assert len(kept) < 6
            assert kept[::-1] != "baab"  # bug: AssertionError
            return kept[4]  # bug: IndexError
    """,
    "bytes, a table and a generator": """
        WEIGHTS = {1: 3, 2: 5}
        def target(data: bytes):
            total = sum(WEIGHTS.get(byte, 0) for byte in data[:5])
            assert total not in (1, 2, 4, 7, 26)
            return WEIGHTS[total]  # bug: KeyError
    """,
    "floats": """
        def target(a: bool, b: bool):
            level = (0.5 if a else 1.5) * (2.0 if b else 4.0)
            assert level != 4.0
            return 1 / (level - 3.0)  # bug: ZeroDivisionError
    """,
    "an exception that is handled, and one that is meant": """
        def target(items: list[int], index: int):
            try:
                item = items[index]
            except LookupError:
                raise ValueError(f"no item {index}") from None
            finally:
                items.clear()
            assert not items
            return [1, 2][item]  # bug: IndexError
    """,
    "two arguments that may be one list": """
        def target(a: list[bool], b: list[bool]):
            before = len(b)
            a.append(True)
            assert len(b) == before  # bug: AssertionError
    """,
    "a dataclass and a closure": """
        from dataclasses import dataclass
        @dataclass
        class Tank:
            level: int = 0
        def target(steps: tuple[bool, ...]):
            tank = Tank()
            def move(by):
                tank.level = min(max(tank.level + by, 0), 5)
            for step in steps:
                move(2 if step else -1)
            return "abcde"[tank.level]  # bug: IndexError
    """,
    "a generator that is run to its end, and one that is resumed": """
        def runs(flags):
            count = 0
            for flag in flags:
                if flag:
                    count += 1
                elif count:
                    yield count
                    count = 0
            yield from [count]
        def target(flags: list[bool]):
            assert sum(runs(flags[:6])) == sum(1 for flag in flags[:6] if flag)
            first, second, *_ = *zip(runs(flags[:6]), "ab"), None
            return 1 // (first[0] + 10 * second[0] - 23) if second else 0  # bug: ZeroDivisionError
    """,
    "a list of dataclasses": """
        from dataclasses import dataclass
        @dataclass
        class Item:
            count: int
            is_gift: bool = False
        def target(items: list[Item]):
            total = 0
            for item in items[:3]:
                total += (item.count > 0) * 2 + item.is_gift
            assert total <= 9
            assert total < 9  # bug: AssertionError
    """,
    "comparisons of wide integers": """
        def target(values: list[int]):
            most = 0
            for value in values[:12]:
                most = value if value > most else most
            assert all(most >= value for value in values[:12])
    """,
    "a loop without a bound that keeps to a range": """
        def target(count: int):
            phase = 0
            while count > 0:
                count, phase = count - 1, (phase + 3) % 7
            return "abcdefg"[phase]
    """,
}
LEFT = {
    "an attribute of None": """
        def target(n: int):
            return [None, "a"][n % 2 - 1].upper()  # bug: AttributeError
    """,
    "a variable without a value": """
        def target(n: int):
            if n != 77:
                late = 1
            return late  # bug: UnboundLocalError
    """,
    "a generator that has something to clean up": """
        def halves(n):
            try:
                yield n // 2
            except KeyError:
                pass
        def target(n: int):
            return 1 // (sum(halves(n)) - 40)  # bug: ZeroDivisionError
    """,
}


def checked(folder, text, **options):
    (path := folder / "subject.py").write_text(text := textwrap.dedent(text))
    report = check(f"{path}:target", Options(time_limit=30, no_native=True, **options))
    lines = enumerate(text.split("\n"), 1)
    marked = [(n, mark[1]) for n, line in lines if (mark := re.search(r"# bug: (\w+)", line))]
    assert [(finding.line, finding.kind) for finding in report.findings] == marked
    assert (report.incomplete_because, report.work.divergences) == ((), 0)
    return report


@pytest.mark.parametrize("name", SETTLED)
def test_the_formula_alone_finds_exactly_the_bugs(tmp_path, name):
    report = checked(tmp_path, SETTLED[name], join="always")
    assert (report.joined.settled, report.paths.total) == (1, 0)


@pytest.mark.parametrize("name", LEFT)
def test_the_search_takes_a_side_exit(tmp_path, name):
    report = checked(tmp_path, LEFT[name], join="always")
    assert report.joined.side_exits
    assert report.joined.settled == 0


def test_the_default_joins_where_pruning_fails(tmp_path):
    assert checked(tmp_path, STREAK, max_length=24).joined.settled == 1


def test_joined_runs_become_tests(tmp_path):
    report = checked(tmp_path, STREAK, join="always", keep_calls=True)
    assert frozenset().union(*(call.branches for call in report.calls)) == report.branches.taken


def test_the_listing_and_the_page_show_what_was_joined(tmp_path):
    (path := tmp_path / "subject.py").write_text(textwrap.dedent(STREAK))
    targets, options = [f"{path}:target"], Options(join="always")
    assert re.search(r"if run > best: +joined", explain(targets, options).listing())
    page = check_page(targets, options)[1]([])
    assert re.search(r'id="joined".*one formula.*line 6', page, re.DOTALL)


HIDDEN = {
    "[0][(n == 77) & (... is ...)]": "IndexError",
    "[0][(n == 77) & (not hasattr(5, '__call__'))]": "IndexError",
    "[0][(n == 77) & isinstance(zip(), zip)]": "IndexError",
    "[0][(n == 77) & (type(enumerate([])) is enumerate)]": "IndexError",
    "[0][(n == 77) & (Colour.RED.name == 'own')]": "IndexError",
    "dict.get([{}, ()][n == 77], 0)": "TypeError",
    "{**[{}, []][n == 77]}": "TypeError",
}
"""Each fails for one input, on which no branch depends."""


@pytest.mark.parametrize("expression", HIDDEN)
def test_the_formula_invents_nothing(tmp_path, expression):
    text = f"""
        import enum
        class Named:
            name = "own"
        class Colour(Named, enum.Enum):
            RED = 1
        def target(n: int):
            {expression}  # bug: {HIDDEN[expression]}
    """
    checked(tmp_path, text, join="always")
