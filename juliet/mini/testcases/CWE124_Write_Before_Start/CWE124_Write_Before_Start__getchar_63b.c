#include "support.h"

void rub_out(const int *cursor) {
    char word[7] = "pencil";
    word[*cursor - 1] = ' '; /* bug: out-of-bounds-write */
    puts(word);
}
