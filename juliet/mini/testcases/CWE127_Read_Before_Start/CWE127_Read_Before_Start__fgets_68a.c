/* Another file gets the value in a global variable. */
#include "support.h"

int days_ago;
void show_history(void);

#ifndef OMITBAD
void bad(void) {
    days_ago = read_number();
    if (days_ago >= 0 && days_ago <= 7)
        show_history();
}
#endif

#ifndef OMITGOOD
void good(void) {
    days_ago = read_number();
    if (days_ago >= 0 && days_ago < 7)
        show_history();
}
#endif
