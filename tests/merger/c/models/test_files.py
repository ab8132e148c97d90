"""What files and streams do to a program, beyond the outcomes that `probes` has."""

from merger.c.inputs import given_of
from merger.findings.finding import Value, Witness
from merger.reports.terminal.diagnostics import input_fields
from tests.merger.c.checked import exactly

HEADERS = "#include <errno.h>\n#include <fcntl.h>\n#include <sys/stat.h>\n"


def test_unset_bytes_dead_buffers_and_a_failure_behind_a_pointer(tmp_path):
    text = """
    int main(void) {
        char record[4], *buffer = malloc(64);
        int (*finish)(FILE *) = fclose;
        record[0] = record[1] = 'a';
        switch (rand()) {
        case 0: return write(1, record, rand() % 4) < 0; // bug: uninitialized-read
        case 1: return write(1, record + rand() % 2, 1) < 0;
        case 2: fwrite(record, 2, 2, stdout); break; // bug: uninitialized-read
        case 3: setvbuf(stdin, buffer, _IOFBF, 64), free(buffer);
            return getchar(); // bug: use-after-free
        case 4: setvbuf(stdout, buffer, _IOFBF, 64), puts("a"), free(buffer);
            fflush(stdout); // bug: use-after-free
            break;
        case 5: setvbuf(stdout, buffer, _IOFBF, 64), puts("a"), fflush(stdout), free(buffer); break;
        case 6: setbuf(stdout, buffer); // bug: out-of-bounds-read
        case 7: if (finish(stdout)) free(buffer);
            free(buffer); // bug: double-free
        }
        return 0;
    }
    """
    for found in exactly(tmp_path, text).findings:
        assert found.confirmation.startswith("on the unmodified program"), found


def test_scanf_sets_erange_only_for_a_number_that_no_long_holds(tmp_path):
    text = """
    int main(void) {
        long wide;
        unsigned narrow;
        errno = 0;
        if (rand() && scanf("%u", &narrow) == 1)
            assert(errno != ERANGE); /* it takes twenty digits */
        else if (scanf("%ld", &wide) == 1 && errno == ERANGE)
            assert(wide != LONG_MAX); // bug: assertion
    }
    """
    [found] = exactly(tmp_path, HEADERS + text, stdin_bytes=19).findings
    assert found.input.stdin == b"9" * 19


def test_a_name_from_input_can_be_another_spelling(tmp_path):
    text = """
    int main(int argc, char **argv) {
        struct stat info;
        if (argc < 2 || !strcmp(argv[1], "a") || stat("a", &info) || unlink(argv[1])) return 0;
        assert(!access("a", F_OK)); // bug: assertion
    }
    """
    [found] = exactly(tmp_path, HEADERS + text, arg_count=1, arg_bytes=3).findings
    assert found.input.argv == (b"./a",)


def test_an_answer_names_its_call_and_takes_no_turn_among_the_values():
    witness = Witness(values=(Value("open #2 errno", 2), Value("rand", 7)))
    given = given_of(witness)
    assert (given.values, given.answers) == ([7], [(b"open #2 errno", 2)])
    assert input_fields(witness)["values"][0] == "open #2 errno = ENOENT"
