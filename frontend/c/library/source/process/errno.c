/* errno is an object of the program, so it is watched and merged like any other. */
#include "library.h"

static int error;

int *__errno_location(void) { return &error; }
