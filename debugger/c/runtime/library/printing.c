/* The printf family. Each checks what its format reads, then lets glibc print. */
#include "wrappers.h"

/* Returns whether a character that is not ASCII would have to change its width. Nothing that the
   call reads may lie in the bytes that it has `written` to `target`. */
static int check(ptr format, int width, u64 given, va_list listed, ptr target, u64 written) {
    ptr narrowed = m_narrowed(format, width), at = narrowed;
    m_check_format(narrowed, 0, given);
    m_check_apart(target, written, format, (strlen(narrowed) + 1) * width);
    va_list rest;
    va_copy(rest, listed);
    int foreign = 0;
    for (struct m_conversion c; m_conversion(&at, 0, &c) && c.letter;) {
        int each = c.is_wide ? 4 : 1;
        if (c.star_width)
            (void)va_arg(rest, int);
        if (c.star_precision)
            c.precision = va_arg(rest, int);
        if (strchr("sS", c.letter)) {
            ptr text = va_arg(rest, ptr);
            u64 length = m_length_of(text, c.precision < 0 ? -1ul : (u64)c.precision, each);
            m_check_apart(target, written, text, (length + (length < (u64)c.precision)) * each);
            for (u64 i = 0; each != width && i < length; i++)
                foreign |= m_element(text, i, each) > 127;
        } else if (strchr("cC", c.letter)) {
            u32 letter = va_arg(rest, u32);
            foreign |= each != width && (c.is_wide ? letter : (u8)letter) > 127;
        } else if (c.letter == 'n') {
            m_writable(va_arg(rest, ptr), c.bytes), m_note(M_UNCHECKED_FORMAT, M_CALL_SITE);
        } else if (strchr(REALS, c.letter)) {
            c.is_long_double ? (void)va_arg(rest, long double) : (void)va_arg(rest, double);
        } else if (!strchr("%m", c.letter)) {
            (void)va_arg(rest, long);
        }
    }
    va_end(rest), free(narrowed);
    return foreign;
}

static int emit(FILE *stream, int width, ptr format, va_list listed) {
    va_list rest;
    va_copy(rest, listed);
    int count = width == 1 ? vfprintf(stream, format, rest) : vfwprintf(stream, (wchar_t *)format, rest);
    va_end(rest);
    return count;
}

static int print(FILE *stream, int width, u64 given, ptr format, va_list listed) {
    m_stream(stream), check(format, width, given, listed, NULL, 0);
    return emit(stream, width, format, listed);
}

/* Only what is really written needs room. The text is made elsewhere, since `size` may be a lie. */
static int fill(ptr target, u64 size, int width, u64 given, ptr format, va_list listed) {
    if (check(format, width, given, listed, NULL, 0))
        m_note(M_UNMODELLED, M_CALL_SITE);
    ptr text = NULL;
    size_t length = 0;
    FILE *memory = width == 1 ? open_memstream(&text, &length) : open_wmemstream((wchar_t **)&text, &length);
    int count = emit(memory, width, format, listed);
    fclose(memory);
    u64 kept = length < size ? length : size - !!size;
    int ends = width == 1 ? size > 0 : length < size || size == 1;
    m_writable(target, (kept + ends) * width);
    check(format, width, given, listed, target, (kept + ends) * width);
    memcpy(target, text, kept * width);
    memset(target + kept * width, 0, ends * width);
    free(text);
    return width == 1 || length < size ? count : -1;
}

/* The last arguments of each are the wrapper's named parameters. */
#define PRINTS(name, stream, width, ...) \
    int m_lib_##name(__VA_ARGS__, ...) { FORWARD(print(stream, width, m_formatted, format, rest)); }
#define FILLS(name, size, width, ...) \
    int m_lib_##name(__VA_ARGS__, ...) { FORWARD(fill(target, size, width, m_formatted, format, rest)); }

PRINTS(printf, stdout, 1, ptr format)
PRINTS(wprintf, stdout, 4, ptr format)
PRINTS(fprintf, stream, 1, FILE *stream, ptr format)
PRINTS(fwprintf, stream, 4, FILE *stream, ptr format)
PRINTS(__printf_chk, stdout, 1, int flag, ptr format)
PRINTS(__wprintf_chk, stdout, 4, int flag, ptr format)
PRINTS(__fprintf_chk, stream, 1, FILE *stream, int flag, ptr format)
PRINTS(__fwprintf_chk, stream, 4, FILE *stream, int flag, ptr format)
FILLS(sprintf, -1, 1, ptr target, ptr format)
FILLS(snprintf, size, 1, ptr target, u64 size, ptr format)
FILLS(swprintf, size, 4, ptr target, u64 size, ptr format)
FILLS(__sprintf_chk, -1, 1, ptr target, int flag, u64 room, ptr format)
FILLS(__snprintf_chk, size, 1, ptr target, u64 size, int flag, u64 room, ptr format)
FILLS(__swprintf_chk, size, 4, ptr target, u64 size, int flag, u64 room, ptr format)

/* The library's C has counted the arguments of these. */

int m_lib___merger_print(FILE *stream, int width, va_list rest, ptr format, ...) {
    return print(stream, width, -1, format, rest);
}

int m_lib___merger_format(ptr target, u64 size, int width, va_list rest, ptr format, ...) {
    return fill(target, size, width, -1, format, rest);
}
