/* when: fmemopen open_memstream */
/* Streams on the program's own memory. The program can look at that memory and change it, so it is
   read and written just when glibc would fill or empty the stream's buffer. */
#include "streams.h"

/* functions: fmemopen
   exact: reads bytes, lines and numbers; reads the memory when it fills its buffer; moves within
     the memory; writes when it is flushed; runs out of room; refuses a wrong mode
   on request: finds no room for a stream
   gaps: has more to read than one buffer holds; reads on after a failed seek; is flushed at exit
     into memory that is gone
   impossible: fails as a file can */
/* functions: open_memstream
   exact: hands over its text when it is flushed or closed; moves in its text; grows
   on request: finds no room for a text
   gaps: is read */

enum { MOST_STREAMS = 16, BUFFER_SIZE = 8192, LARGEST = 1 << 24 };

/* What glibc's buffer has for reading: no bytes, only bytes before the position, all the rest of
   the memory, or bytes from the wrong place. */
enum held { EMPTY, SPENT, REST, GARBLED };

/* The stream's file has the bytes that were last fetched, and its size is where the contents end.
   Its position does not count the `pending` bytes, which wait in the stream's output. */
static struct memory {
    int is_open, is_growing, owns_memory;
    int held, starts_at_zero, has_pushed_back;
    size_t capacity, room;
} memories[MOST_STREAMS];

/* The pointers are kept apart for the sake of the analysis of aliases: see `struct file`. */
static char *places[MOST_STREAMS], *outputs[MOST_STREAMS], **texts[MOST_STREAMS];
static size_t *lengths[MOST_STREAMS];
/* Only those of fmemopen. As in glibc, the others are leaks until they are closed. */
static FILE *listed[MOST_STREAMS];

#define OWN(table) table[~stream->descriptor]
#define POSITION stream->opening->position
#define END stream->opening->file->size

int __merger_is_alive(const void *block);

/* Opening */

static FILE *new_stream(int flags, size_t room) {
    int slot = 0;
    while (slot < MOST_STREAMS && memories[slot].is_open)
        slot++;
    if (slot == MOST_STREAMS)
        __merger_beyond("more than 16 streams on memory are open");
    FILE *stream = __real_calloc(1, sizeof *stream);
    stream->descriptor = ~slot, stream->flags = flags;
    stream->opening = __real_calloc(1, sizeof *stream->opening);
    stream->opening->file = __real_calloc(1, sizeof *stream->opening->file);
    memories[slot] = (struct memory){.is_open = 1, .room = room};
    outputs[slot] = CAN_WRITE(flags) ? __real_calloc(room, 1) : NULL;
    return stream;
}

FILE *fmemopen(void *place, size_t size, const char *mode) {
    if (*mode != 'r' && *mode != 'w' && *mode != 'a')
        return FAIL(EINVAL, NULL);
    if (FAILS("fmemopen"))
        return FAIL(ENOMEM, NULL);
    if (size >= LARGEST)
        __merger_beyond("a stream on memory has 16 MiB or more");
    int updates = mode[1 + (mode[1] == 'b')] == '+';
    int flags = updates ? O_RDWR : *mode == 'r' ? O_RDONLY : O_WRONLY;
    FILE *stream = new_stream(flags | (*mode == 'a' ? O_APPEND : 0), MERGER_STDIN_BYTES + 1);
    char *bytes = OWN(places) = place ? place : __real_malloc(size + 1);
    if (!place || (*mode == 'w' && mode[1] == '+'))
        *bytes = 0;
    OWN(memories).owns_memory = !place, OWN(memories).capacity = size;
    if (*mode == 'a')
        POSITION = END = strnlen(bytes, size);
    else if (*mode == 'r')
        END = size;
    struct file *file = stream->opening->file;
    if (CAN_READ(flags))
        file->bytes = __real_calloc(file->room = size + 1, 1);
    return OWN(listed) = stream;
}

/* Its output is the text itself, so nothing is ever pending. */
FILE *open_memstream(char **text, size_t *length) {
    if (FAILS("open_memstream"))
        return FAIL(ENOMEM, NULL);
    FILE *stream = new_stream(O_RDWR, BUFFER_SIZE);
    OWN(memories).is_growing = 1, OWN(texts) = text, OWN(lengths) = length;
    return stream;
}

