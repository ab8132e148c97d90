/* Inputs at rest: in the inbox, the log and the corpus. layout.py says how they are laid out. */
#include "executor.h"

#include <time.h>

const u8 *mn_field(const struct entry *entry, u32 field) {
    const u8 *at = entry->bytes;
    while (field--)
        at += entry->sizes[field];
    return at;
}

u64 mn_size_of(const struct entry *entry) {
    return (mn_field(entry, N_FIELDS) - (const u8 *)entry + 7) & -8ul;
}

void mn_load(const struct entry *entry, struct text *parts) {
    for (u32 part = 0; part < N_PARTS; part++) {
        parts[part].size = lesser(entry->sizes[part], longest(part));
        memcpy(parts[part].bytes, mn_field(entry, part), parts[part].size);
    }
}

struct entry *mn_written(u8 *place, u32 fields, u32 kind, u64 work) {
    struct entry *entry = (struct entry *)place;
    *entry = (struct entry){.work = work, .kind = kind};
    u8 *at = entry->bytes;
    for (u32 field = 0; field < fields; field++)
        at = mempcpy(at, mn->input[field].bytes, entry->sizes[field] = mn->input[field].size);
    return entry;
}

/* Failures still find room when inputs no longer do. */
const struct entry *mn_logged(u32 kind, u64 work) {
    u64 reserve = sizeof mn->input * (kind > N_KNOWN ? 1 : 8);
    if (N_LOG + mn_words[N_LOGGED] + reserve > N_LOG_END)
        return NULL;
    struct entry *entry = mn_written(mn_file + N_LOG + mn_words[N_LOGGED], N_FIELDS, kind, work);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    entry->time = now.tv_sec * 1000000000ul + now.tv_nsec;
    __atomic_fetch_add(&mn_words[N_LOGGED], mn_size_of(entry), __ATOMIC_RELEASE);
    return entry;
}
