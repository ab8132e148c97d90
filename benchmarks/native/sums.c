// Sums the rows of a global matrix, and a heap array through a pointer.
#include <stdio.h>
#include <stdlib.h>

static int matrix[200][200];

static long total(const int *items, int count) {
    long sum = 0;
    for (int i = 0; i < count; i++)
        sum += items[i];
    return sum;
}

int main(void) {
    int *line = malloc(1000 * sizeof *line);
    for (int i = 0; i < 1000; i++)
        line[i] = i % 7;
    for (int row = 0; row < 200; row++)
        for (int column = 0; column < 200; column++)
            matrix[row][column] = row ^ column;
    long sum = 0;
    for (int round = 0; round < 2000; round++)
        for (int row = 0; row < 200; row++)
            sum += total(matrix[row], 200) + total(line + row, 100);
    printf("%ld\n", sum);
    free(line);
    return 0;
}
