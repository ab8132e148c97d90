/* string.h and wchar.h. A scan looks only inside its object, and then checks all that it has read
   at once, so that a long string costs little more than it does in glibc. */
#include "wrappers.h"

enum { WIDE = 4 };
#define NO_LIMIT (-1ul)
#define SHARED static inline __attribute__((always_inline)) /* so that `width` is a constant */

SHARED u64 least(u64 a, u64 b) { return a < b ? a : b; }
SHARED u64 in_bytes(u64 count, int width) { return count > NO_LIMIT / width ? NO_LIMIT : count * width; }
SHARED u32 at(ptr text, u64 i, int width) { return width == 1 ? (u8)text[i] : M_AT(u32, text + WIDE * i); }
SHARED u32 cut(u32 element, int width) { return width == 1 ? (u8)element : element; }
SHARED u32 lower(u32 element, int folds) { return folds && element - 'A' < 26 ? element | 32 : element; }

SHARED void put(ptr text, u64 i, u32 element, int width) {
    if (width == 1)
        text[i] = element;
    else
        M_AT(u32, text + WIDE * i) = element;
}

/* How many of the first `most` elements a scan may look at. */
SHARED u64 reach(ptr text, u64 most, int width) {
    return most ? least(m_room(m_readable(text, width)) / width, most) : 0;
}

/* The checks of a scan that stopped at `index`, which may be its `limit`. An element that is not
   initialised comes before the one that is outside. */
SHARED u64 scanned(ptr text, u64 index, u64 limit, u64 most, int width) {
    m_examined(text, least(index + 1, limit) * width);
    if (index == limit && limit < most)
        m_readable(text, (limit + 1) * width);
    return index;
}

/* The index of the first element `e` for which `goes_on` is false, or else `most`. */
#define SCAN(text, most, goes_on)                                     \
    ({                                                                \
        u64 limit = reach(text, most, width), i = 0;                  \
        for (u32 e; i < limit && (e = at(text, i, width), goes_on);)  \
            i++;                                                      \
        scanned(text, i, limit, most, width);                         \
    })

u32 m_element(ptr text, u64 index, int width) {
    m_readable(text, (index + 1) * width), m_examined(text + index * width, width);
    return at(text, index, width);
}

u64 m_length_of(ptr text, u64 most, int width) {
    if (width != 1)
        return SCAN(text, most, e);
    u64 limit = reach(text, most, 1);
    return scanned(text, limit ? strnlen(text, limit) : 0, limit, most, 1);
}

u64 m_length(ptr text, u64 most) { return m_length_of(text, most, 1); }

/* Copying */

SHARED ptr set(ptr target, u32 element, u64 count, int width) {
    m_writable(target, in_bytes(count, width));
    if (width == 1)
        return memset(target, element, count);
    for (u64 i = 0; i < count; i++)
        put(target, i, element, width);
    return target;
}

/* Compilers assign a struct to itself by memcpy, so every library allows that one overlap. */
SHARED ptr copy_memory(ptr target, ptr source, u64 size) {
    m_move(target, source, size);
    if (target != source)
        m_check_apart(target, size, source, size);
    return target;
}

SHARED ptr copy(ptr target, ptr text, int width) {
    u64 size = (m_length_of(text, NO_LIMIT, width) + 1) * width;
    m_check_apart(m_move(target, text, size), size, text, size);
    return target;
}

SHARED ptr copy_padded(ptr target, ptr text, u64 count, int width) {
    u64 size = m_length_of(text, count, width) * width, whole = in_bytes(count, width);
    m_check_apart(m_writable(target, whole), whole, text, least(size + width, whole));
    memcpy(target, text, size);
    memset(target + size, 0, whole - size);
    return target;
}

SHARED ptr append(ptr target, ptr text, u64 most, int width) {
    ptr end = target + m_length_of(target, NO_LIMIT, width) * width;
    u64 length = m_length_of(text, most, width);
    m_writable(end, (length + 1) * width);
    m_check_apart(target, end - target + (length + 1) * width, text, least(length + 1, most) * width);
    memcpy(end, text, length * width);
    put(end, length, 0, width);
    return target;
}

