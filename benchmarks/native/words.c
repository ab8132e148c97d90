// Splits a text into words, and counts them in a hash table of structs.
#include <stdio.h>
#include <string.h>

struct entry { char word[16]; int count; };
static struct entry table[256];
static const char text[] = "a search that merges its paths meets each state once and then goes on "
                           "to the next path that a branch on input has left open for the search";

static struct entry *find(const char *word) {
    unsigned hash = 0;
    for (const char *letter = word; *letter; letter++)
        hash = hash * 31 + (unsigned char)*letter;
    struct entry *entry = &table[hash % 256];
    while (entry->count && strcmp(entry->word, word))
        entry = &table[++hash % 256];
    return entry;
}

int main(void) {
    for (int round = 0; round < 300000; round++)
        for (const char *at = text; *at;) {
            char word[16];
            int length = 0;
            while (*at && *at != ' ')
                word[length++] = *at++;
            word[length] = 0;
            at += *at == ' ';
            struct entry *entry = find(word);
            if (!entry->count++)
                strcpy(entry->word, word);
        }
    printf("%d\n", find("search")->count);
    return 0;
}
