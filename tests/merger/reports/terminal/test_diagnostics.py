from merger.findings.finding import Frame, Value, Witness
from merger.reports.terminal.diagnostics import candidates, diagnostic
from tests.merger.reports.samples import finding, plain

EXPECTED = """\
error[out-of-bounds-write]: index 10 is past the end of `table`, which has 10 elements
  --> table.c:20:5 (CWE-121)
   |
20 |     table[i] = 1;
   |     ^^^^^^^^
  call stack  store at table.c:20
              main at main.c:7
       stdin  "10\\n"
      values  rand() = 1
              __VERIFIER_nondet_int() = -5
   confirmed  by AddressSanitizer on the unmodified source
      replay  merger replay 'my findings/a.json'
"""


def test_a_whole_diagnostic(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "table.c").write_text("\n" * 19 + "    table[i] = 1;\n")
    assert plain(diagnostic(finding(), ["merger", "replay", "my findings/a.json"])) == EXPECTED


def test_without_source_input_or_saved_file():
    text = plain(diagnostic(finding(file="gone.c", input=Witness())))
    assert "--> gone.c:20:5" in text
    assert "input  none needed" in text
    assert "|" not in text
    assert "replay" not in text


def test_long_inputs_and_stacks_keep_both_ends():
    values = (Value("rand", 7),) * 500 + tuple(Value("rand", n) for n in range(100))
    stack = tuple(Frame(f"f{n}", "a.c", n) for n in range(1000))
    lines = diagnostic(finding(input=Witness(b"<" + b"x" * 5000 + b">", values), stack=stack))
    text = plain(lines)
    assert len(lines) < 30
    for part in ("rand() = 7 (500 times)", "91 more lines", "rand() = 99", "f0 at", "f999 at"):
        assert part in text
    for part in ('"<xx', "4,746 more bytes", 'xx>"', "990 more calls"):
        assert part in text


def test_a_python_input_is_shown_as_code():
    code = "with patch('x'):\n    f('\x1b')\n"
    text = plain(diagnostic(finding(kind="KeyError", cwe=0, message="", input=Witness(code=code))))
    assert text.startswith("error[KeyError]\n  --> table.c:20:5\n")
    assert "       input  with patch('x'):\n                  f('\\x1b')\n   confirmed" in text


def test_candidates_are_labelled():
    text = plain(candidates([finding(confirmed=False, confirmation="the program ran to its end")]))
    assert text.startswith("Unconfirmed candidates")
    assert "unconfirmed[out-of-bounds-write]" in text
    assert "unconfirmed  the program ran to its end" in text
    assert "error[" not in text
    assert candidates([]) == []


def test_no_field_carries_a_control_character():
    odd = "\x1b]0;title\x07\n"
    names = ("kind", "file", "message", "confirmation")
    witness = Witness(odd.encode(), (Value(odd, 1),))
    odd_finding = finding(**dict.fromkeys(names, odd), stack=(Frame(odd, odd, 1),), input=witness)
    assert all(line.plain.isprintable() for line in diagnostic(odd_finding, [odd]))