SHARED void convert(ptr target, ptr source, u64 count, int width) {
    m_examined(source, in_bytes(count, width)), m_writable(target, count * (WIDE / width));
    for (u64 i = 0; i < count; i++)
        put(target, i, at(source, i, width), WIDE / width);
}

/* Comparing. As in glibc: the difference of two bytes, but only the sign for wide characters. */

SHARED u64 agreeing(ptr left, ptr right, u64 most, int is_string, int folds, int width) {
    u64 limit = reach(left, most, width), i = 0;
    limit = least(limit, reach(right, most, width));
    for (; i < limit; i++) {
        u32 a = lower(at(left, i, width), folds);
        if (a != lower(at(right, i, width), folds) || (is_string && !a))
            break;
    }
    m_examined(right, least(i + 1, limit) * width);
    scanned(left, i, limit, most, width);
    return scanned(right, i, limit, most, width);
}

/* How much of an operand native runs are told. */
static u64 shown(ptr text, u64 most, int is_string) {
    most = least(least(most, m_room(text)), 64);
    return is_string ? strnlen(text, most) : most;
}

SHARED int compare(ptr left, ptr right, u64 most, int is_string, int folds, int width) {
    u64 i = agreeing(left, right, most, is_string, folds, width);
    if (i == most)
        return 0;
    u32 a = lower(at(left, i, width), folds), b = lower(at(right, i, width), folds);
    if (m_compares && width == 1 && a != b)
        mn_compared_texts(m_user_frame()->site, left, shown(left, most, is_string),
                          right, shown(right, most, is_string));
    return width == 1 || folds ? (int)(a - b) : ((int)a > (int)b) - ((int)a < (int)b);
}

SHARED int compare_memory(ptr left, ptr right, u64 count, int width) {
    m_readable(left, in_bytes(count, width)), m_readable(right, in_bytes(count, width));
    return compare(left, right, count, 0, 0, width);
}

/* Searching */

SHARED ptr find_in_memory(ptr text, u32 wanted, u64 count, int width) {
    u64 index = SCAN(text, count, e != cut(wanted, width));
    return index < count ? text + index * width : NULL;
}

SHARED ptr find(ptr text, u32 wanted, int or_end, int width) {
    u64 index = SCAN(text, NO_LIMIT, e && e != cut(wanted, width));
    return or_end || at(text, index, width) == cut(wanted, width) ? text + index * width : NULL;
}

SHARED ptr last(ptr text, u32 wanted, u64 count, int width) {
    while (count--)
        if (at(text, count, width) == cut(wanted, width))
            return text + count * width;
    return NULL;
}

SHARED u64 span(ptr text, ptr letters, int among, int width) {
    u64 count = m_length_of(letters, NO_LIMIT, width);
    return SCAN(text, NO_LIMIT, e && !last(letters, e, count, width) != among);
}

SHARED ptr find_any(ptr text, ptr letters, int width) {
    ptr stop = text + span(text, letters, 0, width) * width;
    return at(stop, 0, width) ? stop : NULL;
}

SHARED int ends_with(ptr text, u64 size, ptr needle, u64 length, int folds, int width) {
    if (length > size)
        return 0;
    while (length && lower(at(text, --size, width), folds) == lower(at(needle, length - 1, width), folds))
        length--;
    return !length;
}

/* Reads up to the end of the first match. */
SHARED ptr search(ptr text, u64 most, int is_string, ptr needle, u64 length, int folds, int width) {
    if (!length)
        return text;
    int found = 0;
    u64 index = SCAN(text, most, (e || !is_string) && !(found = ends_with(text, i + 1, needle, length, folds, width)));
    return found ? text + (index + 1 - length) * width : NULL;
}

SHARED ptr find_string(ptr text, ptr needle, int folds, int width) {
    return search(text, NO_LIMIT, 1, needle, m_length_of(needle, NO_LIMIT, width), folds, width);
}

/* The index of the last element that `find_string` reads. */
SHARED u64 searched(ptr text, ptr needle, int folds, int width) {
    u64 length = m_length_of(needle, NO_LIMIT, width);
    return length ? SCAN(text, NO_LIMIT, e && !ends_with(text, i + 1, needle, length, folds, width)) : 0;
}

