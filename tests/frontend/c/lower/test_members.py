"""An overrun is found even if it stays inside the struct or the matrix."""

import pytest

from tests.merger.c.checked import exactly

RECORD = """
    #include <wchar.h>
    int __VERIFIER_nondet_int(void);
    struct record { int id; char name[8]; short marks[4]; wchar_t wide[4]; char rest[64]; };
    static struct record global;
    static char grid[4][6];
    static const char letters[] = "abcdefghijkl";
"""


def test_library_calls(tmp_path):
    text = """
    int main(void) {
        struct record s = {0}, *p = calloc(1, sizeof *p);
        unsigned n = __VERIFIER_nondet_int();
        char big[64] = "";
        if (n > 12) return 0;
        const char *text = letters + 12 - n;
        switch (__VERIFIER_nondet_int()) {
        case 0: memcpy(s.name, big, n); break; // bug: out-of-bounds-write 121
        case 1: memset(&p->marks[1], 0, n); break; // bug: out-of-bounds-write 122
        case 2: memmove(big, global.name + 2, n); break; // bug: out-of-bounds-read 126
        case 3: strcpy(global.name, text); break; // bug: out-of-bounds-write 787
        case 4: strcpy(s.name, "abcd"), strncat(s.name, letters, n); // bug: out-of-bounds-write 121
            break;
        case 5: snprintf(p->name, 20, "%s", text); break; // bug: out-of-bounds-write 122
        case 6: fgets(s.name, 12, stdin); break; // bug: out-of-bounds-write 121
        case 7: wcsncpy(s.wide, L"ab", n); break; // bug: out-of-bounds-write 121
        case 8: memset(grid[1], 0, n); break; // bug: out-of-bounds-write 787
        case 9: memset(s.name - n % 2, 0, 1); break; // bug: out-of-bounds-write 124
        case 10: memcpy(s.name, big, 8), s.marks[0] = n;
            return strlen(memset(s.name, 'x', 8)) + strlen(s.name); // bug: out-of-bounds-read 126
        case 11: memset(s.name, 0, 4096); break; // bug: out-of-bounds-write 121
        }
    }
    """
    report = exactly(tmp_path, RECORD + text, stdin_bytes=12)
    marks = [line.split()[-1] for line in text.splitlines() if "// bug" in line]
    assert [str(finding.cwe) for finding in report.findings] == marks
    assert "`s.name`, which has 8 elements" in report.findings[0].message


def test_indices_and_local_pointers(tmp_path):
    text = """
    int main(void) {
        struct record s = {0}, *p = &s;
        struct { int id; char last[4]; } list[2] = {0};
        int i = __VERIFIER_nondet_int();
        if (i < 0 || i > 8) return 0;
        char *name = s.name;
        short *mark = &p->marks[1];
        switch (__VERIFIER_nondet_int()) {
        case 0: return s.name[i]; // bug: out-of-bounds-read
        case 1: return *(p->name + i / 2 + 4); // bug: out-of-bounds-read
        case 2: return *(s.marks - i / 4); // bug: out-of-bounds-read
        case 3: return grid[1][i]; // bug: out-of-bounds-read
        case 4: return list[0].last[i]; // bug: out-of-bounds-read
        case 5: return name[i] = 1; // bug: out-of-bounds-write
        case 6: while (i--) *mark++ = 1; // bug: out-of-bounds-write
            break;
        case 7: memset(name + 1, 0, i); // bug: out-of-bounds-write
        }
    }
    """
    exactly(tmp_path, RECORD + text)


@pytest.mark.slow
def test_exact_fits_and_idioms_are_clean(tmp_path):
    text = """
    struct packet { int size; char data[4]; };
    int main(void) {
        struct record s = {0};
        struct packet *packet = malloc(sizeof *packet + 8);
        unsigned n = __VERIFIER_nondet_int();
        if (n > 8) return 0;
        memcpy(s.name, letters, n), memset(s.name + n, 0, 8 - n);
        strcpy(s.name, letters + 5), snprintf(s.name, 20, "%u", n), fgets(s.name, 8, stdin);
        strncpy(s.name, letters, 8), strncpy(s.rest, s.name, n);
        memcpy(packet->data, letters, n + 4), packet->data[n] = 0;
        memset(&s.id, 0, 4 + n);
        memset(&grid[0][0], 0, sizeof grid), memmove(grid[1], grid[2], n % 3 * sizeof *grid);
        char *cell = grid[0], *either = s.name, *field = s.name;
        if (n > 3) either = s.rest;
        struct record *whole = (struct record *)(field - 4);
        return cell[2 * n] + either[2 * n] + whole->id;
    }
    """
    exactly(tmp_path, RECORD + text, stdin_bytes=8)
