"""What the page of a check holds, and what it leaves out."""

import re
from dataclasses import replace

import pytest

from merger import Options, check
from merger.findings.finding import Occurrence
from merger.findings.survey import Place
from merger.html import check_page
from merger.reports.explain import snapshot
from merger.reports.html import check as check_module
from merger.reports.html import source, tree
from merger.reports.html.source import Sources

MODULE = """def tally(a: int, b: int, c: int, d: int, e: int):
    total = 0
    for each in a, b, c, d, e:
        total *= 2
        if each > 0:
            total += 1
    return 1 // (total - 21)


def sign(a: int):
    return 1 if a > 0 else 0
"""


@pytest.fixture
def module(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sums.py").write_text(MODULE)
    return "sums.py"


def text_of(page):
    return " ".join(re.sub(r"<[^>]*>", "", page[page.index("<body>") :]).split())


@pytest.mark.parametrize("search", ["auto", "bfs"])
@pytest.mark.slow
def test_watching_does_not_change_the_search(module, search):
    options = Options(search=search)
    report, page = check_page([f"{module}:tally"], options)
    plain = check(f"{module}:tally", options)
    assert replace(report, seconds=plain.seconds) == plain
    assert report.paths.merged
    assert f"sums.py:tally {report.paths.total} paths" in text_of(page([]))


@pytest.mark.parametrize(
    "limits",
    [
        {check_module: {"_CAPACITY": 0, "_LEAST_CAPACITY": 0}, snapshot: {"_HEAVY": 2}},
        {tree: {"_MOST_BOXES": 0, "_LEAST_BOXES": 30}},
    ],
)
def test_an_abridged_tree_keeps_its_finding_and_accounts_for_every_path(
    module, limits, monkeypatch
):
    for owner, values in limits.items():
        for name, value in values.items():
            monkeypatch.setattr(owner, name, value)
    report, page = check_page([f"{module}:tally"], Options(coverage="path"))
    outline = page([]).partition('<section id="tree">')[2]
    assert outline.count('class="node"') <= 31
    assert 'href="#f1"' in outline
    drawn, total = map(int, re.search(r"Abridged to (\d+) of (\d+) paths", outline).groups())
    assert drawn == outline.count('class="ending completed"') < total == report.paths.total == 32
    assert sum(map(int, re.findall(r"(\d+) paths? below left out", outline))) == total - drawn


def test_a_page_says_what_it_has_no_room_for(module, monkeypatch):
    monkeypatch.setattr(source, "_MOST_LINES", 3)
    monkeypatch.setattr(tree, "_MOST_TREES", 1)
    page = check_page([module], Options())[1]([])
    assert "Left out: 8 lines." in text_of(page)
    assert "Left out: the trees of 1 function." in text_of(page)
    assert 'id="s0-7"' in page
    assert set(re.findall(r'href="#([^"]*)"', page)) <= set(re.findall(r' id="([^"]*)"', page))


def test_a_stopped_search_gives_its_reason_and_its_open_nodes(module):
    text = text_of(check_page([f"{module}:tally"], Options(max_paths=2))[1]([]))
    assert "No bugs found, but the search is incomplete" in text
    assert "--max-paths" in text.partition("Why the search is incomplete")[2]
    assert "each &gt; 0 not explored" in text


def test_a_shared_search_has_its_source_and_no_tree(module):
    _, page = check_page([f"{module}:tally"], Options(jobs=2))
    text = text_of(page([]))
    assert "there is no single tree" in text
    assert "● 2/2" in text
    assert "Why the search" not in text


def test_other_findings_are_marked_as_such_and_a_rule_s_events_are_listed(module):
    report = check(f"{module}:tally")
    doubted = replace(report.findings[0], sequence=(Occurrence(module, 2, "lock() = <1>"),))
    report = replace(report, findings=(), unconfirmed=(doubted,), suppressed=(doubted,))
    text = text_of(check_module.write([module], Options(), report, [], []))
    assert "Events that the rule saw line 2 lock() = &lt;1&gt;" in text
    assert "no time to draw the tree" in text
    assert "unconfirmed, so it does not count" in text
    assert "suppressed, so it does not count" in text


def test_a_file_that_is_not_source_code_is_shown_only_around_its_marks(tmp_path):
    (grammar := tmp_path / "grammar.y").write_text("rule\n" * 50)
    places = [Place(str(grammar), line, 1, "f", True, True, 0) for line in (20, 9999)]
    [file] = Sources([str(tmp_path / "gone.c")], places, [], None, []).files
    assert list(file.rows) == [18, 19, 20, 21, 22]
