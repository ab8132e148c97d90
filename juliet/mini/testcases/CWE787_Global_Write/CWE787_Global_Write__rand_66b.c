#include "support.h"

static char board[9];

void mark_square(const int move[2]) {
    board[move[0] * 3 + move[1]] = 'X'; /* bug: out-of-bounds-write */
}
