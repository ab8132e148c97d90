"""Both pages in Chromium."""

import random
from contextlib import chdir

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

from merger import Options
from merger.bench.results.page import batch_page
from merger.bench.rows import Row
from merger.reports.html import check_page
from tests.merger.reports.html.browser import Browser

MARKUP = "<img src=x onerror=alert(1)><!--\"'&amp;{{7*7}}"
CLOSERS = "</script></style></title></svg></code>"
MAIN = f"{MARKUP}.c"
FILES = {
    MAIN: f"""#include <stdio.h>
#include <stdlib.h>
int share(int parts);
int main(void) {{ /* {CLOSERS}{MARKUP} \u202e */
    int extra = 0;
    if (rand() % 2) extra++;
    if (rand() % 2) extra++;
    if (getchar() == '<' && getchar() == 'b' && getchar() == '>')
        return share(0);
    if (extra > 2)
        if (getchar()) return 1;
    return 0;
}}
""",
    "far.c": "/* padding */\n" * 300 + "int share(int parts) { return 12 / parts; }\n",
    "shop/__init__.py": "",
    "shop/prices.py": f"""def price(count: int):
    assert count != 3, {CLOSERS + MARKUP + "`a`"!r}
""",
    "shop/names.py": """def initial(name: str):
    if name == "<b>":
        return name[3]
""",
}
REPLAY = ["merger", "replay", f"out/{MARKUP}.json"]


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    started = Browser(tmp_path_factory.mktemp("profile"))
    yield started
    started.driver.quit()


@pytest.fixture
def browser(chromium):
    """Whatever a test does, its page logs nothing, asks for nothing and gains no element."""
    yield chromium
    assert chromium.console() == []
    assert chromium.requests() == [chromium.driver.current_url.partition("#")[0]]
    assert chromium.each("img, body script, body style, [style], [onerror]") == []


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("pages")
    for name, text in FILES.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    return root


def written(folder, name, page):
    (folder / name).write_text(page, encoding="utf-8")
    return folder / name


def checked(folder, name, *targets):
    with chdir(folder):
        report, page = check_page(targets, Options(max_length=3))
        return written(folder, name, page([REPLAY] * len(report.findings)))


@pytest.fixture(scope="module")
def in_c(folder):
    return checked(folder, "c.html", MAIN, "far.c")


@pytest.fixture(scope="module")
def in_python(folder):
    return checked(folder, "python.html", "shop")


def row(case, coverage="error", outcome="found", **fields):
    adjusted = "found" if outcome == "found" else "missed"
    defaults = {"seconds": 1.0, "paths": 4, "paths_completed": 4, "cwe": 0, "variant": ""}
    labels = {"case": case, "coverage": coverage, "outcome": outcome, "adjusted": adjusted}
    return Row(family="all", **defaults | labels | fields)


@pytest.fixture(scope="module")
def large_batch(folder):
    paths = random.Random(0).sample(range(1, 5001), 5000)
    rows = [
        row(f"case{n}", level, cwe=121 + n % 2, paths=factor * paths[n], variant="01")
        for n in range(5000)
        for level, factor in (("error", 1), ("path", 3))
    ]
    rows[-2] = row("case4999", outcome="missed", cwe=122, paths=0, variant="01", note="a hard one")
    rows[-1] = row("case4999", "path", "error", cwe=122, paths=0, variant="01")
    return written(folder, "large.html", batch_page(rows, ["error", "path"], {"gcc": "12"}))


def is_in_view(browser, selector):
    box = "each.getBoundingClientRect()"
    shown = f"each.checkVisibility() && {box}.top >= 40 && {box}.bottom <= innerHeight"
    return browser.each(selector, shown) == [True]


def wait_for(browser, selector):
    WebDriverWait(browser.driver, 20, 0.05).until(lambda _: browser.each(selector))


def test_markup_in_a_c_program_stays_text(browser, in_c):
    browser.open(in_c)
    assert browser.driver.title == f"1 bug found: {MAIN}"
    assert browser.each(".file > summary b") == ["far.c", MAIN]
    assert browser.one("#s1-4 code").text.endswith(f"/* {CLOSERS}{MARKUP} \\u202e */")
    assert browser.each(".finding .input")[0] == '"<b>"'
    quoted = REPLAY[2].replace("'", "'\"'\"'")
    assert browser.each(".replay pre") == [f"merger replay '{quoted}'"]


