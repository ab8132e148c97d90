#include <time.h>

#include "support.h"

const int ALWAYS = 1;
const int WEEK = 7;
int switched_on = 1;
int dozen = 12;

int is_ready(void) {
    return 1;
}

int read_number(void) {
    char line[8] = "";
    if (fgets(line, sizeof line, stdin) == NULL)
        return 0;
    return atoi(line);
}

int read_byte(void) {
    unsigned char byte = 0;
    if (fread(&byte, 1, 1, stdin) != 1)
        return 0;
    return byte;
}

int coin_toss(void) {
    return rand() & 1;
}

void show_number(int number) {
    printf("%d\n", number);
}

int *new_cells(int count) {
    int *cells = calloc(count, sizeof *cells);
    assert(cells != NULL);
    return cells;
}

#ifdef INCLUDEMAIN
int main(void) {
    srand((unsigned)time(NULL));
#ifndef OMITGOOD
    good();
#endif
#ifndef OMITBAD
    bad();
#endif
    return 0;
}
#endif
