"""Specifications of C programs, from the source to the confirmed finding."""

import json
from pathlib import Path

import pytest

from merger.frontend.source import InputError
from tests.merger.checking.spec.checked import exactly, report_on, words_of
from tests.merger.cli.test_cli import merger

HEADERS = "#include <setjmp.h>\n#include <stdio.h>\n#include <stdlib.h>\n"

VALUES = """
struct pair { double weight; int count; };
static int twice(int n) { return 2 * (n & 0xffff); }
static struct pair heavier(struct pair old, unsigned char by) { old.weight += by; return old; }
static void scale(float factor, unsigned long size) {}
static int order(const void *a, const void *b) { return *(int *)a - *(int *)b; }
static void note(const char *text) {}
static void other(const char *text) {}
void elsewhere(int n);
static jmp_buf out;
static int leave(int n) { if (n) longjmp(out, 1); return 0; }

int main(void) {
    int n = rand();
    switch (getchar()) {
    case 0:
        n = twice(n); // breaks: result
        break;
    case 1:
        if (heavier((struct pair){1.5, 2}, 3).weight == 4.5)
            heavier((struct pair){0}, n); // breaks: byte
        break;
    case 2:
        scale(n, -1); // breaks: wide
        break;
    case 3:
        (n == 77 ? note : other)("stop"); // breaks: text
        note(NULL), note("go");
        int (*number)(int) = twice;
        number(1);
        break;
    case 4: {
        int items[] = {n & 7, 3};
        qsort(items, 2, sizeof *items, order); // breaks: callback
        break;
    }
    case 5: {
        char text[16];
        if (snprintf(text, 16, "%d%d%d%d%d%.1f", 1, 2, 3, 4, 5, 6.5) == 8 && text[7] == '5')
            snprintf(text, n & 3, "%s", "abc"); // breaks: cut
        break;
    }
    case 6:
        if (!setjmp(out))
            leave(1);
        break;
    case 7:
        elsewhere(n); // breaks: exported
        fprintf(stderr, "gcc would call fwrite for this"); // breaks: builtin
    }
}
"""
ELSEWHERE = """static int twice(int n) { return n; }
void elsewhere(int n) { twice(n & 0xfff); } // breaks: result
"""
VALUE_RULES = """
event result = twice(n) returns r if r == 2468 and n > 100
event byte = call heavier(_, by) if by == 200
event wide = call scale(factor, size) if factor > 9.5 and size + 1 > 0
event text = call note("stop")
event callback = order(...) returns 0
event cut = snprintf(_, size, ...) returns length if length >= size and size != 0
event left = leave(_) returns _
event exported = call elsewhere(5)
event builtin = call fprintf(...)
event unused = call system(_)
"""


def rules_against(events):
    names = [line.split()[1] for line in events.strip().splitlines()]
    return events + "".join(f'rule "{name}" never {name}\n' for name in names)


def test_the_solver_finds_the_values_in_every_kind_of_call(tmp_path):
    files = {"main.c": HEADERS + VALUES, "more.c": ELSEWHERE}
    report = exactly(tmp_path, files, rules_against(VALUE_RULES))
    assert words_of(report, "byte") == ["heavier(..., 200)"]
    assert words_of(report, "text") == ['note("stop")']
    assert "spec-violation" in report.checks


HANDLES = """
static void take(int lock) {}
static void drop(int lock) {}
static void sleep_now(void) {}
static void *kept;
static void tidy(void) { free(kept); }

int main(void) {
    int (*read_one)(FILE *) = fgetc;
    atexit(tidy);
    kept = malloc(1);
    switch (getchar()) {
    case 0: {
        int first = rand(), second = rand();
        take(first);
        take(second); // breaks: locks
        drop(first), drop(second);
        break;
    }
    case 1:
        take(1), take(2), drop(1);
        if (rand() & 1)
            drop(2);
        sleep_now(); // breaks: sleep
        take(1), drop(1);
        exit(0);
    case 2: {
        FILE *one = fopen("one", "r"), *two = fopen("two", "r");
        if (!one || !two) return 0;
        fclose(one), read_one(two), fclose(two);
        read_one(stdin); // breaks: files
        break;
    }
    case 3:
        free(malloc(2));
        void *block = malloc(3); // breaks: heap
        if (rand() != 5)
            free(block);
        break;
    case 4:
        tidy(), _Exit(!calloc(1, 1)); // breaks: sudden
    }
}
"""
HANDLE_RULES = """
event take = call take(lock)
event drop = call drop(lock)
event sleep = call sleep_now()
rule "locks" for each lock never take and previously take watch drop
rule "sleep" for each lock never sleep and (not drop since take)

event open = fopen(...) returns file if file != NULL
event read = call fgetc(file)
event close = call fclose(file)
rule "files" for each file always read implies (not close since open)

event made = malloc(_) returns block
event freed = call free(block)
rule "heap" for each block expect (made freed)*
event cleared = calloc(...) returns _
rule "sudden" at end not once cleared
"""


@pytest.mark.slow
def test_each_handle_has_its_own_monitor(tmp_path):
    report = exactly(tmp_path, {"main.c": HEADERS + HANDLES}, HANDLE_RULES)
    assert words_of(report, "sleep") == ["take(2)", "sleep_now()"]
    assert words_of(report, "heap") == ["malloc(3) returns ptr#1"]


