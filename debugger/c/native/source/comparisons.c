/* Records what a run compares, at the sites whose flags are set. */
#ifdef __x86_64__
#pragma GCC target("general-regs-only") /* the sanitized program saves no others for these calls */
#endif
#include "executor.h"

enum { MOST_AT_A_SITE = 12 };

struct site *mn_sites;

/* Past the most, each takes the place of the one before, since a loop often ends at its last. */
static struct operands *place_for(u32 number, u32 outcome, u64 hash) {
    struct site *site = &mn_sites[number];
    site->outcomes |= outcome;
    if (site->run != mn_words[N_RUNS])
        site->run = mn_words[N_RUNS], site->last = site->count = site->matches = 0;
    site->matches += outcome == EQUAL;
    mn->more_work += 8;
    if (outcome == EQUAL || site->last == hash)
        return NULL;
    site->last = hash;
    if (site->count < MOST_AT_A_SITE) {
        if (mn->compared.count == MOST_OPERANDS)
            return NULL;
        site->count++, site->slot = mn->compared.count++;
    }
    return &mn->compared.items[site->slot];
}

void mn_compared(u32 site, u32 width, int is_constant, u64 left, u64 right) {
    u64 mask = -1ul >> (64 - 8 * width);
    left &= mask, right &= mask;
    u32 outcome = left < right ? BELOW : left > right ? ABOVE : EQUAL;
    struct operands *it = place_for(site, outcome, mn_mix(left + 1) + right);
    if (it) {
        it->site = site, it->width = width, it->is_constant = is_constant;
        it->numbers[0] = left, it->numbers[1] = right;
    }
}

/* `place` tells one call from another. */
void mn_compared_texts(u64 place, const void *left, u64 left_size, const void *right, u64 right_size) {
    u32 site = SITE_COUNT - PAGE + mn_mix(place) % PAGE;
    if (!mn || !mn->is_running || !__start_merger_sites[site])
        return;
    struct operands made = {.site = site};
    const u8 *texts[] = {left, right};
    u64 sizes[] = {left_size, right_size}, hash = 0;
    for (u32 side = 0; side < 2; side++)
        for (u32 at = 0; at < lesser(sizes[side], LONGEST_OPERAND); at++)
            hash = mn_mix(hash + 1 + (made.texts[side][made.sizes[side]++] = texts[side][at]));
    struct operands *it = place_for(site, BELOW, hash);
    if (it)
        *it = made;
}

#ifdef __x86_64__
/* What assembly.py leaves here before it makes the call below. */
struct { u64 left, right; u32 flag, kind; } __merger_operands;

__attribute__((no_caller_saved_registers)) void __merger_compared(void) {
    u32 site = __merger_operands.flag - (u64)__start_merger_sites, kind = __merger_operands.kind;
    mn_compared(site, kind / 2, kind % 2, __merger_operands.left, __merger_operands.right);
}
#endif
