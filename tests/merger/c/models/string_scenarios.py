"""Seeded calls of the string, character and integer functions, as C text.

A template is an expression. `{}` in it is the function, and each `{name}` draws an argument. The
values lie in a table with a row for each run, and are mixed with `z`, a zero that may be an input.
"""

import ctypes
import random
import re
import string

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
#define THRICE(one, next) ({ size_t a = AT(one), b = AT(next); a ^ b << 8 ^ AT(next) + 0ul << 16; })
int __xpg_strerror_r(int, char *, size_t);
static void load(void *words, const char *bytes, unsigned size, long z) {
    for (unsigned i = 0; i < size / 8; i++) ((long *)words)[i] = ((const long *)bytes)[i] ^ z;
}
static unsigned long compared;
static int by_high_bits(const void *a, const void *b) {
    compared = compared << 7 ^ compared >> 57 ^ (*(char *)a & 7u) << 3 ^ *(char *)b & 7;
    return (*(char *)a >> 1) - (*(char *)b >> 1);
}
static int by_sign(const void *a, const void *b, void *sign) {
    return *(int *)sign * by_high_bits(a, b);
}
"""
CLASSES = "alnum alpha blank cntrl digit graph lower print punct space upper xdigit"
_NUMBERS = {
    "count": range(SIZE - 1),
    "letter": [0, -1, 255, 256 + 97, 0xE0041, *b"aabB"],
    "character": [-128, -2, -1, 0, 127, 128, 255, *b"\t\r /09:@AFGZ[`afgz{~"],
    "integer": [0, -1, 2**31 - 1, 96, 2**40, 1 - 2**31, -514],
    "error": [0, 2, 34, 41, 84, 133, 134, -5],
}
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
    "memmem": "AT({}({text}, {count}, {text}, {count} >> 1))",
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
        "{}({numeral}, {null_or} &end, {base})"
    ),
    " ".join(_each(f"__isoc23_{family}to{{}}", _INTEGERS) for family in ("str", "wcs")): (
        "{}({numeral}, {null_or} &end, {base})"
    ),
    "abs labs llabs imaxabs ffs ffsl ffsll": "{}({integer})",
    # Characters
    _each("is{}", CLASSES + " ascii"): "!({})({character})",
    _each("isw{}", CLASSES): "!{}({character} ^ {integer} & 256)",
    "toupper tolower _toupper _tolower toascii towupper towlower btowc wctob": "({})({character})",
    "wctype iswctype": "!iswctype({character}, wctype({class}))",
    "mbstowcs wcstombs mbtowc": "{}({null_or} {other}, {text}, {count})",
    "mblen": "{}({text}, {count})",
    "wctomb": "{}({null_or} {other}, {letter})",
    "__ctype_get_mb_cur_max": "{}()",
    "setlocale": "({ char *p = {}({count} * 4, {null_or} {locale}); p ? p[0] + p[1] : 0; })",
    "localeconv": "{}()->decimal_point[0] + {}()->negative_sign[0] + {}()->int_n_sign_posn",
    # Sorting
    "qsort": "{}({keys}, 3 + {count}, 2, by_high_bits), compared",
    "qsort_r": "{}({keys}, {count}, 3, by_sign, &(int){-1}), compared",
    "bsearch": 'AT({}(&(char){"1358"[{count} & 3]}, {sorted}, 6, 1, by_high_bits)) + compared',
    # _FORTIFY_SOURCE
    _each("__{}_chk", "memcpy memmove mempcpy strncpy stpncpy strncat wmemcpy wmemmove wmempcpy")
    + " __wcsncpy_chk __wcpncpy_chk __wcsncat_chk": "AT({}({short}, {short}, {count}, 5))",
    "__memset_chk __wmemset_chk": "AT({}({text}, {letter}, {count}, 5))",
    _each("__{}_chk", "strcpy stpcpy strcat wcscpy wcpcpy wcscat"): "AT({}({short}, {short}, 5))",
    "__strlcpy_chk __strlcat_chk": "{}({text}, {text}, {count}, 5)",
    "__mbstowcs_chk __wcstombs_chk": "{}({null_or} {other}, {text}, {count}, 5)",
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


def quoted(data):
    return '"' + "".join(f"\\{byte:03o}" for byte in data) + '"'


class Scenario:
    """`setup` declares the buffers s0, s1 and so on for the `run`th `call`."""

    def __init__(self, name, runs, seed):
        self.name, self.setup, self.buffers = name, "", []
        self._runs, self._rng = range(runs), random.Random(f"{name} {seed}")
        self._wide = bool(re.match("(__|__isoc23_)?w(c[sp]|mem|ctomb)", name))
        # A single run is not spent on an invalid base.
        bases = [0, 0, 0, 10, 10, 16, 16, 8, 2, 36, 11]
        self._bases = [self._rng.choice(bases + [1, 37, -1] * (run > 0)) for run in self._runs]
        self.call = re.sub(r"{([a-z_]*)}", lambda it: self._draw(it[1]), TEMPLATES[name])
        if "&end" in self.call:
            self.setup += f"{'wchar_t' if self._wide else 'char'} *end = 0;"
            self.call = f"r = ({self.call}), r ^ AT(end) + 0ul << 24"

    def _number(self, values):
        data = b"".join(value.to_bytes(8, "little", signed=True) for value in values)
        return f"((long *){quoted(data)})[run]"

    def _any(self, choices):
        return self._number(self._rng.choice(choices) for _ in self._runs)

    def _buffer(self, texts, wide):
        """A pointer to the second element of a new array."""
        name, width = f"s{len(self.buffers)}", 4 if wide else 1
        count = -(-(1 + max(map(len, texts))) * width // 8) * 8 // width
        rows = ([1, *text, *[1] * count][:count] for text in texts)
        data = b"".join((e % 256**width).to_bytes(width, "little") for row in rows for e in row)
        self.buffers.append(name)
        self.setup += f"{'wchar_t' if wide else 'char'} {name}[{count}];"
        self.setup += f"load({name}, {quoted(data)} + run * sizeof {name}, sizeof {name}, z);"
        return f"({name} + (~z & 1))"

    def _text(self, longest):
        """A string with stale letters behind its end."""
        odd = self._rng.choice([-1, 0x161, 0xE0041]) if self._wide else -1
        text = self._rng.choices([*b"aaabbAB", odd], k=SIZE)
        text[self._rng.randint(0, longest)] = 0
        return text

    def _numeral(self, base):
        pick = self._rng.choice
        radix = base if 2 <= base <= 36 else pick([8, 10, 16])
        number, digits = pick([0, 9, 2**31, 2**63 - 1, 2**63, 2**64 - 1, 2**64, 35**3, 255]), ""
        while number:
            number, digit = divmod(number, radix)
            digits = (
                pick([str.upper, str])((string.digits + string.ascii_lowercase)[digit]) + digits
            )
        prefix = pick([{8: "0", 16: "0x", 2: "0b"}.get(radix, "")] * 5 + ["0", "0X", "00x", ""])
        before = pick(["", "", "-", "-", " \t", "\v+", "- ", "+-"])
        return f"{before}{prefix}{digits}{pick(['', 'z', '8', '/'])}\0".encode()

    def _draw(self, what):
        rng, wide = self._rng, self._wide
        texts = {
            "text": lambda run: self._text(SIZE - 2),
            "short": lambda run: self._text(2),
            "line": lambda run: b"x" * 20,
            "keys": lambda run: rng.choices(b"01234567", k=15),
            "sorted": lambda run: b"022468",
            "class": lambda run: f"{rng.choice([*CLASSES.split(), 'none'])}\0".encode(),
            "locale": lambda run: rng.choice([b"C\0", b"POSIX\0"]),
            "decimal": lambda run: self._numeral(10),
            "numeral": lambda run: self._numeral(self._bases[run]),
        }
        match what:
            case "":
                return self.name
            case _ if what in texts:
                return self._buffer([texts[what](run) for run in self._runs], wide)
            case "other":
                return self._buffer([self._text(1) for _ in self._runs], not wide)
            case "null_or":
                return f"!{self._any([0, 1, 1, 1])} ? NULL :"
            case "base":
                return f"({self._number(self._bases)} ^ z)"
        return f"({self._any(_NUMBERS[what])} ^ z)"
