/* Follows the table of tracepoints, which printing/tracepoints.py makes. An entry is a word with its
   kind and the number of its items, a word with its code, and the items. An item is an offset among
   the frame's values, and a size or a form. */
#include "internal.h"

enum { MOST_NATIVE_STEPS = 1 << 22 };

M_STATE u64 m_steps;

static ptr place_of(u32 item) { return m_top->values + (item >> 8); }

static u64 number_at(u32 item) {
    switch ((u8)item) {
    case 1: return M_AT(u8, place_of(item));
    case 2: return M_AT(u16, place_of(item));
    case 4: return M_AT(u32, place_of(item));
    default: return M_AT(u64, place_of(item));
    }
}

static void put_items(const u32 *entry) {
    for (const u32 *item = entry + 2; item < entry + 2 + (*entry >> 8); item++) {
        if ((u8)*item == M_POINTER)
            m_put_pointer(M_AT(ptr, place_of(*item)));
        else if ((u8)*item == M_OBJECT)
            m_put_object(M_AT(ptr, place_of(*item)), entry[1] >> 1);
        else
            m_put_bytes(place_of(*item), (u8)*item);
    }
    m_commit();
}

static int is_taken(u32 condition) {
    return number_at(condition) || ((u8)condition == 16 && M_AT(u64, place_of(condition) + 8));
}

static void compare(const u32 *entry) {
    for (;; entry += 2 + (*entry >> 8)) {
        if ((*entry & 3) == M_COMPARISON && m_watched[entry[1]]) {
            int is_constant = *entry >> 8 == 3;
            u64 right = is_constant ? M_AT(u64, entry + 3) : number_at(entry[3]);
            mn_compared(entry[1], (u8)entry[2], is_constant, number_at(entry[2]), right);
        }
        if (*entry & M_LAST)
            return;
    }
}

int m_trace(u32 first) {
    static int was_recorded; /* the latest event */
    const u32 *entry = (const u32 *)m_tracepoints + first;
    if (m_native) {
        if (++m_steps > MOST_NATIVE_STEPS)
            m_abandon_run();
        return m_compares ? compare(entry), 0 : 0;
    }
    for (;; entry += 2 + (*entry >> 8)) {
        u32 kind = *entry & 3;
        if (kind == M_OUTCOME) {
            if (was_recorded)
                m_begin(M_RESULT, 0), put_items(entry);
        } else if (kind != M_COMPARISON && (m_joins || !(*entry & M_OF_REGION))) {
            if ((was_recorded = m_event(entry[1] + (kind == M_DECISION && is_taken(entry[2]))))) {
                if (*entry & M_KEYED)
                    m_put_key();
                put_items(entry);
            }
        }
        if (*entry & M_LAST)
            return was_recorded;
    }
}

int m_decide(u32 side, int taken) { return m_quick_decide(side, taken); }

void m_unset(u32 site, u32 operand) { m_fault("uninitialized-read", site, NULL, operand, 0); }
