/* The primitives from which the library's sources of input are made. */
#include "wrappers.h"

#include <arpa/inet.h>
#include <fcntl.h>

/* A source of so many bytes. */
static u64 sized(u32 size) { return m_native ? m_tape_source(size) : m_source(); }

u64 m_source_1(void) { return sized(1); }
u64 m_source_2(void) { return sized(2); }
u64 m_source_4(void) { return sized(4); }
u64 m_source_8(void) { return sized(8); }

long m_lib_time(ptr out) {
    long now = m_native ? (u32)sized(8) : m_source();
    if (out)
        memcpy(m_writable(out, sizeof now), &now, sizeof now);
    return now;
}

/* A witness has no way to spell the payload of a NaN. */
static double plain(double real) { return real == real ? real : __builtin_copysign(__builtin_nan(""), real); }

double m_source_double(void) { return plain((union { u64 bits; double real; }){sized(8)}.real); }

float m_source_float(void) {
    return m_native ? plain((union { u32 bits; float real; }){sized(4)}.real) : m_source_double();
}

const struct named *m_named(void) {
    static const struct named *first;
    if (!first && m_stdin_path) {
        char path[256];
        snprintf(path, sizeof path, "%s.named", m_stdin_path);
        int file = open(path, O_RDONLY);
        first = mmap(NULL, lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE, file, 0);
        close(file);
    }
    return first ? first : (const void *)"";
}

static long answer_of(ptr source, long usual) {
    if (m_native)
        return m_tape_answer(usual);
    return is_from(m_named(), m_values_given(), source) ? (long)m_source() : usual;
}

static u64 answered(ptr source, u64 value) {
    if (m_native)
        m_tape_answered(source, value);
    return value;
}

long m_lib___merger_draw(ptr source, long least, long most) {
    long value = answer_of(source, 0);
    return answered(source, value < least ? least : value > most ? most : value);
}

u64 m_lib___merger_answer(ptr source, u64 least, u64 most, u64 usual) {
    u64 value = answer_of(source, usual);
    return answered(source, least <= value && value <= most ? value : usual);
}

int m_lib___merger_one_of(ptr source, u64 low_bits, u64 high_bits, int usual) {
    u64 value = answer_of(source, usual);
    int is_member = value < 128 && (value < 64 ? low_bits : high_bits) >> value % 64 & 1;
    return answered(source, is_member ? value : usual);
}

/* To a native run, every value is. */
int m_lib___merger_is_fixed(ptr source, u64 value) {
    return answered(source, answer_of(source, 0) || m_native);
}

long m_lib___merger_nth_random(unsigned seed, u64 index) {
    static struct random_data generator;
    static int32_t table[32], value;
    static u64 seeded = -1, taken;
    if (seeded != seed || taken > index)
        initstate_r(seeded = seed, (char *)table, sizeof table, &generator), taken = 0;
    for (; taken <= index; taken++)
        random_r(&generator, &value);
    return value;
}

/* Takes the `given` bytes that come next among the values, and stores `count` bytes. */
static void deliver(ptr to, u64 count, u64 given) {
    memset(m_writable(to, count), 0, count);
    for (u64 at = 0; at < given && at < M_LARGEST_OBJECT; at += 8) {
        u64 word = m_source();
        if (at < count)
            memcpy(to + at, &word, count - at < 8 ? count - at : 8);
    }
}

void m_lib___merger_input_bytes(ptr to, u64 count, ptr name) {
    m_length(name, -1);
    m_native ? m_tape_bytes(m_writable(to, count), count, name) : deliver(to, count, m_source());
}

long m_lib___merger_receive(ptr to, u64 most) {
    if (m_native) {
        const u8 *bytes = m_tape_blob('b', "recv", &most);
        return memcpy(m_writable(to, most), bytes, most), most;
    }
    long given = m_source();
    if (given < 0)
        return -1;
    u64 count = (u64)given < most ? (u64)given : most;
    return deliver(to, count, given), count;
}

long m_lib___merger_named_input(ptr to, u64 most, int kind, ptr name) {
    m_length(name, -1);
    const struct named *item = find_named(m_named(), kind, name);
    memset(m_writable(to, most), 0, most);
    if (m_native) {
        const u8 *bytes = m_tape_blob(kind, name, &most);
        return bytes ? memcpy(to, bytes, most), (long)most : -1;
    }
    if (!item)
        return kind == 'f' ? 0 : -1;
    u64 length = item->length < most ? item->length : most;
    return memcpy(to, bytes_of(item), length), length;
}

u64 m_lib___merger_line_length(ptr text, u64 most) {
    ptr end = memchr(text, '\n', most);
    return end ? (u64)(end - text) + 1 : most;
}

u64 m_lib___merger_ascii_prefix(ptr bytes, u64 most) {
    u64 count = 0;
    while (count < most && (u8)bytes[count] < 128)
        count++;
    return count;
}

long m_lib___merger_parse_address(ptr text, int family, int part) {
    long parts[3] = {0};
    m_length(text, -1);
    parts[0] = family ? inet_pton(family, text, parts + 1) : inet_aton(text, (void *)(parts + 1));
    return parts[part];
}

void m_lib___merger_beyond(void) { m_give_up(M_UNMODELLED); }
void m_lib___merger_gap(void) {}
void m_lib___merger_expect_signal(void) {}
u64 m_lib___merger_each_value(u64 value) { return value; }
void m_lib___merger_check_read(ptr bytes, u64 count) { m_readable(bytes, count); }
