"""A check of a whole package."""

import json
from pathlib import Path

import pytest

from merger import Options, check
from merger.checking.python.set_users import SetUsers
from tests.merger.cli.test_cli import in_process

SHOP = {
    "__init__": "",
    "broken": "import no_such_module\n",
    "exits": "raise SystemExit(3)\n",
    "fatal": "import os\nos._exit(3)\n",
    "prices": '''\
def _each(cents: int, people: int) -> int:
    return cents // (people - 1)

def split(people: int) -> int:
    return _each(100, people)

def tip(people: int) -> int:
    return _each(10, people)

def rate(large: bool) -> int:
    """Raises KeyError for a large order."""
    return {False: 1}[large]

def fee(large: bool) -> int:
    return 2 if large else 1
''',
}


def write(modules):
    Path("src/shop").mkdir(parents=True)
    for name, text in modules.items():
        Path(f"src/shop/{name}.py").write_text(text)


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_package_by_name_in_every_form(capsys):
    write(SHOP)
    forms = [word for form in ("json", "sarif", "junit", "html") for word in (f"--{form}", form)]
    done = in_process(capsys, "check", "shop", *forms)
    report = json.loads(Path("json").read_text())
    assert done.returncode == 1
    assert [(it["kind"], it["line"]) for it in report["findings"]] == [("ZeroDivisionError", 2)]
    assert [(it["kind"], it["line"]) for it in report["doubtful"]] == [("KeyError", 12)]
    verdicts = {it["name"]: it["verdict"] for it in report["entries"]}
    assert verdicts == {"split": "bugs", "tip": "bugs", "rate": "doubtful", "fee": "clean"}
    failed = [f"src/shop/{name}.py" for name in ("broken", "exits", "fatal")]
    assert sorted(report["unimported"]) == failed
    assert all(any(file in it for it in report["incomplete_because"]) for file in failed)

    assert done.stdout.count("error[ZeroDivisionError]") == 1
    assert done.stdout.splitlines()[-1].split() == ["total", "4", "1", "2", "1"]
    doubt = "the documentation of rate says that it raises this"
    assert all(
        doubt in text for text in (done.stdout, *(Path(it).read_text() for it in forms[1::2]))
    )
    results = json.loads(Path("sarif").read_text())["runs"][0]["results"]
    assert [it.get("kind", "fail") for it in results] == ["fail", "open"]


def test_a_doubtful_entry_is_neither_a_bug_nor_clean():
    write(SHOP)
    assert check("shop.prices:rate").verdict == "incomplete"


@pytest.mark.slow
def test_a_finding_replays_although_a_module_ends_the_interpreter(capsys):
    write(SHOP)
    in_process(capsys, "check", "shop")
    [saved] = Path("merger-out").iterdir()
    assert in_process(capsys, "replay", str(saved)).returncode == 1


@pytest.mark.slow
def test_several_cores_find_what_one_does(monkeypatch):
    from merger.checking.python import checking, crew

    form = "def f{0}(n: int, s: bool) -> int:\n    return 1 // (n - {0}) if s else {0}\n"
    write({"__init__": "".join(map(form.format, range(40)))})
    monkeypatch.setattr(checking, "_ALONE_SECONDS", 0)
    theirs, outcomes = [], crew.Crew.outcomes

    def watched(self, seconds):
        for outcome in outcomes(self, seconds):
            theirs.append(outcome)
            yield outcome

    monkeypatch.setattr(crew.Crew, "outcomes", watched)
    one, two = (check("shop", Options(cores=cores, time_limit=600)) for cores in (1, 2))
    assert theirs and two.complete and len(two.findings) == 40
    assert [it.findings for it in two.entries] == [it.findings for it in one.entries]
    assert (two.branches, two.places) == (one.branches, one.places)


def test_only_code_that_can_reach_a_set_may_see_its_order():
    users = SetUsers(
        [
            "COLOURS = {'a', 'b'}\n"
            "def first(): return next(iter(COLOURS))\n"
            "def caller(): return first()\n"
            "def known(text): return text in COLOURS or text in {'c'}\n"
            "class Bag:\n"
            "    def __iter__(self): return iter(set(self.items))\n"
        ]
    )
    codes = "first()", "caller()", "list(Bag())", "known({1})", "known('a')"
    assert [code in users for code in codes] == [True, True, True, True, False]
