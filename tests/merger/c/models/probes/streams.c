#include "probe.h"

#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/resource.h>
#include <wchar.h>

char *gets(char *line);

#define BREAK(descriptor, name, flags) STAGE(dup2(open(name, flags, 0600), descriptor);)

static char text[8], *line;
static wchar_t wide[8];
static size_t size;

#ifdef REAL
/* stdin has `first` to give, and then would block. Returns where to write more. */
static int begin_stdin(const char *first) {
    int ends[2];
    pipe2(ends, O_NONBLOCK), dup2(ends[0], 0), write(ends[1], first, strlen(first));
    return ends[1];
}
#endif

/* Exact */

#define LISTED(name, type, ...)                      \
    static int name(const type *format, ...) {       \
        va_list rest;                                \
        va_start(rest, format);                      \
        return __VA_ARGS__;                          \
    }
LISTED(scan, char, size ? vscanf(format, rest) + vfscanf(stdin, format, rest) : vsscanf("1e999", format, rest))
LISTED(scan_wide, wchar_t, vswscanf(L"1e-999", format, rest))
LISTED(print, char, vprintf(format, rest) + vfprintf(stderr, format, rest) + vdprintf(2, format, rest))
LISTED(print_wide, wchar_t, vwprintf(format, rest) + vfwprintf(stdout, format, rest))
LISTED(fill, char, vsprintf(text, format, rest) + vsnprintf(text, 2, format, rest) + vasprintf(&line, format, rest))
LISTED(fill_wide, wchar_t, vswprintf(wide, 2, format, rest))

PROBE(getchar, "meets the end of bytes") {
    SHOW(getchar()), SHOW(ungetc('a', stdin)), SHOW(!feof(stdin)), SHOW(getc(stdin)), SHOW(fgetc(stdin));
    SHOW(!fgets(text, 8, stdin)), SHOW(!gets(text)), SHOW(fread(text, 1, 2, stdin));
    SHOW(getline(&line, &size, stdin)), SHOW(getdelim(&line, &size, ',', stdin)), SHOW(size);
    return SHOW(!ferror(stdin)), clearerr(stdin), SHOW(feof(stdin));
}

PROBE(getchar, "meets the end of wide characters") {
    return SHOW(getwchar()), SHOW(getwc(stdin)), SHOW(fgetwc(stdin)), SHOW(!fgetws(wide, 8, stdin));
}

PROBE(scanf, "sets ERANGE for a number that is out of range") {
    int number;
    SHOW_CALL(sscanf("9223372036854775808", "%d", &number)), SHOW(number);
    SHOW_CALL(swscanf(L"9223372036854775807", L"%d", &number));
    SHOW_CALL(scan("%*f")), SHOW_CALL(scan_wide(L"%*lf"));
    return SHOW_CALL(scanf("%d", &number)), SHOW_CALL(fscanf(stdin, "%d", &number));
}

PROBE(printf, "counts bytes") {
    SHOW(printf("ab")), SHOW(fprintf(stderr, "%d", 10)), SHOW(dprintf(2, "a")), SHOW(print("abc"));
    SHOW(puts("a")), SHOW(fputs("a", stdout)), SHOW(fwrite("abcd", 2, 2, stdout));
    return SHOW(putchar(300)), SHOW(putc(-1, stderr)), SHOW(fputc('a', stderr)), SHOW(fflush(NULL));
}

PROBE(printf, "counts wide characters") {
    int count = wprintf(L"ab") + print_wide(L"c") + fputws(L"d", stdout) + putwchar(L'e');
    return fwprintf(stdout, L"%d %d", count, putwc(L'f', stderr) + fputwc(L'g', stderr));
}

PROBE(printf, "complains") {
    SHOW(1), perror("a"), warn("%d", 1), warnx(NULL);
    size ? err(1, "a") : errx(0, "b");
}

PROBE(sprintf, "cuts a text that does not fit") {
    SHOW(sprintf(text, "%d", 123)), SHOW(snprintf(text, 2, "%d", 456)), puts(text);
    SHOW(swprintf(wide, 2, L"ab")), SHOW(asprintf(&line, "%5d", 1));
    return SHOW(fill("abc")), SHOW(fill_wide(L"a")), puts(text);
}

/* Input */

PROBE(read, "fails") {
    BREAK(0, ".", O_RDONLY)
    return read(0, text, 2) < 0 && errno == EISDIR;
}

PROBE(read, "gives part of what will come") {
    STAGE(int more = begin_stdin("a");)
    int is_short = read(0, text, 2) == 1;
    STAGE(write(more, "b", 1);)
    return is_short && read(0, text, 2) > 0;
}

PROBE(read, "gives more after the end") {
    STAGE(int out = creat("a", 0600); dup2(open("a", O_RDONLY), 0);)
    int has_ended = read(0, text, 2) == 0;
    STAGE(write(out, "b", 1);)
    return has_ended && read(0, text, 2) > 0;
}

PROBE(fgets, "fails on stdin after some text") {
    STAGE(begin_stdin("a\n");)
    return fgets(text, 8, stdin) && !fgets(text, 8, stdin) && ferror(stdin) && !feof(stdin);
}

PROBE(fgetwc, "meets a foreign byte") {
    STAGE(begin_stdin("\x80");)
    return getwchar() == WEOF && errno == EILSEQ;
}

PROBE(getline, "finds no room for a line") {
    UNSTAGED("getline(3)");
    return getline(&line, &size, stdin) < 0 && errno == ENOMEM;
}

PROBE(getchar, "stops with neither an error nor the end") {
    return getchar() == EOF && !feof(stdin) == !ferror(stdin);
}

/* Output */

PROBE(write, "finds the disk full") {
    BREAK(1, "/dev/full", O_WRONLY)
    return write(1, "ab", 2) < 0 && errno == ENOSPC;
}

PROBE(write, "takes only a part") {
    BREAK(1, "a", O_WRONLY | O_CREAT)
    STAGE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1, 1});)
    return write(1, "ab", 2) == 1;
}

PROBE(write, "takes none of the bytes and succeeds") { return write(1, "ab", 2) == 0; }

PROBE(printf, "fails on stdout") {
    BREAK(1, "/dev/full", O_WRONLY)
    STAGE(setlinebuf(stdout);)
    return printf("%d\n", 1) < 0 && errno == ENOSPC;
}

PROBE(printf, "sets the error flag") {
    BREAK(1, "/dev/full", O_WRONLY)
    return putchar('a'), fflush(stdout), ferror(stdout);
}

PROBE(setvbuf, "leaves output in a buffer that is gone at exit") {
    {
        char buffer[BUFSIZ];
        setbuf(stdout, buffer), putchar('a');
    }
    exit(0);
}
