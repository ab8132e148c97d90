"""Uses of the outside world that the probes do not show."""

from tests.merger.c.checked import incomplete, marked

PROGRAM = """#include <fcntl.h>
int __VERIFIER_nondet_int(void);
static int past_the_end(void) {
    const char *value = getenv("A");
    return value && *value && value[2]; // bug: out-of-bounds-read index 2 of the value from getenv
}
static int freed(void) {
    free(getenv("B")); // bug: invalid-free the value from getenv, which is not on the heap
    return 0;
}
static int goes_on_after_a_short_count(void) {
    char first[4], rest[4];
    int in = open("pipe", O_RDONLY);
    if (read(in, first, 4) == 2 && read(in, rest, 4) == 2)
        assert(first[1] != 'a' || rest[0] != 'b'); // bug: assertion is false
    return 0;
}
static int by_way_of_the_parent(void) {
    if (unlink("d/n") == 0)
        assert(open("d/../d/n", O_RDONLY) < 0);
    return 0;
}
static int low_bits(int *pointer) { return (int)(long)pointer & 3; }
static int seven(void) { return 7; }
static int either(int which) {
    if (which)
        return low_bits(&which);
    return seven();
}
int main(void) {
    switch (__VERIFIER_nondet_int()) {
    case 0: return past_the_end();
    case 1: return freed();
    case 2: return goes_on_after_a_short_count();
    case 3: return by_way_of_the_parent();
    }
    return 1 / either(0);
}
"""


def test_the_outside_world(tmp_path):
    report = incomplete(tmp_path, PROGRAM, "two names for one file", stdin_bytes=4, max_length=4)
    assert len(report.incomplete_because) == 1, report.incomplete_because
    for found in report.findings:
        assert marked(PROGRAM)[found.line].split(maxsplit=1)[1] in found.message
