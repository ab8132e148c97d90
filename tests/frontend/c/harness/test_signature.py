"""Which calls the driver makes, as far as that can be seen without running it."""

# ruff: noqa: E501 (each case is one line of C)

import pytest

from merger.frontend.c.harness import Bounds
from merger.frontend.c.harness.attaching import attach
from merger.frontend.c.semantics.unit import Unit
from merger.frontend.c.syntax.preprocess import read_target
from merger.frontend.entries import FIRST_RULES, RULES

PRELUDE = """typedef unsigned long size_t;
void *malloc(size_t), *calloc(size_t, size_t), *memset(void *, int, size_t), free(void *);
void *memcpy(void *, const void *, size_t); size_t strlen(const char *);
"""
STACK = """struct s { int top; char *items; };
int f(struct s *s) { return s->items[s->top++]; }
"""


def signature(text, rules=RULES):
    unit = Unit("a.c", f'{PRELUDE}# 1 "a.c"\n{text}\n', read_target())
    return attach([unit], "f", Bounds(4, 3), rules).signature


def names(calls):
    return [call.body.name for call in calls]


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        ("f(char *to, size_t *len) { return *len ? *to = 1 : 0; }", {"to": "*len"}),
        ("f(char *to, int *n) { if (!to) return *n = 0; return to[*n - 1]; }", {"to": "*n"}),
        (
            "g(char *p, long *n) { return p[*n]; } int f(char *s, long *size) { return g(s, size); }",
            {"s": "*size"},
        ),
        (
            "f(char **in, size_t *inleft, char **out, int *room) { return **in + **out + *inleft + *room; }",
            {"*in": "*inleft", "*out": "*room"},
        ),
        ("f(const char **at, long len) { return *(*at)++; }", {"*at": "len"}),
        ("f(char **words, int *count) { return *words[*count - 1]; }", {"words": "*count"}),
        ("f(const char *s, size_t *len) { *len = strlen(s); return *len; }", {}),
        ("f(char *s, int *n) { if (n) *n = 0; while (*s++) if (n) *n = *n + 1; }", {}),
        ("f(const char *s, int *count) { while (*s++) ++*count; return *count; }", {}),
        ("f(const char *s, size_t *pos) { return s[*pos]; }", {}),
        ("f(long *sum, int *count) { return *sum / *count; }", {}),
        ("f(int *to, const int *items) { return to[0] = items[1] + *items; }", {}),
    ],
)  # fmt: skip
def test_which_pointer_is_a_length(text, pairs):
    said = [each.split("`") for each in signature(f"int {text}").assumptions if "exactly" in each]
    assert {words[1]: words[3] for words in said} == pairs


@pytest.mark.parametrize(
    ("maker", "success"),
    [
        ("void m(struct s *s) { s->top = 0, s->items = malloc(4); }", ""),
        ("int m(struct s *s) { if (!(s->items = malloc(4))) return -1; return s->top = 0; }", ">= 0"),
        ("int m(struct s *s, int k) { if (!k) return 1; *s = (struct s){0, malloc(4)}; return 0; }", "== 0"),
        ("int m(struct s *s, int k) { if (k) { s->top = 0, s->items = malloc(4); return 1; } return 0; }", "== 1"),
        ("int m(struct s *s) { s->top = 0; if (!(s->items = malloc(4))) goto no; return 1; no: return 0; }", "== 1"),
        ("int m(struct s *s) { s->top = 0, s->items = malloc(4); return s->items != 0; }", "!= 0"),
        ("int m(struct s *s) { s->top = 0, s->items = malloc(4); return !s->items; }", "== 0"),
        ("int m(struct s *s) { s->top = 0, s->items = malloc(4); return s->items ? 0 : 12; }", "== 0"),
        ("int m(struct s *s, int k) { s->top = k; if (k) return k < 0 ? -1 : 22; s->items = malloc(4); return 0; }", "== 0"),
        ('const char *m(struct s *s, int k) { if (k) return "no"; s->top = 0, s->items = malloc(4); return 0; }', "== 0"),
        ("struct s *m(struct s *s) { s->top = 0; if ((s->items = malloc(4))) return s; return 0; }", "!= 0"),
        ("struct s *m(void) { struct s *s = calloc(1, 16); s->items = malloc(4); return s; }", "!= 0"),
        ("void m(struct s **to) { *to = calloc(1, 16); (*to)->items = malloc(4); }", ""),
        ("static struct s make(void) { return (struct s){0, malloc(4)}; }", ""),
    ],
)  # fmt: skip
def test_an_initialiser_is_known_by_what_it_does(maker, success):
    [state] = signature(STACK + maker).states
    assert [call.success for call in state.makers] == [success]


