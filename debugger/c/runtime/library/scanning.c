/* The scanf family. glibc carries out one conversion at a time, into memory of the runtime's own,
   so that only what it really stores needs room. */
#include "wrappers.h"

static int was_out_of_range; /* a number in the latest call */
static struct { ptr start; u64 size; } scanned; /* the string that it reads, if any */

static ptr room_for(ptr target, u64 size) {
    return m_check_apart(m_writable(target, size), size, scanned.start, scanned.size), target;
}

static int is_ascii(ptr text, u64 length) {
    while (length && (s8)text[length - 1] > 0)
        length--;
    return !length;
}

static void store_text(ptr target, ptr text, u64 length, int width) {
    room_for(target, length * width);
    for (u64 i = 0; i < length; i++)
        width == 1 ? (void)(target[i] = text[i]) : (void)(M_AT(u32, target + 4 * i) = (u8)text[i]);
}

/* No conversion takes more than `longest` bytes. With `wide`, they stand for wide characters. */
static int convert(FILE *stream, u64 longest, int wide, ptr format, va_list rest) {
    ptr piece = malloc(strlen(format) + 8), got = malloc(longest + 17), literal = format;
    int done = 0, result = 0;
    long used = 0;
    for (struct m_conversion c;; literal = format) {
        int more, start = -1, end = -1;
        while ((more = m_conversion(&format, 1, &c)) && c.letter == '%') {}
        ptr at = mempcpy(piece, literal, more ? (u64)(c.start - literal) : strlen(literal));
        at = stpcpy(at, more && !strchr("cC[n", c.letter) ? " %n" : "%n");
        int converts = more && c.letter != 'n', is_text = more && strchr("cCsS[", c.letter);
        if (converts && is_text) {
            ptr letter = c.size + strspn(c.size, "hlLqjzZt");
            at = mempcpy(at, c.start, c.size - c.start);
            *at++ = c.letter == '[' ? '[' : c.letter | 32;
            at = mempcpy(at, letter + 1, c.end - letter - 1);
        } else if (converts) {
            at = mempcpy(at, c.start, c.end - c.start);
        }
        strcpy(at, "%n");
        memset(got, 0, 16);
        errno = 0;
        result = fscanf(stream, piece, &start, converts && c.takes ? (void *)got : &end, &end);
        was_out_of_range |= errno == ERANGE;
        if (end < 0 || !more)
            break;
        used += end;
        if (is_text && (wide || c.is_wide) && !(c.takes && is_ascii(got, end - start)))
            m_note(M_UNMODELLED, M_CALL_SITE);
        if (!c.takes)
            continue;
        ptr target = va_arg(rest, ptr);
        u64 size = c.bytes;
        if (strchr(REALS, c.letter))
            size = c.is_long_double ? 16 : size == 8 ? 8 : 4;
        if (is_text)
            store_text(target, got, end - start + !strchr("cC", c.letter), c.is_wide ? 4 : 1);
        else
            memcpy(room_for(target, size), converts ? got : (ptr)&used, size);
        done += converts;
    }
    free(piece), free(got);
    return result == EOF && !done ? EOF : done;
}

static int scan(FILE *stream, u64 longest, int width, u64 given, ptr format, va_list listed) {
    ptr narrowed = m_narrowed(format, width);
    was_out_of_range = 0;
    if (width > 1 && !is_ascii(narrowed, strlen(narrowed)))
        m_note(M_UNCHECKED_FORMAT, M_CALL_SITE);
    va_list rest;
    va_copy(rest, listed);
    int result = m_check_format(narrowed, 1, given) && longest != -1ul
                     ? convert(stream, longest, width > 1, narrowed, rest)
                     : vfscanf(stream, narrowed, rest);
    va_end(rest), free(narrowed);
    return result;
}

static int scan_stream(FILE *stream, u64 given, ptr format, va_list rest) {
    return scan(stream, m_stream(stream) == stdin ? 2 * M_LONGEST_STDIN : -1ul, 1, given, format, rest);
}

static int scan_string(ptr text, int width, u64 given, ptr format, va_list rest) {
    ptr narrowed = m_narrowed(text, width);
    FILE *memory = fmemopen(narrowed, strlen(narrowed), "r");
    scanned.start = text, scanned.size = (strlen(narrowed) + 1) * width;
    int result = scan(memory, strlen(narrowed), width, given, format, rest);
    scanned.size = 0;
    fclose(memory), free(narrowed);
    return result;
}

int m_lib_scanf(ptr format, ...) { FORWARD(scan_stream(stdin, m_formatted, format, rest)); }
int m_lib_fscanf(FILE *stream, ptr format, ...) { FORWARD(scan_stream(stream, m_formatted, format, rest)); }
int m_lib_sscanf(ptr text, ptr format, ...) { FORWARD(scan_string(text, 1, m_formatted, format, rest)); }
int m_lib_swscanf(ptr text, ptr format, ...) { FORWARD(scan_string(text, 4, m_formatted, format, rest)); }

/* The library's C has counted the arguments of these. */

static int with_error(ptr error, int result) {
    if (was_out_of_range)
        M_AT(int, m_writable(error, sizeof(int))) = ERANGE;
    return result;
}

int m_lib___merger_scan_stream(FILE *stream, ptr error, va_list rest, ptr format, ...) {
    return with_error(error, scan_stream(stream, -1, format, rest));
}

int m_lib___merger_scan_string(ptr text, int width, ptr error, va_list rest, ptr format, ...) {
    return with_error(error, scan_string(text, width, -1, format, rest));
}

int m_lib___merger_scan_memory(ptr text, u64 length, ptr used, ptr met_end, ptr error, va_list rest,
                               ptr format, ...) {
    FILE *memory = fmemopen(length ? m_examined(text, length) : "", length, "r");
    int result = scan(memory, length, 1, -1, format, rest);
    M_AT(int, m_writable(met_end, 4)) = !!feof(memory);
    M_AT(u64, m_writable(used, 8)) = ftell(memory);
    fclose(memory);
    return with_error(error, result);
}
