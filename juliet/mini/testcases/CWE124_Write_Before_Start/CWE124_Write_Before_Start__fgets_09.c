/* A constant flag of another file picks the code that runs. */
#include "support.h"

#ifndef OMITBAD
void bad(void) {
    int *stack = new_cells(4);
    int depth = read_number();
    if (ALWAYS && depth >= 0 && depth <= 4)
        stack[depth - 1] = 7; /* bug: out-of-bounds-write */
    free(stack);
}
#endif

#ifndef OMITGOOD
void good(void) {
    int *stack = new_cells(4);
    int depth = read_number();
    if (ALWAYS && depth > 0 && depth <= 4)
        stack[depth - 1] = 7;
    free(stack);
}
#endif
