"""The effects of each function that has a summary, or that can run for real without a gap.

A key is one or more names. The summaries are in `merger.c.models`.
"""

from dataclasses import replace

from merger.frontend.c.library.aliases import ALIASES
from merger.frontend.c.library.effects import INERT, PURE, SOURCE, Effects, Use
from merger.frontend.c.library.harness import ARGUMENT, ARGUMENT_TYPES

_OVERLAP = "overlapping-copy"
_MOVE = Effects(arity=3, reads=(1,), writes=(0,), copies_pointers=True, points_into=0)
_COPY = Effects(arity=2, reads=(1,), writes=(0,), points_into=0, faults=(_OVERLAP,))
_STREAM = Effects(arity=1, stream=0, faults=("null-dereference",))
_STDIN = Effects(arity=1, reads_stdin=True, faults=("null-dereference",))
_BYTES = replace(_STDIN, use=Use.BYTES)
_WIDE = replace(_STDIN, use=Use.WIDE, pushes_back=True)


def _prints(index: int, stream: int | None = None) -> Effects:
    faults = ("format-string",)
    return Effects(arity=index + 1, reads=(index,), format=index, stream=stream, faults=faults)


def _formats(index: int) -> Effects:
    return replace(_prints(index), writes=(0,), faults=("format-string", _OVERLAP))


def _scans_stdin(index: int) -> Effects:
    scans = replace(_prints(index), scans=True, faults=("format-string", "out-of-bounds-write"))
    return replace(scans, reads_stdin=True, use=Use.BYTES, pushes_back=True)


def _scans_string(index: int) -> Effects:
    faults = "format-string", "out-of-bounds-write", _OVERLAP
    return replace(_prints(index), scans=True, reads=(0, index), faults=faults)


def _in_each_precision(names: str) -> str:
    return " ".join(f"{name} {name}f {name}l" for name in names.split())


_EXACT_MATHS = """fabs sqrt floor ceil trunc round rint nearbyint lround llround lrint llrint isnan
isinf finite __isnan __isinf __finite __signbit __fpclassify"""
# Each of these that can set errno is also in maths_errno.c.
_OTHER_MATHS = """acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp10 exp2 expm1
fdim fma hypot ilogb j0 j1 jn log log10 log1p log2 logb nextafter nexttoward pow remainder roundeven
scalbln sin sinh tan tanh tgamma y0 y1 yn"""

