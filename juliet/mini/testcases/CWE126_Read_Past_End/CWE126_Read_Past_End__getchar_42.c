/* The value is the result of a function of this file. */
#include "support.h"

#ifndef OMITBAD
static int bad_column(void) {
    int key = getchar();
    return key >= 'a' && key <= 'i' ? key - 'a' : 0;
}

void bad(void) {
    char pieces[8] = "RNBQKBNR";
    putchar(pieces[bad_column()]); /* bug: out-of-bounds-read */
}
#endif

#ifndef OMITGOOD
static int good_column(void) {
    int key = getchar();
    return key >= 'a' && key <= 'h' ? key - 'a' : 0;
}

void good(void) {
    char pieces[8] = "RNBQKBNR";
    putchar(pieces[good_column()]);
}
#endif
