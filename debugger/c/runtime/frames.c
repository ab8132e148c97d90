/* The shadow call stack, and the keys made from it. */
#include "internal.h"

M_STATE static struct m_frame outermost = {.keyed = 1, .announced = 1, .hidden = 1, .site = M_NO_SITE};
M_STATE struct m_frame *m_top = &outermost;

void m_enter(struct m_frame *frame, u64 *counts, u32 depth_of_loops, int hidden) {
    m_quick_enter(frame, counts, depth_of_loops, hidden);
}

void m_leave(struct m_frame *frame) {
    for (struct m_object *local = frame->locals; local; local = frame->locals)
        m_release((ptr)local);
    m_top = frame->caller;
}

struct m_frame *m_user_frame(void) {
    struct m_frame *frame = m_top;
    while (frame && frame->hidden)
        frame = frame->caller;
    return frame ? frame : m_top;
}

static u64 mix(u64 hash, u64 word) {
    hash = (hash ^ word) + 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9;
    hash = (hash ^ hash >> 27) * 0x94d049bb133111eb;
    return hash ^ hash >> 31;
}

static u64 key_in(const struct m_frame *frame, u64 site) {
    u64 key = mix(frame->key, site);
    for (int loop = 0; loop < frame->depth_of_loops; loop++)
        key = mix(key, frame->counts[loop]);
    return key;
}

/* A loop with an exit that input cannot affect is likely to end by itself. It counts in the upper
   half of its word, and 64 of its rounds weigh as one towards the bound. */
static u64 weight_of(u64 count) { return (u32)count + (count >> 38); }

static u64 reach_in(const struct m_frame *frame) {
    u64 reach = frame->reach;
    for (int loop = 0; loop < frame->depth_of_loops; loop++)
        if (weight_of(frame->counts[loop]) > reach)
            reach = weight_of(frame->counts[loop]);
    return reach;
}

/* Visits the frames that lack a mark, outermost first. The stack may be too deep to recurse over,
   so the links are turned round and then restored. */
static void complete(int announce) {
    struct m_frame *done = m_top, *waiting = NULL;
    while (announce ? !done->announced : !done->keyed) {
        struct m_frame *caller = done->caller;
        done->caller = waiting, waiting = done, done = caller;
    }
    while (waiting) {
        struct m_frame *frame = waiting;
        waiting = frame->caller, frame->caller = done;
        frame->key = mix(key_in(done, done->site), frame->nth);
        frame->reach = frame->nth > reach_in(done) ? frame->nth : reach_in(done);
        frame->keyed = 1;
        if (announce) {
            m_begin(M_FRAME, done->site >> 1);
            m_put(frame->key), m_put(done->key), m_commit();
            frame->announced = 1;
        }
        done = frame;
    }
}

u64 m_key(u64 site) {
    complete(0);
    return key_in(m_top, site);
}

u64 m_announce(void) {
    complete(1);
    return m_top->key;
}

void m_put_key(void) {
    m_put(m_key(M_NO_SITE));
    m_put(reach_in(m_top));
}
