/* The library functions that touch the program's memory: each checks, then does the real thing.
   Reads are checked before writes, here as in the engine's summaries. */
#include "internal.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdarg.h>

static ptr readable(ptr pointer, u64 size) {
    return size ? m_read(pointer, size, M_CALL_SITE) : pointer;
}

static ptr writable(ptr pointer, u64 size) {
    return size ? m_write(pointer, size, M_CALL_SITE) : pointer;
}

static u8 byte_at(ptr text, u64 index) { return readable(text, index + 1)[index]; }

static u64 length_of(ptr text, u64 most) {
    if (!most)
        return 0;
    struct m_place place = m_locate(readable(text, 1));
    u64 room = place.object ? place.object->size - place.offset : most;
    u64 length = strnlen(text, room < most ? room : most);
    readable(text, length < most ? length + 1 : most);
    return length;
}

/* Memory */

ptr m_lib_malloc(u64 size) { return m_allocate(size); }
ptr m_lib_alloca(u64 size) { return m_local(size, 16, M_CALL_SITE); }

ptr m_lib_calloc(u64 count, u64 size) {
    u64 total;
    ptr block = m_allocate(__builtin_mul_overflow(count, size, &total) ? -1ul : total);
    return m_unwritten ? memset(block, 0, total) : block;
}

void m_lib_free(ptr block) {
    if (block)
        m_check_freeable(block), m_locate(block).object ? m_release(block) : free(block);
}

ptr m_lib_realloc(ptr block, u64 size) {
    if (!block)
        return m_allocate(size);
    m_check_freeable(block);
    struct m_object *old = m_locate(block).object;
    if (!old)
        return realloc(block, size);
    ptr moved = size ? memcpy(m_allocate(size), block, size < old->size ? size : old->size) : NULL;
    m_release(block);
    return moved;
}

ptr m_lib_memmove(ptr target, ptr source, u64 size) {
    readable(source, size);
    return memmove(writable(target, size), source, size);
}

ptr m_lib_memcpy(ptr target, ptr source, u64 size) { return m_lib_memmove(target, source, size); }
ptr m_lib_memset(ptr target, int byte, u64 size) { return memset(writable(target, size), byte, size); }

/* Strings. Comparisons give the difference of the first unequal bytes, as glibc's do. */

static int compare(ptr left, ptr right, u64 most, int stop_at_zero) {
    for (u64 i = 0; i < most; i++) {
        u8 a = byte_at(left, i), b = byte_at(right, i);
        if (a != b || (stop_at_zero && !a))
            return a - b;
    }
    return 0;
}

int m_lib_memcmp(ptr left, ptr right, u64 size) {
    readable(left, size), readable(right, size);
    return compare(left, right, size, 0);
}

int m_lib_strcmp(ptr left, ptr right) { return compare(left, right, -1, 1); }
int m_lib_strncmp(ptr left, ptr right, u64 most) { return compare(left, right, most, 1); }
u64 m_lib_strlen(ptr text) { return length_of(text, -1); }
ptr m_lib_strcpy(ptr target, ptr text) { return m_lib_memmove(target, text, length_of(text, -1) + 1); }

ptr m_lib_strncpy(ptr target, ptr text, u64 size) {
    u64 length = length_of(text, size);
    memmove(writable(target, size), text, length);
    memset(target + length, 0, size - length);
    return target;
}

ptr m_lib_strcat(ptr target, ptr text) {
    u64 kept = length_of(target, -1), added = length_of(text, -1) + 1;
    memmove(writable(target + kept, added), text, added);
    return target;
}

ptr m_lib_strchr(ptr text, int wanted) {
    for (u64 i = 0;; i++) {
        if (byte_at(text, i) == (u8)wanted)
            return text + i;
        if (!text[i])
            return NULL;
    }
}

u64 m_lib_strcspn(ptr text, ptr stops) {
    u64 length = 0;
    length_of(stops, -1);
    while (!strchr(stops, byte_at(text, length)))
        length++;
    return length;
}

long m_lib_atol(ptr text) {
    u64 i = 0;
    while (isspace(byte_at(text, i)))
        i++;
    i += text[i] == '+' || text[i] == '-';
    while (isdigit(byte_at(text, i)))
        i++;
    return atol(text);
}

long m_lib_atoll(ptr text) { return m_lib_atol(text); }
int m_lib_atoi(ptr text) { return m_lib_atol(text); }

/* Input. Only the bytes that really arrive need room. */

static char arrived[M_LONGEST_STDIN + 1];

ptr m_lib_fgets(ptr line, int size, FILE *stream) {
    if (stream != stdin)
        return fgets(writable(line, size > 0 ? size : 0), size, stream);
    int length = 0, next = 0;
    while (length + 1 < size && length < M_LONGEST_STDIN && next != '\n' && (next = getchar()) != EOF)
        arrived[length++] = next;
    if (size != 1 && !length)
        return NULL;
    arrived[length] = 0;
    return memcpy(writable(line, length + 1), arrived, length + 1);
}

u64 m_lib_fread(ptr items, u64 size, u64 count, FILE *stream) {
    u64 wanted = size * count;
    if (stream != stdin || !wanted)
        return fread(writable(items, wanted), size, count, stream);
    u64 length = fread(arrived, 1, wanted < sizeof arrived ? wanted : sizeof arrived, stdin);
    memcpy(writable(items, length), arrived, length);
    return length == wanted ? count : length / size;
}

long m_lib_time(ptr out) {
    long now = m_source();
    if (out)
        memcpy(writable(out, sizeof now), &now, sizeof now);
    return now;
}

/* Output */

static void check_format(ptr format, va_list rest) {
    length_of(format, -1);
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
            length_of(va_arg(rest, ptr), precision < 0 ? -1ul : (u64)precision);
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
int m_lib_puts(ptr text) { return length_of(text, -1), puts(text); }
int m_lib_fputs(ptr text, FILE *stream) { return length_of(text, -1), fputs(text, stream); }

u64 m_lib_fwrite(ptr items, u64 size, u64 count, FILE *stream) {
    return fwrite(readable(items, size * count), size, count, stream);
}

/* Files may be read, but not changed: their names could come from a solver. */

FILE *m_lib_fopen(ptr name, ptr mode) {
    if (*mode != 'r' || strchr(mode, '+'))
        m_blocked();
    return fopen(name, mode);
}

int m_lib_open(ptr name, int flags, ...) {
    if (flags & (O_ACCMODE | O_CREAT | O_TRUNC))
        m_blocked();
    return open(name, flags);
}

FILE *m_lib_fopen64(ptr name, ptr mode) { return m_lib_fopen(name, mode); }
int m_lib_open64(ptr name, int flags, ...) { return m_lib_open(name, flags); }

/* The rest */

int m_lib_sleep(void) { return 0; }
int m_lib_usleep(void) { return 0; }
void m_lib___assert_fail(void) { m_fault(M_ASSERTION, M_CALL_SITE, NULL, 0, 0); }
void m_lib_abort(void) { m_fault(M_CRASH, M_CALL_SITE, NULL, 6, 0); }

void m_lib___VERIFIER_assume(int holds) {
    if (!holds)
        _exit(0);
}