_ROWS = {
    # The heap, and the ends of a run
    "malloc": Effects(arity=1, allocates="heap"),
    "calloc": Effects(arity=2, allocates="heap", zeroes=True),
    "realloc": Effects(arity=2, reads=(0,), copies_pointers=True, allocates="heap", frees=True),
    "alloca __merger_argument_block __merger_argv_block": Effects(arity=1, allocates="stack"),
    "free": Effects(arity=1, frees=True),
    "exit": Effects(role="inert", exits=True, finds_leaks=True),
    "_exit _Exit": Effects(role="inert", exits=True),
    "__assert_fail": Effects(role="inert", raises="assertion"),
    "abort": Effects(role="inert", raises="crash"),
    # Memory and strings
    "memmove wmemmove": _MOVE,
    "memcpy wmemcpy": replace(_MOVE, faults=(_OVERLAP,)),
    "memset wmemset": Effects(arity=3, writes=(0,), points_into=0),
    "strcpy wcscpy": _COPY,
    "strncpy wcsncpy": replace(_COPY, arity=3),
    "strcat wcscat": replace(_COPY, reads=(0, 1)),
    "strncat wcsncat": replace(_COPY, arity=3, reads=(0, 1)),
    "memcmp wmemcmp strncmp wcsncmp strncasecmp wcsncasecmp": Effects(arity=3, reads=(0, 1)),
    "strcmp wcscmp strcasecmp wcscasecmp": Effects(arity=2, reads=(0, 1)),
    "strspn wcsspn strcspn wcscspn": Effects(arity=2, reads=(0, 1)),
    "strlen wcslen": Effects(arity=1, reads=(0,)),
    "strnlen wcsnlen __merger_line_length __merger_ascii_prefix": Effects(arity=2, reads=(0,)),
    "__merger_ascii_length __merger_wide_ascii_length": Effects(arity=2, reads=(0,)),
    "memchr wmemchr memrchr": Effects(arity=3, reads=(0,), points_into=0),
    "strchr wcschr strrchr wcsrchr strchrnul wcschrnul": Effects(
        arity=2, reads=(0,), points_into=0
    ),
    "strpbrk wcspbrk strstr wcsstr strcasestr": Effects(arity=2, reads=(0, 1), points_into=0),
    "memmem": Effects(arity=4, reads=(0, 2), points_into=0),
    "__merger_length_before": Effects(arity=3, reads=(0,)),
    "__merger_skip __merger_wide_skip": Effects(arity=3, reads=(0, 1), points_into=0),
    "__merger_agreeing __merger_wide_agreeing": Effects(arity=4, reads=(0, 1)),
    "__merger_searched __merger_wide_searched": Effects(arity=3, reads=(0, 1)),
    "__merger_widen __merger_narrow": Effects(arity=3, reads=(1,), writes=(0,)),
    # Numbers
    "abs labs ffs ffsl toupper tolower": Effects(arity=1, wrapped=False),
    "atoi atol atof": Effects(arity=1, reads=(0,)),
    "__merger_integer": Effects(arity=7, reads=(0, 6), writes=(5, 6)),
    "__merger_float __merger_double __merger_long_double": Effects(
        arity=4, reads=(0, 3), writes=(2, 3)
    ),
    _in_each_precision(_EXACT_MATHS): Effects(arity=1, wrapped=False),
    _in_each_precision("fmin fmax copysign fmod ldexp scalbn"): Effects(arity=2, wrapped=False),
    _in_each_precision("frexp modf"): Effects(arity=2, writes=(1,)),
    _in_each_precision(_OTHER_MATHS): PURE,
    "__merger_forget_error": Effects(role="inert"),
    "__merger_maths_error": Effects(),
    # Reading stdin
    "getchar": Effects(wrapped=False, reads_stdin=True, use=Use.BYTES),
    "getwchar": Effects(wrapped=False, reads_stdin=True, use=Use.WIDE, pushes_back=True),
    "fgetc": _BYTES,
    "fgetwc": _WIDE,
    "ungetc": replace(_BYTES, arity=2, pushes_back=True),
    "gets": replace(_BYTES, writes=(0,), points_into=0),
    "fgets": replace(_BYTES, arity=3, writes=(0,), points_into=0),
    "fgetws": replace(_WIDE, arity=3, writes=(0,), points_into=0),
    "__merger_read_until": replace(_BYTES, arity=3, writes=(0,)),
    "fread": replace(_BYTES, arity=4, writes=(0,)),
    "read": replace(_STDIN, arity=3, writes=(1,), use=Use.RAW),
    "fclose": replace(_STDIN, use=Use.CLOSED),
    "feof ferror clearerr": _STDIN,
    "__merger_stdin_position __merger_fuzz_size": Effects(reads_stdin=True),
    # Scanning
    "scanf": _scans_stdin(0),
    "fscanf": _scans_stdin(1),
    "__merger_scan_stream": replace(_scans_stdin(3), unpacked=True, writes=(1,)),
    "sscanf swscanf": _scans_string(1),
    "__merger_scan_string": replace(_scans_string(4), unpacked=True, writes=(2,)),
    "__merger_scan_memory": replace(_scans_string(6), unpacked=True, writes=(2, 3, 4)),
    # Output
    "printf wprintf": _prints(0),
    "__printf_chk __wprintf_chk": _prints(1),
    "fprintf fwprintf": _prints(1, stream=0),
    "__fprintf_chk __fwprintf_chk": _prints(2, stream=0),
    "__merger_print": replace(_prints(3, stream=0), unpacked=True),
    "sprintf": _formats(1),
    "__sprintf_chk": _formats(3),
    "snprintf swprintf": _formats(2),
    "__snprintf_chk __swprintf_chk": _formats(4),
    "__merger_format": replace(_formats(4), unpacked=True),
    "__merger_arguments": Effects(arity=4, reads=(0,), faults=("format-string",)),
    "puts perror": Effects(arity=1, reads=(0,)),
    "fputs fputws": Effects(arity=2, reads=(0,), stream=1),
    "fwrite": Effects(arity=4, reads=(0,), stream=3),
    "fputc fputwc": replace(_STREAM, arity=2, stream=1),
    "putchar putwchar": PURE,
    "setvbuf fileno fflush": _STREAM,
    # Sources of values
    "rand random lrand48 clock": replace(SOURCE, source_bits=31),
    "srand srandom srand48": INERT,
    "time": Effects(role="source", arity=1, writes=(0,), source_bits=32),
    "arc4random klee_int": SOURCE,
    " ".join(ARGUMENT + name for name in ARGUMENT_TYPES): SOURCE,
    f"__VERIFIER_nondet_bool {ARGUMENT}bool": replace(SOURCE, source_bits=1),
    # What the functions that are written in C, harnesses and monitors are made of
    "__merger_choose": Effects(arity=3),
    "__merger_keep": Effects(arity=2, points_into=0),
    "__merger_each_value __merger_guide": Effects(arity=1),
    "__VERIFIER_assume": Effects(arity=1, drops=True),
    "__merger_gap __merger_beyond __merger_is_alive": Effects(arity=1, reads=(0,), stateful=True),
    "__merger_check_read __merger_check_set __merger_set_prefix": Effects(arity=2, reads=(0,)),
    "__merger_count": Effects(role="inert", arity=1),
    "__merger_draw __merger_amount __merger_error": Effects(arity=3, reads=(0,), takes_input=True),
    "__merger_answer __merger_one_of": Effects(arity=4, reads=(0,), takes_input=True),
    "__merger_is_fixed": Effects(arity=2, reads=(0,), takes_input=True),
    "__merger_input_bytes": Effects(arity=3, reads=(2,), writes=(0,), takes_input=True),
    "__merger_receive": Effects(arity=2, writes=(0,), takes_input=True),
    "__merger_named_input": Effects(arity=4, reads=(3,), writes=(0,), takes_input=True),
    "__merger_known_name": Effects(arity=1, reads=(0,)),
    "__merger_same_name": Effects(arity=2, reads=(0, 1), stateful=True),
    "__merger_nth_random": Effects(role="pure", arity=2),
    "__merger_expect_signal": Effects(arity=1, stateful=True),
    "__merger_parse_address": Effects(arity=3, reads=(0,)),
    "__merger_fuzz_data": Effects(
        arity=1,
        reads_stdin=True,
        use=Use.BYTES,
        copies_pointers=True,
        allocates="stack",
        zeroes=True,
        read_only=True,
    ),
}

TABLE = {name: effects for names, effects in _ROWS.items() for name in names.split()}
TABLE |= {alias: TABLE[name] for alias, name in ALIASES.items() if name in TABLE}
