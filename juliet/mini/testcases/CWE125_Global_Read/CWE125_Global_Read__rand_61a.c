/* The value is the result of a function of another file. */
#include "support.h"

static int points[4] = {11, 4, 3, 2};
int draw_up_to(int highest);

#ifndef OMITBAD
void bad(void) {
    show_number(points[draw_up_to(4)]); /* bug: out-of-bounds-read */
}
#endif

#ifndef OMITGOOD
void good(void) {
    show_number(points[draw_up_to(3)]);
}
#endif
