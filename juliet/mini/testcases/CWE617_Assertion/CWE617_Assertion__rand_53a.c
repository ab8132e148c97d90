/* The value is handed down through four files. */
#include "support.h"

void pack(int weight);

#ifndef OMITBAD
void bad(void) {
    int weight = rand();
    if (weight <= 27)
        pack(weight);
}
#endif

#ifndef OMITGOOD
void good(void) {
    int weight = rand();
    if (weight <= 26)
        pack(weight);
}
#endif
