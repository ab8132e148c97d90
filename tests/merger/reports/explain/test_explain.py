import html
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from merger import Options
from merger.reports.explain.explanation import explain

ROOT = Path(__file__).parents[4]
HEADERS = "#include <stdio.h>\n#include <stdlib.h>\n"


@pytest.fixture
def explained(tmp_path):
    def run(body, name="program.c", **options):
        path = tmp_path / name
        path.write_text(HEADERS + body)
        return explain([path], Options(**options))

    return run


@pytest.fixture(scope="module")
def lockers():
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(ROOT)
        explanation = explain(["examples/lockers.c"], Options(interpolation="core"))
        return explanation, explanation.listing()


def rows(dot):
    return [html.unescape(text) for text in re.findall(r"<font[^>]*>(.*?)</font>", dot)]


def texts(svg):
    found = ElementTree.fromstring(svg).iterfind(".//{*}text")
    return [item.text.replace("\xa0", " ") for item in found]


def path_numbers(dot):
    return sorted(int(found[1]) for row in rows(dot) if (found := re.match(r"path (\d+)", row)))


def gutter(listing, source):
    [line] = [line for line in listing.splitlines() if source in line]
    return "".join(filter(str.isalpha, line.partition("|")[0]))


class TestWorkedExample:
    def test_the_listing_in_the_docs_is_the_real_one(self, lockers):
        source = lockers[1].partition("\n\n")[0]
        assert f"```\n{source}\n```" in (ROOT / "docs/algorithm.md").read_text()

    def test_the_picture_in_the_docs_is_of_the_real_tree(self, lockers):
        picture = (ROOT / "docs/images/lockers-tree.svg").read_bytes()
        assert sorted(texts(picture)) == sorted(rows(lockers[0].graphs()["tree.dot"]))

    def test_breakpoint_locations(self, lockers):
        marks = {"getchar": "ica", 'puts("Towels are': "", "printf": "c", "if (locker": "d"}
        assert {source: gutter(lockers[1], source) for source in marks} == marks

    def test_the_counts_agree_with_the_report(self, lockers):
        explanation, listing = lockers
        paths, tree = explanation.report.paths, explanation.graphs()["tree.dot"]
        assert path_numbers(tree) == list(range(1, paths.total + 1))
        assert sum(map(int, re.findall(r"pruned (\d+) path", listing))) == paths.merged > 0
        assert tree.count("style=dashed") == sum("merged" in row for row in rows(tree)[2:])

    def test_the_cfg_shades_breakpoint_locations_only(self, lockers):
        cells = re.findall(r"<td.*?</td>", lockers[0].graphs()["cfg-main.dot"])
        assert {"bgcolor" in cell for cell in cells if "getchar()" in cell} == {True}
        assert {"bgcolor" in cell for cell in cells if "puts(" in cell} == {False}


def test_formulas_use_the_programs_names(explained):
    listing = explained(
        """
int a[2], b[2], data = -1;
int main(void) {
    int *p = a;
    if (rand() % 2) { p = b; data = 0; }
    for (int i = 0; i < 3; i++)
        if (rand() % 2)
            puts("");
    return p[data + 1];
}""",
        interpolation="core",
    ).listing()
    assert re.search(r"path ⇒ \(data == -1 && p == &a\)\? \(3 keys\)", listing)


def test_a_counter_is_shown_as_a_range_and_a_subsumed_loop_is_listed(explained):
    listing = explained("""
#include <assert.h>
int total, on;
int main(void) {
    for (int i = 0; i < 3; i++) total += rand() % 2 ? 1 : 2;
    assert(total < 50);
    if (rand() % 2) puts("");
}""").listing()
    assert re.search(r"total <= 4\d", listing)
    endless = explained("int main(void) { for (int on = 0; rand() % 2;) on = !on; }")
    assert endless.report.verdict == "clean"
    assert "rand() % 2" in endless.listing()


def test_conditions_keep_their_meaning(explained):
    tree = explained("""
int main(void) {
    int c = getchar();
    if ((c & 3) == 1) return 1;
    if (c == 'x') return 2;
    switch (c) { case 4: return 3; }
    return 0;
}""").graphs()["tree.dot"]
    assert {"6: (c & 3) != 1", "7: c == 'x'", "8: c == 4", "8: c != 4"} <= set(rows(tree))


def test_a_long_chain_is_collapsed(explained):
    tree = explained("""
int main(void) {
    int limit = 1, sum = 0;
    if (rand() % 2) limit = 12;
    for (int i = 0; i < limit; i++) sum++;
    return 100 / sum;
}""").graphs()["tree.dot"]
    assert "then 12 decisions with one feasible side" in rows(tree)
    assert len(rows(tree)) < 40


def test_a_huge_tree_is_bounded_but_keeps_its_finding(explained):
    explanation = explained(
        """
int main(void) {
    int ones = 0;
    for (int i = 0; i < 8; i++)
        if (rand() % 2) ones++;
    return 100 / (ones - 8);
}""",
        coverage="path",
    )
    shown = rows(tree := explanation.graphs()["tree.dot"])
    hidden = sum(int(row.split()[1]) for row in shown if row.startswith("…"))
    assert hidden + len(path_numbers(tree)) == explanation.report.paths.total == 256
    assert any(row.startswith("abridged") for row in shown)
    assert "8: division-by-zero" in shown


def test_a_search_that_is_cut_short_can_be_shown(tmp_path):
    def interrupt(progress):
        if progress.paths.total:
            raise KeyboardInterrupt

    path = tmp_path / "endless.c"
    path.write_text(HEADERS + "int main(void) { for (int i = 0; rand() % 2 == 0; i++) {} }")
    explanation = explain([path], Options(), progress=interrupt)
    assert explanation.report.interrupted
    assert "i = 0; rand()" in explanation.listing()
    shown = rows(explanation.graphs()["tree.dot"])
    assert any(row == "not explored" or row.endswith(": cut") for row in shown)


class TestUsersText:
    BODY = r"""
static int F(void) { return puts("\\N <b>&amp; {0} \"];"); }
static int f(void) { return rand() % 2 ? F() : 0; } /* ESC[2J */
int a$b(void) { return f(); }
int main(void) { return a$b(); }
""".replace("ESC", "\x1b")
    NAME = "<i>&\\G.c"

    def test_stays_text_in_the_listing_and_in_file_names(self, explained):
        explanation = explained(self.BODY, self.NAME)
        assert r"/* \x1b[2J */" in explanation.listing()
        names = {name.lower() for name in explanation.graphs()}
        assert names == {"tree.dot", "cfg-main.dot", "cfg-a_b.dot", "cfg-f.dot", "cfg-f-2.dot"}

    @pytest.mark.skipif(not shutil.which("dot"), reason="needs graphviz")
    def test_stays_text_in_pictures(self, explained):
        drawn = []
        for dot in explained(self.BODY, self.NAME).graphs().values():
            done = subprocess.run(["dot", "-Tsvg"], input=dot.encode(), capture_output=True)
            assert (done.returncode, done.stderr) == (0, b"")
            drawn += texts(done.stdout)
        assert any(r'puts("\\N <b>&amp; {0} \"];")' in text for text in drawn)
        assert any(text.endswith(self.NAME) for text in drawn)

    def test_a_line_directive_may_name_any_place(self, explained):
        body = 'int main(void) {\n#line 2000000000 "absent.c"\nif (rand()) return 1;\n}'
        assert "absent.c\n2000000000 id" in explained(body).listing()