def test_a_package_has_a_tree_for_each_function_and_its_messages_stay_text(browser, in_python):
    browser.open(in_python)
    assert browser.each(".finding h3") == ["string index out of range", f"{CLOSERS}{MARKUP}`a`"]
    assert "'<b>'" in browser.one("#f1 .input").text
    assert browser.each(".tree > summary b") == ["shop.names.initial", "shop.prices.price"]
    assert browser.each(".file > summary b") == ["shop/names.py", "shop/prices.py"]
    assert browser.each("#s0-2 > :is(.count, abbr)") == ["● 2/2", "dc"]
    assert browser.each(".node .flag", "each.hash") == ["#f1", "#f2"]


def test_the_source_tells_coverage_by_sign_and_in_words(browser, in_c):
    browser.open(in_c)
    assert browser.each(".count") == ["● 2/2", "● 2/2", "● 6/6", "◐ 1/2", "○ 0/2"]
    assert browser.each(".never") == ["missed: extra > 2"]
    assert browser.one("#s1-6 abbr").text == "id"
    assert not browser.one("#s0-100").is_displayed()
    assert browser.one("#s0-301").is_displayed()


@pytest.mark.parametrize("page", ["in_c", "in_python", "large_batch"])
def test_links_lead_somewhere_and_a_narrow_dark_window_fits(browser, page, request):
    browser.open(request.getfixturevalue(page), width=340, theme="dark")
    assert browser.each("html", "each.scrollWidth <= each.clientWidth") == [True]
    [colour] = browser.each("body", "getComputedStyle(each).backgroundColor.match(/\\d+/g)")
    assert max(map(int, colour)) < 64
    ids = browser.each("[id]", "'#' + each.id")
    assert len(ids) == len(set(ids))
    assert set(browser.each("body [href]", "each.getAttribute('href')")) <= set(ids)


def test_a_path_is_walked_with_the_keyboard(browser, in_c):
    browser.open(in_c, height=500)
    steps = browser.each(".path a", "each.hash")
    assert steps == ["#s1-6", "#s1-7", "#s1-8", "#s1-8", "#s1-8", "#s0-301"]
    browser.one(".path a").send_keys(Keys.ENTER)
    wait_for(browser, ".current")
    assert browser.each(".line[data-step]", "'#' + each.id") == sorted(set(steps))
    browser.press(Keys.ARROW_LEFT, Keys.ARROW_RIGHT, Keys.ENTER)
    assert browser.one("#walk p").text == "Step 3 of 6 getchar() == '<' is true"
    assert is_in_view(browser, "#s1-8.current")
    browser.press(*[Keys.ARROW_RIGHT] * 5)
    assert is_in_view(browser, "#s0-301.current")
    browser.press(Keys.ESCAPE)
    assert browser.each(".current, .line[data-step]") == []
    assert is_in_view(browser, ".path li:last-child a:focus")


@pytest.mark.parametrize("scripts", [True, False])
def test_a_merged_leaf_leads_to_its_formula_and_to_the_node_that_gave_it(browser, in_c, scripts):
    browser.open(in_c, height=500, scripts=scripts)
    browser.click("#formulas-none")
    assert not any(browser.each(".formulas", "each.checkVisibility()"))
    leaf = ".node:has(.ending.merged):has(.owner)"
    formula = browser.one(f"{leaf} .formula").text
    assert formula.startswith("path ⇒ ")
    browser.click(f"{leaf} .formula")
    assert is_in_view(browser, ".formulas :target")
    assert browser.one(":target code").text == formula
    browser.click(f"{leaf} .owner")
    assert f"gives {formula}" in browser.one(".node:target").text
    assert browser.one(".copy").is_displayed() == scripts