def test_each_function_gets_its_part():
    found = signature("""
        struct s { int top, mode; char *items; const char *text; };
        void s_init(struct s *s) { memset(s, 0, sizeof *s), s->items = malloc(4); }
        void s_clear(struct s *s) { memset(s, 0, sizeof *s); }
        void s_source(struct s *s, const char *text) { s->text = text; }
        void s_push(struct s *s, char c) { s->items[s->top++] = c; }
        int s_size(struct s *s) { return s->top; }
        void s_drop(struct s *s) { free(s->items); }
        void s_each(struct s *s, void (*visit)(char *)) { visit(s->items); }
        int f(struct s *s) { return s->mode ? *s->text : s->items[--s->top]; }""")
    [state] = found.states
    assert (names(state.makers), list(map(names, state.setters))) == (["s_init"], [["s_source"]])
    assert names(found.earlier) == ["f", "s_source", "s_push"]
    assert "callers set no member of `s` themselves but `mode`" in found.assumptions
    assert ["s_each" in gap for gap in found.gaps] == [True]


def test_a_pointer_that_is_filled_on_demand_needs_no_setter():
    found = signature("""
        struct s { int len, cap, *data; };
        void s_init(struct s *s) { s->data = 0, s->len = s->cap = 0; }
        void s_add(struct s *s) { if (s->len++ == s->cap) s->data = malloc(4 * (s->cap += 2)); }
        int f(const struct s *s) { return s->len ? s->data[s->len] : 0; }""")
    assert (found.states[0].setters, names(found.earlier)) == ((), ["s_add"])


def test_a_setter_that_insists_on_a_new_state_is_called_once():
    found = signature("""
        void __assert_fail(const char *);
        struct s { int at; const char *text; };
        void s_init(struct s *s) { s->at = 0, s->text = 0; }
        void s_source(struct s *s, char *t) { !s->text ? (void)0 : __assert_fail(""); s->text = t; }
        int f(struct s *s) { return s->text[s->at] && s->at++; }""")
    assert (names(found.states[0].setters[0]), names(found.earlier)) == (["s_source"], ["f"])


def test_an_entry_that_ends_the_state_is_called_once():
    found = signature("""
        struct s { char *items; };
        static void s_init(struct s *s) { s->items = malloc(4); }
        static void f(struct s *s) { free(s->items); }
        int main(void) { struct s s; s_init(&s), f(&s); }""")
    assert (names(found.preparing), found.doubts) == (["s_init"], {})
    assert "no other call comes before this one" in found.assumptions


@pytest.mark.parametrize(
    "text",
    [
        "struct s { int w, h; }; int f(struct s *s) { return s->w /= s->h; }",
        "struct s { int w; }; void s_init(struct s *s) { s->w = 8; } int f(struct s *s) { return 1 / s->w; }",
        "struct s { char *data; int len, cap; }; void f(struct s *s) { s->data[s->len++] = 0; }",
        """struct s { int v; struct s *next; }; int f(struct s *s) { return s->next->v; }
        struct s *s_new(int v) { struct s *s = calloc(1, 16); s->v = v; return s; }""",
    ],
)  # fmt: skip
def test_plain_data_is_made_up_without_doubt(text):
    found = signature(text)
    assert (found.states, found.doubts) == ((), {})