void __merger_memory_set_buffering(FILE *stream, int mode, int has_own_buffer) {
    if (OWN(memories).is_growing || stream->pending || has_own_buffer)
        __merger_beyond("the buffer of a stream on memory is replaced");
    if (mode == NOT_BUFFERED && !CAN_READ(stream->flags))
        stream->is_eager = 1;
    else if (mode || stream->is_eager)
        __merger_gap("the buffering of a stream on memory is changed");
}

/* Writing */

/* Makes the output longer than `size`. */
static void make_room(FILE *stream, size_t size) {
    if (size >= LARGEST)
        __merger_beyond("a stream on memory has 16 MiB or more");
    while (size >= OWN(memories).room) {
        size_t old = OWN(memories).room;
        char *larger = __real_calloc(OWN(memories).room = 2 * old + 100, 1);
        memcpy(larger, OWN(outputs), old), free(OWN(outputs)), OWN(outputs) = larger;
    }
}

/* Moves the pending bytes to the memory, as far as they fit. A text that makes the contents longer
   gets a terminator, for which it loses its last byte if need be, unless it is appended. */
static int drain(FILE *stream) {
    size_t wanted = stream->pending, capacity = OWN(memories).capacity;
    if (!CAN_WRITE(stream->flags) || !wanted)
        return 0;
    int appends = stream->flags & O_APPEND, is_text = OWN(outputs)[wanted - 1] != 0;
    size_t start = appends ? END : POSITION, count = LESSER(wanted, capacity - start);
    stream->pending = 0, OWN(memories).held = EMPTY;
    if (count < wanted) {
        stream->failed = 1;
        if (POSITION + is_text >= capacity)
            return FAIL(ENOSPC, EOF);
    }
    memcpy(OWN(places) + start, OWN(outputs), count);
    if ((POSITION = start + count) > END) {
        END = POSITION;
        if (is_text & ((END < capacity) | !appends))
            OWN(places)[LESSER(END, capacity - 1)] = 0;
    }
    return count < wanted ? EOF : 0;
}

SHARE(drain);

static void put(FILE *stream, const void *bytes, size_t count) {
    if (OWN(memories).is_growing) {
        make_room(stream, POSITION + count), memcpy(OWN(outputs) + POSITION, bytes, count);
        POSITION += count;
        END = (size_t)WHEN((END < POSITION) & (count != 0), POSITION, END);
        return;
    }
    if (!count)
        return;
    int has_read_ahead = OWN(memories).held >= REST && POSITION < END;
    if (has_read_ahead && (stream->flags & O_APPEND || OWN(memories).has_pushed_back))
        __merger_beyond("a stream on memory is written to while it has bytes to read");
    make_room(stream, stream->pending + count), memcpy(OWN(outputs) + stream->pending, bytes, count);
    if ((stream->pending += count) >= BUFFER_SIZE)
        __merger_gap("a stream on memory has more to write than its buffer holds");
    if (stream->is_eager && shared_drain(stream))
        __merger_beyond("a stream on memory without a buffer runs out of room");
}

SHARE(put);

void __merger_memory_put(FILE *stream, const void *bytes, size_t count) { shared_put(stream, bytes, count); }

static int flush(FILE *stream) {
    if (OWN(memories).is_growing)
        return *OWN(texts) = OWN(outputs), *OWN(lengths) = POSITION, 0;
    if (OWN(memories).has_pushed_back)
        __merger_beyond("a stream on memory is flushed after ungetc");
    if (OWN(memories).held >= REST)
        OWN(memories).held = SPENT;
    return shared_drain(stream);
}

SHARE(flush);

int __merger_memory_flush(FILE *stream) { return shared_flush(stream); }

int __merger_memory_flush_all(void) {
    int result = 0;
    for (int slot = 0; slot < MOST_STREAMS; slot++)
        if (listed[slot])
            result |= shared_drain(listed[slot]);
    return result;
}

/* failures.py calls this. No line of the program is to blame. */
void __merger_memory_at_exit(void) {
    for (int slot = 0; slot < MOST_STREAMS; slot++)
        if (listed[slot] && listed[slot]->pending && !__merger_is_alive(places[slot]))
            __merger_beyond("at exit, a stream may be flushed into memory that no longer exists");
}

int __merger_memory_close(FILE *stream) {
    int result = shared_drain(stream);
    if (OWN(memories).is_growing) {
        char *text = memcpy(__real_calloc(POSITION + 1, 1), OWN(outputs), POSITION);
        *OWN(texts) = text, *OWN(lengths) = POSITION;
    } else if (OWN(memories).owns_memory) {
        free(OWN(places));
    }
    free(OWN(outputs)), free(stream->opening->file->bytes);
    free(stream->opening->file), free(stream->opening);
    OWN(places) = NULL, OWN(texts) = NULL, OWN(lengths) = NULL, OWN(listed) = NULL;
    return OWN(memories).is_open = 0, result;
}

