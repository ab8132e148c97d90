#include "support.h"

struct span {
    int start, length;
};

void close_span(struct span span) {
    int *track = new_cells(6);
    track[span.start + span.length] = -1; /* bug: out-of-bounds-write */
    free(track);
}
