/* Random changes to one part of the input. Those that have found new branches are made more often. */
#include "executor.h"

enum { LONGEST_PIECE = 4096, CHOICES = 256 };

static u8 piece[LONGEST_PIECE];
static u32 present_part;

int mn_replace(struct text *text, u32 at, u32 removed, const u8 *bytes, u32 added) {
    u32 kept = text->size - removed, most = longest(text - mn->input);
    if (added > removed)
        added = lesser(added, most > text->size ? most - kept : removed);
    if (added != removed)
        memmove(text->bytes + at + added, text->bytes + at + removed, kept - at);
    if (added)
        memcpy(text->bytes + at, bytes, added);
    text->size = kept + added;
    return added || removed;
}

/* From 1 to `most`, and mostly short. */
static u32 span(u32 most) { return 1 + below(lesser(most, 2u << below(one_in(8) ? 10 : 5))); }

static u8 some_byte(const struct text *text) {
    const struct operands *it = one_in(3) ? mn_some_operands() : NULL;
    if (it && it->width && it->numbers[1] < 256)
        return it->numbers[1];
    if (text->size && one_in(4))
        return text->bytes[below(text->size)];
    return one_in(3) ? ' ' + below(95) : below(256);
}

static u64 edge_case(u32 width) {
    u64 power = 1ul << (one_in(2) ? below(8 * width) : 8 * below(width) + 7 * below(2));
    return one_in(4) ? below(36) - 3ul : (one_in(8) ? -power : power) + below(3) - 1;
}

/* Each of these makes a piece, and returns its size. */

static u32 one_byte(const struct text *text) { return *piece = some_byte(text), 1; }

static u32 noise(const struct text *text) {
    u32 size = span(64), is_wild = one_in(2);
    for (u32 at = 0; at < size; at++)
        piece[at] = is_wild ? below(256) : some_byte(text);
    return size;
}

static u32 run_of_a_byte(const struct text *text) {
    u32 size = 1 + span(1024);
    return memset(piece, one_in(4) ? -below(2) : some_byte(text), size), size;
}

static u32 cut_from(const u8 *bytes, u32 size, u32 wanted) {
    wanted = lesser(lesser(wanted, size), LONGEST_PIECE);
    return memcpy(piece, bytes + below(size - wanted + 1), wanted), wanted;
}

static u32 own_piece(const struct text *text) { return cut_from(text->bytes, text->size, span(text->size)); }

static u32 foreign_piece(const struct text *text) {
    const struct entry *other = mn_any();
    u32 size = other ? other->sizes[present_part] : 0;
    return size ? cut_from(mn_field(other, present_part), size, one_in(3) ? size : 1 + below(size)) : 0;
}

static u32 token(const struct text *text) {
    const u8 *item = mn_file + N_TOKENS + (N_LONGEST_TOKEN + 1) * below(mn_words[N_TOKEN_COUNT]);
    return memcpy(piece, item + 1, *item), *item;
}

static u32 operand(const struct text *text) {
    const struct operands *it = mn_some_operands();
    u32 side = it && (it->is_constant || one_in(2));
    if (it && !it->width)
        return memcpy(piece, it->texts[side], LONGEST_OPERAND), it->sizes[side];
    return it ? mn_spell(it->numbers[side], it->numbers[side] < 256 ? 1 : it->width, below(2), piece) : 0;
}

static u32 binary_number(const struct text *text) {
    u32 width = 1 << below(4);
    return mn_spell(one_in(4) ? below(text->size + 8) : edge_case(width), width, below(2), piece);
}

static u32 written_number(const struct text *text) {
    u32 width = 1 << below(4);
    return mn_spell(edge_case(width), 8, one_in(4) ? HEXADECIMAL : DECIMAL, piece);
}

static u32 (*const makers[])(const struct text *) = {
    one_byte, noise, run_of_a_byte, own_piece, foreign_piece, token, operand, binary_number, written_number,
};
enum placing { INSERTED, OVERWRITING, REPLACING, APPENDED, PLACINGS };

static int place(struct text *text, u32 size, enum placing placing) {
    u32 at = placing == APPENDED ? text->size : below(text->size + (placing == INSERTED));
    u32 rest = text->size - at;
    u32 removed = placing == OVERWRITING ? size : placing == REPLACING ? span(rest) : 0;
    return size && mn_replace(text, at, lesser(removed, rest), piece, size);
}

