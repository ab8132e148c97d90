"""SARIF, JUnit XML and lcov, from reports that no search had to produce."""

import json
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote_to_bytes
from xml.etree import ElementTree

import pytest

from merger.findings.finding import Occurrence, Turn
from merger.findings.survey import Place, Routine
from merger.reports.formats.junit import case, check_junit, junit
from merger.reports.formats.lcov import lcov
from merger.reports.formats.sarif import sarif
from tests.merger.reports.samples import FINDING, finding, report

LINE = '    puts("\N{PILE OF POO}"); table[i] = 1;'


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)


def run_of(*findings, **changes):
    log = json.loads(sarif(report(findings=findings, **changes), [()] * len(findings)))
    assert log["version"] == "2.1.0"
    (run,) = log["runs"]
    return run


def physical(location):
    return location["physicalLocation"]


def test_a_result_refers_to_its_rule_and_its_weakness():
    run = run_of(FINDING)
    (result,), rules = run["results"], run["tool"]["driver"]["rules"]
    rule = rules[result["ruleIndex"]]
    assert [each["id"] for each in rules] == ["out-of-bounds-write", "assertion"]
    assert rule["id"] == result["ruleId"]
    assert {"external/cwe/cwe-121", "external/cwe/cwe-787"} < set(rule["properties"]["tags"])
    assert [taxon["id"] for taxon in result["taxa"]] == ["121"]
    assert [taxon["id"] for taxon in run["taxonomies"][0]["taxa"]] == ["121", "617", "787"]
    assert result["properties"]["input"]["stdin_base64"] == "MTAK"
    assert 'stdin: "10\\n"' in result["message"]["text"].split("\n")


def test_the_code_flow_ends_at_the_fault_and_the_stack_starts_there():
    path = (Turn("main.c", 5, 9, "main", "`n > 9` is true"),)
    (result,) = run_of(finding(path=path))["results"]
    steps = [step["location"] for step in result["codeFlows"][0]["threadFlows"][0]["locations"]]
    assert [step["message"]["text"] for step in steps] == ["`n > 9` is true", FINDING.message]
    assert [physical(step)["region"]["startLine"] for step in steps] == [5, 20]
    frames = [frame["location"] for frame in result["stacks"][0]["frames"]]
    assert [frame["logicalLocations"][0]["name"] for frame in frames] == ["store", "main"]


def test_two_rules_that_break_on_one_line_stay_apart():
    sequence = (Occurrence("table.c", 4, "open() returns 3"),)
    findings = [finding(kind="spec-violation", rule=rule, sequence=sequence) for rule in "ab"]
    both, (alone,) = run_of(*findings)["results"], run_of(findings[1])["results"]
    assert both[0]["partialFingerprints"] != both[1]["partialFingerprints"]
    assert both[1]["partialFingerprints"] == alone["partialFingerprints"]
    (event,) = alone["codeFlows"][1]["threadFlows"][0]["locations"]
    assert event["location"]["message"]["text"] == "open() returns 3"


def test_columns_count_code_points():
    Path("table.c").write_text(LINE, encoding="utf-8")
    run = run_of(finding(line=1, column=LINE.index("table") + 1))
    region = physical(run["results"][0]["locations"][0])["region"]
    assert run["columnKind"] == "unicodeCodePoints"
    assert LINE[region["startColumn"] - 1 : region["endColumn"] - 1] == "table[i]"


def test_uris_are_escaped_and_start_at_the_top_of_the_repository(tmp_path, monkeypatch):
    (tmp_path / "src").mkdir()
    monkeypatch.chdir("src")
    run = run_of(finding(file="a:b #1%?\udcff.c"), finding(file="/usr/include/a b.h"))
    inside, outside = (physical(r["locations"][0])["artifactLocation"] for r in run["results"])
    assert inside["uri"] == "src/a%3Ab%20%231%25%3F%FF.c"
    assert unquote_to_bytes(run["originalUriBaseIds"][inside["uriBaseId"]]["uri"]) == (
        b"file://%b/" % bytes(tmp_path)
    )
    assert outside == {"uri": "file:///usr/include/a%20b.h"}


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("a[i] is {0}", "a[i] is {{0}}"),
        ("[here](https://example.org)", r"\[here\](https://example.org)"),
        (r"[a\](1)", r"\[a\\\](1)"),
        ("\x1b[2J\udcff", r"\x1b[2J\xff"),
    ],
)
def test_a_message_stays_text(text, written):
    (result,) = run_of(finding(message=text))["results"]
    assert result["message"]["text"].split("\n")[0] == written


