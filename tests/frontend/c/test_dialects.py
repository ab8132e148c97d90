"""Under each dialect, and across files, a lowered program prints what gcc's build prints."""

import subprocess
from pathlib import Path

import pytest

from merger.debugger.c.alone import run_lowered
from merger.frontend.c.load import load_program
from merger.frontend.c.semantics.unit import Unit
from merger.frontend.c.syntax.preprocess import preprocess, read_target
from merger.frontend.source import InputError
from merger.frontend.toolchain import compiler


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_same(files, *flags):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    paths = [name for name in files if name.endswith(".c")]
    subprocess.run([*compiler().command, "-w", *flags, *paths, "-o", "real"], check=True)
    expected = subprocess.run(["./real"], capture_output=True).stdout
    actual = run_lowered(load_program(paths, file_flags=dict.fromkeys(paths, flags)))
    assert expected and actual.stdout.splitlines() == expected.splitlines(), actual.stderr


def test_c23():
    if read_target().gcc < 15:
        pytest.skip("set CC to gcc 15 or newer")
    assert_same({"c23.c": (Path(__file__).parents[1] / "programs/c23.c").read_text()})


def test_the_part_of_c23_that_older_gccs_have():
    text = """
        int printf(const char *, ...);
        struct [[gnu::packed]] tight { char c; int n; };
        struct [[packed, other::packed]] loose { char c; int n; };
        struct late { char c; int n; } [[gnu::packed]];
        struct shared { char c; _Atomic struct { char bytes[4]; } whole; };
        static int second(int, [[maybe_unused]] int b) { return b; }
        int main(void) {
            goto on;
        on: int n = 1'000 + 0b11;
            printf("%d %zu %zu", second(1, n), sizeof(struct tight), sizeof(struct loose));
            printf(" %d %zu", u8'\\xff', sizeof u8'a');
            printf(" %zu %zu", sizeof(struct late), sizeof(struct shared));
        }
    """
    assert_same({"a.c": text}, "-std=c2x")


def test_newer_keywords_are_names_in_c89():
    text = """
        #include <stdio.h>
        int main(void) {
            int inline = 1, restrict = 2, asm = 3, typeof = 4, bool = 5, nullptr = 6;
            auto constexpr = 7.5;
            return !printf("%d", inline + restrict + asm + typeof + bool + nullptr + constexpr);
        }
    """
    assert_same({"a.c": text}, "-ansi")


def test_linkage():
    shared = """
        int printf(const char *, ...);
        extern inline int hinted(void) { return 1; }
        int counter;
    """
    first = """
        #pragma weak missing
        #pragma weak second_name = fallback
        #pragma redefine_extname old_name new_name
        void missing(void);
        extern int absent __attribute__((weak)), present __attribute__((weak));
        int fallback(void) { return 2; }
        int handler(void) __attribute__((weak, alias("fallback")));
        int replaced(void) __attribute__((weak, alias("fallback")));
        int emitted(void), old_name(void), second_name(void), from_header(void), last(void);
        int table[1], level __attribute__((weak)) = 9, set, *addresses[] = {&absent, &present};
        extern int same __attribute__((alias("own")));
        int own = 30;
        enum __attribute__((mode(QI))) tiny { TINY };
        int main(void) {
            if (missing) missing();
            same += ++counter, set += own;
            printf("%d %d %d %d ", hinted(), emitted(), &absent ? absent : -1, present);
            printf("%d %d %d %d ", handler(), replaced(), second_name(), old_name());
            printf("%d %d %d %d ", level, set, last(), from_header());
            printf("%d %d %d", !addresses[0], *addresses[1], (int)sizeof(enum tiny));
            return 0;
        }
    """
    second = """
        #include <vendored.h>
        int hinted(void) { return 3; }
        inline int emitted(void) { return 4; }
        int replaced(void) { return 5; }
        int new_name(void) { return 6; }
        int present = 7, table[50], level, set = 20;
        int last(void) { return table[49] + counter; }
    """
    header = """
        __attribute__((constructor)) static void early(void) { counter = 100; }
        int from_header(void) { return 8; }
    """
    files = {"a.c": shared + first, "b.c": shared + second, "third/vendored.h": header}
    assert_same(files, "-std=gnu89", "-fcommon", "-isystem", "third")


def test_what_may_change_the_meaning_and_is_not_followed_is_a_gap():
    lines = [
        "#include <stdio.h>",
        '#pragma GCC optimize ("O3", "unroll-loops", "Ofast")',
        "#pragma GCC diagnostic push",
        '__attribute__((cold, optimize(0), section(".text.x"), nonnull)) void f(int *p) {}',
        "struct __attribute__((ms_struct)) plain { char c; int n; };",
        "struct __attribute__((ms_struct)) bits { char c : 1; int n : 1; }; // gap",
        'struct __attribute__((scalar_storage_order("big-endian"))) big { int n; }; // gap',
        '__attribute__((optimize("wrapv"))) int g(int n) { return n + 1; } // gap',
        '__attribute__((section(".init_array"))) void (*early)(int *) = f; // gap',
        "__attribute__((copy(f))) void h(int *); // gap",
        "#pragma scalar_storage_order big-endian // gap",
        '#pragma GCC optimize "-fwrapv" // gap',
    ]
    Path("a.c").write_text("\n".join(lines) + "\n")
    gaps = Unit("a.c", preprocess("a.c", []), read_target()).gaps
    expected = [number for number, line in enumerate(lines, 1) if "gap" in line]
    assert sorted(int(gap.split(":")[1]) for gap in gaps) == expected


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("wide", ["a.c", "a.h"])
def test_a_file_in_a_wide_encoding_is_named(encoding, wide):
    files = {"a.c": '#include "a.h"\nint main(void) { return n; }\n', "a.h": "static int n;\n"}
    for name, text in files.items():
        Path(name).write_text(text, encoding if name == wide else "utf-8")
    with pytest.raises(InputError, match=f"{wide}: gcc cannot read UTF-16"):
        load_program(["a.c"])
