import pytest

from merger.frontend.source import InputError
from tests.juliet.suites import MAIN, PROPERTIES, read, task, write

ENDS = {"termination": True}
GOOD = task("a.c", ENDS)


@pytest.fixture
def root(tmp_path):
    return write(tmp_path, PROPERTIES | {"a.c": MAIN, "b.c": "", "c.i": ""})


def test_each_property_with_a_verdict_is_a_case(root):
    verdicts = {"unreach-call": True, "valid-memsafety": "valid-free", "no-data-race": True}
    text = task("a.c", verdicts | {"gone": True}).replace(
        "options", "  - property_file: coverage.prp\noptions"
    )
    cases, skipped = read(write(root, {"t.yml": text, "witness.yml": "- format_version: 2\n"}))
    assert {name: (c.variant, c.cwe, c.truth.violated_by) for name, c in cases.items()} == {
        "t:unreach-call": ("unreach-call", 617, ()),
        "t:valid-memsafety": ("valid-memsafety", 119, ("double-free", "invalid-free")),
    }
    assert skipped == {
        "t:no-data-race": "no kind of finding fits 'no-data-race'",
        "t:gone": "the property file 'gone.prp' is missing",
    }


@pytest.mark.parametrize(
    ("files", "names"),
    [("a.c", "a.c"), ("[c.i, a.c]", "c.i a.c"), ("'*.c'", "a.c b.c"), ("[b.c, '?.c']", "b.c a.c")],
)
def test_input_files(root, files, names):
    [case] = read(write(root, {"t.yml": task(files, ENDS)}) / "t.yml")[0].values()
    assert [source.name for source in case.sources] == names.split()


def test_a_property_goes_by_what_its_file_says(root):
    write(root, {"t.yml": GOOD, "termination.prp": PROPERTIES["no-overflow.prp"]})
    assert read(root)[0]["t:termination"].truth.kinds == ("signed-overflow",)


@pytest.mark.parametrize(
    ("stated", "bits", "given", "reason"),
    [
        ("ILP32", None, "LP64", "the data model is 'ILP32'"),
        ("ILP32", 64, None, "the data model is 'ILP32'"),
        (None, 32, "LP64", "the data model is 'ILP32'"),
        (None, None, None, "states no data model"),
        (None, 64, None, None),
        (None, None, "LP64", None),
    ],
)
def test_only_what_is_known_to_be_lp64_is_scored(root, stated, bits, given, reason):
    write(root, {"t.yml": task("a.c", ENDS, stated), "s.set": "t.yml\n"})
    write(root, {"s.cfg": f"Architecture: {bits} bit\n"} if bits else {})
    cases, skipped = read(root / "s.set", given)
    assert bool(cases) == (reason is None)
    assert reason is None or reason in skipped["t:termination"]


def test_a_set_as_windows_saves_it(root):
    lines = "\ufeff# tasks\r\n\r\n  t*.yml \r\nt1.yml\r\ngone/*.yml\r\n"
    write(root, {"t1.yml": "\ufeff" + GOOD, "t2.yml": GOOD, "u.yml": GOOD, "s.set": lines})
    cases, skipped = read(root / "s.set")
    assert list(cases) == ["t1:termination", "t2:termination"]
    assert skipped == {"gone/*.yml": "a line of s.set matches no file"}


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
REFUSED = {
    "t.yml:1: the task is empty": "",
    "t.yml:1:1: the task must have keys": "- 1",
    "t.yml:1:17: `format_version` must be 1.0 or": GOOD.replace("2.0", "3.0"),
    "t.yml:1:1: the task has no `input_files`": "format_version: 2.0",
    "t.yml:2:14: no file matches 'z.c'": task("z.c", ENDS),
    "t.yml:2:14: `input_files` is empty": task("[]", ENDS),
    "t.yml:2:14: .* must be relative": task("/a.c", ENDS),
    "t.yml:2:14: .* after a wildcard": task("'*/../*.c'", ENDS),
    "t.yml:5:23: `expected_verdict` must be true or false": GOOD.replace("True", "maybe"),
    "t.yml:6:18: `subproperty` must be valid-free or": task("a.c", {"valid-memsafety": "x"}),
    "t.yml:9:15: `data_model` is given twice": GOOD + "  data_model: ILP32\n",
    r"t.yml:\d+:\d+: not valid YAML": GOOD + "\t[",
    "t.yml:9: not valid YAML: .*characters": GOOD + "\0",
    "t.yml:9: this is not UTF-8": GOOD.encode() + b"\xff",
    "t.yml:2:10: aliases are not supported": BOMB,
    "t.yml:1:33: past the limit of 32 levels": "[" * 100,
    r"t.yml:1:\d+: .*nesting": "[" * 100_000,
    "past the limit of 20,000 keys": "[" + "1, " * 100_000,
    "t.yml: past the limit of 16 MiB": "#" * (17 << 20),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_bad_task_is_refused_with_its_place(root, message):
    with pytest.raises(InputError, match=message):
        read(write(root, {"t.yml": REFUSED[message]}) / "t.yml")


@pytest.mark.parametrize("text", [b"", GOOD.encode("utf-16")])
def test_a_ruined_task_does_not_leave_its_source_as_a_clean_case(root, text):
    with pytest.raises(InputError, match=r"a\.yml:1: "):
        read(write(root, {"a.yml": text}))
