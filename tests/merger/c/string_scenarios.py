"""Seeded calls of the string, character and integer functions, as C text.

A template is an expression. Each `{name}` in it draws an argument, in which every number is mixed
with `z`, a zero that may be an input. `{}` is the function.
"""

import ctypes
import random
import re
from dataclasses import dataclass, field

SIZE = 6
SOURCE = """
#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <strings.h>
#include <wchar.h>
#include <wctype.h>
#define AT(result) ({ char *p = (char *)(result); p ? p - (char *)s0 : -99; })
#define SIGN(order) ({ int o = (order); (o > 0) - (o < 0); })
#define COPY(call, copy, into) ({ void *p = call; copy(into, p); free(p); 0; })
#define THRICE(first, next) ({ long a = AT(first), b = AT(next); a + 50 * b + 2500 * AT(next); })
int __xpg_strerror_r(int, char *, size_t);
static unsigned long compared;
static int by_high_bits(const void *a, const void *b) {
    compared = compared * 31 + *(char *)a * 7 + *(char *)b;
    return *(char *)a / 2 - *(char *)b / 2;
}
static int by_sign(const void *a, const void *b, void *sign) {
    return *(int *)sign * by_high_bits(a, b);
}
"""
CLASSES = "alnum alpha blank cntrl digit graph lower print punct space upper xdigit"
_INTEGERS = "l ll imax ul ull umax"


def _each(pattern, words):
    return " ".join(pattern.format(word) for word in words.split())


_TEMPLATES = {
    "memcpy memmove mempcpy strncpy stpncpy wmemcpy wmemmove wmempcpy wcsncpy wcpncpy": (
        "AT({}({text}, {text}, {count}))"
    ),
    "memccpy": "AT({}({text}, {text}, {letter}, {count}))",
    "bcopy": "{}({text}, {text}, {count}), 0",
    "bzero explicit_bzero": "{}({text}, {count}), 0",
    "memset wmemset memchr wmemchr memrchr": "AT({}({text}, {letter}, {count}))",
    "strcpy stpcpy wcscpy wcpcpy": "AT({}({text}, {text}))",
    "strcat wcscat": "AT({}({short}, {short}))",
    "strncat wcsncat": "AT({}({short}, {short}, {count}))",
    "strlcpy strlcat strxfrm wcsxfrm": "{}({text}, {text}, {count})",
    "strdup": "COPY({}({text}), strcpy, {text})",
    "strndup": "COPY({}({text}, {count}), strcpy, {text})",
    "wcsdup": "COPY({}({text}), wcscpy, {text})",
    "memcmp wmemcmp strncmp wcsncmp strncasecmp wcsncasecmp": "SIGN({}({text}, {text}, {count}))",
    "bcmp": "!{}({text}, {text}, {count})",
    "strcmp wcscmp strcasecmp wcscasecmp strcoll wcscoll": "SIGN({}({short}, {short}))",
    "strlen wcslen": "{}({text})",
    "strnlen wcsnlen": "{}({text}, {count})",
    "strchr wcschr strchrnul wcschrnul strrchr wcsrchr index rindex": "AT({}({text}, {letter}))",
    "rawmemchr": "AT({}({text}, z))",
    "strspn wcsspn strcspn wcscspn": "{}({text}, {short})",
    "strpbrk wcspbrk strstr wcsstr strcasestr": "AT({}({text}, {short}))",
    "memmem": "AT({}({text}, {count}, {text}, {count} / 2))",
    "strtok": 'THRICE({}({text}, {short}), {}(0, "a"))',
    "strtok_r __strtok_r": 'THRICE({}({text}, {short}, &end), {}(0, "a", &end))',
    "wcstok": 'THRICE({}({text}, {short}, &end), {}(0, L"a", &end))',
    "strsep": 'end = {text}, THRICE({}(&end, {short}), {}(&end, "a"))',
    "strerror": "strncpy({line}, {}({error}), 20), 0",
    "strerror_r": "strncpy({line}, {}({error}, {text}, {count} + 1), 20), 0",
    "__xpg_strerror_r": "{}({error}, {line}, 4 * {count})",
    "reallocarray": "!{}(strdup({text}), {count}, {integer} & 1ul << 63 | 1)",
    # Integers
    "atoi atol atoll": "{}({decimal})",
    " ".join(_each(family + "to{}", _INTEGERS) for family in ("str", "wcs")): (
        "{}({numeral}, {end}, {base})"
    ),
    " ".join(_each(f"__isoc23_{family}to{{}}", _INTEGERS) for family in ("str", "wcs")): (
        "{}({numeral}, {end}, {base})"
    ),
    "abs labs llabs imaxabs ffs ffsl ffsll": "{}({integer})",
    # Characters
    _each("is{}", CLASSES + " ascii"): "!({})({character})",
    _each("isw{}", CLASSES): "!{}({character} + {integer} / 2 % 2 * 256)",
    "toupper tolower _toupper _tolower toascii towupper towlower btowc wctob": "({})({character})",
    "wctype iswctype": "!iswctype({character}, wctype({class}))",
    "mbstowcs wcstombs mbtowc": "{}({other_or_null}, {text}, {count})",
    "mblen": "{}({text}, {count})",
    "wctomb": "{}({other_or_null}, {letter})",
    "__ctype_get_mb_cur_max": "{}()",
    "setlocale": 'end = {}({count} * 3, {locale}), end = strcpy({text}, end ? end : ""), 0',
    "localeconv": "{}()->decimal_point[0] + {}()->negative_sign[0] + {}()->int_n_sign_posn",
    # Sorting
    "qsort": "{}({keys}, 6 + {count} / 2, 2, by_high_bits), compared",
    "qsort_r": "{}({keys}, {count}, 3, by_sign, &(int){-1}), compared",
    "bsearch": 'AT({}(&(char){"1358"[{count} % 4]}, {sorted}, 6, 1, by_high_bits)) + compared',
    # _FORTIFY_SOURCE
    _each("__{}_chk", "memcpy memmove mempcpy strncpy stpncpy strncat wmemcpy wmemmove wmempcpy")
    + " __wcsncpy_chk __wcpncpy_chk __wcsncat_chk": "AT({}({short}, {short}, {count}, 5))",
    "__memset_chk __wmemset_chk": "AT({}({text}, {letter}, {count}, 5))",
    _each("__{}_chk", "strcpy stpcpy strcat wcscpy wcpcpy wcscat"): "AT({}({short}, {short}, 5))",
    "__strlcpy_chk __strlcat_chk": "{}({text}, {text}, {count}, 5)",
    "__mbstowcs_chk __wcstombs_chk": "{}({other_or_null}, {text}, {count}, 5)",
    "__explicit_bzero_chk": "{}({text}, {count}, 5), 0",
}
TEMPLATES = {name: text for names, text in _TEMPLATES.items() for name in names.split()}
IN_GLIBC = [name for name in TEMPLATES if hasattr(ctypes.CDLL("libc.so.6"), name)]


