"""The pages' links and file names lead somewhere, and their examples do what they show.

The `merger` commands in a page's `sh` blocks run in order, in one folder. Each must end with the
status that its comment gives as `status N`, or else with 1 if it looks for bugs and 0 if not.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from dataclasses import fields
from pathlib import Path

import pytest

from merger.bench.rows import Row
from merger.cli import case_flags
from merger.cli import main as cli
from merger.findings import kinds
from merger.frontend.source import InputError
from merger.frontend.spec.parser import parse
from merger.juliet.manifest import read_manifest
from tests.merger.bench.quick import WITHOUT_PICTURES
from tests.merger.reports.pseudo_terminal import TIMEOUT, environment

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "benchmarks/README.md", *sorted(ROOT.glob("docs/*.md"))]
COMMAND = re.compile(r"(?:^|`)(merger (?:check|explain) examples/[^`#\n]*)", re.MULTILINE)
FINDERS = ("check", "explain", "replay", "queries")


def name_of(page):
    return str(page.relative_to(ROOT))


each_page = pytest.mark.parametrize("page", PAGES, ids=name_of)


def blocks(page, language):
    fenced = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    return [text for name, text in fenced if name == language]


def each_block(language):
    found = [
        pytest.param(text, id=f"{page.name}-{index}")
        for page in PAGES
        for index, text in enumerate(blocks(page, language), 1)
    ]
    return pytest.mark.parametrize("text", found)


def script(page):
    """Its merger commands, and those that prepare files for them."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [line for line in lines if re.match(r"(\w+=\S* )*(merger |python3? examples/)", line)]


def status_of(command):
    if told := re.search(r"#.*\bstatus (\d)", command):
        return int(told[1])
    return int(any(f"merger {name} " in command for name in FINDERS))


def mentioned():
    """The commands on examples that stand outside every script."""
    found = {each.strip() for page in PAGES for each in COMMAND.findall(page.read_text())}
    scripted = [line for page in PAGES for line in script(page)]
    return sorted(each for each in found if not any(line.startswith(each) for line in scripted))


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def run(folder, tmp_path_factory):
    tools, python = tmp_path_factory.mktemp("bin"), [sys.executable]
    for name, words in ("merger", WITHOUT_PICTURES), ("python", python), ("python3", python):
        (tools / name).write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
        (tools / name).chmod(0o755)
    variables = environment(PATH=f"{tools}{os.pathsep}{os.environ['PATH']}")

    def run(command):
        return subprocess.run(
            command, shell=True, env=variables, capture_output=True, text=True, timeout=TIMEOUT
        )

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
        r"`((?:merger|frontend|debugger|juliet|tests|examples|benchmarks)/[\w./]*)`", prose(page)
    )
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_the_readme_lists_every_page():
    assert [page for page in PAGES[1:] if f"({name_of(page)})" not in prose(PAGES[0])] == []


def test_the_reference_lists_exactly_the_flags_of_check():
    table = re.search(r"\| purpose \|.*?\n\n", prose(ROOT / "docs/usage.md"), re.DOTALL)[0]
    words = {flag.word for flag in cli.COMMANDS["check"].flags}
    assert set(re.findall(r"`(-[\w-]+)`", table)) == {word for word in words if word[0] == "-"}


def test_the_page_on_c_names_every_kind():
    page = prose(ROOT / "docs/c.md")
    assert [kind for kind in kinds.selected(("all",)) if f"`{kind}`" not in page] == []


def test_the_page_on_suites_names_every_column():
    page = prose(ROOT / "docs/suites.md")
    assert [column.name for column in fields(Row) if f"`{column.name}`" not in page] == []


def scripted():
    slow = "specs.md", "suites.md"
    for page in filter(script, PAGES):
        yield pytest.param(page, id=page.name, marks=[pytest.mark.slow] * (page.name in slow))


@pytest.mark.parametrize("page", list(scripted()))
def test_the_commands_of_a_page_run(run, page):
    for command in script(page):
        result = run(command)
        assert result.returncode == status_of(command), f"{command}\n{result.stderr}"
        assert result.returncode == 2 or "merger: " not in result.stderr, command


@each_block("python")
def test_python_examples_run(run, text):
    """An annotation may name a class of the reader's."""
    Path("example.py").write_text(f"from __future__ import annotations\n{text}")
    result = run("python example.py")
    assert (result.returncode, result.stderr) == (0, "")


@each_block("toml")
def test_toml_examples_load(folder, text):
    (file := folder / "example.toml").write_text(text)
    document = tomllib.loads(text)
    if isinstance(document.get("format"), int):
        assert any(read_manifest(file, case_flags.parse))
        return
    tables = document.get("tool", {}).get("merger", document).keys() & cli.COMMANDS
    parsed = [cli.parse([name, "--config", str(file)]) for name in {"check", *tables}]
    assert any(arguments.configured for arguments in parsed)


@each_block("spec")
def test_specifications_load(text):
    try:
        rules = parse(text, "example.spec", in_c=True)
    except InputError:
        rules = parse(text, "example.spec", in_c=False)
    assert rules


@pytest.mark.parametrize("command", mentioned())
@pytest.mark.slow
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


RECIPE_TARGETS = {
    "main.c": """#include <stdlib.h>
void swab(const void *, void *, long);
int main(void) {
    char pair[2] = {rand() % 9 ^ 5, 1}, swapped[2];
    swab(pair, swapped, 2);
    free(malloc(swapped[0]));
    free(malloc(swapped[1]));
    return 6 / swapped[1];
}
""",
    "area.py": """import math
def share(a: int, b: int):
    return 1 // (math.prod([a, 7, 3]) + b % 2 - 420)
""",
}


def test_each_recipe_of_the_architecture_page_takes_one_file(tmp_path):
    def check(*words):
        command = [sys.executable, "-m", "merger", "check", *words, "--format", "json"]
        report = json.loads(subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE).stdout)
        assert report["incomplete_because"] == []
        return [(each["kind"], each["cwe"], each["line"]) for each in report["findings"]]

    page, copy = (
        ROOT / "docs/architecture.md",
        shutil.copytree(ROOT / "merger", tmp_path / "merger"),
    )
    checker, python_model = blocks(page, "py")
    (copy / "frontend/c/checkers/zero_allocation.py").write_text(checker)
    (copy / "frontend/c/library/source/strings/swab.c").write_text(blocks(page, "c")[0])
    (copy / "debugger/python/prelude/products.py").write_text(python_model)
    for name, text in RECIPE_TARGETS.items():
        (tmp_path / name).write_text(text)
    found = check("main.c", "--checks", "default,zero-allocation")
    assert found == [("zero-allocation", 687, 7), ("division-by-zero", 369, 8)]
    assert check("area.py:share") == [("ZeroDivisionError", 248, 3)]
