/* string.h and integers in text: each checks, then does the real thing. */
#include "internal.h"

#include "text.h"

#include <ctype.h>

static u8 byte_at(ptr text, u64 index) { return m_readable(text, index + 1), m_examined(text + index, 1), (u8)text[index]; }

u64 m_length(ptr text, u64 most) {
    if (!most)
        return 0;
    struct m_place place = m_locate(m_readable(text, 1));
    u64 room = place.object ? place.object->size - place.offset : most;
    u64 length = strnlen(text, room < most ? room : most);
    m_examined(text, length < most ? length + 1 : most);
    return length;
}

ptr m_lib_memmove(ptr target, ptr source, u64 size) { return m_move(target, source, size); }

ptr m_lib_memcpy(ptr target, ptr source, u64 size) { return m_lib_memmove(target, source, size); }
ptr m_lib_memset(ptr target, int byte, u64 size) { return memset(m_writable(target, size), byte, size); }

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
    m_readable(left, size), m_readable(right, size);
    return compare(left, right, size, 0);
}

int m_lib_strcmp(ptr left, ptr right) { return compare(left, right, -1, 1); }
int m_lib_strncmp(ptr left, ptr right, u64 most) { return compare(left, right, most, 1); }
u64 m_lib_strlen(ptr text) { return m_length(text, -1); }
ptr m_lib_strcpy(ptr target, ptr text) { return m_lib_memmove(target, text, m_length(text, -1) + 1); }

ptr m_lib_strncpy(ptr target, ptr text, u64 size) {
    u64 length = m_length(text, size);
    memmove(m_writable(target, size), text, length);
    memset(target + length, 0, size - length);
    return target;
}

ptr m_lib_strcat(ptr target, ptr text) {
    u64 kept = m_length(target, -1), added = m_length(text, -1) + 1;
    memmove(m_writable(target + kept, added), text, added);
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
    m_length(stops, -1);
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
