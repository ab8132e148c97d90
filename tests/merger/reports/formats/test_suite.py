"""What `--out` holds, and what `merger replay` makes of it."""

import hashlib
import json
from contextlib import chdir
from pathlib import Path
from xml.etree import ElementTree

import pytest

from merger.cli import main as cli
from tests.merger.cli.test_cli import merger

SOURCE = """\
#include <stdio.h>
int __VERIFIER_nondet_int(void);
void reach_error(void);
int main(void) {
    unsigned u = -6;
    int c = getchar(), t[4];
    if (c == 'a') for (int i = 0; i < 9; i++) t[i] = 1;
    if (c == 'b') for (int i = 0; i < 9; i++) u = u + 1;
    if (c == 'c' && __VERIFIER_nondet_int() == -5) reach_error();
    return 0;
}
"""
CHECK = "check", "a&b.c", "--checks", "default,unsigned-overflow", "--out", "out", "--test-comp"


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("a b")):
        Path("a&b.c").write_text(SOURCE)
        Path("out/test-suite").mkdir(parents=True)
        Path("out/test-suite/mine.xml").write_text("<mine/>")
        assert cli.main(CHECK) == 1
        return Path("out").absolute()


def test_the_corpus_holds_raw_inputs_alone(out):
    corpus = {path.name: path.read_bytes() for path in (out / "corpus").iterdir()}
    assert all(name == hashlib.sha1(data).hexdigest() for name, data in corpus.items())
    assert {data[:1] for data in corpus.values()} > {b"a", b"b", b"c"}
    assert {path.read_bytes() for path in (out / "crashes").iterdir()} == {b"a", b"b", b"c"}


def test_the_test_comp_suite(out):
    roots = [ElementTree.parse(path).getroot() for path in (out / "test-suite").iterdir()]
    (metadata,) = (root for root in roots if root.tag == "test-metadata")
    assert metadata.findtext("programfile") == "a&b.c"
    assert metadata.findtext("programhash") == hashlib.sha256(SOURCE.encode()).hexdigest()
    assert [[item.text for item in root] for root in roots if root.get("coversError")] == [["-5"]]
    assert (out / "test-suite/mine.xml").read_text() == "<mine/>"


def test_anothers_suite_is_not_replaced(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("out/test-suite").mkdir(parents=True)
    Path("out/test-suite/metadata.xml").write_text("mine")
    assert cli.main(CHECK) == 2
    assert "was not written by merger" in capsys.readouterr().err


def starting_with(out, encoded):
    tests = ((path, json.loads(path.read_text())["input"]) for path in (out / "tests").iterdir())
    return next(str(path) for path, test in tests if encoded(test["stdin_base64"]))


def test_a_saved_test_runs(out, capsys):
    assert cli.main(["replay", starting_with(out, lambda text: not text.startswith("Y"))]) == 0
    assert "passed" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"version": 2}, "newer merger"), ({"input": {}}, "damaged"), ({"program": 1}, "damaged")],
)
def test_a_bad_test_is_refused(out, tmp_path, capsys, change, cause):
    test = json.loads(next((out / "tests").iterdir()).read_text())
    (tmp_path / "test.json").write_text(json.dumps(test | change))
    assert cli.main(["replay", str(tmp_path / "test.json")]) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(("kind", "iteration"), [("bounds-write", 4), ("unsigned-overflow", 5)])
def test_gdb_stops_at_the_fault(out, kind, iteration):
    done = merger("replay", "--gdb", next(out.glob(f"*{kind}.json")), stdin=None, input="print i\n")
    assert f"$1 = {iteration}\n" in done.stdout
    assert done.returncode == 1
