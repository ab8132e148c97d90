/* ctype.h and wctype.h in the C locale. The functions index the table that the macros do. */
#include "library.h"

const unsigned short **__ctype_b_loc(void);
const int **__ctype_tolower_loc(void);
const int **__ctype_toupper_loc(void);
int strcmp(const char *left, const char *right);

enum {
    UPPER = 0x100, LOWER = 0x200, ALPHA = 0x400, DIGIT = 0x800, XDIGIT = 0x1000, SPACE = 0x2000,
    PRINT = 0x4000, GRAPH = 0x8000, BLANK = 1, CNTRL = 2, PUNCT = 4, ALNUM = 8,
};

#define CLASSES(c) (*__ctype_b_loc())[c]
#define WIDE_CLASSES(c) CLASSES(__merger_choose(c < 128, c, 128))

int isupper(int c) { return CLASSES(c) & UPPER; }
int islower(int c) { return CLASSES(c) & LOWER; }
int isalpha(int c) { return CLASSES(c) & ALPHA; }
int isdigit(int c) { return c - 48u < 10; } /* gcc compiles the call to this */
int isxdigit(int c) { return CLASSES(c) & XDIGIT; }
int isspace(int c) { return CLASSES(c) & SPACE; }
int isprint(int c) { return CLASSES(c) & PRINT; }
int isgraph(int c) { return CLASSES(c) & GRAPH; }
int isblank(int c) { return CLASSES(c) & BLANK; }
int iscntrl(int c) { return CLASSES(c) & CNTRL; }
int ispunct(int c) { return CLASSES(c) & PUNCT; }
int isalnum(int c) { return CLASSES(c) & ALNUM; }
int isascii(int c) { return (c & ~127) == 0; }
int toascii(int c) { return c & 127; }
int _tolower(int c) { return (*__ctype_tolower_loc())[c]; }
int _toupper(int c) { return (*__ctype_toupper_loc())[c]; }

int iswupper(unsigned c) { return WIDE_CLASSES(c) & UPPER; }
int iswlower(unsigned c) { return WIDE_CLASSES(c) & LOWER; }
int iswalpha(unsigned c) { return WIDE_CLASSES(c) & ALPHA; }
int iswdigit(unsigned c) { return WIDE_CLASSES(c) & DIGIT; }
int iswxdigit(unsigned c) { return WIDE_CLASSES(c) & XDIGIT; }
int iswspace(unsigned c) { return WIDE_CLASSES(c) & SPACE; }
int iswprint(unsigned c) { return WIDE_CLASSES(c) & PRINT; }
int iswgraph(unsigned c) { return WIDE_CLASSES(c) & GRAPH; }
int iswblank(unsigned c) { return WIDE_CLASSES(c) & BLANK; }
int iswcntrl(unsigned c) { return WIDE_CLASSES(c) & CNTRL; }
int iswpunct(unsigned c) { return WIDE_CLASSES(c) & PUNCT; }
int iswalnum(unsigned c) { return WIDE_CLASSES(c) & ALNUM; }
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
