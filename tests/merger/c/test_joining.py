"""One formula settles C programs whose paths are too many to run, and knows what it leaves out."""

import pytest

from tests.merger.c.checked import assert_findings, exactly, incomplete, report_on

SORT = """
unsigned char __VERIFIER_nondet_uchar(void);
int main(void) {
    unsigned char v[7];
    for (int i = 0; i < 7; i++) v[i] = __VERIFIER_nondet_uchar() % 16;
    for (int i = 1; i < 7; i++)
        for (int j = i; j > 0 && v[j] < v[j - 1]; j--) {
            unsigned char held = v[j];
            v[j] = v[j - 1], v[j - 1] = held;
        }
    assert(v[0] <= v[6]);
    return 100 / (v[1] * v[5] - 143); // bug: division-by-zero
}
"""
SETTLED = {
    "a sort": SORT,
    "a checksum of stdin": """
        int main(void) {
            unsigned sum = 0;
            for (int i = 0, c; i < 20 && (c = getchar()) != EOF; i++)
                sum = c & 1 ? sum * 3 + 1 : sum ^ 0x55;
            assert(sum != 364); // bug: assertion
        }""",
    "a pointer to one of two blocks": """
        int main(void) {
            char *small = malloc(2), *large = malloc(9), *chosen = rand() & 1 ? small : large;
            chosen[rand() % 2] = 1;
            free(rand() & 1 ? small : large);
            large[0] = 1; // bug: use-after-free
        }""",
    "a variable that only some paths set": """
        int main(void) {
            int set, count = 0;
            for (int i = 0; i < 9; i++) if (rand() & 1) count++; else set = i;
            if (count < 9 && set > 8) abort();
            return set ? 1 : 2; // bug: uninitialized-read
        }""",
    "a loop without an end that keeps to a range": """
        int main(void) {
            int level = 0, marks[40] = {0};
            while (rand() & 1)
                level = rand() & 1 ? level + (level < 39) : level - (level > 0);
            return marks[level];
        }""",
    "a bug past the first bound on rounds": """
        int main(void) {
            int level = 0, marks[40] = {0};
            while (rand() & 1) level += level < 40;
            return marks[level]; // bug: out-of-bounds-read
        }""",
    "a recursion with a bound": """
        int ones(unsigned n) { return n ? (n & 1) + ones(n >> 1) : 0; }
        int main(void) { return 5 / (ones(rand() & 0xFFF) - 12); } // bug: division-by-zero""",
}


@pytest.mark.parametrize("name", SETTLED)
def test_the_formula_alone_finds_exactly_the_bugs(tmp_path, name):
    report = exactly(tmp_path, SETTLED[name], join="always", no_native=True)
    assert (report.joined.settled, report.paths.total, report.work.divergences) == (1, 0, 0)


def test_the_default_joins_where_pruning_fails(tmp_path):
    report = exactly(tmp_path, SORT)
    assert report.joined.settled == 1
    assert report.paths.total < 5040


def test_a_small_search_is_left_alone(tmp_path):
    report = exactly(tmp_path, 'int main(void) { if (rand() & 1) puts("odd"); }')
    assert (report.joined.regions, report.paths.total) == (0, 2)


@pytest.mark.parametrize("options", [{"paper": True}, {"coverage": "path"}], ids=str)
def test_the_baselines_never_join(tmp_path, options):
    report = report_on(tmp_path, SORT, join="always", max_paths=3, **options)
    assert (report.joined.regions, report.paths.total) == (0, 3)


def test_the_search_takes_a_side_exit(tmp_path):
    text = """
        long sysconf(int);
        int main(void) {
            int n = rand() % 4;
            if (n == 3) return 1 / (sysconf(n) < -5); // bug: division-by-zero
        }"""
    report = incomplete(tmp_path, text, "sysconf", join="always", no_native=True)
    assert report.joined.settled == 0
    assert ["no model" in reason for reason in report.joined.side_exits] == [True]


def test_the_queries_can_be_read_by_another_solver(tmp_path):
    import bitwuzla

    (folder := tmp_path / "queries").mkdir()
    (mine := folder / "query-000001.smt2").write_text("mine")
    exactly(
        tmp_path,
        SETTLED["a pointer to one of two blocks"].replace("% 2", "% 3 / 2"),
        join="always",
        emit_smt=str(folder),
    )
    answers = set()
    for path in set(folder.iterdir()) - {mine}:
        parser = bitwuzla.Parser(bitwuzla.TermManager(), bitwuzla.Options())
        parser.parse(str(path), True)
        answers.add(str(parser.bitwuzla().check_sat()))
    assert "sat" in answers
    assert "unknown" not in answers
    assert mine.read_text() == "mine"


KNOWN_ONLY_TO_A_RUN = {
    "a static pointer to the library's object": """
        static FILE **log_to = &stderr;
        int main(void) { return 100 / (!log_to | (rand() != 12345)); } // bug: division-by-zero""",
    "the address of a stream": """
        int main(void) {
            return 9 / (!((size_t)stdout % 4096) | (rand() != 12345)); // bug: division-by-zero
        }""",
    "a seed that the path chooses": """
        int main(void) {
            srand(getchar() == 'a' ? 2 : 1);
            assert(rand() != 5);
        }""",
    "an endless loop that no run enters": """
        int main(void) {
            int n = rand() % 99;
            if (n * n == 3) for (;;);
            return 1 / (n - 7); // bug: division-by-zero
        }""",
}


@pytest.mark.parametrize("name", KNOWN_ONLY_TO_A_RUN)
def test_the_formula_invents_nothing(tmp_path, name):
    text = KNOWN_ONLY_TO_A_RUN[name]
    assert_findings(report_on(tmp_path, text, join="always", no_native=True), text)


def test_a_table_of_the_librarys_addresses_is_not_taken_for_nulls(tmp_path):
    text = """
        static FILE **const table[2] = {0, &stderr};
        int main(void) { return 100 / !table[rand() == 12345]; }"""
    assert report_on(tmp_path, text, join="never", no_native=True).verdict != "clean"
