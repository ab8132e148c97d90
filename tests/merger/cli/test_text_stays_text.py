"""Names, source text and inputs stay text in everything that merger writes or runs.

Each program lives under a name made of all that a shell, gdb, gcc, a terminal or a markup language
gives a meaning to. If any of it is ever run, it leaves a file called PWNED.
"""

import ast
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.merger.reports.pseudo_terminal import Terminal, environment

NAME = os.fsdecode(
    b"`>PWNED`$(>PWNED)'\" ;%s%n=,#:1:2: \\N\\\n\x1b]0;x\x07\xe2\x80\xae[red]<b>&lt;]]>\xff\xc3\xa9"
)
SHOWN = "`>PWNED`$(>PWNED)'\" ;%s%n=,#:1:2: \\N\\\\n\\x1b]0;x\\x07\\u202e[red]<b>&lt;]]>\\xffé"
LITERAL = '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(NAME)) + '"'

C = """\
#include <assert.h>
#include <string.h>
#include "share.h"
int __VERIFIER_nondet_int(void);
int main(int count, char **words) {
    int n = __VERIFIER_nondet_int(); /* \x1b[2J \u202e [/red] */
    if (count > 1 && !strcmp(words[1], "`>PWNED`\\n\\033'"))
        return caf\u00e9$(n) + strlen(TEXT "\x1b[2J\u202e*/ </td>\\\\N");
    assert(n != 7 && "\x1b[2J\u202e");
}
"""
PYTHON = f"""\
Odd = type({NAME.replace(chr(0xDCFF), "")!r}, (Exception,), {{}})

def fail():
    {{}}[{NAME!r}]

fail.__code__ = fail.__code__.replace(co_qualname={NAME!r})

def caf\u00e9(n: int, text: str):  # \x1b[2J \u202e [/red]
    if text == "'\\"\\n\\x1b\\\\":
        fail()
    if n == 1:
        raise Odd({NAME!r})
    return {NAME!r} if n == 2 else Odd()
"""


@dataclass
class Project:
    top: Path
    folder: Path
    out: Path
    """Relative, and begins like a flag."""
    arguments: list
    shown: str = ""

    def run(self, *command, **more):
        variables = environment(TMPDIR=str(self.folder), HOME=str(self.top))
        variables["XDG_CACHE_HOME"] = os.environ.get("XDG_CACHE_HOME", f"{Path.home()}/.cache")
        return subprocess.run(command, cwd=self.folder, env=variables, timeout=120, **more)

    def merger(self, *words, **more):
        return self.run(sys.executable, "-m", "merger", *words, **more)

    def on_terminal(self, *words):
        with Terminal() as terminal:
            self.merger(*words, stdout=terminal.device)  # its output fits the terminal's buffer
            terminal.hand_over()
            return terminal.read().replace("\r\n", "\n")

    def files(self, pattern):
        return sorted((self.folder / self.out).glob(pattern))


