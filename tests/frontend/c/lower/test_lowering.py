"""The shape of the IR, which the analyses rely on."""

import pytest

from merger.frontend.c import ir
from tests.frontend.programs.loading import function_named, load, steps

DECLARATIONS = """
    struct item { int key; char name[4]; union { int word; } view; char tail[2]; } *item, global;
    int f(void), grid[2][3], *p, n;
    _Noreturn void stop(void);
    void *malloc(unsigned long);
"""


@pytest.fixture
def lower(tmp_path):
    def lower(body):
        text = f"""{DECLARATIONS}
            void subject(int x, int a, int b, long i, int *q, struct item *s) {{ {body} }}
            int main(void) {{ subject(0, 0, 0, 0, 0, 0); }}
        """
        return function_named(load(tmp_path, text), "subject")

    return lower


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("x = a + b;", "Binary"),
        ("x = f();", "Call"),
        ("x++; x += 2;", "Binary Binary"),
        ("x = q[i];", "Offset Load"),
        ("q[a] = x;", "Move Offset Store"),
        ("x = s->key;", "Load"),
        ("x = s->view.word;", "Offset Load"),
        ("x = global.view.word + grid[1][2];", "Load Load Binary"),
        ("*q; (void)q[1];", "Load Offset Load"),
        ("x = (2 + 3) * sizeof(int) - 1.5;", "Move"),
        ("x = 2147483647 + 1; x = 1 / 0; x = 1 << 32; x = -1 << 1;", "Binary " * 4),
        ("x = -(-2147483647 - 1); x = (-2147483647 - 1) % -1;", "Unary Binary"),
        ("if (5 == 5) x = 1; else f(); while (0) f();", "Move"),
        ("if (a && !b) x = 1;", "Branch Branch Move Jump"),
        ("int y; int z = 1;", "Declare Move"),
        ("volatile int y = 1;", "Allocate Store"),
        ("{ int y; q = &y; }", "Allocate Move Release"),
        ("int y[9] = {0, 5};", "Allocate Clear Offset Store"),
        ("int y[99] = {[0 ... 98] = 1};", "Allocate Copy"),
        ("x = s->name[i];", "Offset Offset Bound Load Move"),
        ("x = s->tail[i];", "Offset Offset Bound Load Move"),
        ("q = &grid[1][i];", "Offset"),
        ("grid[i][i] = 1;", "Offset Offset Bound Store"),
    ],
)
def test_instructions(lower, body, expected):
    assert [type(step).__name__ for step in steps(lower(body))] == [*expected.split(), "Return"]


def test_bound_names_the_array(lower):
    [bound] = steps(lower("s->name[4] = 0;"), ir.Bound)
    assert (bound.array, bound.count, bound.index.value, bound.write) == ("s->name", 4, 4, True)


def test_only_loads_outside_unions_are_members(lower):
    loads = steps(lower("s->key; s->name[i]; s->view.word; *q;"), ir.Load)
    assert [load.member for load in loads] == [True, True, False, False]


def test_temporaries_are_named_after_their_source(lower):
    function = lower("x = (a + 1) * q[i];")
    assert [step.result.name for step in steps(function, (ir.Binary, ir.Load))] == [
        "a + 1",
        "q[i]",
        "x",
    ]


def test_a_call_that_does_not_return_ends_its_block(lower):
    assert [type(step) for step in steps(lower("stop(); f();"))] == [ir.Call, ir.Unreachable]


@pytest.mark.parametrize("body", ["q = malloc(8);", "p = (int *)malloc(8);", "int *r = malloc(8);"])
def test_pointee(lower, body):
    assert steps(lower(body), ir.Call)[0].pointee == ir.INT


@pytest.mark.parametrize(
    "body",
    [
        "goto past; int y = 1; past: x = y;",
        "goto in; { int y = 1; in: x = y; }",
        "switch (a) { int y = 1; case 1: x = y; }",
        "int y = y + 1;",
    ],
)
def test_a_skipped_initialiser_leaves_a_declaration(lower, body):
    assert [step.result.name for step in steps(lower(body), ir.Declare)] == ["y"]


def test_empty_endless_loop(lower):
    _, loop = lower("for (;;);").blocks
    assert loop.successors == (loop,)


def test_only_what_start_reaches_is_lowered(tmp_path):
    program = load(
        tmp_path,
        """
        #include <setjmp.h>
        #include <stdio.h>
        jmp_buf unused; int used, *pointer = &used;
        __int128 wide = 5;
        void refused(void) { __asm__ volatile("nop"); setjmp(unused); goto *&&end; end:; }
        int main(void) { if (0) refused(); return scanf("%d", pointer); }
        """,
    )
    assert [function.name for function in program.functions] == ["start", "main"]
    assert {item.name for item in program.globals} == {"pointer", "used", '"%d"'}
    assert [item.name[-5:] for item in program.externals] == ["exit", "scanf"]
    assert program.externals[1].name.startswith("__isoc")


def test_start_passes_a_command_line(tmp_path):
    program = load(tmp_path, "int main(int argc, char **argv, char **envp) {}")
    call, leave = steps(program.start, ir.Call)
    count, argv, envp = call.arguments
    assert count.value == 1 and argv.symbol.pointers[0].symbol.data == b"program\0"
    assert (argv.symbol.size, envp.symbol.size, envp.symbol.pointers) == (16, 8, {})
    assert leave.callee.symbol.name == "exit" and leave.arguments == (call.result,)


def test_input_functions_are_external(tmp_path):
    text = "static _Bool coin(void) { return 1; } void check(void) { coin(); }"
    program = load(tmp_path, text, entry="check", input_functions={"coin"})
    assert [(item.name, item.boolean) for item in program.externals][1:] == [("coin", True)]


def test_a_synthetic_function_stands_in_for_an_external_one(tmp_path):
    program = load(tmp_path, "int abs(int); int (*p)(int) = abs; int main() { return p(1); }")
    stand_in = program.globals[0].pointers[0].symbol
    assert stand_in.synthetic and steps(stand_in, ir.Call)[0].callee.symbol in program.externals
