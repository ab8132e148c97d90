"""The inputs are all that callers can pass, and nothing that they cannot."""

import re
from pathlib import Path

from merger import Options, check

PROGRAMS = Path(__file__).parent / "programs"


def test_ordinary_code_is_clean():
    report = check(
        PROGRAMS / "callers_right.py", Options(max_length=2, time_limit=600, no_native=True)
    )
    assert (report.findings, report.incomplete_because) == ((), ())


def test_what_callers_can_do_is_found_or_is_a_gap():
    path = PROGRAMS / "callers_wrong.py"
    report = check(path, Options(max_length=1, time_limit=600, no_native=True))
    lines = list(enumerate(path.read_text().splitlines(), 1))
    marked = [(n, found[1]) for n, line in lines if (found := re.search(r"# (\w+Error)$", line))]
    assert [(finding.line, finding.kind) for finding in report.findings] == marked
    assert not report.unconfirmed
    reasons = "\n".join(report.incomplete_because)
    gaps = [line.partition("# gap: ")[2] for _, line in lines]
    assert [gap for gap in gaps if gap not in reasons] == []
    assert "not checked" not in reasons
    assert not any("__new__" in finding.input.code for finding in report.findings)


def test_recursion_without_end(tmp_path):
    (tmp_path / "down.py").write_text("def down(n: int):\n    return n and down(n - 2)\n")
    report = check(tmp_path / "down.py", Options(max_findings=1, time_limit=600))
    assert [(finding.kind, finding.line) for finding in report.findings] == [("RecursionError", 2)]


def test_integers_have_a_stated_bound(tmp_path):
    source = "def f(n: int):\n    assert n != -255\n    assert n != 256\n"
    (tmp_path / "sizes.py").write_text(source)
    report = check(tmp_path / "sizes.py", Options(max_int_bits=8))
    assert [finding.line for finding in report.findings] == [2]
    assert (report.complete, report.bounds["max_int_bits"]) == (True, 8)


def test_a_script_that_reads_arguments_gets_some(tmp_path):
    (tmp_path / "tool.py").write_text("import sys\nassert sys.argv[1:] != ['a']\n")
    report = check(tmp_path / "tool.py", Options(script=True, max_length=1))
    assert [finding.line for finding in report.findings] == [2]
    assert "--arg-count" in report.incomplete_because[0]


def test_a_generator_that_the_import_seeds_gives_one_sequence(tmp_path):
    source = "import random\nrandom.seed(0)\ndef f():\n    assert random.randint(0, 9) == 6\n"
    (tmp_path / "dice.py").write_text(source)
    assert check(tmp_path / "dice.py").verdict == "clean"


def test_a_package_exports_what_it_imports_from_its_private_modules(tmp_path):
    (package := tmp_path / "kit").mkdir()
    (package / "__init__.py").write_text("from ._inner import part\n")
    (package / "_inner.py").write_text("def part(n: int):\n    return 1 // n\n")
    assert [finding.input.code for finding in check(package).findings] == ["part(0)"]


def test_what_the_import_takes_from_its_surroundings_is_a_gap():
    path = PROGRAMS / "imports.py"
    reasons = "\n".join(check(path, Options(no_native=True)).incomplete_because)
    lines = enumerate(path.read_text().splitlines(), 1)
    marked = {n for n, line in lines if line.endswith("# gap")}
    assert {int(n) for n in re.findall(r"imports.py:(\d+)", reasons)} == marked
