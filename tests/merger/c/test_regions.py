"""A second search joins the regions on its paths, where the whole program is no formula."""

import pytest

from merger.engine import tuning
from tests.merger.c.checked import assert_findings, exactly, incomplete, report_on

COUNT = "for (int i = 0; i < 24; i++) if (rand() & 1) count++;"
JOINED = {
    "a table that a run has filled": """
        int main(void) {
            char weights[24];
            for (int i = 0; i < 24; i++) weights[i] = i % 5;
            int sum = 0;
            for (int i = 0; i < 24; i++) if (rand() & 1) sum += weights[i];
            assert(sum <= 46);
            return 100 / (sum - 46); // bug: division-by-zero
        }""",
    "a block behind a pointer in another": """
        struct list { int *items, size; };
        int main(void) {
            struct list *list = malloc(sizeof *list);
            list->size = 0, list->items = malloc(20 * sizeof(int));
            struct list **handle = malloc(sizeof list);
            *handle = list;
            for (int i = 0; i < 21; i++)
                if (rand() & 1)
                    (*handle)->items[(*handle)->size++] = i; // bug: out-of-bounds-write
        }""",
    "input that only some ways draw": """
        int main(void) {
            int sum = 0;
            for (int i = 0; i < 12; i++) if (rand() & 1) sum += rand() % 3;
            free(malloc(1));
            assert(sum != 24 || rand() != 77); // bug: assertion
        }""",
    "a part of stdin in each of two regions": """
        int main(void) {
            int commas = 0, dots = 0;
            for (int i = 0; i < 9; i++) if (getchar() == ',') commas++;
            free(malloc(1));
            for (int i = 0; i < 9; i++) if (getchar() == '.') dots++;
            assert(commas + dots <= 18);
            assert(commas != 9 || dots != 8); // bug: assertion
        }""",
    "one helper that draws for two regions": """
        static int coin(void) { return rand() & 1; }
        int main(void) {
            int a = 0, b = 0;
            for (int i = 0; i < 3; i++) if (coin()) a++;
            free(malloc(1));
            for (int i = 0; i < 3; i++) if (coin()) b++;
            assert(a == b); // bug: assertion
        }""",
    "a copy that is only partly set": """
        int main(void) {
            int marks[9], count = 0;
            for (int i = 0; i < 8; i++) marks[i] = i;
            for (int i = 0; i < 9; i++)
                if (rand() & 1) count++;
                else if (count == 8 && marks[i]) count = 0; // bug: uninitialized-read
        }""",
    "a message to stderr on the way": """
        int main(void) {
            FILE *log = stderr;
            int count = 0;
            for (int i = 0; i < 20; i++) if (rand() & 1) count += log == stderr;
            return 100 / (count - 20); // bug: division-by-zero
        }""",
    "the body of a loop that does not end": """
        int main(void) {
            unsigned char state = 0;
            while (rand() & 1) {
                if (rand() & 1) state ^= 3;
                if (rand() & 1) state ^= 12;
                assert(state != 5);
                assert(state != 15); // bug: assertion
            }
        }""",
    "a value from before that the path has narrowed": """
        int main(void) {
            int most = rand(), count = 0;
            if (most > 20) most = 19;
            free(malloc(1));
            for (int i = 0; i < most; i++) if (rand() & 1) count++;
            assert(count <= 20);
            assert(count < 20); // bug: assertion
        }""",
}


@pytest.fixture
def never_whole(monkeypatch):
    monkeypatch.setattr(tuning, "JOINED_ROUNDS", ())


@pytest.mark.parametrize("name", JOINED)
def test_the_second_search_alone_finds_exactly_the_bugs(tmp_path, never_whole, name):
    report = exactly(tmp_path, JOINED[name], join="always", no_native=True)
    assert (report.joined.settled, report.paths.total, report.work.divergences) == (1, 0, 0)
    assert report.joined.branches


def test_the_default_joins_behind_a_side_exit(tmp_path):
    text = """
        double sin(double);
        int main(void) {
            volatile double angle = 1;
            unsigned hash = sin(angle) * 100;
            for (int i = 0; i < 20; i++) hash = rand() & 1 ? hash * 3 + 1 : hash ^ 0x55;
            assert(hash != 0 || rand() >= 0);
        }"""
    report = exactly(tmp_path, text)
    assert (report.joined.settled, bool(report.joined.side_exits)) == (1, True)


def test_guards_pass_back_through_a_region(tmp_path, never_whole):
    """The blocks keep the first loop from being joined, so only pruning can cut its paths."""
    text = f"""
        int main(void) {{
            int start = 0;
            for (int i = 0; i < 14; i++) if (rand() & 1) free(malloc(1));
            if (rand() % 1000 == 7) free(malloc(start = 1));
            int count = start;
            {COUNT}
            assert(count != 25); // bug: assertion
        }}"""
    report = exactly(tmp_path, text, join="always", no_native=True)
    assert (report.joined.settled, report.paths.total) == (1, 0)
    assert report.work.runs < 200


def test_a_region_that_leads_to_a_gap_is_split_again(tmp_path, never_whole):
    """`sin` runs for real, which is exact only while its argument is concrete on each path."""
    text = """
        double sin(double);
        int main(void) {
            int count = 0;
            for (int i = 0; i < 3; i++) if (rand() & 1) count++;
            assert(sin(count) < 0.9); // bug: assertion
        }"""
    assert exactly(tmp_path, text, join="always", no_native=True).joined.branches


def test_a_gap_behind_a_region_does_not_end_the_first_search(tmp_path):
    text = """
        long a64l(const char *);
        int main(void) {
            int x = 0;
            for (int i = 0; i < 6; i++) { x *= 2; if (rand() & 1) x++; }
            char text[3] = {'A' + x / 8, 'A' + x % 8};
            assert(a64l(text) != 17 + 64 * 14); // bug: assertion
        }"""
    assert incomplete(tmp_path, text, "a64l", no_native=True).paths.total == 64


@pytest.mark.parametrize("rounds", [(), (16,)], ids=["second", "whole"])
@pytest.mark.parametrize(("condition", "is_clean"), [("n > 5", False), ("0", True)])
def test_a_range_that_rules_an_assumption_out_is_no_plain_drop(
    tmp_path, monkeypatch, rounds, condition, is_clean
):
    monkeypatch.setattr(tuning, "JOINED_ROUNDS", rounds)
    text = f"""
        void __VERIFIER_assume(int);
        int main(void) {{
            int n = rand() % 4;
            if (rand() & 1) {{ __VERIFIER_assume({condition}); return 1 / n; }}
        }}"""
    report = report_on(tmp_path, text, join="always", no_native=True)
    assert report.verdict == ("clean" if is_clean else "incomplete")


def test_a_local_that_outlives_its_region_is_left_to_the_search(tmp_path, never_whole):
    text = """
        int main(void) {
            int first = 1, *chosen = &first;
            if (rand() & 1) { int second = 2; chosen = &second; }
            free(malloc(1));
            return *chosen; // bug: use-after-scope
        }"""
    report = report_on(tmp_path, text, join="always", no_native=True)
    assert_findings(report, text)
    assert (report.complete, report.work.divergences) == (True, 0)
