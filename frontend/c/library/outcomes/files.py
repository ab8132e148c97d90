"""Outcomes of the calls on files, streams and formats."""

from merger.frontend.c.library.outcomes.row import Row


def _each(pattern: str, names: str) -> str:
    return " ".join(map(pattern.format, names.split()))


_SCANNING = "scanf fscanf sscanf swscanf vscanf vfscanf vsscanf vswscanf"

ROWS = (
    Row(
        "open creat fopen freopen tmpfile fdopen",
        aliases=_each("{}64", "open creat fopen freopen tmpfile"),
        exact=["opens what the program has made", "takes the lowest descriptor"],
        explored=["finds no such file", "may not create a file", "finds that a new name is taken"],
        on_request=["runs out of memory"],
        gaps=["finds one file by an absolute and a relative name", "opens /dev/full"],
        impossible=[
            "finds two files by two spellings of one name",
            "finds a file that was missing",
        ],
    ),
    Row(
        "stat lstat fstat access",
        aliases="stat64 lstat64 fstat64",
        exact=["describes what the program has made"],
        explored=[
            "finds a folder",
            "finds a long link",
            "finds an old file that anyone can execute",
        ],
        gaps=["misses what a stream has yet to write"],
        impossible=["changes its answer"],
    ),
    Row(
        "unlink remove rename",
        exact=["moves and removes what the program has made"],
        explored=["is refused"],
    ),
    Row(
        "read",
        aliases="__read_chk",
        exact=["reads /dev/null and /dev/zero"],
        explored=[
            "fails",
            "gives part of what will come",
            "gives more after the end",
            "gives any bytes from /dev/urandom",
        ],
        gaps=["misses what a stream has read ahead"],
        impossible=["gives too few bytes from /dev/urandom"],
    ),
    Row(
        "write fsync close",
        exact=["refuses a descriptor that is closed"],
        explored=["finds the disk full", "takes only a part"],
        impossible=["takes none of the bytes and succeeds"],
    ),
    Row(
        "lseek fseek fseeko ftell ftello rewind fgetpos fsetpos",
        aliases=_each("{}64", "lseek fseeko ftello"),
        exact=["moves in a regular file"],
        explored=["is refused by a pipe"],
    ),
    Row(
        """getchar getc fgetc ungetc fgets gets fread getline getdelim getwchar getwc fgetwc fgetws
        feof ferror clearerr""",
        aliases="_IO_getc __getdelim __fgets_chk __fread_chk "
        + _each("{}_unlocked", "getchar getc fgetc fgets fread getwchar getwc fgetwc fgetws")
        + _each(" {}_unlocked", "feof ferror clearerr"),
        exact=["meets the end of bytes", "meets the end of wide characters"],
        explored=["fails on stdin after some text", "fails on a folder", "meets a foreign byte"],
        on_request=["finds no room for a line"],
        impossible=["stops with neither an error nor the end"],
    ),
    Row(
        _SCANNING,
        aliases=f"{_each('__isoc99_{}', _SCANNING)} {_each('__isoc23_{}', _SCANNING)}",
        exact=["sets ERANGE for a number that is out of range"],
    ),
    Row(
        """printf fprintf dprintf vprintf vfprintf vdprintf wprintf fwprintf vwprintf vfwprintf puts
        fputs fputws putchar putc fputc putwchar putwc fputwc fwrite fflush fclose perror warn warnx
        err errx""",
        aliases="_IO_putc "
        + _each("__{}_chk", "printf fprintf dprintf vprintf vfprintf wprintf fwprintf")
        + _each(
            " {}_unlocked", "fputs fputws putchar putc fputc putwchar putwc fputwc fwrite fflush"
        ),
        exact=["counts bytes", "counts wide characters", "complains"],
        explored=[
            "fails on stdout",
            "fails when the buffer is emptied",
            "fails for a block that the buffer cannot hold",
            "sets the error flag",
        ],
        gaps=["is not yet seen by a second stream"],
        impossible=["fails while the buffer has room"],
    ),
    Row(
        "sprintf snprintf swprintf asprintf vsprintf vsnprintf vswprintf vasprintf",
        aliases=_each(
            "__{}_chk", "sprintf snprintf swprintf asprintf vsprintf vsnprintf vasprintf"
        ),
        exact=["cuts a text that does not fit"],
    ),
    Row(
        "setvbuf setbuf setbuffer setlinebuf fileno flockfile funlockfile",
        aliases="fileno_unlocked",
        exact=["lets a second stream see each write"],
        gaps=["leaves output in a buffer that is gone at exit"],
    ),
)