/* Each of these changes a text that is not empty. */

static int flip_bit(struct text *text) { return text->bytes[below(text->size)] ^= 1 << below(8), 1; }

static int add(struct text *text) {
    u32 width = lesser(1 << below(3), text->size), at = below(text->size - width + 1), form = below(2);
    u64 number = 0, step = span(32);
    for (u32 i = 0; i < width; i++)
        number = number << 8 | text->bytes[at + (form == BIG ? i : width - 1 - i)];
    return mn_spell(one_in(2) ? number + step : number - step, width, form, text->bytes + at);
}

static int erase(struct text *text) {
    u32 size = span(text->size);
    return mn_replace(text, below(text->size - size + 1), size, NULL, 0);
}

static int cut_short(struct text *text) { return text->size -= span(text->size), 1; }

static int exchange(struct text *text) {
    u32 size = span(text->size), at = below(text->size - size + 1);
    memcpy(piece, text->bytes + at, size), mn_replace(text, at, size, NULL, 0);
    return mn_replace(text, below(text->size + 1), 0, piece, size);
}

/* Nesting and long lists, up to the size of the next buffer. */
static int repeat(struct text *text) {
    u32 size = span(lesser(text->size, 64)), at = below(text->size - size + 1);
    u32 whole = lesser(size * (1 + below(2u << below(one_in(4) ? 11 : 5))), LONGEST_PIECE);
    for (u32 i = 0; i < whole; i++)
        piece[i] = i < size ? text->bytes[at + i] : piece[i - size];
    return mn_replace(text, at, 0, piece, whole);
}

static int cross(struct text *text) {
    const struct entry *other = mn_any();
    u32 size = other ? other->sizes[present_part] : 0, at = below(text->size + 1);
    u32 from = at < size && one_in(2) ? at : below(size);
    return size && mn_replace(text, at, text->size - at, mn_field(other, present_part) + from, size - from);
}

static int (*const changes[])(struct text *) = {
    flip_bit, add, erase, cut_short, exchange, repeat, cross, mn_swap_operand,
};

enum { PLACED = sizeof makers / sizeof *makers * PLACINGS };
enum { MUTATIONS = PLACED + sizeof changes / sizeof *changes };

/* Choosing */

static struct {
    u8 choices[CHOICES];
    u64 credits;
    double work[MUTATIONS], finds[MUTATIONS];
} *known;

/* What each is worth before it has been tried. */
static double prior(u32 mutation) {
    return mutation == OVERWRITING ? 8 : mutation == INSERTED ? 4 : mutation >= PLACED ? 2.5 : 1;
}

/* A quarter of the choices go by the prior, and the rest by the finds for each unit of work. */
static void weigh(void) {
    double rates[MUTATIONS], all_rates = 0, all_priors = 0, work = 1, finds = 1, sum = 0;
    for (u32 i = 0; i < MUTATIONS; i++)
        work += known->work[i], finds += known->finds[i];
    for (u32 i = 0; i < MUTATIONS; i++) {
        rates[i] = prior(i) * (known->finds[i] + 2) / (known->work[i] + 2 * work / finds);
        all_rates += rates[i], all_priors += prior(i);
    }
    for (u32 i = 0, filled = 0; i < MUTATIONS; i++) {
        sum += rates[i] / all_rates * 0.75 + prior(i) / all_priors * 0.25;
        while (filled < CHOICES && filled < sum * CHOICES)
            known->choices[filled++] = i;
    }
}

void mn_start_mutations(void) { known = mn_share(sizeof *known), weigh(); }

void mn_credit(u32 mutation, u64 work, int was_useful) {
    known->work[mutation] += work, known->finds[mutation] += was_useful;
    if (++known->credits % 4096 == 0)
        weigh();
}

u32 mn_mutate(u32 part) {
    struct text *text = &mn->input[present_part = part];
    for (u32 left = 8;;) {
        u32 mutation = known->choices[below(CHOICES)];
        int is_made = mutation < PLACED ? place(text, makers[mutation / PLACINGS](text), mutation % PLACINGS)
                                        : text->size && changes[mutation - PLACED](text);
        if (is_made || !left--)
            return mutation;
    }
}
