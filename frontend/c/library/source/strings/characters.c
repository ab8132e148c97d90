/* ctype.h and wctype.h in the C locale. The functions index the table that the macros do. */
#include "library.h"

/* functions: isupper islower isalpha isdigit isxdigit isspace isprint isgraph isblank iscntrl
     ispunct isalnum isascii toascii toupper tolower _tolower _toupper iswupper iswlower iswalpha
     iswdigit iswxdigit iswspace iswprint iswgraph iswblank iswcntrl iswpunct iswalnum towlower
     towupper wctype iswctype
   exact: classifies as the C locale does */

const unsigned short **__ctype_b_loc(void);
const int **__ctype_tolower_loc(void);
const int **__ctype_toupper_loc(void);

enum {
    UPPER = 0x100, LOWER = 0x200, ALPHA = 0x400, DIGIT = 0x800, XDIGIT = 0x1000, SPACE = 0x2000,
    PRINT = 0x4000, GRAPH = 0x8000, BLANK = 1, CNTRL = 2, PUNCT = 4, ALNUM = 8,
};

#define CLASSES(c) (*__ctype_b_loc())[c]
#define WIDE_CLASSES(c) CLASSES(__merger_choose(c < 128, c, 128))
#define DEFINE(CLASS, narrow, wide)                  \
    int narrow(int c) { return CLASSES(c) & CLASS; } \
    int wide(unsigned c) { return WIDE_CLASSES(c) & CLASS; }

DEFINE(UPPER, isupper, iswupper)
DEFINE(LOWER, islower, iswlower)
DEFINE(ALPHA, isalpha, iswalpha)
DEFINE(XDIGIT, isxdigit, iswxdigit)
DEFINE(SPACE, isspace, iswspace)
DEFINE(PRINT, isprint, iswprint)
DEFINE(GRAPH, isgraph, iswgraph)
DEFINE(BLANK, isblank, iswblank)
DEFINE(CNTRL, iscntrl, iswcntrl)
DEFINE(PUNCT, ispunct, iswpunct)
DEFINE(ALNUM, isalnum, iswalnum)
int isdigit(int c) { return c - 48u < 10; } /* gcc compiles the call to this */
int isascii(int c) { return (c & ~127) == 0; }
int toascii(int c) { return c & 127; }
int _tolower(int c) { return (*__ctype_tolower_loc())[c]; }
int _toupper(int c) { return (*__ctype_toupper_loc())[c]; }

int iswdigit(unsigned c) { return WIDE_CLASSES(c) & DIGIT; }
unsigned towlower(unsigned c) { return __merger_choose(c - 'A' < 26, c | 32, c); }
unsigned towupper(unsigned c) { return __merger_choose(c - 'a' < 26, c & ~32u, c); }

#define NAMED(text, class) __merger_choose(strcmp(name, text), 0, class)

unsigned long wctype(const char *name) {
    return NAMED("upper", UPPER) | NAMED("lower", LOWER) | NAMED("alpha", ALPHA) |
           NAMED("digit", DIGIT) | NAMED("xdigit", XDIGIT) | NAMED("space", SPACE) |
           NAMED("print", PRINT) | NAMED("graph", GRAPH) | NAMED("blank", BLANK) |
           NAMED("cntrl", CNTRL) | NAMED("punct", PUNCT) | NAMED("alnum", ALNUM);
}

int iswctype(unsigned c, unsigned long class) { return (WIDE_CLASSES(c) & class) != 0; }