def declaration(name):
    """For the functions that the headers may leave out."""
    if name.startswith("__isoc23_"):
        return f"long {name}();"
    result = "void *" if TEMPLATES[name].startswith("AT") else "long "
    return f"{result}{name}();" if name.endswith("_chk") else ""


@dataclass
class Scenario:
    """`buffers` declares s0, s1 and so on. `end` is there for a pointer that a call sets."""

    name: str
    rng: random.Random
    buffers: list[str] = field(default_factory=list)

    def __post_init__(self):
        self.wide = bool(re.match("(__|__isoc23_)?w(c[sp]|mem|ctomb)", self.name))
        self.type = "wchar_t" if self.wide else "char"
        self.base = self.rng.choice([0, 0, 10, 10, 16, 8, 2, 36, 11, 1, 37, -1])
        self.call = re.sub(r"{([a-z_]*)}", lambda it: self._draw(it[1]), TEMPLATES[self.name])
        if "&end" in self.call:
            self.call = f"r = ({self.call}), r ^ AT(end) * 1000003ul"

    def _buffer(self, elements, kind=None):
        """An array, and a pointer to its second element."""
        values = ", ".join(f"{value} ^ z" for value in [1, *elements])
        self.buffers.append(f"{kind or self.type} s{len(self.buffers)}[] = {{{values}}};")
        return f"(s{len(self.buffers) - 1} + (~z & 1))"

    def _letters(self, count):
        odd = [-1, 0x161, 0xE0041] if self.wide else [-1]
        return self.rng.choices([*b"aaabbAB", self.rng.choice(odd)], k=count)

    def _text(self, longest, kind=None):
        """A string with stale letters behind its end."""
        length = self.rng.randint(0, longest)
        return self._buffer([*self._letters(length), 0, *self._letters(SIZE - length - 1)], kind)

    def _numeral(self, base):
        pick, radix = self.rng.choice, base if 2 <= base <= 36 else self.rng.choice([8, 10, 16])
        number, digits = pick([0, 9, 2**31, 2**63 - 1, 2**63, 2**64 - 1, 2**64, 35**3, 255]), ""
        while number:
            number, digit = divmod(number, radix)
            digits = pick([str.upper, str])("0123456789abcdefghijklmnopqrstuvwxyz"[digit]) + digits
        prefix = pick([{8: "0", 16: "0x", 2: "0b"}.get(radix, "")] * 5 + ["0", "0X", "00x", ""])
        before, after = (
            pick(["", "", "-", "-", " \t", "\v+", "- ", "+-"]),
            pick(["", "z", "8", "/"]),
        )
        return self._buffer(f"{before}{prefix}{digits}{after}\0".encode())

    def _draw(self, what):
        rng, pick = self.rng, self.rng.choice
        match what:
            case "":
                return self.name
            case "text" | "short":
                return self._text(SIZE - 2 if what == "text" else 2)
            case "other_or_null":
                return (
                    self._text(1, "char" if self.wide else "wchar_t") if rng.randrange(4) else "0"
                )
            case "line":
                return self._buffer(b"x" * 20)
            case "keys" | "sorted":
                return self._buffer(rng.choices(b"01234567", k=16) if what == "keys" else b"022468")
            case "decimal" | "numeral":
                return self._numeral(self.base if what == "numeral" else 10)
            case "end":
                return pick(["&end", "&end", "0"])
            case "class":
                return f'"{pick([*CLASSES.split(), "none"])}"'
            case "locale":
                return pick(['"C"', '"POSIX"', '""', "0"])
        numbers = {
            "count": range(SIZE - 1),
            "letter": [0, -1, 255, 256 + 97, 0xE0041, *b"aabB"],
            "character": [-128, -2, -1, 0, 127, 128, 255, *b"\t\r /09:@AFGZ[`afgz{~"],
            "integer": [0, -1, 2**31 - 1, 96, 2**40, rng.randint(1 - 2**31, -2)],
            "error": [0, 2, 34, 41, 84, 133, 134, -5],
            "base": [self.base],
        }
        return f"({pick(numbers[what])}{'l' * (what in ('count', 'integer'))} ^ z)"