def test_a_fingerprint_follows_its_line_and_tells_twins_apart():
    def prints(text, *lines):
        Path("table.c").write_text(text)
        results = run_of(*(finding(line=line) for line in lines))["results"]
        return [value for result in results for value in result["partialFingerprints"].values()]

    before = prints("a[i] = 1;\na[i] = 1;\nb[i] = 1;\n", 1, 2, 3)
    assert len(set(before)) == 3
    assert prints("\n\n  a[i]=1;\n\ta[i] = 1;\nb[i] = 1;\n", 3, 4, 5) == before


def test_suppressions_and_gaps_are_told():
    Path("table.c").touch()
    reasons = "table.c:3: a loop was cut", "the time limit of 1 s was reached"
    unconfirmed = (finding(confirmed=False),)
    run = run_of(suppressed=(FINDING,), unconfirmed=unconfirmed, incomplete_because=reasons)
    assert [result["suppressions"][0]["kind"] for result in run["results"]] == ["inSource"]
    (invocation,) = run["invocations"]
    placed, plain = invocation["toolExecutionNotifications"]
    assert (placed["message"]["text"], plain["message"]["text"]) == reasons
    assert physical(placed["locations"][0])["region"] == {"startLine": 3}
    assert invocation["exitCode"] == 3


def test_junit_counts_what_it_holds():
    checked = report(
        findings=(FINDING,), suppressed=(finding(line=3),), incomplete_because=("a loop was cut",)
    )
    suite = ElementTree.fromstring(check_junit(checked, ["table.c"], [["merger", "replay"]]))[0]
    counts = [suite.get(name) for name in ("tests", "failures", "errors", "skipped")]
    assert counts == ["3", "1", "0", "2"]
    failed = suite.find("testcase[failure]")
    assert (failed.get("name"), failed.get("line")) == ("out-of-bounds-write at table.c:20", "20")
    assert "merger replay" in failed[0].text


def test_a_clean_check_is_one_passed_case():
    (only,) = ElementTree.fromstring(check_junit(report(), ["a.c"], [])).iter("testcase")
    assert (only.get("name"), list(only)) == ("the search is exhaustive", [])


def test_no_character_breaks_the_xml():
    every = "".join(map(chr, [*range(0x3000), *range(0xD700, 0x10100), sys.maxunicode])) + "]]>"
    text = junit(every, [case(every, "<é>", "error", every, every)], {every: every}, every)
    assert ElementTree.fromstring(text.encode()).find(".//testcase").get("name") == "<é>"


def test_no_name_loses_a_file_its_coverage():
    names = {"a\nDA:9,1": "a\\nDA:9,1", "b\u3000c": "b\u3000c", "d\udcff": "d\\xff"}
    for name in names:
        Path(name).touch()
    routines = tuple(Routine(name, 1, "f", True, frozenset(), frozenset()) for name in names)
    lines = lcov(report(routines=routines, places=())).split("\n")
    assert [line.rpartition("/")[2] for line in lines if line[:3] == "SF:"] == [*names.values()]


def test_genhtml_reads_the_tracefile():
    Path("a b.py").write_text("line\n" * 9)
    routines = (
        Routine("a b.py", 1, "A.x", True, frozenset({2, 3}), frozenset({4})),
        Routine("a b.py", 6, "A.x", False, frozenset(), frozenset({7})),
        Routine("named by a line directive", 1, "f", True, frozenset({2}), frozenset()),
    )
    places = tuple(
        Place("a b.py", line, 5, "A.x", side, covered, 2 * line + side)
        for line, side, covered in [(2, 0, False), (2, 1, True), (7, 0, False), (7, 1, False)]
    )
    text = lcov(report(routines=routines, places=places))
    branches = [line for line in text.split("\n") if line.startswith("BRDA")]
    assert branches == ["BRDA:2,0,0,1", "BRDA:2,0,1,0", "BRDA:7,0,0,-", "BRDA:7,0,1,-"]
    Path("a.info").write_text(text)
    command = ["genhtml", "--branch-coverage", "a.info", "-o", "pages"]
    told = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert all(part in told for part in ("3 of 6 lines", "1 of 2 functions", "1 of 4 branches"))