ptr m_lib_strcasestr(ptr text, ptr needle) { return find_string(text, needle, 1, 1); }
ptr m_lib_memrchr(ptr text, u32 wanted, u64 size) { return last(m_examined(text, size), wanted, size, 1); }

u64 m_lib___merger_length_before(ptr text, u32 wanted, u64 size) {
    enum { width = 1 };
    return SCAN(text, size, e != (u8)wanted);
}

ptr m_lib_memmem(ptr text, u64 size, ptr needle, u64 length) {
    m_readable(text, size);
    return search(text, size, 0, m_examined(needle, length), length, 0, 1);
}

#define BOTH(type, narrow, wide, parameters, result)                  \
    type m_lib_##narrow parameters { enum { width = 1 }; return result; } \
    type m_lib_##wide parameters { enum { width = WIDE }; return result; }

BOTH(ptr, memcpy, wmemcpy, (ptr a, ptr b, u64 n), copy_memory(a, b, in_bytes(n, width)))
BOTH(ptr, memmove, wmemmove, (ptr a, ptr b, u64 n), m_move(a, b, in_bytes(n, width)))
BOTH(ptr, memset, wmemset, (ptr a, u32 c, u64 n), set(a, c, n, width))
BOTH(ptr, strcpy, wcscpy, (ptr a, ptr b), copy(a, b, width))
BOTH(ptr, strncpy, wcsncpy, (ptr a, ptr b, u64 n), copy_padded(a, b, n, width))
BOTH(ptr, strcat, wcscat, (ptr a, ptr b), append(a, b, NO_LIMIT, width))
BOTH(ptr, strncat, wcsncat, (ptr a, ptr b, u64 n), append(a, b, n, width))
BOTH(int, memcmp, wmemcmp, (ptr a, ptr b, u64 n), compare_memory(a, b, n, width))
BOTH(int, strcmp, wcscmp, (ptr a, ptr b), compare(a, b, NO_LIMIT, 1, 0, width))
BOTH(int, strncmp, wcsncmp, (ptr a, ptr b, u64 n), compare(a, b, n, 1, 0, width))
BOTH(int, strcasecmp, wcscasecmp, (ptr a, ptr b), compare(a, b, NO_LIMIT, 1, 1, width))
BOTH(int, strncasecmp, wcsncasecmp, (ptr a, ptr b, u64 n), compare(a, b, n, 1, 1, width))
BOTH(u64, strlen, wcslen, (ptr a), m_length_of(a, NO_LIMIT, width))
BOTH(u64, strnlen, wcsnlen, (ptr a, u64 n), m_length_of(a, n, width))
BOTH(ptr, memchr, wmemchr, (ptr a, u32 c, u64 n), find_in_memory(a, c, n, width))
BOTH(ptr, strchr, wcschr, (ptr a, u32 c), find(a, c, 0, width))
BOTH(ptr, strchrnul, wcschrnul, (ptr a, u32 c), find(a, c, 1, width))
BOTH(ptr, strrchr, wcsrchr, (ptr a, u32 c), last(a, c, m_length_of(a, NO_LIMIT, width) + 1, width))
BOTH(u64, strspn, wcsspn, (ptr a, ptr b), span(a, b, 1, width))
BOTH(u64, strcspn, wcscspn, (ptr a, ptr b), span(a, b, 0, width))
BOTH(ptr, strpbrk, wcspbrk, (ptr a, ptr b), find_any(a, b, width))
BOTH(ptr, strstr, wcsstr, (ptr a, ptr b), find_string(a, b, 0, width))
BOTH(u64, __merger_ascii_length, __merger_wide_ascii_length, (ptr a, u64 n), SCAN(a, n, e - 1 < 127))
BOTH(ptr, __merger_skip, __merger_wide_skip, (ptr a, ptr b, int among), a + span(a, b, among, width) * width)
BOTH(u64, __merger_agreeing, __merger_wide_agreeing, (ptr a, ptr b, u64 n, u64 folds), agreeing(a, b, n, 1, folds, width))
BOTH(u64, __merger_searched, __merger_wide_searched, (ptr a, ptr b, u64 folds), searched(a, b, folds, width))
BOTH(void, __merger_widen, __merger_narrow, (ptr a, ptr b, u64 n), convert(a, b, n, width))
