/* The syntax of formats. merger/c/models/stdio/formats.py agrees with it. */
#include "wrappers.h"

static int among(char letter, const char *letters) { return letter && strchr(letters, letter); }

int m_conversion(ptr *from, int scans, struct m_conversion *found) {
    ptr at = strchr(*from, '%');
    if (!at)
        return 0;
    struct m_conversion c = {.start = at++, .precision = -1};
    int skipped = scans && *at == '*';
    at += scans ? (u64)skipped : strspn(at, "-+ #0'I");
    c.star_width = !scans && *at == '*';
    at += c.star_width ? 1 : strspn(at, DIGITS);
    if (!scans && *at == '.') {
        c.star_precision = *++at == '*';
        c.precision = among(*at, DIGITS) ? atol(at) : 0;
        at += c.star_precision ? 1 : strspn(at, DIGITS);
    }
    c.size = at;
    at += among(*at, "hl") && at[1] == *at ? 2 : among(*at, "hlLqjzZt");
    int length = at - c.size;
    c.bytes = *at == 'p' ? 8 : !length ? 4 : *c.size == 'h' ? 3 - length : 8;
    c.is_wide = among(*at, "CS") || c.bytes == 8;
    c.is_long_double = length && (among(*c.size, "Lq") || (*c.size == 'l' && length == 2));
    if (among(*at, "diouxX" REALS "cCsSpn%") || *at == (scans ? '[' : 'm'))
        c.letter = *at++;
    if (c.letter == '[') {
        at += *at == '^';
        ptr close = *at ? strchr(at + 1, ']') : NULL;
        close ? (void)(at = close + 1) : (void)(c.letter = 0);
    }
    if (c.letter)
        c.takes = c.star_width + c.star_precision + (!skipped && !among(c.letter, "%m"));
    *from = c.end = c.letter ? at : at + strlen(at);
    *found = c;
    return 1;
}

ptr m_narrowed(ptr text, int width) {
    u64 length = m_length_of(text, -1, width);
    ptr copy = malloc(length + 1);
    for (u64 i = 0; i <= length; i++) {
        u32 letter = width == 1 ? (u8)text[i] : M_AT(u32, text + 4 * i);
        copy[i] = width == 1 || letter < 128 ? letter : 128;
    }
    return copy;
}

int m_check_format(ptr narrowed, int scans, u64 given) {
    u64 wanted = 0;
    int known = 1;
    for (struct m_conversion c; m_conversion(&narrowed, scans, &c);)
        wanted += c.takes, known = c.letter;
    if (wanted > given)
        m_fault("format-string", M_CALL_SITE, NULL, wanted, given);
    if (!known)
        m_note(M_UNCHECKED_FORMAT, M_CALL_SITE);
    return known;
}

/* See arguments.h in the library's C. */
u64 m_lib___merger_arguments(ptr format, int width, int scans, ptr area) {
    enum { INT = 1, LONG, POINTER, STAR, LONG_DOUBLE, MOST_LISTED = 12 };
    ptr narrowed = m_narrowed(format, width), at = narrowed;
    m_check_format(narrowed, scans, m_room(area) / 8);
    u64 kinds = 0, count = 0;
    for (struct m_conversion c; m_conversion(&at, scans, &c);)
        for (int i = 0; i < c.takes; i++, count++) {
            u64 kind = c.bytes == 8 && !among(c.letter, "cC") ? LONG : INT;
            if (among(c.letter, REALS))
                kind = c.is_long_double ? LONG_DOUBLE : LONG;
            if (scans || among(c.letter, "sSpn"))
                kind = POINTER;
            if (count < MOST_LISTED)
                kinds |= (i < c.star_width + c.star_precision ? STAR : kind) << 3 * count;
        }
    if (count > MOST_LISTED)
        m_note(M_UNMODELLED, M_CALL_SITE);
    free(narrowed);
    return kinds;
}