ONLY_THE_MONITOR_DIFFERS = """
static void a(void) {}
static void b(void) {}
static void check(void) {}
int main(void) {
    for (int i = 0; i < 4; i++)
        if (rand() & 1)
            a();
        else
            b();
    if (rand() & 1)
        puts("the paths meet here");
    check(); // breaks: word, count
}
"""
WORD_RULES = """
event a = call a() event b = call b() event check = call check()
rule "word" forbid b a a b check
rule "count" forbid a{4} check watch b
rule "never" forbid a{5} watch b
"""


@pytest.mark.slow
def test_merging_tells_paths_apart_by_the_monitor(tmp_path):
    files = {"main.c": HEADERS + ONLY_THE_MONITOR_DIFFERS}
    plain = exactly(tmp_path, files, WORD_RULES, coverage="path")
    for options in {}, {"interpolation": "core", "search": "priority"}:
        merged = exactly(tmp_path, files, WORD_RULES, **options)
        assert merged.paths.merged and merged.paths.total < plain.paths.total == 32


def test_an_endless_loop_is_proved_to_keep_a_rule(tmp_path):
    text = """static void take(int lock) {} static void drop(int lock) {}
    int main(void) {
        for (int held = 0; rand() & 1 || held;)
            if (rand() & 1)
                (held = !held) ? take(7) : drop(7);
    }"""
    rules = 'event t = call take(n) event d = call drop(n) rule "r" for each n expect (t d)*'
    assert exactly(tmp_path, {"main.c": HEADERS + text}, rules).verdict == "clean"


def test_the_entry_is_watched_and_blamed_for_what_never_happens(tmp_path):
    text = """int sensor(void) { return 0; }
    static void init(void) {}
    static int work(int n) { // breaks: init, limit
        if (n)
            init();
        return sensor(); // breaks: sensor
    }"""
    rules = """event init = call init() event big = work(9) returns _
    event hot = sensor() returns 70
    rule "init" at end once init rule "limit" never big rule "sensor" never hot"""
    exactly(tmp_path, {"main.c": text}, rules, input_functions=("sensor",), entry="work")


def test_a_monitor_hides_no_leak(tmp_path):
    text = HEADERS + "int main(void) { malloc(4); }"
    rules = 'event made = malloc(_) returns p rule "r" for each p forbid made made'
    report = report_on(tmp_path, {"main.c": text}, rules, checks=("memory-leak",))
    assert [finding.kind for finding in report.findings] == ["memory-leak"]


BEYOND = """int rand(void);
static void use(int n) {}
static void note(const char *ignored) {}
static inline __attribute__((always_inline)) void hidden(void) {}
int main(void) {
    char unset[2], unended[] = {'o', 'k'}, chosen[] = {'o', rand()};
    switch (rand()) {
    case 0: note(unset); break;
    case 1: note(unended); break;
    case 2: note(chosen); break;
    case 3: hidden(); break;
    case 4: for (int n = 0; n < 65; n++) use(n);
    }
}
"""
BEYOND_RULES = """
event use = call use(n) rule "once" for each n forbid use use
event note = call note("ok") rule "note" never note
event hidden = call hidden() rule "hidden" never hidden
"""


def test_what_a_monitor_or_a_replay_cannot_see_leaves_the_search_incomplete(tmp_path):
    report = report_on(tmp_path, {"main.c": BEYOND}, BEYOND_RULES)
    assert report.verdict == "incomplete"
    reasons = "\n".join(report.incomplete_because)
    assert all(f"main.c:{line}: a rule tests a value that" in reasons for line in (8, 9, 10))
    assert "more than 64 handles" in reasons
    assert "was not seen to break the rule" in report.unconfirmed[0].confirmation


@pytest.mark.parametrize(
    ("pattern", "error"),
    [
        ("call strat(_)", "2:16: the program neither defines nor declares .* mean start"),
        ("call start(_, _)", "2:16: start has 1 named parameter, and the pattern lists 2"),
        ("start(_) returns 0", "2:28: start returns nothing"),
        ("call start(p) if p > 0", "2:30: a pointer can only be"),
        ("size() returns -1", "2:26: this is always false, since the value is from 0 to 255"),
        ("size() returns n if n >= 0", "2:33: this is always true"),
    ],
)
def test_a_pattern_must_fit_the_program(tmp_path, pattern, error):
    files = {"main.c": "void start(char *p); unsigned char size(void); int main(void) {}"}
    with pytest.raises(InputError, match=f"rules.spec:{error}"):
        report_on(tmp_path, files, f'event e = {pattern} rule "r" never e')


@pytest.mark.slow
def test_a_saved_violation_replays_until_it_is_mended(tmp_path, monkeypatch):
    examples = Path(__file__).parents[4] / "examples"
    monkeypatch.chdir(tmp_path)
    for name in "journal.c", "files.spec":
        Path(name).write_text((examples / name).read_text())
    words = "check journal.c --spec files.spec --checks spec-violation --format json --out out"
    unclosed, late = json.loads(merger(*words.split()).stdout)["findings"]
    assert (late["kind"], late["rule"]) == ("spec-violation", "no read before open or after close")
    assert [each["line"] for each in late["sequence"]] == [15, 6, 8, 19]
    Path("journal.c").write_text(Path("journal.c").read_text().replace("== EOF", "== 256"))
    again = merger("replay", late["saved_as"])
    assert again.returncode == 1 and "fclose(ptr#3) at journal.c:8" in again.stdout
    assert merger("replay", unclosed["saved_as"]).returncode == 0