@pytest.mark.parametrize(
    ("more", "why"),
    [
        ("", "no function was found"),
        ("void s_init(struct s *s, int (*get)(void)) { s->top = get(); }", "with s_init"),
    ],
)
def test_only_what_depends_on_a_made_up_state_is_in_doubt(more, why):
    found = signature(f"""struct s {{ int top, items[4]; }};
        static int share(int n) {{ return 100 / n; }}
        int f(struct s *s, int k, int *out) {{
            if (!s) return 0;
            int at = s->top++, copy;
            if (at > 9)
                k / 0;
            *out = 1 / k;
            memcpy(&copy, &at, 4);
            share(copy);
            return s->items[at];
        }} {more}""")
    assert sorted(line for _, line in found.doubts) == [2, 5, 6, 7, 9, 10, 11]
    assert all(why in reason for reason in found.doubts.values())


MADE = (
    STACK + "struct s *s_new(void) { struct s *s = calloc(1, 16); s->items = malloc(4); return s; }"
)


@pytest.mark.parametrize(
    "text",
    [
        "static char *at(struct s *s) { return s->items; } void g(struct s *s) { *at(s) = 1; }",
        "void g(struct s *s, int k) { char *a = s->items, *b = a, *c = k ? b : 0; *c = 1; }",
        """struct job { struct s *s; }; static void run(struct job *job) { job->s->top = 9; }
        void g(struct s *s) { struct job job = {s}; run(&job); }""",
    ],
)  # fmt: skip
def test_a_change_by_a_roundabout_way_is_an_earlier_call(text):
    assert names(signature(MADE + text).earlier) == ["f", "g"]


@pytest.mark.parametrize(
    "text",
    [
        "void *realloc(void *, size_t); struct s *g(struct s *s) { s->top = 1; return realloc(s, 32); }",
        "void g(struct s **s, int top) { (*s)->top = top; }",
    ],
)  # fmt: skip
def test_a_function_that_may_replace_the_state_is_a_gap(text):
    found = signature(MADE + text)
    assert names(found.earlier) == ["f"]
    assert ["changed by g" in gap for gap in found.gaps] == [True]


def test_what_is_taken_to_end_the_state_is_listed():
    found = signature(MADE + "void s_clear(struct s *s) { free(s->items), s->items = 0; }")
    assert "`s` has not been given to s_clear" in found.assumptions


def test_a_global_that_the_initialiser_reads_is_a_gap():
    found = signature(f"""{STACK} static int room = 4; void set_room(int n) {{ room = n; }}
        void s_init(struct s *s) {{ s->top = 0, s->items = malloc(room); }}""")
    assert ["`room`" in gap for gap in found.gaps] == [True]


def test_only_its_owner_knows_the_size_of_a_struct_with_a_flexible_array():
    found = signature("""struct s { int top, room; char items[]; };
        void s_init(struct s *s, int room) { s->top = 0, s->room = room; }
        void f(struct s *s) { if (s->top < s->room) s->items[s->top++] = 1; }""")
    assert not found.states
    assert ("a.c", 3) in found.doubts


def test_a_setter_must_succeed():
    found = signature(f"""{STACK} void s_init(struct s *s) {{ s->top = 0, s->items = 0; }}
        int s_source(struct s *s, char *t) {{ if (!*t) return -1; s->items = t; return 0; }}""")
    assert found.states[0].setters[0][0].success == ">= 0"


@pytest.mark.parametrize(("number", "is_made"), [("slots", False), ("size", True)])
def test_memory_is_lent_to_a_state_only_with_its_size(number, is_made):
    maker = (
        f"void s_init(struct s *s, char *m, int {number}) {{ s->top = {number}, s->items = m; }}"
    )
    found = signature(STACK + maker)
    assert (bool(found.states), bool(found.doubts)) == (is_made, not is_made)


def test_the_first_rules_make_everything_up():
    found = signature(STACK + "void s_init(struct s *s) { s->top = 0; }", FIRST_RULES)
    assert (found.states, found.doubts) == ((), {})
