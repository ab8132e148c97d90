"""The pages' links and file names lead somewhere, and their commands do what they show."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
COMMAND = re.compile(r"(?:^|`)(merger (?:check|explain) examples/[^`#\n]*)", re.MULTILINE)
COMMANDS = sorted({found.strip() for page in PAGES for found in COMMAND.findall(page.read_text())})


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.fixture
def run(tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")

    def run(command):
        words = [sys.executable, "-m", *shlex.split(command)]
        return subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=False)

    return run


@each_page
def test_links_resolve(page):
    for link in re.findall(r"\]\((?!https?:)([^)]*)\)", prose(page)):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


@each_page
def test_named_files_exist(page):
    named = re.findall(
        r"`((?:merger|frontend|debugger|juliet|tests|examples)/[\w./]*)`", prose(page)
    )
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in prose(PAGES[0])] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_on_an_example_finds_its_bug(run, command):
    result = run(command)
    assert (result.returncode, result.stderr) == (1, "")


@pytest.mark.parametrize(
    ("page", "command"),
    [
        ("README.md", "merger check examples/pizza.c"),
        ("docs/python.md", "merger check examples/checkout.py:share"),
    ],
)
def test_abridged_output_is_real(run, page, command):
    """Which input z3 picks depends on its version."""
    shown = re.search(r"```\n(error\[.*?)```", (ROOT / page).read_text(), re.DOTALL)[1]
    real = run(command).stdout.splitlines()
    lines = [line for line in shown.splitlines() if not re.match(r" *(stdin|input|replay) ", line)]
    assert [line for line in lines if line not in real] == []
