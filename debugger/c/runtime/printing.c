/* The printf family. Each checks what its format reads, then lets glibc print. */
#include "internal.h"

#include "formats.h"
#include "text.h"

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
        } else if (strchr("eEfFgGaA", c.letter)) {
            c.is_long_double ? (void)va_arg(rest, long double) : (void)va_arg(rest, double);
        } else if (!strchr("%m", c.letter)) {
            (void)va_arg(rest, long);
        }
    }
    va_end(rest), free(narrowed);
    return foreign;
}

static int print(FILE *stream, int width, u64 given, ptr format, va_list listed) {
    m_stream(stream), check(format, width, given, listed, NULL, 0);
    va_list rest;
    va_copy(rest, listed);
    int count = width == 1 ? vfprintf(stream, format, rest) : vfwprintf(stream, (wchar_t *)format, rest);
    va_end(rest);
    return count;
}

/* Only what is really written needs room. The text is made elsewhere, since `size` may be a lie. */
static int fill(ptr target, u64 size, int width, u64 given, ptr format, va_list listed) {
    if (check(format, width, given, listed, NULL, 0))
        m_note(M_UNMODELLED, M_CALL_SITE);
    ptr text = NULL;
    size_t length = 0;
    FILE *memory = width == 1 ? open_memstream(&text, &length) : open_wmemstream((wchar_t **)&text, &length);
    va_list rest;
    va_copy(rest, listed);
    int count = width == 1 ? vfprintf(memory, format, rest) : vfwprintf(memory, (wchar_t *)format, rest);
    va_end(rest), fclose(memory);
    u64 kept = length < size ? length : size - !!size;
    int ends = width == 1 ? size > 0 : length < size || size == 1;
    m_writable(target, (kept + ends) * width);
    check(format, width, given, listed, target, (kept + ends) * width);
    memcpy(target, text, kept * width);
    memset(target + kept * width, 0, ends * width);
    free(text);
    return width == 1 || length < size ? count : -1;
}

int m_lib_printf(ptr format, ...) { FORWARD(print(stdout, 1, m_formatted, format, rest)); }
int m_lib_fprintf(FILE *stream, ptr format, ...) { FORWARD(print(stream, 1, m_formatted, format, rest)); }
int m_lib_wprintf(ptr format, ...) { FORWARD(print(stdout, 4, m_formatted, format, rest)); }
int m_lib_fwprintf(FILE *stream, ptr format, ...) { FORWARD(print(stream, 4, m_formatted, format, rest)); }
int m_lib_sprintf(ptr target, ptr format, ...) { FORWARD(fill(target, -1, 1, m_formatted, format, rest)); }
int m_lib_snprintf(ptr target, u64 size, ptr format, ...) { FORWARD(fill(target, size, 1, m_formatted, format, rest)); }
int m_lib_swprintf(ptr target, u64 size, ptr format, ...) { FORWARD(fill(target, size, 4, m_formatted, format, rest)); }

int m_lib___printf_chk(int flag, ptr format, ...) { FORWARD(print(stdout, 1, m_formatted, format, rest)); }
int m_lib___wprintf_chk(int flag, ptr format, ...) { FORWARD(print(stdout, 4, m_formatted, format, rest)); }

int m_lib___fwprintf_chk(FILE *stream, int flag, ptr format, ...) {
    FORWARD(print(stream, 4, m_formatted, format, rest));
}

int m_lib___fprintf_chk(FILE *stream, int flag, ptr format, ...) {
    FORWARD(print(stream, 1, m_formatted, format, rest));
}

int m_lib___sprintf_chk(ptr target, int flag, u64 room, ptr format, ...) {
    FORWARD(fill(target, -1, 1, m_formatted, format, rest));
}

int m_lib___snprintf_chk(ptr target, u64 size, int flag, u64 room, ptr format, ...) {
    FORWARD(fill(target, size, 1, m_formatted, format, rest));
}

int m_lib___swprintf_chk(ptr target, u64 size, int flag, u64 room, ptr format, ...) {
    FORWARD(fill(target, size, 4, m_formatted, format, rest));
}

/* The library's C has counted the arguments of these. */

int m_lib___merger_print(FILE *stream, int width, va_list rest, ptr format, ...) {
    return print(stream, width, -1, format, rest);
}

int m_lib___merger_format(ptr target, u64 size, int width, va_list rest, ptr format, ...) {
    return fill(target, size, width, -1, format, rest);
}
