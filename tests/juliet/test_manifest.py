import pytest

from merger.frontend.source import InputError
from merger.juliet.expected import Bug, Marked
from tests.fuzz.manifests import SUITE
from tests.juliet.suites import MAIN, read, write

CASE = 'format = 1\n[[case]]\nfiles = "a.c"\n'


def test_a_manifest_has_cases_and_includes_suites(tmp_path):
    cases, _ = read(write(tmp_path, SUITE))
    assert list(cases) == [
        *("two", "py", "task:safe", "task:end", "old:end"),
        *("marked/a.c:HEADS=0", "marked/a.c:HEADS=1", "marked/b"),
    ]
    two, folder = cases["two"], tmp_path / "marked"
    assert (two.cwe, two.family, two.variant, two.required) == (617, "x", "01", (folder,))
    assert two.sources == (folder / "a.c", folder / "part.c")
    assert two.truth == Marked((Bug("assertion", folder / "a.c", 3), Bug("crash")), None, 9)
    assert dict(two.flags.settings) == {
        "entry": "f",
        "defines": ("N=3",),
        "checks": ("default", "memory-leak"),
        "include_dirs": (folder,),
    }
    assert cases["py"].entry == "Shop.buy"
    assert cases["py"].truth.bugs == (Bug("ZeroDivisionError", folder / "b.py", 5),)


def test_paths_in_args_start_at_the_manifest(tmp_path):
    text = 'format = 1\n[[case]]\nfiles = "src/a.c"\nargs = ["-Iinc"]\nbugs = []'
    write(tmp_path, {"m.toml": text, "src/a.c": "// bug: crash"})
    case = read(tmp_path / "m.toml")[0]["src/a.c"]
    assert (case.flags.paths("include_dirs"), case.truth.bugs) == ((tmp_path / "inc",), ())


REFUSED = {
    ": a manifest starts with `format = 1`": "",
    ": the format is 2": "format = 2\nnew = 1",
    ": `format` must be a whole number": "format = true",
    ": not valid TOML: .*line 2": "format = 1\n= 2",
    ": unknown key 'cases'": "format = 1\n[[cases]]",
    ": `case` must be a list of tables": "format = 1\n[case]",
    ":2: case 1: `files` must name": "format = 1\n[[case]]",
    ":2: case 1: `files`: no file matches 'z.c'": CASE.replace("a.c", "z.c"),
    ":2: case 1: `files` must be C files": CASE.replace("a.c", "*"),
    ":2: case 1: `paths` must be from 1": CASE + "paths = -1",
    ":2: case 1: `complete` must be": CASE + "complete = []",
    ":2: case 1: `args`: a case may not set --jobs": CASE + 'args = ["--jobs=2"]',
    ":2: case 1, bug 1: 'oops' is no kind": CASE + 'bugs = [{kind = "oops"}]',
    ":2: case 1, bug 1: `file` must say": CASE.replace("a.c", "*.c")
    + 'bugs = [{kind = "crash", line = 1}]',
    ": two cases have the name 'a.c'": CASE + '[[case]]\nfiles = "a.c"\npaths = 1',
    ": `include`: .* is a manifest too": 'format = 1\ninclude = "."',
    ": lists or tables are nested too deeply": "a = " + "[" * 100_000,
    ":1: a key is nested too deeply": "a." * 100_000 + "a = 1",
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_bad_manifest_is_refused_with_its_place(tmp_path, message):
    write(tmp_path, {"suite.toml": REFUSED[message], "a.c": MAIN, "b.c": ""})
    with pytest.raises(InputError, match=f"suite.toml{message}"):
        read(tmp_path)
