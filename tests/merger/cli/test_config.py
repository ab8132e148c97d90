"""Defaults from merger.toml and pyproject.toml."""

import json
import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from merger.checking.flag import Flag
from merger.checking.options import Options
from merger.cli import main as cli
from merger.cli import parsing
from merger.cli.flags import COMMANDS, Command
from merger.frontend.source import InputError


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    for name in ".git", "src":
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path)


def parsed(text, *words, file="merger.toml"):
    Path(file).write_text(text, encoding="utf-8")
    return cli.parse(words)


def options_of(arguments):
    return parsing.options_of(arguments, parsing.targets_of(arguments))


def test_values_become_what_their_flags_give():
    text = """
        time-limit = inf
        checks = ["default", "memory-leak"]
        defines = "A=1"
        stdin_bytes = 0
        no-merge = true
        step = false
    """
    flags = "--time-limit inf --checks default,memory-leak -DA=1 --stdin-bytes 0 --no-merge"
    typed = parsed("", "check", "a.c", *flags.split())
    assert options_of(parsed(text, "check", "a.c")) == options_of(typed) != Options()


def test_flags_win_even_with_the_usual_value_or_by_another_name():
    text = "time-limit = 5\ndefines = ['A']\nno-merge = true\nproject = 'build'\nformat = 'json'"
    words = "check", "a.c", "--time-limit", "60", "-DB", "--coverage", "error", "--format", "text"
    arguments = parsed(text, *words)
    assert options_of(arguments) == Options(defines=("B",))
    assert (arguments.project, arguments.format) == (None, "text")


def test_a_command_takes_its_own_table_and_only_searches_take_the_rest():
    text = """
        time-limit = 5
        step = true
        no-merge = true
        sarif = "a.sarif"
        [explain]
        step = false
        coverage = "branch"
        [bench]
        out = "results"
        cwe = [121, 122]
    """
    explain, bench = parsed(text, "explain", "a.c"), parsed(text, "bench")
    assert options_of(explain) == Options(time_limit=5, coverage="branch")
    assert (str(bench.out), bench.cwe, bench.step) == ("results", "121,122", False)


def test_each_language_leaves_out_the_other_s_settings():
    text = "entry = 'f'\ntest-comp = true\nproject = 'b'\nscript = true\nemit-tests = 't.py'"
    python, c = parsed(text, "check", "a.py"), parsed(text, "check", "a.c")
    cores = min(len(os.sched_getaffinity(0)), 4)
    assert options_of(python) == Options(script=True, keep_calls=True, cores=cores)
    assert options_of(c) == Options(entry="f")
    assert (python.test_comp, c.test_comp) == (False, True)


def test_paths_start_at_the_file(monkeypatch):
    monkeypatch.chdir("src")
    Path("pyproject.toml").write_text("[project]\nname = 'no-merger-here'")
    text = "[tool.merger]\nfiles = ['src/a.c']\ninclude-dirs = ['inc', '/opt/x']\nout = 'out'"
    arguments = parsed(text, "check", file="../pyproject.toml")
    assert (arguments.files, arguments.include_dirs) == (("a.c",), ("../inc", "/opt/x"))
    assert arguments.out == Path("../out")


def test_which_file_counts(monkeypatch):
    def seed(*words):
        return cli.parse(["check", "a.c", *words]).given.get("random_seed")

    Path("pyproject.toml").write_text("[tool.merger]\nrandom-seed = 1")
    Path("other.toml").write_bytes(b"\xef\xbb\xbfrandom-seed = 3\r\n")
    assert (seed(), seed("--no-config"), seed("--config", "other.toml")) == (1, None, 3)
    Path("merger.toml").write_text("random-seed = 2")
    assert seed() == 2
    monkeypatch.chdir("src")
    Path("pyproject.toml").write_text("not [ valid")
    assert seed() == 2
    Path(".git").touch()
    assert seed() is None


def test_another_user_s_file_is_passed_over(monkeypatch, capsys):
    Path("merger.toml").write_text("random-seed = 2")
    real, foreign = Path.stat, SimpleNamespace(st_uid=os.geteuid() + 1)
    monkeypatch.setattr(
        Path, "stat", lambda p, **k: foreign if p.suffix == ".toml" else real(p, **k)
    )
    assert not cli.parse(["check", "a.c"]).configured
    assert "belongs to another user" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("time-limt = 1", "check has no setting `time-limt`; did you mean time-limit?"),
        ("cwe = 121", "another command's go in a table"),
        ("jobs = '2'", "`jobs`: it must be a whole number, not the string '2'"),
        ("jobs = true", "it must be a whole number, not true"),
        ("step = 1", "it must be true or false"),
        ("entry = ['f']", "it must be a string, not a list"),
        ('entry = "\\u0000"', "null character"),
        ("coverage = 'brnch'", "did you mean branch?"),
        ("out = ''", "the path is empty"),
        ("coverage = 'path'\nno-merge = true", "exclude each other"),
        ("seed = 'a'\nseeds = 'b'", "set the same thing"),
        ("[bnech]", "did you mean bench?"),
        ("bench = 1", "must be a table"),
        ("[replay]", "a saved finding has its own"),
        ("[tool.other]", "no [tool.merger] table"),
        ("jobs = ", "not valid TOML"),
        ("a = " + "[" * 5000, "nested too deeply"),
        ("jobs = 0", "(`jobs` is set in merger.toml)"),
        ("time-limit = 0", "(`time-limit` is set in merger.toml)"),
        ("checks = 'leak'", "(`checks` is set in merger.toml)"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_gets_one_message_that_names_the_file(text, words, capsys):
    Path("merger.toml").write_text(text)
    assert cli.main(["check", "a.c"]) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert "merger.toml" in message
    assert words in message


@pytest.mark.parametrize(
    "text",
    [
        "python = 'bin/python'",
        "allow-effects = true",
        "scheduler = 'a scheduler'",
        "html = '../page.html'",
        "json = '.git/config'",
        "out = 'link/out'",
    ],
)
def test_only_a_named_file_is_trusted(text, tmp_path):
    Path("link").symlink_to(tmp_path.parent)
    with pytest.raises(InputError, match=r"give --config merger\.toml"):
        parsed(text, "check", "a.py")
    assert len(parsed(text, "check", "a.py", "--config", "merger.toml").configured) == 1


def test_a_new_flag_is_a_key(monkeypatch):
    monkeypatch.setitem(COMMANDS, "new", Command("", [Flag("--report-to FILE", "", required=True)]))
    monkeypatch.chdir("src")
    assert parsed("[new]\nreport-to = 'x'", "new", file="../merger.toml").report_to == "../x"


@pytest.mark.parametrize("command", COMMANDS)
def test_a_broken_file_does_not_hide_the_help(command, capsys):
    Path("merger.toml").write_text("[")
    with pytest.raises(SystemExit, match="0"):
        cli.main([command, "--help"])
    assert ("--no-config" in capsys.readouterr().out) == (command != "replay")


def test_a_saved_finding_replays_whatever_the_file_says_later(capsys):
    Path("a.c").write_text("int main(void) { int n = N; return 1 / n; }\n")
    Path("merger.toml").write_text("files = 'a.c'\ndefines = 'N=0'\nformat = 'json'\nout = 'o'")
    assert cli.main(["check"]) == 1
    (finding,) = json.loads(capsys.readouterr().out)["findings"]
    Path("merger.toml").write_text("defines = 'N=1'\n[broken")
    assert cli.main(["replay", finding["saved_as"]]) == 1
