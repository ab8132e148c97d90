"""Whole checks of programs whose comments say what must be found, and what is a gap."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from merger import Options, check

PROGRAMS = Path(__file__).parent / "programs"
PLAIN = """
import importlib, sys
module = importlib.import_module(sys.argv[1])
for code in sys.argv[2:]:
    try:
        exec(code, dict(vars(module)))
    except Exception as error:
        print(type(error).__name__)
"""


def marked(path, pattern):
    lines = enumerate(path.read_text().splitlines()[2:], 3)
    return [(n, found[1]) for n, line in lines if (found := re.search(pattern, line))]


def checked(name, **options):
    """Each finding's code has to fail in an interpreter that knows nothing of merger."""
    path = PROGRAMS / f"{name}.py"
    report = check(path, Options(max_length=2, time_limit=600, no_native=True, **options))
    expected = marked(path, r'# (\w+Error)(?:""")?$')
    assert sorted((finding.line, finding.kind) for finding in report.findings) == expected
    assert not report.unconfirmed
    codes = [finding.input.code for finding in report.findings]
    command = [sys.executable, "-B", "-c", PLAIN, name, *codes]
    raised = subprocess.run(command, cwd=PROGRAMS, capture_output=True, text=True, check=True)
    assert raised.stdout.split() == [finding.kind for finding in report.findings]
    return report


def assert_has_only_its_gaps(name, report):
    wanted = [words for _, words in marked(PROGRAMS / f"{name}.py", "# gap: (.*)")]
    reasons = report.incomplete_because
    assert [words for words in wanted if words not in "\n".join(reasons)] == []
    wanted += "can hold any value once its methods have run", "is doubtful", "with a stand-in"
    assert [each for each in reasons if not any(words in each for words in wanted)] == []


@pytest.mark.parametrize(
    "name",
    [
        pytest.param("stated_contracts", marks=pytest.mark.slow),
        pytest.param("enforced_contracts", marks=pytest.mark.slow),
        pytest.param("everyday_types", marks=pytest.mark.slow),
        pytest.param("rare_values", marks=pytest.mark.slow),
        "put_off",
    ],
)
def test_findings_and_gaps(name):
    assert_has_only_its_gaps(name, checked(name))


@pytest.mark.slow
def test_what_sphinx_documents_is_not_clean(tmp_path):
    source = 'def inverse(n: int):\n    """:raises: ZeroDivisionError"""\n    return 1 / n\n'
    (path := tmp_path / "documented.py").write_text(source)
    report = check(path, Options(no_native=True))
    assert (report.verdict, len(report.doubtful)) == ("incomplete", 1)


def test_a_call_that_breaks_a_precondition():
    report = check(f"{PROGRAMS}/stated_contracts.py:careless", Options(no_native=True))
    (finding,) = report.findings
    assert (finding.function, report.complete) == ("careless", True)
    assert finding.message == "the precondition of share does not hold: people > 0"


@pytest.mark.slow
def test_untyped_code():
    report = checked("untyped")
    doubted = {line for line, _ in marked(PROGRAMS / "untyped.py", "# (doubt)$")}
    assert {finding.line for finding in report.doubtful} == doubted


@pytest.mark.slow
@pytest.mark.parametrize("name", ["stated_contracts", "enforced_contracts"])
def test_native_runs_keep_to_contracts(name):
    path = PROGRAMS / f"{name}.py"
    report = check(path, Options(max_length=2, time_limit=600))
    expected = marked(path, r'# (\w+Error)(?:""")?$')
    assert sorted((finding.line, finding.kind) for finding in report.findings) == expected