def test_the_policy_stops_code_that_is_not_the_page_s_own(browser, folder, in_c):
    added = "<script>document.title = 'ran'</script></head>"
    page = in_c.read_text(encoding="utf-8").replace("</head>", added)
    browser.open(written(folder, "added.html", page))
    assert browser.driver.title != "ran"
    assert ["Content Security Policy" in message for message in browser.console()] == [True]


def column(browser, number):
    return browser.each(f"#runs tbody tr > :nth-child({number})", "each.firstChild.textContent")


def test_a_batch_is_scored_by_cwe(browser, large_batch):
    browser.open(large_batch)
    assert browser.one("h1").text == "2 of 10,000 runs did not pass"
    assert browser.each("#by-cwe tbody th") == ["CWE-121", "CWE-122"]
    assert browser.each("#by-cwe tbody .percent") == ["100%", "100%", "99.9%", "99.9%"]
    assert "3.00" in browser.one(".tiles").text
    assert len(browser.each("figure svg")) == 4
    assert "path (no merging): 4,999" in browser.each("figure text")


def test_clean_cases_are_not_counted_as_found(browser, folder):
    clean = {"cwe": 190, "expected": "clean"}
    rows = [row("a", cwe=190), row("b", **clean), row("c", outcome="missed", **clean)]
    rows.append(row("d", outcome="missed", false_alarms=1, **clean))
    browser.open(written(folder, "clean.html", batch_page(rows, ["error"], {})))
    assert browser.each("#by-cwe .percent") == ["100%", "33.3%"]
    assert column(browser, 4) == ["✕ unproved", "✕ wrong", "✓ found", "✓ clean"]


def test_ten_thousand_runs_are_sorted_filtered_and_paged(browser, large_batch):
    browser.open(large_batch)
    assert len(column(browser, 1)) == 50
    assert column(browser, 1)[:3] == ["case4999", "case4999", "case0"]

    Select(browser.one("[name=Level]")).select_by_visible_text("error")
    paths = browser.one("#runs thead th:nth-child(6) button")
    paths.send_keys(Keys.ENTER)
    numbers = [int(text.replace(",", "")) for text in column(browser, 6)]
    assert numbers == sorted(numbers, reverse=True)
    assert numbers[-1] > 4900
    paths.send_keys(Keys.SPACE)
    assert column(browser, 6)[:12] == [str(number) for number in range(12)]
    assert browser.each("[aria-sort]", "each.ariaSort + each.textContent") == ["ascendingPaths"]

    browser.click("#runs thead button")
    browser.click("#next")
    assert column(browser, 1) == [f"case{number}" for number in range(50, 100)]
    assert browser.one("#shown").text == "51 to 100 of 5,000"

    Select(browser.one("[name=Result]")).select_by_visible_text("did not pass")
    assert column(browser, 4) == ["✕ missed"]
    browser.one("#search").send_keys("HARD 4999")
    assert column(browser, 1) == ["case4999"]
    Select(browser.one("[name=CWE]")).select_by_visible_text("121")
    assert browser.one("#shown").text == "No run matches"


def test_repeats_of_one_level_without_cwes_are_readable_without_scripts(browser, folder):
    name = f"{CLOSERS}{MARKUP}$\\oops$\udcff\x01"
    shown = name.replace("\udcff\x01", "\\xff\\x01")
    rows = [row(case, note=name, repeat=n) for case in (name, MARKUP[:28]) for n in range(30)]
    facts = {"suite": name, name: name, "unfinished": name}
    browser.open(written(folder, "odd.html", batch_page(rows, ["error"], facts)), scripts=False)
    assert browser.driver.title == f"All 60 runs passed: {shown}"
    assert "2 cases at 1 coverage level, each run 30 times" in browser.one("header").text
    assert browser.each("#runs tbody tr", "each.checkVisibility()") == [True] * 60
    assert column(browser, 1)[0] == browser.one("small").text == shown
    assert column(browser, 3)[:2] == ["1", "2"]
    assert browser.one(".notice p").text == browser.each("#settings dt")[1] == shown
    assert MARKUP[:28] in browser.each("figure text")
    assert browser.each("#by-cwe") == []
    assert "ratio" not in browser.one("#scores").text
    assert not browser.one("#search").is_displayed()
