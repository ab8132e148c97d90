/* The arguments, variables and files of an input, as given.py writes them. The stand-ins of the
   unmodified program read them too. */
struct __attribute__((packed)) named {
    char kind; /* 0 after the last one */
    unsigned name_length, length;
    char name[]; /* the bytes follow, and both end in a zero */
};

static inline const char *bytes_of(const struct named *item) {
    return item->name + item->name_length + 1;
}

static inline const struct named *after(const struct named *item) {
    return (const void *)(bytes_of(item) + item->length + 1);
}

static inline const struct named *find_named(const struct named *item, int kind, const char *name) {
    for (; item->kind; item = after(item))
        if (item->kind == kind && !__builtin_strcmp(item->name, name))
            return item;
    return 0;
}

/* Whether the value at `index` is one that `source` gave. A witness may leave out an answer, which
   is then the usual one. `index` must never fall. Values that come without names fit any source. */
static inline int is_from(const struct named *first, unsigned long index, const char *source) {
    static const char *name, *end;
    static unsigned long passed;
    if (!name) {
        const struct named *sources = find_named(first, 's', "");
        if (!sources)
            return 1;
        name = bytes_of(sources), end = name + sources->length;
    }
    for (; passed < index && name < end; passed++)
        name += __builtin_strlen(name) + 1;
    return name < end && !__builtin_strcmp(name, source);
}
