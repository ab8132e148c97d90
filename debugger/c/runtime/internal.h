/* Shared by the runtime's own files. The upper-case M_ numbers come from protocol.py. */
#define _GNU_SOURCE
#include "runtime.h"
#include "quick.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A pointer as the engine sees it. Without an object, the offset is the address. */
struct m_place { struct m_object *object; u64 offset; int on_heap; };

#define M_CALL_SITE (m_top->site >> 1)

u64 m_key(u64 site);
u64 m_announce(void);
void m_begin(u32 tag, u32 code);
int m_event(u32 code);
void m_put(u64 word);
void m_put_bytes(const void *bytes, u64 size);
void m_put_contents(ptr bytes, u64 size); /* and their masks */
void m_put_pointer(ptr pointer);
void m_put_key(void);
void m_put_object(ptr pointer, u32 site);
void m_commit(void);
struct m_place m_locate(ptr pointer);
ptr m_allocate(u64 size, int fresh); /* a fresh block is uninitialised; NULL if it is too large */
struct m_frame *m_user_frame(void); /* the innermost that is not hidden, or else the innermost */
void m_each_object(int on_heap, void (*visit)(struct m_object *)); /* that is alive */
void m_find_leaks(void);
void m_list_objects(void);
extern int m_joins;
void m_read_masks(ptr masks, ptr source, u64 size);
u64 m_initialised(ptr pointer, u64 size); /* how many of these bytes are, before one that is not */
void m_check_freeable(ptr pointer);
u64 m_source(void); /* the next of the driver's values */
u64 m_values_given(void);
void m_note(u32 note, u32 site);
extern const char *m_stdin_path; /* NULL without a driver */

__attribute__((noreturn)) void m_exit(int status);

/* Native runs: see native/source/lowered.c and tape.c. */
extern int m_native, m_compares;
extern u64 m_steps;
__attribute__((noreturn)) void m_serve(int channel, int file), m_end_run(void), m_abandon_run(void);
void m_heard(const u64 *record, u64 words);
void m_mark_objects(void), m_reset_windows(void);
u64 m_reset_objects(void); /* returns how many bytes it wrote */
u64 m_tape_source(u32 size), m_tape_answer(u64 usual);
u8 m_tape_outcome(void);
void m_tape_answered(const char *source, u64 value);
void m_tape_came_out(const char *question, long number, u64 value);
void m_tape_bytes(ptr to, u64 count, const char *name);
const u8 *m_tape_blob(int kind, const char *name, u64 *size); /* `size` begins as the most */
void mn_compared(u32 site, u32 width, int is_constant, u64 left, u64 right);
void mn_compared_texts(u64 place, const void *left, u64 left_size, const void *right, u64 right_size);

/* The regions of the arena, which quick.h describes. Memory is given back a chunk at a time. */
enum { CHUNK_BITS = 21 }; /* a huge page */

/* `alive` counts the objects in each chunk. */
extern struct m_region { u64 used, mapped; u32 *alive; } m_regions[REGIONS];

static inline int slot_bits(u64 region) { return region % CLASSES + SMALLEST_BITS; }

static inline int chunk_bits(u64 region) {
    return slot_bits(region) + 6 > CHUNK_BITS ? slot_bits(region) + 6 : CHUNK_BITS;
}

void *m_reserve(u64 address, u64 size);
