"""Native runs of the lowered program: each kind of input, the checks, and state between runs."""

import pytest

from tests.merger.c.checked import assert_findings, marked, report_on

pytestmark = pytest.mark.usefixtures("only_native")


def found(folder, text, **options):
    report = report_on(folder, text, max_findings=len(marked(text)), time_limit=20, **options)
    assert_findings(report, text)
    assert not report.unconfirmed and report.native.runs and not report.paths.total
    return report.findings[0]


def test_values_of_each_width(tmp_path):
    text = """
    char __VERIFIER_nondet_char(void); int __VERIFIER_nondet_int(void);
    long __VERIFIER_nondet_long(void); float __VERIFIER_nondet_float(void);
    int main(void) {
        if (__VERIFIER_nondet_char() == -7 && __VERIFIER_nondet_int() == -19088743
            && __VERIFIER_nondet_long() == 0x1122334455667788 && rand() == 1234567
            && __VERIFIER_nondet_float() == 2.5f && time(0) == 1700000000)
            abort(); // bug: crash
    }"""
    values = [value.value for value in found(tmp_path, text).input.values]
    assert values == [-7, -19088743, 0x1122334455667788, 1234567, "2.5", 1700000000]


def test_arguments_variables_files_and_failing_calls(tmp_path):
    text = """
    int main(int argc, char **argv) {
        char *mode = getenv("MODE"), line[16];
        if (argc < 2 || strcmp(argv[1], "--fast") || !mode || strcmp(mode, "dev")) return 0;
        FILE *settings = fopen("settings", "r");
        if (!settings || !fgets(line, sizeof line, settings) || strcmp(line, "on\\n")) return 0;
        return fgetc(fopen("log", "r")); // bug: null-dereference
    }"""
    given = found(tmp_path, text).input
    assert (given.argv[0], given.env) == (b"--fast", ((b"MODE", b"dev"),))
    assert dict(given.files)[b"settings"] == b"on\n"


def test_an_entry(tmp_path):
    text = """
    int look_up(const char *name, int key) {
        int table[4] = {0};
        if (strcmp(name, "") || key != 90210) return 0;
        return table[key % 8 + 2]; // bug: out-of-bounds-read
    }"""
    assert found(tmp_path, text, entry="look_up").call == 'look_up(name = "", key = 90210)'


def test_faults_that_sanitizers_miss_are_found_with_a_short_input_and_its_path(tmp_path):
    text = """
    int main(void) {
        struct { char name[4]; int count; } item = {0};
        char line[300];
        if (!fgets(line, sizeof line, stdin) || strncmp(line, "name=", 5)) return 0;
        for (char *to = item.name, *from = line + 5; *from && to < (char *)(&item + 1);)
            *to++ = *from++; // bug: out-of-bounds-write
    }"""
    finding = found(tmp_path, text)
    assert len(finding.input.stdin) == 10 and finding.input.stdin.startswith(b"name=")
    assert [turn.words for turn in finding.path].count("`*from` is true") == 5


def test_an_overrun_is_brought_near_its_object(tmp_path):
    text = """
    unsigned __VERIFIER_nondet_uint(void);
    int main(void) {
        char *block = calloc(100, 1);
        unsigned index = __VERIFIER_nondet_uint();
        return index & 0x8000 ? block[index >> 16] : 0; // bug: out-of-bounds-read
    }"""
    assert "AddressSanitizer" in found(tmp_path, text).confirmation


@pytest.mark.parametrize("call", ["", "getpagesize();"], ids=["persistent", "a fork for each run"])
def test_each_run_starts_afresh(tmp_path, call):
    """Anything that an earlier run had left would fail an assertion, which would not replay."""
    text = f"""
    static int calls, table[3] = {{1, 2, 3}};
    int main(void) {{
        int *block = calloc(4, sizeof *block), first = getchar();
        {call}
        assert(!calls++ && table[2]++ == 3 && !block[1]++);
        ungetc(first, stdin);
        if (first == 'q' && getchar() == 'q' && getchar() == '!')
            free(block), free(block); // bug: double-free
        exit(0);
    }}"""
    assert found(tmp_path, text).input.stdin == b"q!"


def test_an_endless_loop_of_draws_is_cut_short(tmp_path):
    text = """
    int __VERIFIER_nondet_int(void);
    int main(void) {
        for (int state = 0;;) {
            state = __VERIFIER_nondet_int() == 1000 + state ? state + 1 : 0;
            assert(state < 3); // bug: assertion
        }
    }"""
    assert [value.value for value in found(tmp_path, text).input.values] == [1000, 1001, 1002]


def test_faults_that_do_not_end_the_run_are_each_reported_once(tmp_path):
    text = """
    int main(void) {
        unsigned char byte = getchar();
        unsigned below = byte - 1u; // bug: unsigned-overflow
        if (byte == 'x')
            malloc(below); // bug: memory-leak
    }"""
    found(tmp_path, text, checks=("unsigned-overflow", "memory-leak"))
