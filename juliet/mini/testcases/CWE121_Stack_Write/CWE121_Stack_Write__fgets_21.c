/* A flag of this file, set by the caller, steers a function that both halves use. */
#include "support.h"

static int trusted;

static void book(int room) {
    int rooms[9] = {0};
    if (room >= 0 && (trusted || room < 9))
        rooms[room] = 1; /* bug: out-of-bounds-write */
    show_number(rooms[0]);
}

#ifndef OMITBAD
void bad(void) {
    trusted = 1;
    book(read_number());
}
#endif

#ifndef OMITGOOD
void good(void) {
    trusted = 0;
    book(read_number());
}
#endif
