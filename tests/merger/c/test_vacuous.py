"""A search that something kept from seeing the program is never clean."""

import pytest

from merger import Options
from merger.c.building.settings import Settings
from merger.frontend.c.harness import Bounds
from merger.frontend.c.harness.attaching import attach
from merger.frontend.c.semantics.unit import Unit
from merger.frontend.c.syntax.preprocess import preprocess, read_target
from tests.merger.c.checked import PRELUDE, exactly, incomplete, report_on

ASSUME = "void __VERIFIER_assume(int);"
FIRST = PRELUDE.count("\n") + 1


def test_an_assumption_that_no_run_meets(tmp_path):
    text = f"""{ASSUME} int main(void) {{
        int n = rand();
        if (n == 7) __VERIFIER_assume(0);
        __VERIFIER_assume(n != 8);
        if (n < 5) __VERIFIER_assume(n > 9), assert(n);
    }}"""
    [reason] = report_on(tmp_path, text).incomplete_because
    assert f"main.c:{FIRST + 4}: no run met this assumption" in reason


def test_a_task_that_drops_every_run(tmp_path):
    text = """void reach_error(void) {}
    void assume_abort_if_not(int holds) { if (!holds) abort(); }
    int main(void) {
        int n = rand();
        assume_abort_if_not(n > 9), assume_abort_if_not(n < 5), reach_error();
    }"""
    incomplete(tmp_path, text, "every run was dropped")


def test_an_endless_loop_outlives_its_assumptions(tmp_path):
    text = f"{ASSUME} int main(void) {{ for (;;) __VERIFIER_assume(rand() > 3); }}"
    assert report_on(tmp_path, text).verdict == "clean"


@pytest.mark.parametrize("coverage", ["error", "path"])
def test_a_fault_outside_the_checks_hides_what_follows(tmp_path, coverage):
    text = """int main(void) {
        int table[4] = {0}, parts = 1, n = rand() % 5;
        if (rand()) table[1] = 2;
        table[0] = 8 / (n + 1);
        if (rand() == 3) parts = 0;
        if (rand()) table[1] = 3;
        table[2] = 8 / parts;
        return parts ? 0 : table[n];
    }"""
    report = report_on(tmp_path, text, checks=("out-of-bounds-read",), coverage=coverage)
    [reason] = report.incomplete_because
    assert f"main.c:{FIRST + 6}: a fault (division-by-zero) that --checks leaves out" in reason


def test_an_ignored_fault_hides_only_what_could_fail(tmp_path):
    text = """static int part(int n) { return 1 / n; } // merger: ignore
    int main(void) {
        int n = rand();
        assert(n != 5); // merger: ignore
        part(n);
        assert(n);
        return 1 / (n - 1); // merger: ignore
    }"""
    report = report_on(tmp_path, text)
    [reason] = report.incomplete_because
    assert f"main.c:{FIRST}: an ignored fault (division-by-zero)" in reason
    assert (report.verdict, len(report.suppressed)) == ("incomplete", 3)


def test_main_gets_as_many_arguments_as_it_asks_for(tmp_path):
    text = """static int usage(const char *name) { return fprintf(stderr, "%s A B C", name); }
    static int run(int count, char **words) {
        if (count - 1 < 3) return usage(words[0]);
        return 1 / (words[3][0] - 'x'); // bug: division-by-zero
    }
    int main(int argc, char **argv) { return run(argc, argv); }"""
    report = exactly(tmp_path, text, arg_bytes=1)
    assert report.findings[0].input.argv[2] == b"x"
    assert report.bounds["arg_count"] >= 3


def test_a_main_that_ignores_its_arguments_gets_none(tmp_path):
    report = exactly(tmp_path, "int main(int argc, char **argv) { (void)argc, (void)argv; }")
    assert (report.bounds["arg_count"], report.paths.total) == (0, 1)


def test_the_name_of_the_program_and_its_environment_could_be_others(tmp_path):
    text = """static const char *own;
    int main(int argc, char **argv, char **variables) {
        char name[16];
        own = *argv, strcpy(name, own);
        return !*variables;
    }"""
    incomplete(tmp_path, text, "looks at its own name", "third parameter")


def test_an_ignored_overflow_wraps_and_the_path_goes_on(tmp_path):
    text = """static int mix(int hash) { return (hash << 5) + hash; } // merger: ignore
    int main(void) {
        if (mix(rand()) == -7)
            abort(); // bug: crash
        return 1 / (mix(INT_MAX) - (INT_MAX - 32)); // bug: division-by-zero
    }"""
    report = exactly(tmp_path, text)
    assert {item.kind for item in report.suppressed} == {"invalid-shift", "signed-overflow"}
    assert all("the unmodified program, " in item.confirmation for item in report.findings)


@pytest.mark.parametrize(
    ("body", "count", "size", "has_gap"),
    [
        ("struct line l = {argc, argv}; return l.count > 4;", 4, 16, False),
        ("argc--, argv++; argc--, argv++; return argc > 1;", 3, 16, False),
        ("char name[40]; copy(name, argv[1]);", 2, 40, False),
        ("char name[400]; strcpy(name, argv[1]);", 2, 16, True),
        ("char name[400]; if (strlen(argv[1]) < 400) strcpy(name, argv[1]);", 2, 16, False),
    ],
)
def test_the_bounds_on_arguments_follow_their_uses(tmp_path, body, count, size, has_gap):
    path = tmp_path / "main.c"
    path.write_text(f"""char *strcpy(char *, const char *); unsigned long strlen(const char *);
        struct line {{ int count; char **words; }};
        static void copy(char *to, char *text) {{ while ((*to++ = *text++)); }}
        int main(int argc, char **argv) {{ {body} }}""")
    unit = Unit(str(path), preprocess(str(path), []), read_target())
    chosen = Options().subset(Settings).command_line(attach([unit], "main", Bounds(1, 1)))
    assert (chosen.count, chosen.size, bool(chosen.gaps)) == (count, size, has_gap)


def test_an_argument_gets_long_enough_to_overflow_its_buffer(tmp_path):
    text = """int main(int argc, char **argv) {
        char name[17];
        if (argc > 1) strcpy(name, argv[1]); // bug: out-of-bounds-write
    }"""
    assert exactly(tmp_path, text, arg_count=1).bounds["arg_bytes"] == 17
