"""Rows for strings, characters and integers in text."""

from dataclasses import replace

from merger.frontend.c.library.effects import Effects, rows

OVERLAP = "overlapping-copy"
_MOVE = Effects(arity=3, reads=(1,), writes=(0,), copies_pointers=True, points_into=0)
_COPY = Effects(arity=2, reads=(1,), writes=(0,), points_into=0, faults=(OVERLAP,))

ROWS: dict[str, Effects] = {
    **rows("memmove wmemmove", _MOVE),
    **rows("memcpy wmemcpy", replace(_MOVE, faults=_COPY.faults)),
    **rows("memset wmemset", Effects(arity=3, writes=(0,), points_into=0)),
    **rows("strcpy wcscpy", _COPY),
    **rows("strncpy wcsncpy", replace(_COPY, arity=3)),
    **rows("strcat wcscat", replace(_COPY, reads=(0, 1))),
    **rows("strncat wcsncat", replace(_COPY, arity=3, reads=(0, 1))),
    **rows(
        "memcmp wmemcmp strncmp wcsncmp strncasecmp wcsncasecmp", Effects(arity=3, reads=(0, 1))
    ),
    **rows(
        "strcmp wcscmp strcasecmp wcscasecmp strspn wcsspn strcspn wcscspn",
        Effects(arity=2, reads=(0, 1)),
    ),
    **rows("strlen wcslen atoi atol atoll", Effects(arity=1, reads=(0,))),
    **rows(
        "strnlen wcsnlen __merger_ascii_length __merger_wide_ascii_length",
        Effects(arity=2, reads=(0,)),
    ),
    **rows("memchr wmemchr memrchr", Effects(arity=3, reads=(0,), points_into=0)),
    **rows(
        "strchr wcschr strchrnul wcschrnul strrchr wcsrchr",
        Effects(arity=2, reads=(0,), points_into=0),
    ),
    **rows(
        "strpbrk wcspbrk strstr wcsstr strcasestr", Effects(arity=2, reads=(0, 1), points_into=0)
    ),
    "__merger_length_before": Effects(arity=3, reads=(0,)),
    **rows("__merger_skip __merger_wide_skip", Effects(arity=3, reads=(0, 1), points_into=0)),
    **rows("__merger_agreeing __merger_wide_agreeing", Effects(arity=4, reads=(0, 1))),
    **rows("__merger_searched __merger_wide_searched", Effects(arity=3, reads=(0, 1))),
    "memmem": Effects(arity=4, reads=(0, 2), points_into=0),
    **rows("__merger_widen __merger_narrow", Effects(arity=3, reads=(1,), writes=(0,))),
    "__merger_each": Effects(arity=1),
    "__merger_integer": Effects(arity=7, reads=(0, 6), writes=(5, 6)),
    **rows("abs labs ffs ffsl ffsll toupper tolower", Effects(arity=1, wrapped=False)),
}
