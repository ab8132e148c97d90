import ast
import html
import re
import subprocess
import sys
from pathlib import Path

import pytest

from merger import InputError, Options
from merger.frontend.python.lower import graphs, lower
from merger.python.source import SourceFile
from merger.reports.explain.explanation import explain

ROOT = Path(__file__).parents[4]


@pytest.fixture
def explained(tmp_path):
    def run(source, entry="f", **options):
        path = tmp_path / "module.py"
        path.write_text(source)
        return explain([f"{path}:{entry}"], Options(interpolation="core", **options))

    return run


def rows(dot):
    return [html.unescape(text) for text in re.findall(r"<font[^>]*>(.*?)</font>", dot)]


def gutter(listing, source):
    [line] = [line for line in listing.splitlines() if source in line.partition("|")[2][:40]]
    return "".join(filter(str.isalpha, line.partition("|")[0]))


def conjuncts(listing):
    formulas = re.findall(r"path ⇒ \((.*)\)\?", listing)
    return {conjunct for formula in formulas for conjunct in formula.split(" and ")}


@pytest.mark.parametrize("name", ["shlex", "argparse", "dataclasses", "fractions"])
def test_every_decision_and_statement_of_real_code_has_its_text(name):
    path = __import__(name).__file__
    source, sites = SourceFile(path), []
    lower(ast.parse(Path(path).read_bytes()), path, 0, sites, {})
    spots = [(s.line, s.column) for s in sites if s.hook in ("test", "loop", "cover")]
    assert spots
    assert [spot for spot in spots if spots.count(spot) != len(source.decisions[spot])] == []
    nodes = {n.lineno: n for n in ast.walk(source.tree) if isinstance(n, ast.FunctionDef)}
    for graph in graphs(source.tree):
        headers = source.headers(nodes[graph.line])
        for statement in graph.statements:
            assert headers[statement.line].pop(0).lines.start == statement.line


def test_each_side_has_its_condition_and_its_first_line(tmp_path):
    path = tmp_path / "module.py"
    path.write_text("""def f(é, xs):
    if not é or 0 < é <= 9:
        return é in xs and xs
    for x in xs:
        pass
    return 0
""")
    found = [tuple(sides) for each in SourceFile(path).decisions.values() for sides in each]
    assert found == [
        (("not é", 3), ("é", 2)),
        (("not 0 < é", 4), ("0 < é", 2)),
        (("not é <= 9", 4), ("é <= 9", 3)),
        (("é not in xs", 3), ("é in xs", 3)),
        (("end of xs", 6), ("more in xs", 5)),
    ]


@pytest.mark.parametrize("target", ["examples/checkout.py", "examples/checkout.py:", "juliet"])
def test_a_target_without_a_function_is_refused(target):
    with pytest.raises(InputError, match=r"module\.py:function"):
        explain([ROOT / target], Options())


def test_the_c_side_is_not_loaded():
    code = """
import sys
from merger import Options
from merger.reports.explain.explanation import explain
explain(["examples/checkout.py:share"], Options(max_length=1)).graphs()
print([name for name in sys.modules if "c" in name.split(".")[1:3] or name == "pycparser"])
"""
    result = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("[]\n", "")


SHOP = """
from dataclasses import dataclass
total = 0

@dataclass
class Box:
    size: int

def unrelated():
    return 1

def half(n):
    return n // 2

def f(a: bool, b: bool, n: int):
    global total
    people, mode = 1, None
    if a:
        people, mode, total = 2, "fast", 5
    if n < 3:
        return 0
    box = Box(n - 1)
    if b:
        print("towels")
    for i in range(2):
        pass
    assert mode != "slow"
    return half(300) // people // (box.size - 1) // (total + 1)
"""


def test_formulas_use_the_programs_names(explained):
    listing = explained(SHOP).listing()
    expected = {"people == 2", "mode == 'fast'", "mode is None", "total == 5", "n >= 3"}
    assert expected | {"box.size >= 2", "type(b) is bool"} <= conjuncts(listing)
    assert not re.search(r"kind\(|atom\(|token\(|written\(|native state|`", listing)


def test_containers_texts_and_aliases(explained):
    source = """
def f(s: str, b: bool):
    xs = ys = [4]
    if s and s[0] > "x":
        if b:
            pass
        return 1 // xs[0] // ys[0] // (ord(s[0]) - 97)
"""
    found = conjuncts(explained(source, max_length=1).listing())
    assert {"len(s) == 1", "ord(s[0]) >= 121"} <= found
    assert {"xs[0] == 4", "ys is xs"} <= found or {"ys[0] == 4", "xs is ys"} <= found


def test_breakpoint_locations_and_the_functions_that_are_listed(explained):
    listing = explained(SHOP).listing()
    marks = {"if a:": "d", "box = ": "ca", "n // 2": "c", "for i in": "", "def f": ""}
    assert {source: gutter(listing, source) for source in marks} == marks
    assert "unrelated" not in listing


def test_the_counts_agree_with_the_report(explained):
    source = "def f(xs: list[int], b: bool):\n    if b:\n        print()\n    return max(xs)\n"
    explanation = explained(source, max_length=3)
    paths, listing = explanation.report.paths, explanation.listing()
    tree = explanation.graphs()["tree.dot"]
    numbers = [int(found[1]) for row in rows(tree) if (found := re.match(r"path (\d+)", row))]
    assert sorted(numbers) == list(range(1, paths.total + 1))
    assert sum(map(int, re.findall(r"pruned (\d+) path", listing))) == paths.merged > 0
    assert "BUG: ValueError" in listing


def test_a_formula_of_bookkeeping_alone_is_not_shown_as_true(explained):
    listing = explained("def f(a: bool):\n    if a:\n        print()\n").listing()
    assert "a: path ⇒ (…)?" in listing


def test_the_cfg_of_a_method(explained):
    source = """
class Door:
    code: int
    def opens(self, key: int):
        for i in range(2):
            pass
        if key == self.code:
            return True
"""
    cfg = explained(source, "Door.opens").graphs()["cfg-opens.dot"]
    shaded = [row for cell in re.findall(r"<td[^>]*bgcolor.*?</td>", cfg) for row in rows(cell)]
    assert shaded == ["  7  if key == self.code", "  8  return True"]
    assert (rows(cfg).count("then"), rows(cfg).count("else")) == (2, 2)
    assert "  8  end" in rows(cfg)


def test_odd_constants_stay_text(explained):
    source = """
def f(a: bool):
    text, huge = "\\x1b[2J<b>", 1 << 20000
    if a:
        pass
    assert text != "" and 1 // huge == 0
"""
    explanation = explained(source)
    assert r"text == '\x1b[2J<b>'" in conjuncts(explanation.listing())
    assert "huge == 0x1000" in explanation.listing()
    assert "<b>" not in explanation.graphs()["tree.dot"]
