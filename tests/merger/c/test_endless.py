"""Loops that never end are found, and loops that only look so are not."""

import pytest

from tests.merger.c.checked import exactly

CHECKS = ("default", "infinite-loop")


@pytest.fixture(autouse=True)
def short_wait(monkeypatch):
    monkeypatch.setattr("merger.c.confirming.replay._ENDLESS_SECONDS", 0.1)


@pytest.mark.slow
def test_loops_that_need_no_input(tmp_path):
    text = """
    struct node { struct node *next; int key; };
    struct cursor { int at, line; char text[4]; };
    int total;
    void bump(void) { total = (total + 1) % 5; }
    void skip(struct cursor *c) { if (c->text[c->at] != '#') c->at++; c->line = c->at; }
    void spin(int *n) {
        while (*n < 9) // bug: infinite-loop
            *n = (*n + 2) % 8;
    }
    int main(void) {
        int i = 0, seen = 0;
        struct node a, b = {&a, 2}, c = {&b, 3};
        struct cursor cursor = {0, 0, "ab#"};
        a = (struct node){&b, 1};
        switch (rand()) {
        case 0:
            for (;;) // bug: infinite-loop
                if (i++ & 1) printf("%d", i);
        case 1:
            do {
                i = (i + 1) % 256;
            } while (i >= 0); // bug: infinite-loop
        case 2:
            while (i < 4) { // bug: infinite-loop
                if (i == 2) { seen++; continue; }
                i++;
            }
        case 3:
            for (unsigned char n = 0; n < 300; n++) // bug: infinite-loop
                seen ^= n;
        case 4:
            for (struct node *n = &c; n; n = n->next) // bug: infinite-loop
                if (n->key == 4) break;
        case 5:
            while (total != 7) // bug: infinite-loop
                bump();
        case 6:
            spin(&i);
        case 7:
            while (cursor.text[cursor.at] && cursor.line < 9) // bug: infinite-loop
                skip(&cursor);
        case 8:
            do {
                while (i != 3) // bug: infinite-loop
                    i = (i + 2) % 4;
            } while (seen);
        case 9:
            for (i = 0; i < 5; i++) // bug: infinite-loop
                for (i = 0; i < 3; i++) seen ^= 1;
        case 10:
            for (float x = 16777210; x < 2e7f; x += 1) {} // bug: infinite-loop
        }
    }
    """
    exactly(tmp_path, text, checks=CHECKS)


def test_input_that_makes_a_loop_endless(tmp_path):
    text = """
    int main(void) {
        int step = rand() % 4, at = 0;
        if (rand() == 1)
            while (at < 6) // bug: infinite-loop
                at += step;
        if (rand() == 2)
            while (1) // bug: infinite-loop
                at ^= rand();
    }
    """
    exactly(tmp_path, text, checks=CHECKS)


@pytest.mark.slow
def test_reading_on_at_the_end_of_input(tmp_path):
    text = """
    int main(void) {
        int n;
        switch (rand()) {
        case 0:
            while (getchar() != '\\n'); // bug: infinite-loop
            break;
        case 1:
            while (scanf("%d", &n) != 1 && !feof(stdin)); // bug: infinite-loop
            break;
        case 2:
            while ((n = getchar()) != EOF && n != '\\n');
        }
    }
    """
    exactly(tmp_path, text, checks=CHECKS, stdin_bytes=2)


def test_progress_that_no_variable_shows(tmp_path):
    text = """
    int left = 40;
    int more(void) { return --left; }
    void stop_at(int n) { if (n == 70000) exit(0); }
    int main(void) {
        char marks[40] = {0}, text[] = "aaaaaaaaab";
        int cell = 0, *first = &cell, *second = &cell, turn = 0, prior;
        while (more());
        while (!marks[39]) marks[strlen(marks)] = 1;
        while (text[0] != 'b') memmove(text, text + 1, 10);
        for (double x = 0, y = 0; 1 / x > 0; x = y, y = turn++ > 3 ? -0.0 : 0.0);
        for (turn = 0; turn < 3 || prior != 5; turn += turn < 3) if (turn == 3) prior = 5;
            else prior = 0;
        for (turn = 0; cell != 2; turn = !turn) if (turn) *second = cell + 1; else *first = cell;
        for (int n = 0;; n++) stop_at(n);
    }
    """
    exactly(tmp_path, text, checks=CHECKS)


def test_a_loop_that_ends_in_a_fault_is_not_blamed(tmp_path):
    text = """
    int main(void) {
        static char big[200000];
        int x = 1;
        switch (rand()) {
        case 0: for (unsigned i = 0;; i++) big[i] = 1; // bug: out-of-bounds-write
        case 1: for (;;) x *= 2; // bug: signed-overflow
        case 2: for (;;) assert(x++ < 100000); // bug: assertion
        }
    }
    """
    exactly(tmp_path, text, checks=CHECKS)


def test_a_loop_that_fresh_input_can_end_is_not_endless(tmp_path):
    text = "int main(void) { while (rand() != 7); }"
    exactly(tmp_path, text, checks=CHECKS)


def test_the_watch_hides_no_leak(tmp_path):
    text = """
    void step(int *n) { *n += 1; }
    int main(void) {
        int *n = calloc(1, sizeof *n); // bug: memory-leak
        while (*n < 3) step(n);
        if (rand() == 1) free(n);
    }
    """
    exactly(tmp_path, text, checks=("all",))
