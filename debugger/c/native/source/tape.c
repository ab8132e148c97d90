/* Gives a native run its values and its named inputs from the parts of its input, and writes down
   what it drew, from which the driver makes a witness. */
#include "../../runtime/internal.h"
#include "executor.h"

/* A loop that draws for ever is ended this many bytes past the end of its part. A program that ends
   by itself on zeros alone gets as many more as it then took. */
enum { FIRST_SLACK = 2048, SLACK = 64 };

static u32 blobs;
static int has_run_out;

void mn_rewind_tape(void) {
    memset(mn->asked, 0, sizeof mn->asked);
    mn->input[N_DRAWS].size = mn->input[N_FAULT_RECORD].size = blobs = has_run_out = 0;
}

void mn_tape_ended(void) {
    if (!mn->slack && !mn->input[N_VALUE_PART].size)
        mn->slack = SLACK + (has_run_out ? 0 : mn->asked[N_VALUE_PART] + mn->asked[N_OUTCOME_PART]);
}

static void take(u32 part, void *to, u64 count) {
    const struct text *text = &mn->input[part];
    u32 at = mn->asked[part], there = at < text->size ? lesser(count, text->size - at) : 0;
    if (at > text->size + (mn->slack ? mn->slack : FIRST_SLACK) || count > M_LONGEST_STDIN)
        has_run_out = 1, m_end_run();
    memset(mempcpy(to, text->bytes + at, there), 0, count - there);
    mn->asked[part] += count;
}

/* As layout.DRAW reads it. */
static void note(u8 kind, const void *name, u32 name_size, const void *bytes, u32 size, s64 value) {
    struct __attribute__((packed)) { u8 kind; u32 name_size, size; s64 value; } draw = {
        kind, name_size, size, value};
    struct text *draws = &mn->input[N_DRAWS];
    if (draws->size + sizeof draw + name_size + size > LONGEST_TEXT)
        has_run_out = 1, m_end_run();
    u8 *end = mempcpy(draws->bytes + draws->size, &draw, sizeof draw);
    end = mempcpy(mempcpy(end, name, name_size), bytes, size);
    draws->size = end - draws->bytes, mn->more_work += 20;
}

static void note_named(u8 kind, const char *name, const void *bytes, u32 size, s64 value) {
    note(kind, name, strlen(name), bytes, size, value);
}

u64 m_tape_source(u32 size) {
    u64 value = 0;
    u32 site = M_CALL_SITE;
    take(N_VALUE_PART, &value, size);
    return note('s', &site, sizeof site, "", 0, value), value;
}

u64 m_tape_answer(u64 usual) {
    u64 value;
    take(N_VALUE_PART, &value, sizeof value);
    return !value ? usual : value == N_ZERO_ANSWER ? 0 : value;
}

void m_tape_answered(const char *source, u64 value) { note_named('d', source, "", 0, value); }

u8 m_tape_outcome(void) {
    u8 byte;
    return take(N_OUTCOME_PART, &byte, 1), byte;
}

void m_tape_came_out(const char *question, long number, u64 value) {
    if (value)
        note_named('o', question, &number, sizeof number, value);
}

void m_tape_bytes(ptr to, u64 count, const char *name) {
    take(N_VALUE_PART, to, count), note_named('b', name, to, count, count);
}

/* An empty part makes an argument or a variable absent, and a zero ends one. */
const u8 *m_tape_blob(int kind, const char *name, u64 *size) {
    u32 part = N_BLOB_PART + blobs++ % (N_PARTS - N_BLOB_PART);
    const struct text *text = &mn->input[part];
    int is_text = kind == 'a' || kind == 'v';
    mn->asked[part] = 1, *size = lesser(*size, text->size);
    if (is_text && !text->size)
        return note_named(kind, name, "", 0, -1), NULL;
    if (is_text)
        *size = strnlen((const char *)text->bytes, *size);
    return note_named(kind, name, text->bytes, *size, *size), text->bytes;
}
