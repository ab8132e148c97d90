"""When native runs start, what the solver adds to them, and what the report says of them."""

import json

import pytest

from merger.c.native import tuning
from merger.c.native.campaign import Campaign
from merger.cli.main import main
from merger.debugger.c.native.layout import Word
from merger.reports.terminal.summary import summary
from tests.merger.c.checked import PRELUDE, assert_findings, exactly, report_on

LONG_LINE = """
int main(void) {
    char line[200];
    int length = 0;
    while (getchar() == '(')
        line[length++] = 1; // bug: out-of-bounds-write
}"""


def test_a_small_program_has_no_native_runs(tmp_path):
    text = """
    int main(void) {
        char line[8];
        return fgets(line, sizeof line, stdin) ? 1 / (line[0] - 'x') : 0; // bug: division-by-zero
    }"""
    assert exactly(tmp_path, text).native.runs == 0


def test_longer_inputs_are_tried_after_a_proof(tmp_path):
    report, without = exactly(tmp_path, LONG_LINE), report_on(tmp_path, LONG_LINE, no_native=True)
    assert report.findings[0].input.stdin == b"(" * 201
    assert report.paths == without.paths and without.verdict == "clean"
    assert report.bounds["stdin_bytes"] == 64 and report.native.longest > 200


@pytest.mark.parametrize(
    "options", [{"stdin_bytes": 9}, {"coverage": "path"}, {"search": "dfs"}], ids=str
)
def test_they_are_not_where_the_user_has_said_what_to_search(tmp_path, options):
    report = report_on(tmp_path, LONG_LINE, **options)
    assert (report.verdict, report.native.runs) == ("clean", 0)


def test_a_closed_bug_lets_more_paths_merge(tmp_path, monkeypatch):
    text = """
    int main(void) {
        unsigned sum = 1;
        for (int round = 0; round < 7; round++)
            if (rand() & 1) sum = sum * sum + 2; else sum ^= 5;
        assert(sum != 4); // bug: assertion
    }"""
    alone = exactly(tmp_path, text, no_native=True)
    monkeypatch.setattr(tuning, "MANY_BRANCHES", 1)
    beside = exactly(tmp_path, text)
    assert beside.paths.total <= alone.paths.total and beside.paths.completed <= 2


@pytest.mark.usefixtures("no_search")
def test_the_solver_takes_a_stalled_branch_and_trips_a_covered_hazard(tmp_path):
    """Both lie past the bound, and neither operand is a copy of the input."""
    text = """
    int main(void) {
        unsigned words[40];
        if (fread(words, sizeof words, 1, stdin) < 1 || words[30] * 2654435761u != 0x12345678)
            return 0;
        return 1000 / (words[35] * 40503 + words[30] - 77); // bug: division-by-zero
    }"""
    report = report_on(tmp_path, text, max_findings=1, time_limit=20)
    assert_findings(report, text)


@pytest.mark.usefixtures("no_search")
def test_the_solver_follows_values_and_named_inputs(tmp_path):
    text = """
    int main(void) {
        char *key = getenv("KEY");
        if (!key || strlen(key) < 4 || rand() * 3u != 0x9abcdef) return 0;
        assert((key[0] * 7919 + key[1]) * 251 + key[2] * 3 != 192830147); // bug: assertion
    }"""
    assert_findings(report_on(tmp_path, text, max_findings=1, time_limit=20), text)


@pytest.mark.usefixtures("only_native")
def test_the_report_says_what_was_not_reached_and_why(tmp_path):
    text = """
    static int unlock(int key) { return key > 9 ? key : key < 0 ? 1 : 2; }
    int main(void) {
        int key = getchar();
        if (key * key == 2)
            return unlock(key);
        return key == 'x';
    }"""
    report = report_on(tmp_path, text, coverage_target=10, time_limit=20)
    assert [frame.function for frame in report.native.unreached] == ["unlock"]
    [obstacle] = report.native.obstacles
    assert (obstacle.words, obstacle.behind) == ("`key * key == 2` is false", 4)
    assert any("not reached  unlock" in line.plain for line in summary(report))


@pytest.mark.usefixtures("only_native")
def test_a_seed_fixes_the_corpus(tmp_path):
    first, second = (report_on(tmp_path, LONG_LINE, max_findings=1).native for _ in range(2))
    assert list(first.corpus) == list(second.corpus) and len(first.corpus) > 5


def test_a_long_seed_is_run_whole_and_the_corpus_is_kept(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(tuning, "PATIENCE", 0)
    source, seed, out = tmp_path / "main.c", tmp_path / "seed", tmp_path / "out"
    text = """
    int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
        assert(size < 6000 || data[5999] != 'z');
        return size > 100 ? 1 : 0;
    }"""
    source.write_text(PRELUDE + text)
    seed.write_bytes(b"z" * 7000)
    assert (
        main(["check", str(source), "--seed", str(seed), "--out", str(out), "--format", "json"])
        == 1
    )
    report = json.loads(capsys.readouterr().out)
    assert report["native"]["longest"] == 7000 and report["complete"]
    assert report["branches"]["covered"] == report["branches"]["total"]
    assert max(len(path.read_bytes()) for path in (out / "corpus").iterdir()) > 100


def test_a_clean_harness_says_that_its_state_was_not_built_up(tmp_path):
    text = """
    static int calls;
    int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) { return 1 / (++calls - 9); }"""
    assert "keeps state in `calls`" in exactly(tmp_path, text).assumptions[-1]


def test_a_hard_query_does_not_keep_native_runs_from_starting(tmp_path, monkeypatch):
    monkeypatch.setattr(tuning, "LONG_QUERY", 0.1)
    text = """
    int main(void) {
        uint64_t words[7], hash = 1;
        if (fread(words, sizeof words, 1, stdin) < 1) return 0;
        for (int at = 0; at < 48; at++) hash = (hash ^ hash >> 29 ^ words[1 + at % 6]) * (hash | 3);
        if (hash == words[0] && hash >> 60 == 5)
            abort(); // bug: crash
    }"""
    assert_findings(report_on(tmp_path, text, max_findings=1, time_limit=20), text)


def test_a_bound_that_is_given_holds_although_it_is_the_default(tmp_path):
    (source := tmp_path / "main.c").write_text(PRELUDE + LONG_LINE)
    assert main(["check", str(source), "--stdin-bytes", "64", "--format", "json"]) == 0


@pytest.mark.usefixtures("sanitized")
def test_native_runs_go_on_where_the_search_cannot(tmp_path, monkeypatch):
    monkeypatch.setattr(tuning, "OPENING_FOR_A_DECISION", 0)
    text = """
    typedef int pair __attribute__((vector_size(8)));
    int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
        pair both = {size, 1};
        if ((both + both)[0] > 8 && !memcmp(data, "pair", 4))
            return data[size]; // bug: out-of-bounds-read
        return 0;
    }"""
    report = report_on(tmp_path, text, max_findings=1, time_limit=20)
    assert_findings(report, text)
    assert "is not supported" in report.incomplete_because[-1]


@pytest.mark.slow
@pytest.mark.usefixtures("sanitized", "only_native")
def test_a_second_job_makes_native_runs_too(tmp_path, monkeypatch):
    def record(campaign):
        runs.extend(executor[Word.RUNS] for executor in campaign._programs)
        close(campaign)

    runs, close = [], Campaign.close
    monkeypatch.setattr(Campaign, "close", record)
    text = "int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) { return size == 1; }"
    assert report_on(tmp_path, text, jobs=2, time_limit=6).native.runs == sum(runs)
    assert len(runs) == 3 and runs[0] and runs[2]
