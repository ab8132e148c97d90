/* stdin and output. */
#include "internal.h"

#include "text.h"

#include <ctype.h>
#include <stdarg.h>

/* Input. Only the bytes that really arrive need room. */

static char arrived[M_LONGEST_STDIN + 1];

ptr m_lib_fgets(ptr line, int size, FILE *stream) {
    if (stream != stdin)
        return fgets(m_writable(line, size > 0 ? size : 0), size, stream);
    int length = 0, next = 0;
    while (length + 1 < size && length < M_LONGEST_STDIN && next != '\n' && (next = getchar()) != EOF)
        arrived[length++] = next;
    if (size != 1 && !length)
        return NULL;
    arrived[length] = 0;
    return memcpy(m_writable(line, length + 1), arrived, length + 1);
}

u64 m_lib_fread(ptr items, u64 size, u64 count, FILE *stream) {
    u64 wanted = size * count;
    if (stream != stdin || !wanted)
        return fread(m_writable(items, wanted), size, count, stream);
    u64 length = fread(arrived, 1, wanted < sizeof arrived ? wanted : sizeof arrived, stdin);
    memcpy(m_writable(items, length), arrived, length);
    return length == wanted ? count : length / size;
}

/* Output */

static void check_format(ptr format, va_list rest) {
    m_length(format, -1);
    for (ptr at = strchr(format, '%'); at; at = *at ? strchr(at + 1, '%') : NULL) {
        long precision = -1;
        at += 1 + strspn(at + 1, "-+ #0'I");
        if (*at == '*')
            at++, (void)va_arg(rest, int);
        at += strspn(at, "0123456789");
        if (*at == '.' && at[1] == '*')
            at += 2, precision = va_arg(rest, int);
        else if (*at == '.')
            precision = isdigit((u8)*++at) ? strtol(at, &at, 10) : 0;
        ptr size = at;
        at += strspn(at, "hlLqjzZt");
        if (*at == 's' && *size != 'l')
            m_length(va_arg(rest, ptr), precision < 0 ? -1ul : (u64)precision);
        else if (*at && strchr("diouxXcp", *at))
            (void)va_arg(rest, long);
        else if (*at && strchr("eEfFgGaA", *at))
            *size == 'L' ? (void)va_arg(rest, long double) : (void)va_arg(rest, double);
        else if (*at != '%')
            return m_note(M_UNCHECKED_FORMAT, M_CALL_SITE);
    }
}

#define PRINT(stream, format)                                     \
    va_list rest;                                                 \
    va_start(rest, format), check_format(format, rest), va_end(rest); \
    va_start(rest, format);                                       \
    int printed = vfprintf(stream, format, rest);                 \
    va_end(rest);                                                 \
    return printed

int m_lib_printf(ptr format, ...) { PRINT(stdout, format); }
int m_lib_fprintf(FILE *stream, ptr format, ...) { PRINT(stream, format); }
int m_lib_puts(ptr text) { return m_length(text, -1), puts(text); }
int m_lib_fputs(ptr text, FILE *stream) { return m_length(text, -1), fputs(text, stream); }

u64 m_lib_fwrite(ptr items, u64 size, u64 count, FILE *stream) {
    return fwrite(m_readable(items, size * count), size, count, stream);
}