def project(factory, files, arguments, flags):
    top = factory.mktemp("text")
    made = Project(top, top / NAME, Path(f"-{NAME}"), arguments)
    for name, text in files.items():
        (made.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (made.folder / name).write_text(text, "utf-8")
    made.shown = made.on_terminal("check", f"--out={made.out}", *flags, *arguments)
    return made


@pytest.fixture(scope="module")
def c(tmp_path_factory):
    files = {
        f"@{NAME}.c": C,
        f"{NAME}.c": "-wrapper touch,PWNED",  # what gcc would read for an argument with `@`
        f"@{NAME}/share.h": "static int caf\u00e9$(int n) { return 1 / n; }\n",
        ".gdbinit": "shell touch PWNED\n",
        "../.gdbinit": "set auto-load safe-path /\n",
    }
    arguments = [f"-I@{NAME}", f"-DTEXT={LITERAL}", "--arg-count=1", "--", f"@{NAME}.c"]
    return project(tmp_path_factory, files, arguments, ["--test-comp"])


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    arguments = ["--report-raises", "--max-length=5", "--", f"-{NAME}.py:caf\u00e9"]
    flags = [f"--emit-tests=-{NAME}/test_it.py"]
    return project(tmp_path_factory, {f"-{NAME}.py": PYTHON}, arguments, flags)


def assert_inert(shown):
    """Nothing steers the terminal but merger's own colours."""
    plain = re.sub(r"\x1b\[[\d;]*m", "", shown)
    assert plain.replace("\n", "").isprintable()
    return plain


def report(project):
    plain = assert_inert(project.shown)
    assert SHOWN in plain and "[/red]" not in plain.replace("\\u202e [/red]", "")
    assert plain.count("error[") == plain.count("the unmodified") == 2


def saved_findings(project):
    findings = [json.loads(file.read_text())["finding"] for file in project.files("*.json")]
    assert len(findings) == 2 and all(NAME in finding["file"] for finding in findings)
    assert all(re.fullmatch(r"\w[\w.-]*", file.name) for file in project.files("*.json"))


def replay_command(project):
    command = re.search(r"replay  (.*)", assert_inert(project.shown))[1]
    done = project.run("bash", "-c", command, capture_output=True)
    assert (done.returncode, done.stderr) == (1, b"")
    assert SHOWN in assert_inert(done.stdout.decode())


def replay_in_gdb(project):
    [finding] = project.files("*division*.json")
    done = project.merger(
        "replay", "--gdb", finding, input=b"up\np words[1]\n", capture_output=True
    )
    assert b'"`>PWNED`\\n\\033\'"' in done.stdout, done


def graphs_and_listing(project):
    done = project.merger("explain", "--out=graphs", *project.arguments, capture_output=True)
    assert "\\x1b[2J \\u202e [/red]" in assert_inert(done.stdout.decode())
    texts = []
    for graph in (project.folder / "graphs").glob("*.dot"):
        drawn = project.run("dot", "-Tsvg", input=graph.read_bytes(), capture_output=True)
        assert (drawn.returncode, drawn.stderr) == (0, b"")
        texts += ElementTree.fromstring(drawn.stdout).itertext()
    assert any(SHOWN in text for text in texts)


def suite_for_test_comp(project):
    roots = {file.name: ElementTree.parse(file) for file in project.files("test-suite/*.xml")}
    assert roots.pop("metadata.xml").findtext("programfile") == f"@{SHOWN}.c"
    assert "7" in [root.findtext("input") for root in roots.values()]


def pytest_file(project):
    [file] = project.files("test_it.py")
    text = assert_inert(file.read_text())
    assert NAME in [getattr(node, "value", None) for node in ast.walk(ast.parse(text))]
    copy = project.folder / "copy" / file.name  # pytest takes no path with a `[`
    copy.parent.mkdir()
    copy.write_text(text)
    command = sys.executable, "-m", "pytest", "-q", "--tb=no", "-p", "no:cacheprovider"
    done = project.run(*command, "copy", capture_output=True)
    assert re.search(rb"\n2 failed, \d+ passed in", done.stdout), done.stdout


def refusal(project):
    (project.folder / f"bad{NAME}.c").write_text("#error \x1b[2J\u202e\n")
    done = project.merger("check", f"bad{NAME}.c", capture_output=True)
    on_one_line = SHOWN.replace("\\n", " ")
    assert f"error: bad{on_one_line}.c:1:2: #error" in assert_inert(done.stderr.decode())


OUTPUTS = {
    "c": (report, saved_findings, replay_command, replay_in_gdb, graphs_and_listing),
    "python": (report, saved_findings, replay_command, graphs_and_listing, pytest_file),
}
OUTPUTS["c"] += suite_for_test_comp, refusal


@pytest.mark.parametrize(
    ("language", "output"), [(name, output) for name, row in OUTPUTS.items() for output in row]
)
def test_text_stays_text(request, language, output):
    made = request.getfixturevalue(language)
    output(made)
    assert not list(made.top.rglob("PWNED"))
