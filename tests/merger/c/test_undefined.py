"""Undefined behaviour that needs more than a look at one access or one operator.

A program with `N(x)` runs twice: with `x` an input the solver must predict each fault, and with
`x` a constant the lowered program must catch it.
"""

import pytest

from tests.merger.c.checked import exactly, incomplete
from tests.merger.c.test_checkers import AS_CONSTANT, AS_INPUT

both_ways = pytest.mark.parametrize("number", [AS_INPUT, AS_CONSTANT], ids=["input", "native"])

ACCOUNT = """
#include <stddef.h>
struct account { char name[8], nick[4]; short marks[2]; int id; char rest[64]; };
struct cursor { char *at; int left; };
static struct account root;
static char *roots_nick = root.nick;
static void put(char *text, int index) { text[index] = 1; } // bug: out-of-bounds-write
static char *nick_of(struct account *account) { return account->nick; }
"""


@both_ways
def test_a_member_array_keeps_its_bounds_wherever_its_address_goes(tmp_path, number):
    text = """
    static void set(char *to, const char *text) { strcpy(to, text); } // bug: out-of-bounds-write
    static int peek(char *text, int index) { return text[index]; } // bug: out-of-bounds-read
    static void add(struct cursor *cursor) { *cursor->at++ = 1; } // bug: out-of-bounds-write
    static int last(struct cursor cursor) { return cursor.at[N(8)]; } // bug: out-of-bounds-read
    static int (*const readers[])(char *, int) = {peek};
    int main(void) {
        struct account user = {"a:b"}, *heap = calloc(2, sizeof *heap);
        struct cursor cursor = {user.name};
        char **list = malloc(2 * sizeof *list), *either;
        switch (rand()) {
        case 0: put(user.name, N(8)); break;
        case 1: set(heap[1].nick, "abcde" + N(1)); break;
        case 2: return readers[0](user.nick, N(-1));
        case 3: cursor.at += N(7), add(&cursor), add(&cursor); break;
        case 4: return last(cursor);
        case 5: return nick_of(heap)[N(4)]; // bug: out-of-bounds-read
        case 6: return roots_nick[N(4)]; // bug: out-of-bounds-read
        case 7: list[0] = user.rest, list[1] = user.nick, list = realloc(list, 64);
            return list[N(1)][4]; // bug: out-of-bounds-read
        case 8: either = N(1) ? user.nick : user.rest;
            return either[4]; // bug: out-of-bounds-read
        case 9: return strchr(user.name, ':')[N(7)]; // bug: out-of-bounds-read
        case 10: sscanf("7 abcde" + N(0), "%d %s", &user.id, user.nick); // bug: out-of-bounds-write
            break;
        case 11: memset(either = user.nick, 'x', N(4));
            printf("%*d%s", 1, 2, either); // bug: out-of-bounds-read
        }
    }
    """
    report = exactly(tmp_path, number + ACCOUNT + text)
    assert [(found.cwe, found.message) for found in report.findings[0:3:2]] == [
        (121, "writes index 8 of `user.name`, which has 8 elements"),
        (127, "reads index -1 of `user.nick`, which has 4 elements"),
    ]
    assert "the member `nick` of the block from line" in report.findings[1].message


def test_merging_tells_pointers_apart_by_their_windows(tmp_path):
    """The two sides leave the same address, and the safe one is searched first in one of them."""
    text = """
    int main(void) {
        struct account user = {0};
        struct cursor a, b;
        char *c, *d;
        int total = 0;
        if (rand() & 1) a.at = user.name; else a.at = (char *)&user;
        if (rand() & 1) b.at = (char *)&user; else b.at = user.name;
        if (rand() & 1) c = user.name; else c = (char *)&user;
        if (rand() & 1) d = (char *)&user; else d = user.name;
        if (rand() & 1) total++;
        switch (rand()) {
        case 0: return a.at[8]; // bug: out-of-bounds-read
        case 1: return b.at[8]; // bug: out-of-bounds-read
        case 2: return c[8]; // bug: out-of-bounds-read
        case 3: put(d, 8);
        }
    }
    """
    assert exactly(tmp_path, ACCOUNT + text).paths.merged


