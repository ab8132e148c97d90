/* The log of the wrappers that observed.py writes. It is a mapped file, so it outlives a crash.
   Its first word says how many bytes of whole records follow. */
#include "replay/support.h"

static unsigned long *words, used;

__attribute__((constructor(101))) static void open_log(void) {
    int file = REAL(open)("../calls", O_RDWR);
    words = REAL(mmap)(NULL, LOG_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    REAL(close)(file);
}

static void put(unsigned long word) {
    if (++used == LOG_BYTES / sizeof word)
        REAL(_exit)(0);
    words[used] = word;
}

static void put_real(double real) {
    put((union { double real; unsigned long bits; }){real}.bits);
}

static void put_text(const char *text) {
    union { char bytes[TEXT_BYTES]; unsigned long words[TEXT_BYTES / 8]; } copy;
    for (int i = 0; i < TEXT_BYTES; i++)
        copy.bytes[i] = text && *text ? *text++ : 0;
    for (int i = 0; i < TEXT_BYTES / 8; i++)
        put(copy.words[i]);
}

static void commit(void) { __atomic_store_n(words, used * sizeof *words, __ATOMIC_RELEASE); }

/* It runs after the program's own destructors and exit handlers. */
__attribute__((destructor(101))) static void close_log(void) { put(-1), commit(); }
