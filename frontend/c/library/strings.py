"""Rows for strings, characters and integers in text."""

from frontend.c.library.effects import PURE, Effects, rows

ROWS: dict[str, Effects] = {
    **rows(
        "memcpy memmove",
        Effects(arity=3, reads=(1,), writes=(0,), copies_pointers=True, points_into=0),
    ),
    "memset": Effects(arity=3, writes=(0,), points_into=0),
    **rows("memcmp strncmp", Effects(arity=3, reads=(0, 1))),
    "strcmp": Effects(arity=2, reads=(0, 1)),
    **rows("strlen atoi atol atoll", Effects(arity=1, reads=(0,))),
    "strchr": Effects(arity=2, reads=(0,), points_into=0),
    "strcspn": Effects(arity=2, reads=(0, 1)),
    "strcpy": Effects(arity=2, reads=(1,), writes=(0,), points_into=0),
    "strncpy": Effects(arity=3, reads=(1,), writes=(0,), points_into=0),
    "strcat": Effects(arity=2, reads=(0, 1), writes=(0,), points_into=0),
    **rows("abs labs llabs toupper tolower", Effects(arity=1, wrapped=False)),
    **rows(
        "ffs ffsl ffsll isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct "
        "isspace isupper isxdigit",
        PURE,
    ),
}
