"""Functions that have the model of another. Each keeps its own name in messages."""

_SYNONYMS = {
    "fgetc": "getc _IO_getc",
    "fputc": "putc _IO_putc",
    "fgetwc": "getwc",
    "fputwc": "putwc",
    "fseek": "fseeko",
    "ftell": "ftello",
    "getdelim": "__getdelim",
    "flockfile": "funlockfile",
    "warn": "warnx",
    "err": "errx",
    "strtok_r": "__strtok_r",
    "longjmp": "_longjmp siglongjmp __longjmp_chk",
    "htons": "ntohs",
    "htonl": "ntohl",
    # A long is as wide as a long long and an intmax_t.
    "atol": "atoll",
    "ffsl": "ffsll",
    "labs": "llabs imaxabs",
    "ldiv": "lldiv imaxdiv",
}
for _stem in "strto", "wcsto", "__isoc23_strto", "__isoc23_wcsto":
    _SYNONYMS |= {f"{_stem}l": f"{_stem}ll {_stem}imax", f"{_stem}ul": f"{_stem}ull {_stem}umax"}

# What glibc's headers call instead, or offer beside them.
_VARIANTS = {
    "{}64": "open creat fopen freopen tmpfile stat lstat fstat lseek fseeko ftello",
    "__isoc99_{0} __isoc23_{0}": "scanf fscanf sscanf swscanf vscanf vfscanf vsscanf vswscanf",
    "{}_unlocked": """getchar getc fgetc fgets fread getwchar getwc fgetwc fgetws feof ferror
        clearerr fileno fputs fputws putchar putc fputc putwchar putwc fputwc fwrite fflush""",
}

ALIASES = {alias: name for name, others in _SYNONYMS.items() for alias in others.split()}
ALIASES |= {
    alias: ALIASES.get(name, name)
    for pattern, names in _VARIANTS.items()
    for name in names.split()
    for alias in pattern.format(name).split()
}


def plain_name(name: str) -> str:
    return ALIASES.get(name, name)
