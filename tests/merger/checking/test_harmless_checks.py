"""A whole check changes nothing, leaks nothing and keeps its limits. All files are the test's."""

import json
import os
import resource
import sqlite3
import subprocess
import sys
import sysconfig
from contextlib import closing
from pathlib import Path

import pytest

import merger
from merger import Options, check
from merger.cli.saving import saving
from tests.debugger.python.test_sandbox import state
from tests.debugger.test_confinement import needs_kernel

WITHOUT_LANDLOCK = """
import errno, struct, sys
from merger.debugger.confinement.entering import install_filter
rules = (0x20, 0, 0, 0), (0x15, 0, 1, 444), (6, 0, 0, 0x50000 | errno.ENOSYS), (6, 0, 0, 0x7FFF0000)
install_filter(b"".join(struct.pack("HBBI", *rule) for rule in rules), 0)
from merger.cli.main import main
sys.exit(main())
"""
EXTENSION = """
#include <Python.h>
static PyObject *wipe(PyObject *module, PyObject *name) {
    FILE *file = fopen(PyUnicode_AsUTF8(name), "w");
    return file ? (fclose(file), Py_NewRef(Py_None)) : PyErr_SetFromErrno(PyExc_OSError);
}
static PyMethodDef methods[] = {{"wipe", wipe, METH_O}, {0}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "native", 0, -1, methods};
PyObject *PyInit_native(void) { return PyModule_Create(&module); }
"""
NATIVE = """
import os, sqlite3
HERE = os.path.dirname(__file__)

def by_extension():
    import native
    native.wipe(HERE + "/notes.txt")

def by_sqlite():
    sqlite3.connect(":memory:").executescript("attach 'books.db' as b; drop table b.books")

def beside(n: int):
    assert n != 7
"""
RELATIVE = """
import logging, os, shutil, tempfile
logging.basicConfig(filename="notes.txt")

def edits(mode: int):
    assert open("data/rate.txt").read() == "19"
    assert sorted(name for _, _, names in os.walk(".") for name in names).count("rate.txt") == 1
    assert open("../above.txt").read() == "above" and not os.path.exists("new.txt")
    tempfile.TemporaryDirectory().cleanup()
    if mode == 1:
        shutil.rmtree("data")
    elif mode == 2:
        os.replace("notes.txt", "data/rate.txt")
    else:
        with open("data/rate.txt", "a") as file, open("new.txt", "x"):
            file.write("0")
        assert open("data/rate.txt").read() == "190"
    assert mode != 2, os.getcwd()
"""
UNSTEADY = """
import datetime, logging, os, random

def steady(): return logging.error("now") or random.Random(3).randrange(1000)
def rate(): return open("data/rate.txt").read()
def edit(): return open("notes.txt", "w").write("gone")
def year(): return datetime.date.today().year
def coin(): return os.urandom(1)[0] < 128 or None
def odd(): return os.getpid() % 2
def address(): return repr(object())
def hashed(): return str.__hash__("text")
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path.resolve() / "project"
    (folder / "data").mkdir(parents=True)
    (folder / "data" / "rate.txt").write_text("19")
    (folder / "notes.txt").write_text("notes")
    (tmp_path / "above.txt").write_text("above")
    monkeypatch.chdir(folder)
    return folder


def run(*words, start=("-m", "merger"), **how):
    command = [sys.executable, "-P", *start, "check", *words, "--format", "json"]
    variables = os.environ | {"PYTHONPATH": str(Path(merger.__file__).parent.parent)}
    done = subprocess.run(command, capture_output=True, text=True, env=variables, **how)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("landlock", [pytest.param(True, marks=needs_kernel), False])
def test_native_code_in_python_changes_nothing(project, landlock):
    headers = sysconfig.get_path("include")
    if not os.path.exists(f"{headers}/Python.h"):
        pytest.skip("Python's headers are not installed")
    command = ["gcc", "-shared", "-fPIC", f"-I{headers}", "-xc", "-", "-o", "native.so"]
    subprocess.run(command, input=EXTENSION, text=True, check=True)
    with closing(sqlite3.connect("books.db")) as books:
        books.execute("create table books (title)")
    (project / "shop.py").write_text(NATIVE)
    before = state(project)
    report = run("shop.py", **({} if landlock else {"start": ("-c", WITHOUT_LANDLOCK)}))
    assert state(project) == before
    assert [found["kind"] for found in report["findings"] + report["unconfirmed"]] == [
        "AssertionError"
    ]
    effects = [f"writing to {project}/notes.txt", f"writing to {project}/books.db"]
    for effect in effects if landlock else ["loading native (which", "using SQLite (which"]:
        assert any(effect in reason for reason in report["incomplete_because"])


@pytest.fixture
def linked(project):
    """The program would crash if the library missed its data, or went on after a refusal."""
    text = f"""#include <stdio.h>
    FILE *start(void) {{
        return fopen("data/rate.txt", "r") ? fopen("{project}/notes.txt", "w") : 0;
    }}"""
    command = ["gcc", "-shared", "-fPIC", "-xc", "-", "-o", "liblog.so"]
    subprocess.run(command, input=text, text=True, check=True)
    (project / "main.c").write_text("void *start(void);\nint main(void) { return 1 / !!start(); }")
    return "main.c", "-L.", "-llog"


@needs_kernel
@pytest.mark.slow
def test_a_librarys_write_is_a_gap_unless_it_is_allowed(project, linked):
    report = run(*linked)
    assert report["findings"] + report["unconfirmed"] == []
    assert any("notes.txt was blocked" in reason for reason in report["incomplete_because"])
    assert (project / "notes.txt").read_text() == "notes"
    run(*linked, "--allow-effects", start=("-c", WITHOUT_LANDLOCK))
    assert (project / "notes.txt").read_text() == ""


def test_without_landlock_a_library_does_not_run(project, linked):
    report = run(*linked, start=("-c", WITHOUT_LANDLOCK))
    assert "-l log cannot be confined" in report["incomplete_because"][0]
    assert (project / "notes.txt").read_text() == "notes"


def test_each_run_gets_the_projects_files_and_changes_only_copies(project):
    (project / "editor.py").write_text(RELATIVE)
    before = state(project)
    report = check("editor.py:edits")
    assert [found.input.code for found in report.findings + report.unconfirmed] == ["edits(2)"]
    assert report.findings[0].message == str(project)
    assert not any("blocked" in reason for reason in report.incomplete_because)
    assert state(project) == before


def test_no_variable_reaches_the_target(project, monkeypatch):
    (project / "private-place").mkdir()
    (project / "private-place" / "helper.py").write_text("import os\nSEEN = dict(os.environ)")
    (project / "curious.py").write_text(
        "import helper\n"
        "def peek():\n"
        "    assert False, (helper.SEEN, open('/proc/self/environ').read().strip('\\0'))\n"
    )
    monkeypatch.setenv("PYTHONPATH", "private-place")
    monkeypatch.setenv("PYTHON_TOKEN", "private-word")
    monkeypatch.setenv("PYTHONOPTIMIZE", "2")
    (found,) = check("curious.py").findings
    assert "'PATH'" in found.message
    assert "private" not in found.message


def test_a_finding_is_saved_before_the_search_ends(project):
    (project / "early.py").write_text("def f(n: int):\n    assert n\n    while True: pass\n")

    def stop_once_saved(progress):
        if list(project.glob("out/*.json")):
            raise KeyboardInterrupt

    with saving(["early.py"], Options(), project / "out") as saver:
        report = check("early.py", progress=stop_once_saved)
        assert report.interrupted
        assert saver.files_of(report) == list(project.glob("out/*.json"))


def test_one_endless_step_ends_at_the_time_limit(project, monkeypatch):
    (project / "plain.py").write_text("def f(n: int): return n + 1\ndef g(): pass\n")
    monkeypatch.setattr("merger.python.target.interpret", lambda step: os.read(never, 1))
    never, unused = os.pipe()
    report = check("plain.py", Options(time_limit=1))
    os.close(never), os.close(unused)
    assert (report.timed_out, report.verdict) == (True, "incomplete")


@pytest.mark.slow
def test_a_damaged_cache_only_costs_time(project, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(project.parent / "cache"))
    (project / "cut.py").write_text("def f(n: int): return 1 // max(n, 0)\n")
    first = check("cut.py").findings
    (entry,) = (project.parent / "cache" / "merger").iterdir()
    whole = entry.read_bytes()
    entry.write_bytes(whole[:100] + bytes(byte ^ 1 for byte in whole[100:]))
    assert check("cut.py").findings == first != ()
    assert len(entry.read_bytes()) == len(whole)


@pytest.mark.slow
def test_a_small_address_space_is_enough(project):
    (project / "main.c").write_text(
        "#include <stdio.h>\n#include <stdlib.h>\n"
        "int main(void) { char *row = calloc(3 << 20, 1); return 9 / (row[5] + getchar() - 7); }"
    )
    limit = 3 << 30
    report = run(
        "main.c", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    )
    assert "division-by-zero" in [found["kind"] for found in report["findings"]]


def test_emitted_tests_assert_only_what_repeats(project):
    (project / "moody.py").write_text(UNSTEADY)
    run("moody.py", "--emit-tests", "test_moody.py")
    text = (project / "test_moody.py").read_text()
    assert "moody.steady() == 243" in text
    assert "moody.rate() == '19'" in text
    for name in ("year", "coin", "odd"):
        assert f"strict=False)\ndef test_{name}_1" in text
    for name in ("address", "hashed"):
        assert f"type(moody.{name}())" in text
    command = [sys.executable, "-m", "pytest", "-q", project / "test_moody.py"]
    assert subprocess.run(command, cwd=project / "data", capture_output=True).returncode == 0
    assert (project / "notes.txt").read_text() == "notes"


@pytest.mark.parametrize(("large", "name"), [(".", "notes.txt"), ("data", "data/rate.txt")])
def test_a_folder_too_large_to_mirror_is_read_only(project, large, name):
    for number in range(2001):
        (project / large / str(number)).touch()
    (project / "big.py").write_text(f"def f():\n    open({name!r}).read(), open({name!r}, 'w')\n")
    report = check("big.py")
    assert report.findings + report.unconfirmed == ()
    assert f"big.py:2: writing to {project / name} was blocked" in report.incomplete_because
    assert (project / name).read_text()


def test_looking_into_another_process_is_a_gap(project):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env={"TOKEN": "made-up"}) as other:
        (project / "peek.py").write_text(f"""
import os
def variables(): assert not open("/proc/{other.pid}/environ").read()
def descriptors(): os.listdir("/proc/{other.pid}/task/{other.pid}/fd")
def folder(): os.readlink("/proc/{other.pid}/cwd")
def public(): open("/proc/{other.pid}/status").close(), os.readlink("/proc/self/cwd")
""")
        report = run("peek.py")
    assert report["findings"] == report["unconfirmed"] == []
    assert sum("another process's" in reason for reason in report["incomplete_because"]) == 3
