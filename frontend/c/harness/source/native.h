/* What the engine provides for a harness, as the unmodified program gets it. */
void *memalign(unsigned long alignment, unsigned long size);

/* Unlike malloc, it never fails on request. A block that is listed here is no leak. */
static void *__real_malloc(unsigned long size) {
    static void *blocks[1024];
    static unsigned count;
    return blocks[count++ % 1024] = memalign(64, size);
}

int mprotect(void *start, unsigned long size, int protection);
__attribute__((weak)) void __asan_init(void);

extern struct _IO_FILE *stdin;
unsigned long fread(void *items, unsigned long size, unsigned long count, struct _IO_FILE *stream);
static char __merger_text[1 << 16];

static unsigned long __merger_fuzz_size(void) {
    return fread(__merger_text, 1, sizeof __merger_text, stdin);
}

/* AddressSanitizer keeps nothing else in the pages of a block that is aligned to a page. */
static void *__merger_fuzz_data(unsigned long size) {
    enum { PAGE = 4096, PROT_READ = 1 };
    static void *data;
    __builtin_memcpy(data = memalign(PAGE, size), __merger_text, size);
    if (__asan_init)
        mprotect(data, size, PROT_READ);
    return data;
}

static long __merger_choose(int condition, long then, long otherwise) {
    return condition ? then : otherwise;
}

static void *__merger_keep(const void *pointer, int condition) {
    return condition ? (void *)pointer : 0;
}
