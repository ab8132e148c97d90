#include "probe.h"

static char memory[16] = "12 ab\ncd,e", got[8], *text;
static size_t size;

#define SHOW_MEMORY() fwrite(memory, 1, sizeof memory, stdout)

PROBE(fmemopen, "reads bytes, lines and numbers") {
    FILE *stream = fmemopen(memory, 10, "rb");
    SHOW(fscanf(stream, "%zu", &size)), SHOW(size), SHOW(getc(stream)), SHOW(ungetc('x', stream));
    puts(fgets(got, 8, stream)), SHOW(getdelim(&text, &size, ',', stream)), SHOW(feof(stream));
    SHOW(fread(got, 1, 2, stream)), SHOW(!feof(stream)), SHOW(getc(fmemopen(memory, 0, "r")));
    FILE *longer = fmemopen(memset(malloc(20000), 'a', 20000), 20000, "r");
    SHOW(fscanf(longer, "%*9000s")), SHOW(getline(&text, &size, longer)), SHOW(ftell(longer));
    return SHOW_CALL(fputc('a', stream)), SHOW_CALL(fileno(stream)), SHOW(fclose(stream));
}

PROBE(fmemopen, "reads the memory when it fills its buffer") {
    FILE *stream = fmemopen(memory, 10, "r");
    memory[0] = 'x', SHOW(getc(stream)), memory[1] = 'y', SHOW(getc(stream));
    return rewind(stream), puts(fgets(got, 8, stream));
}

PROBE(fmemopen, "moves within the memory") {
    FILE *stream = fmemopen(memory, 10, "r");
    SHOW(fseek(stream, -2, SEEK_END)), SHOW(getc(stream)), SHOW(fseek(stream, -4, SEEK_CUR));
    return SHOW_CALL(fseek(stream, -1, SEEK_SET)), SHOW_CALL(fseek(stream, 11, SEEK_SET)), SHOW(ftell(stream));
}

PROBE(fmemopen, "writes when it is flushed") {
    FILE *stream = fmemopen(memory, 16, "a"), *own = fmemopen(NULL, 4, "w+");
    SHOW(fprintf(stream, "%d", 7)), SHOW_MEMORY(), SHOW(fflush(NULL)), SHOW_MEMORY();
    setbuf(stream, NULL), fputc('8', stream), SHOW_MEMORY();
    return fputs("ab", own), rewind(own), puts(fgets(got, 8, own)), SHOW(fclose(own));
}

PROBE(fmemopen, "runs out of room") {
    FILE *stream = fmemopen(memory, 3, "w");
    SHOW(fwrite("wxyz", 1, 4, stream)), SHOW_CALL(fflush(stream)), SHOW(!ferror(stream));
    return fputc('a', stream), SHOW_CALL(fclose(stream)), SHOW_MEMORY();
}

PROBE(fmemopen, "refuses a wrong mode") { return SHOW_CALL(!fmemopen(memory, 1, "x")); }

PROBE(fmemopen, "finds no room for a stream") {
    UNSTAGED("fmemopen(3)");
    return !fmemopen(memory, 1, "r");
}

PROBE(fmemopen, "has more to read than one buffer holds") {
    return getc(fmemopen(calloc(9000, 1), 9000, "r")) == 0;
}

PROBE(fmemopen, "reads on after a failed seek") {
    FILE *stream = fmemopen(memory, 10, "r");
    fseek(stream, 3, SEEK_CUR), getc(stream), fseek(stream, 11, SEEK_SET);
    return getc(stream) != 'b';
}

PROBE(fmemopen, "is flushed at exit into memory that is gone") {
    {
        char local[4];
        fputc('a', fmemopen(local, 4, "w"));
    }
    exit(0);
}

PROBE(fmemopen, "fails as a file can") {
    FILE *stream = fmemopen(got, 8, "w+");
    return !stream || fputc('a', stream) < 0 || fflush(stream) || ferror(stream) || fclose(stream);
}

PROBE(open_memstream, "hands over its text when it is flushed or closed") {
    FILE *stream = open_memstream(&text, &size);
    fprintf(stream, "%d", 12), SHOW(!text), SHOW(fflush(stream)), puts(text), SHOW(size);
    return fputc('a', stream), SHOW(size), SHOW(fclose(stream)), SHOW(size), puts(text), free(text), 0;
}

PROBE(open_memstream, "moves in its text") {
    FILE *stream = open_memstream(&text, &size);
    fputs("abcd", stream), SHOW_CALL(fseek(stream, -5, SEEK_END)), rewind(stream), fputc('x', stream);
    return fflush(stream), puts(text), SHOW(size), SHOW(ftell(stream)), fclose(stream), puts(text);
}

PROBE(open_memstream, "grows") {
    FILE *stream = open_memstream(&text, &size);
    for (int count = 0; count < 9000; count++)
        fprintf(stream, "%d", count);
    return fclose(stream), SHOW(size), puts(text);
}

PROBE(open_memstream, "finds no room for a text") {
    UNSTAGED("open_memstream(3)");
    return !open_memstream(&text, &size);
}

PROBE(open_memstream, "is read") { return getc(open_memstream(&text, &size)) == EOF; }
