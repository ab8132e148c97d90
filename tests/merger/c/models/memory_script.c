/* Makes the calls on one stream on memory that stdin spells, and shows all that they do. */
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char memory[] = "12 ab\n-7 c\0de\nf", *text, *line;
static size_t length, room;

static void show(const char *bytes, size_t count) {
    for (size_t at = 0; at < count; at++)
        printf("%02x", bytes[at] & 255);
    putchar(' ');
}

static long call(FILE *stream, int letter, int number) {
    static int last = EOF;
    char got[32] = "";
    long result = 0;
    switch (letter) {
    case 'c': return last = getc(stream);
    case 'u': return ungetc(last, stream);
    case 'U': return ungetc('A' + number, stream);
    case 'r': result = fread(got, 1 + number % 2, number / 2, stream); break;
    case 'g': result = !!fgets(got, number, stream); break;
    case 'l': return result = getline(&line, &room, stream), show(line, result < 0 ? 0 : result), result;
    case 'd': result = fscanf(stream, number % 2 ? "%d" : "%3s", (void *)got); break;
    case 's': return fseek(stream, number, SEEK_SET);
    case 'm': return fseek(stream, number - 10, SEEK_CUR);
    case 'e': return fseek(stream, 3 - number, SEEK_END);
    case 't': return ftell(stream);
    case 'w': return fwrite("wx\0yz 3\n", 1, number % 9, stream);
    case 'p': return fprintf(stream, "%d", number);
    case 'f': return fflush(number % 4 ? stream : NULL);
    case 'z': return clearerr(stream), 0;
    case 'x': return memory[number % 16] = '!';
    }
    return show(got, sizeof got), result;
}

int main(void) {
    char mode[4];
    int size, number;
    scanf("%3s %d", mode, &size);
    FILE *stream = *mode == 'o' ? open_memstream(&text, &length) : fmemopen(memory, size, mode);
    for (char letter; scanf(" %c%d", &letter, &number) == 2; fflush(stdout)) {
        errno = 0;
        long result = call(stream, letter, number);
        printf("%c%d: %ld %d %d %d ", letter, number, result, errno, !!feof(stream), !!ferror(stream));
        show(memory, sizeof memory), show(text, text ? length + 1 : 0), puts("");
    }
    printf("closed: %d ", fclose(stream));
    show(memory, sizeof memory), show(text, text ? length + 1 : 0), puts("");
}
