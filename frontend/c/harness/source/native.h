/* What the engine provides for a harness, as the unmodified program gets it. */
void *memalign(unsigned long alignment, unsigned long size);

/* Unlike malloc, it never fails on request. A block that is listed here is no leak. */
static void *__real_malloc(unsigned long size) {
    static void *blocks[1024];
    static unsigned count;
    return blocks[count++ % 1024] = memalign(64, size);
}

static long __merger_choose(int condition, long then, long otherwise) {
    return condition ? then : otherwise;
}

static void *__merger_keep(const void *pointer, int condition) {
    return condition ? (void *)pointer : 0;
}