@both_ways
def test_pointers_that_may_reach_the_whole_object(tmp_path, number):
    text = """
    #define container_of(p, type, member) ((type *)((char *)(p) - offsetof(type, member)))
    struct packet { int size; char data[2]; };
    struct link { struct account *owner; };
    static int id_of(char *nick) { return container_of(nick, struct account, nick)->id; }
    static int by_text(const void *a, const void *b) { return **(char **)a - **(char **)b; }
    int main(void) {
        struct account user = {"b", "a"};
        union { char few[2]; long many[2]; } both = {0};
        struct packet *packet = malloc(sizeof *packet + 8);
        struct cursor cursor = {user.name}, whole = {(char *)&user};
        struct link link;
        char *texts[] = {user.name, user.nick}, *nick = nick_of(&user);
        put(user.name, N(7)), put((char *)&user, N(20)), put((char *)&user.name, N(21));
        put(both.few, N(15)), put(packet->data, N(9)), put(nick, N(3));
        cursor = whole, put(cursor.at, N(22));
        cursor.at = user.name, cursor.at = (char *)&user, put(cursor.at, N(23));
        sscanf("abc", "%s%s", user.nick, user.name), printf("%.2s%s", user.name, nick);
        link.owner = container_of(nick, struct account, nick);
        qsort(texts, 2, sizeof *texts, by_text), put(texts[1], N(7)), put(texts[0], N(3));
        return id_of(user.nick) + link.owner->id + *(char *)((uintptr_t)nick + N(4));
    }
    """
    exactly(tmp_path, number + ACCOUNT.replace("// bug", "//") + text)


@both_ways
def test_alignment_conversions_lengths_and_results(tmp_path, number):
    text = """
    struct pair { char tag; int value; };
    struct __attribute__((packed)) frame { char tag; int value; short more[2]; };
    typedef int loose __attribute__((aligned(1)));
    static int sign(int n) { if (n) return n > 0; }
    static int outer(int n) { sign(0); if (n) return 1; }
    static struct pair pair_of(const int n) { return (struct pair){0, *&n}; }
    static struct word { char text[4]; } word(void) { return (struct word){"abc"}; }
    static int first(int n, int items[n]) { return n ? items[0] : 0; }
    int main(void) {
        char *bytes = calloc(32, 1);
        struct frame *frame = (struct frame *)bytes;
        struct pair pair;
        const struct pair fixed = pair_of(N(1));
        const char letters[4] = {N(1)};
        union { char byte; _Bool truth; } flag;
        int table[4] = {0}, *far;
        switch (rand()) {
        case 0: return *(int *)(bytes + N(2)); // bug: misaligned-access
        case 1: ((struct pair *)(bytes + N(1)))->tag = 0; break; // bug: misaligned-access
        case 2: pair = *(struct pair *)(bytes + N(2)); break; // bug: misaligned-access
        case 3: far = &frame->value; return far[N(0)]; // bug: misaligned-access
        case 4: return N(2) * 2e9; // bug: float-cast-overflow
        case 5: return (unsigned char)(N(-1) * 1.0f); // bug: float-cast-overflow
        case 6: { int items[N(0)]; break; } // bug: invalid-array-length
        case 7: { char (*rows)[N(-1)] = NULL; break; } // bug: invalid-array-length
        case 8: flag.byte = N(2); return flag.truth; // bug: invalid-bool
        case 9: return sign(N(0)); // bug: missing-return
        case 10: return table[(long)N(1) << 62]; // bug: out-of-bounds-read
        case 11: far = table + ((long)N(1) << 62); return *far; // bug: pointer-overflow
        case 12: *(int *)(&fixed.value + N(0)) = 0; break; // bug: const-write
        case 13: memset((char *)letters, 0, N(1)); break; // bug: const-write
        case 14: { int unset, items[unset + N(0)]; break; } // bug: uninitialized-read
        case 15: *(struct pair *)(table + N(1)) = *(struct pair *)table; // bug: overlapping-copy
            break;
        case 16: bytes = word().text; return bytes[N(0)]; // bug: use-after-scope
        case 17: return frame[N(1)].value + frame->more[N(1)] + *(loose *)(bytes + N(1))
            + *(int *)(bytes + N(4)) + (unsigned)(N(-1) * 0.5) + outer(N(1)) + first(N(0), table)
            + strlen(word().text);
        }
    }
    """
    exactly(tmp_path, number + text)


@both_ways
def test_the_stack_has_eight_mebibytes(tmp_path, number):
    text = """
    static int huge(void) { char all[9 << 20]; return all[0] = 0; } // bug: crash
    static int down(int n) { char mine[1 << 20]; return *mine = n && down(n - 1); } // bug: crash
    static int half(void) { char more[5 << 20]; return more[0] = 0; } // bug: crash
    static int stage(long size) { char some[size]; some[0] = 0; return half(); }
    static int grid(long n) { int cells[n][4]; return cells[0][0] = 0; } // bug: crash
    static void grow(int n) { while (n--) *(char *)alloca(3 << 20) = 0; } // bug: crash
    int main(void) {
        switch (rand()) {
        case 0: return huge();
        case 1: return down(N(9));
        case 2: return stage(N(4 << 20));
        case 3: return grid(N(1 << 20));
        case 4: grow(N(3)); break;
        }
    }
    """
    report = exactly(tmp_path, number + text)
    assert [found.cwe for found in report.findings] == [789, 674, 789, 789, 789]
    assert report.findings[0].message == "`all` overflows a stack of 8 MiB"


