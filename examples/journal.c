/* Prints the first two letters of a journal, and stops early at a comment. */
#include <stdio.h>

static void show(FILE *journal)
{
    int letter = fgetc(journal);
    if (letter == '#')
        fclose(journal);
    else
        putchar(letter);
}

int main(void)
{
    FILE *journal = fopen("journal.txt", "r");
    if (!journal)
        return 1;
    show(journal);
    int second = fgetc(journal);
    if (second == EOF)
        return 0;
    putchar(second);
    fclose(journal);
    return 0;
}
