"""`--uninitialized input` makes inputs of unset memory and of what undefined functions return."""

import json

import pytest

from merger.cli.main import main
from merger.frontend.source import InputError
from tests.merger.c.checked import exactly, report_on

PROGRAMS = {
    "numbers": """
        int main(void) {
            register int a, set = 1, b;
            unsigned long wide;
            _Bool flag;
            double real;
            assert(flag <= 1);
            if (a == -5 && b > 7 && wide == -1ul && real > 2) assert(!set); // bug: assertion
        }""",
    "arrays and structs": """
        struct pair { char tag; _Bool on[2]; int value; };
        int main(void) {
            int items[3], (*unused)[3];
            struct pair one, two[2];
            assert(one.on[1] + two[1].on[0] <= 2);
            if (items[2] == 9 && one.value == 4) assert(two[1].tag != 'x'); // bug: assertion
        }""",
    "each round of a loop and each block": """
        int main(void) {
            int sum = 0, *block = malloc(2 * sizeof(int));
            for (int i = 0; i < 2; i++) { unsigned char fresh; sum = sum * 256 + fresh; }
            assert(sum != 0x1234 || block[1] != 5); // bug: assertion
        }""",
    "functions that nothing defines": """
        int sensor(int channel);
        void act(const char *what);
        _Noreturn void halt(void);
        int main(void) {
            act("start");
            if (sensor(0) == 1) halt();
            return 100 / (sensor(1) != 12 || sensor(1) != 13); // bug: division-by-zero
        }""",
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_exactly_the_bugs_are_found(tmp_path, name):
    exactly(tmp_path, PROGRAMS[name], uninitialized="input")


def test_the_default_takes_neither_for_input(tmp_path):
    report = report_on(tmp_path, PROGRAMS["numbers"])
    assert {finding.kind for finding in report.findings} == {"uninitialized-read"}
    with pytest.raises(InputError, match=r"is not defined|undefined reference"):
        report_on(tmp_path, PROGRAMS["functions that nothing defines"])


def test_the_witness_names_the_variable_and_replays(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.c").write_text("int main(void) { int t, n; t = 1; return t / (n != 41); }")
    assert main(["check", "a.c", "--uninitialized=input", "--format=json", "--out=o"]) == 1
    [found] = json.loads(capsys.readouterr().out)["findings"]
    assert found["input"]["values"] == [{"source": "unset n", "value": 41}]
    assert main(["replay", found["saved_as"]]) == 1
