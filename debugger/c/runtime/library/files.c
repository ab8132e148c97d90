/* The primitives from which the library's files and streams are made. */
#include "wrappers.h"

/* The library has only a few such names. */
long m_lib___merger_count(ptr call) {
    M_STATE static struct counter { ptr call; long count; } counters[16];
    struct counter *counter = counters;
    while (counter->call && strcmp(counter->call, call))
        counter++;
    return counter->call = call, ++counter->count;
}

long m_lib___merger_amount(ptr question, long number, u64 most) {
    if (m_native) {
        u64 value = most ? m_tape_outcome() % (most < 255 ? most + 1 : 256) : 0;
        return m_tape_came_out(question, number, value), value;
    }
    u64 value = numbered_answer(m_named(), question, number);
    return value <= most ? value : 0;
}

static int drawn_error(u64 errors) {
    u8 byte = errors ? m_tape_outcome() : 0;
    for (int passed = byte ? byte % __builtin_popcountl(errors) : 0; passed--;)
        errors &= errors - 1;
    return !byte ? 0 : errors == 1ul << 63 ? EDQUOT : __builtin_ctzl(errors);
}

int m_lib___merger_error(ptr question, long number, u64 errors) {
    if (m_native) {
        int error = drawn_error(errors);
        return m_tape_came_out(question, number, error), error;
    }
    u64 error = numbered_answer(m_named(), question, number), bit = error == EDQUOT ? 63 : error;
    return bit < 64 && errors >> bit & 1 ? error : 0;
}

int m_lib___merger_known_name(ptr name) { return m_length(name, -1), known_name(m_named(), name); }

/* By way of "..", two names may be one file, and the model would go on as if they were two. The
   search sees to that itself. */
int m_lib___merger_same_name(ptr one, ptr other) {
    int is_same = (m_length(one, -1), m_length(other, -1), same_name(one, other));
    if (m_native && !is_same && !strcmp(basename(one), basename(other)))
        if (strstr(one, "..") || strstr(other, ".."))
            m_give_up(M_UNMODELLED);
    return is_same;
}

void m_lib___merger_check_set(ptr bytes, u64 count) {
    if (count)
        m_examined(m_readable(bytes, count), count);
}

u64 m_lib___merger_set_prefix(ptr bytes, u64 most) { return m_initialised(bytes, most); }

int m_lib___merger_is_alive(ptr block) {
    struct m_object *object = m_locate(block).object;
    return !object || object->status == M_ALIVE;
}
