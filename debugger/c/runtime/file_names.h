/* The names of files, and numbered answers about them. The stand-ins of the unmodified program use
   this too. */
#include "named.h"

enum known { ORDINARY, KNOWN_FOLDER, NOTHING, ZEROS, NOISE, FULL };

/* A name for which the witness has a file is an ordinary one. */
static inline enum known known_name(const struct named *witness, const char *name) {
    static const struct { const char *name; enum known is; } table[] = {
        {".", KNOWN_FOLDER},    {"./", KNOWN_FOLDER},   {"..", KNOWN_FOLDER},
        {"/", KNOWN_FOLDER},    {"/dev", KNOWN_FOLDER}, {"/tmp", KNOWN_FOLDER},
        {"/dev/null", NOTHING}, {"/dev/zero", ZEROS},   {"/dev/random", NOISE},
        {"/dev/full", FULL},    {"/dev/urandom", NOISE},
    };
    for (unsigned i = 0; i < sizeof table / sizeof *table; i++)
        if (!__builtin_strcmp(table[i].name, name) && !find_named(witness, 'f', name))
            return table[i].is;
    return ORDINARY;
}

/* Passes the slashes and "." parts that a path means the same without. */
static inline const char *past_idle(const char *at, const char *path) {
    if (at == path || at[-1] == '/')
        while ((*at == '/' && at != path) || (at[0] == '.' && at[1] == '/'))
            at++;
    return at;
}

static inline int same_name(const char *one, const char *other) {
    for (const char *a = one, *b = other;; a++, b++) {
        a = past_idle(a, one), b = past_idle(b, other);
        if (*a != *b || !*a)
            return *a == *b;
    }
}

/* The witness lists an answer that is not 0 under its question, with `number` after the #. */
static inline long numbered_answer(const struct named *item, const char *question, long number) {
    for (; item->kind; item = after(item)) {
        const char *asked = question, *listed = item->name;
        long own = 0, value;
        while (item->kind == 'o' && *asked && *asked == *listed++)
            if (*asked++ == '#')
                while (*listed >= '0' && *listed <= '9')
                    own = 10 * own + *listed++ - '0';
        if (!*asked && !*listed && own == number)
            return __builtin_memcpy(&value, bytes_of(item), sizeof value), value;
    }
    return 0;
}
