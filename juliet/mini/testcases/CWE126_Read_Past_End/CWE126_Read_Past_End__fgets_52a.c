/* The value is handed down through three files. */
#include "support.h"

void open_book(int page);

#ifndef OMITBAD
void bad(void) {
    int page = read_number();
    if (page >= 0 && page <= 8)
        open_book(page);
}
#endif

#ifndef OMITGOOD
void good(void) {
    int page = read_number();
    if (page >= 0 && page < 8)
        open_book(page);
}
#endif