/* Reading */

static void fetch(FILE *stream) {
    if (END > BUFFER_SIZE)
        __merger_gap("a stream on memory has more to read than its buffer holds");
    memcpy(stream->opening->file->bytes, OWN(places), END);
}

static void fill(FILE *stream) {
    if (OWN(memories).is_growing)
        __merger_beyond("a stream from open_memstream is read");
    if (OWN(memories).held == GARBLED || shared_drain(stream))
        __merger_beyond("a stream on memory is read after a seek or a write has failed");
    if (!POSITION || POSITION < END)
        fetch(stream);
    OWN(memories).held = REST, OWN(memories).starts_at_zero = !POSITION;
}

SHARE(fill);

void __merger_memory_fill(FILE *stream) {
    if ((OWN(memories).held != REST) | (stream->pending != 0))
        shared_fill(stream);
}

/* A read that meets the end leaves glibc's buffer empty. */
void __merger_memory_forget_end(FILE *stream) {
    OWN(memories).held = (int)WHEN(stream->ended, EMPTY, OWN(memories).held);
    stream->ended = 0;
}

/* The byte takes the place of the one before the position, until the next fetch. */
void __merger_memory_push_back(FILE *stream, int byte) {
    if ((OWN(memories).held != REST) | (stream->pending != 0) | (POSITION - 1 >= END))
        __merger_beyond("ungetc is called on a stream on memory that has not just been read");
    char *before = stream->opening->file->bytes + (POSITION = __merger_each_value(POSITION - 1));
    OWN(memories).has_pushed_back |= stream->ended | !OWN(memories).starts_at_zero | (*before != (char)byte);
    *before = (char)byte, stream->ended = 0;
}

/* Moving */

long __merger_memory_tell(FILE *stream) {
    if (stream->flags & O_APPEND && stream->pending)
        POSITION = END;
    return (long)(POSITION + stream->pending);
}

/* To reach a place inside its first block, glibc reads up to there, and reads on if its buffer was
   in use. It has done so by the time it learns that the place is out of range. */
static void read_towards(FILE *stream, size_t target) {
    struct memory *own = &OWN(memories);
    int was_in_use = (own->held != EMPTY) & !stream->ended;
    if (target <= END) {
        if (was_in_use)
            fetch(stream);
        else
            __merger_check_read(OWN(places), target);
        own->held = was_in_use ? REST : SPENT, own->starts_at_zero = 1;
    } else if (target <= own->capacity) {
        own->held = EMPTY;
    } else if (own->held < REST || POSITION >= END) {
        POSITION = END;
    } else if (own->starts_at_zero) {
        fetch(stream);
    } else {
        own->held = GARBLED;
    }
}

static int seek(FILE *stream, long offset, int origin) {
    struct memory *own = &OWN(memories);
    if (origin == SEEK_CUR && stream->pending && own->held != EMPTY)
        __merger_beyond("a stream on memory is read, written and then moved from where it is");
    if (shared_drain(stream))
        return -1;
    size_t target = (origin == SEEK_SET ? 0 : origin == SEEK_CUR ? POSITION : END) + (size_t)offset;
    if (own->is_growing) {
        if (origin == SEEK_END && POSITION != END) /* glibc has forgotten where the end is */
            __merger_beyond("a stream from open_memstream is moved back, and then from its end");
        if ((long)target < 0)
            return FAIL(EINVAL, -1);
        if (target > END)
            __merger_beyond("a stream from open_memstream is moved past its end");
        return POSITION = target, 0;
    }
    if (target > own->capacity && own->has_pushed_back)
        __merger_beyond("a seek fails after ungetc");
    if (origin == SEEK_SET && CAN_READ(stream->flags) && target - 1 < BUFFER_SIZE - 1)
        read_towards(stream, target);
    else if (target <= own->capacity)
        own->held = EMPTY;
    else if (origin == SEEK_SET && CAN_READ(stream->flags) && own->capacity >= BUFFER_SIZE)
        __merger_gap("a stream on memory has more to read than its buffer holds");
    if (target > own->capacity)
        return FAIL(EINVAL, -1);
    return POSITION = target, own->has_pushed_back = stream->ended = 0;
}

SHARE(seek);

int __merger_memory_seek(FILE *stream, long offset, int origin) { return shared_seek(stream, offset, origin); }