def test_what_fits_on_the_stack_and_a_call_of_the_wrong_type(tmp_path):
    text = """
    static int down(int n) { char mine[1 << 20]; return n ? down(n - 1) + (*mine = 0) : 0; }
    static void reuse(int n) { for (int i = 0; i < 4; i++) { char some[n]; some[0] = 0; } }
    static void nothing(void) {}
    int main(void) {
        reuse((3 << 20) + rand() % 2);
        return down(6) + ((int (*)(void))nothing)();
    }
    """
    report = incomplete(tmp_path, text, "called through a pointer of another type")
    assert len(report.incomplete_because) == 1


def test_a_call_that_may_stop_early_stays_inside_its_member(tmp_path):
    text = """
    #include <wchar.h>
    struct entry { char key[4], rest[8]; wchar_t wide[2], more[2]; int id; };
    static int order(char *a, char *b) { return strcmp(a, b); } // bug: out-of-bounds-read
    static void take(char *to) { fscanf(stdin, "%s", to); } // bug: out-of-bounds-write
    int main(void) {
        struct entry e = {"123", "45", L"ab"};
        e.key[3] = rand();
        switch (rand()) {
        case 0: return order("1234", e.key);
        case 1: take(e.key); break;
        case 2: return strncasecmp(e.key, "123A4", 5); // bug: out-of-bounds-read
        case 3: return !strchr(e.key, 'z'); // bug: out-of-bounds-read
        case 4: return !strstr(e.key, "44"); // bug: out-of-bounds-read
        case 5: return !memchr(e.key, '5', 6); // bug: out-of-bounds-read
        case 6: return !strtok(e.key, ","); // bug: out-of-bounds-read
        case 7: return atoi(e.key); // bug: out-of-bounds-read
        case 8: return strtol(e.key, NULL, 16); // bug: out-of-bounds-read
        case 9: return !wcschr(e.wide, 'c'); // bug: out-of-bounds-read
        case 10: return printf("%.*s", rand() % 6, e.key); // bug: out-of-bounds-read
        case 11: return strcmp(e.key, "12") + strncmp(e.key, "1234", 4) + !strchr(e.key, '3')
            + !strstr(e.key, "23") + strspn(e.key, "12") + !memchr(e.key, '2', 9)
            + printf("%.4s", e.key) + !wcschr(e.wide, 'b') + wcscmp(e.wide, L"ax");
        case 12: return !fopen("absent", "r");
        }
    }
    """
    exactly(tmp_path, text, stdin_bytes=5)


def test_rows_and_last_members_have_bounds_unless_the_program_makes_more_room(tmp_path):
    text = """
    struct user { int id; char name[4]; };
    struct chunk { int size; char data[4]; };
    struct outer { int kind; struct inner { int size; char data[4]; } inner; };
    static void name(struct user *user, int n) { user->name[n] = 0; } // bug: out-of-bounds-write
    static void put(int *row, int n) { row[n] = 0; } // bug: out-of-bounds-write
    static void flat(int *cells, int n) { cells[n] = 0; }
    static void untyped(void *rows) { flat(rows, 5); }
    static void grown(struct inner *inner) { inner->data[9] = 0; }
    int main(void) {
        struct user *users = calloc(2, sizeof *users);
        struct chunk *chunk = malloc(sizeof *chunk + 8);
        struct outer *outer = malloc(sizeof *outer + 8);
        int grid[3][3] = {0};
        flat(grid[0], rand() % 9), flat(&grid[1][0], 5), memmove(grid[1], grid[0], 24);
        chunk->data[rand() % 12] = 0, grown(&outer->inner), untyped(grid[1]);
        name(users, rand() % 5), put(grid[rand() % 2], rand() % 4);
    }
    """
    report = exactly(tmp_path, text)
    assert "index 3 of `grid[" in report.findings[1].message


def test_the_low_bits_of_an_address_can_be_tested_and_used(tmp_path):
    text = """
    int main(void) {
        char bytes[16] = {0}, *at = bytes + rand() % 8;
        uintptr_t marked = (uintptr_t)calloc(1, 8) | rand() % 2;
        while ((uintptr_t)at % 4)
            at++;
        return *(int *)at + *(int *)(marked & ~1ul);
    }
    """
    exactly(tmp_path, text)


@pytest.mark.slow
def test_a_large_array_is_read_and_written_at_indices_from_input(tmp_path):
    text = """
    int main(void) {
        static unsigned char marks[1500];
        unsigned written = rand(), read = rand();
        if (written < 700 || written >= 1500 || read >= 1500) return 0;
        marks[written] = 1;
        assert(marks[read] == (read == written));
        return 1 / (marks[read] - (read == 1031)); // bug: division-by-zero
    }"""
    exactly(tmp_path, text)
