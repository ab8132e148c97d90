"""Outcomes of the calls that depend on their arguments alone."""

from merger.frontend.c.library.outcomes.row import Row


def _in_each_precision(names: str) -> str:
    return " ".join(name + suffix for name in names.split() for suffix in ("", "f", "l"))


def _fortified(names: str) -> str:
    return " ".join(f"__{name}_chk" for name in names.split())


_INTEGERS = """strtol strtoll strtoimax strtoul strtoull strtoumax wcstol wcstoll wcstoimax wcstoul
wcstoull wcstoumax"""

ROWS = (
    Row(
        """memcpy memmove mempcpy memccpy memset bcopy bzero explicit_bzero wmemcpy wmemmove
        wmempcpy wmemset""",
        aliases=_fortified(
            "memcpy memmove mempcpy memset explicit_bzero wmemcpy wmemmove wmempcpy wmemset"
        ),
        exact=["fills its range"],
    ),
    Row(
        """strcpy strncpy stpcpy stpncpy strcat strncat strlcpy strlcat strxfrm wcscpy wcsncpy
        wcpcpy wcpncpy wcscat wcsncat wcsxfrm""",
        aliases=_fortified(
            """strcpy strncpy stpcpy stpncpy strcat strncat strlcpy strlcat wcscpy wcsncpy wcpcpy
            wcpncpy wcscat wcsncat"""
        ),
        exact=["copies, cuts and pads"],
    ),
    Row("strdup strndup wcsdup", exact=["copies"], on_request=["fails with ENOMEM"]),
    Row(
        """memcmp bcmp strcmp strncmp strcasecmp strncasecmp strcoll wmemcmp wcscmp wcsncmp
        wcscasecmp wcsncasecmp wcscoll""",
        exact=["orders"],
    ),
    Row(
        """strlen strnlen strspn strcspn memchr memrchr rawmemchr memmem strchr strrchr strchrnul
        index rindex strpbrk strstr strcasestr wcslen wcsnlen wcsspn wcscspn wmemchr wcschr wcsrchr
        wcschrnul wcspbrk wcsstr""",
        exact=["finds or misses"],
    ),
    Row("strtok strtok_r strsep wcstok", aliases="__strtok_r", exact=["cuts into tokens"]),
    Row(
        """isupper islower isalpha isdigit isxdigit isspace isprint isgraph isblank iscntrl ispunct
        isalnum isascii toascii toupper tolower _tolower _toupper iswupper iswlower iswalpha
        iswdigit iswxdigit iswspace iswprint iswgraph iswblank iswcntrl iswpunct iswalnum towlower
        towupper wctype iswctype""",
        exact=["classifies as the C locale does"],
    ),
    Row(
        "btowc wctob mbtowc mblen wctomb mbstowcs wcstombs",
        aliases=f"__ctype_get_mb_cur_max {_fortified('wcstombs mbstowcs')}",
        exact=["converts ASCII, or fails with EILSEQ"],
    ),
    Row(
        "setlocale localeconv",
        exact=["gives the C locale, or fails with EINVAL"],
        gaps=["takes another locale from the environment"],
    ),
    Row(
        f"atoi atol atoll {_INTEGERS}",
        aliases=" ".join(f"__isoc23_{name}" for name in _INTEGERS.split()),
        exact=["reads an integer, or fails with ERANGE or EINVAL"],
    ),
    Row(
        "atof strtof strtod strtold wcstof wcstod wcstold",
        exact=["reads a number, or fails with ERANGE"],
    ),
    Row("abs labs llabs imaxabs div ldiv lldiv imaxdiv ffs ffsl ffsll", exact=["computes"]),
    Row("strerror strerror_r", aliases="__xpg_strerror_r", exact=["words an error"]),
    Row("qsort qsort_r bsearch", exact=["compares in glibc's order"]),
    Row(
        "getopt getopt_long",
        aliases="__posix_getopt optarg optind opterr optopt",
        exact=["reads options, and moves operands back"],
    ),
    Row(
        _in_each_precision(
            """fabs sqrt floor ceil trunc round rint nearbyint lround llround lrint llrint isnan
            isinf finite fmin fmax copysign fmod ldexp scalbn frexp modf acos acosh asin asinh atan
            atan2 atanh cbrt cos cosh erf erfc exp exp10 exp2 expm1 fdim fma hypot ilogb j0 j1 jn
            log log10 log1p log2 logb nextafter nexttoward pow remainder roundeven scalbln sin sinh
            tan tanh tgamma y0 y1 yn creal cimag cabs carg conj"""
        ),
        aliases=_in_each_precision("__isnan __isinf __finite __signbit __fpclassify"),
        exact=["computes, or fails with EDOM or ERANGE"],
    ),
)
