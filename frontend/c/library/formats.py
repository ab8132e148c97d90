"""Rows for stdin, and for formatted input and output."""

from frontend.c.library.effects import Effects, rows

ROWS: dict[str, Effects] = {
    "fgets": Effects(arity=3, writes=(0,), points_into=0, reads_stdin=True),
    "fread": Effects(arity=4, writes=(0,), reads_stdin=True),
    "getchar": Effects(wrapped=False, reads_stdin=True),
    **rows("getc fgetc feof", Effects(arity=1, wrapped=False, stream=0, reads_stdin=True)),
    "printf": Effects(arity=1, reads=(0,), format=0),
    "fprintf": Effects(arity=2, reads=(1,), format=1, stream=0),
    "puts": Effects(arity=1, reads=(0,)),
    "fputs": Effects(arity=2, reads=(0,), stream=1),
    "fwrite": Effects(arity=4, reads=(0,), stream=3),
    **rows("putc fputc", Effects(arity=2, wrapped=False, stream=1)),
    "fflush": Effects(arity=1, wrapped=False, stream=0),
    "putchar": Effects(role="pure", wrapped=False),
}
