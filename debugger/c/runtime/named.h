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
