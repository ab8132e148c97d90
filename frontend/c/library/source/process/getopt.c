/* getopt and getopt_long, as glibc has them when POSIXLY_CORRECT is unset. They print nothing. */
#include "library.h"

/* functions: getopt getopt_long
   internal: __posix_getopt optarg optind opterr optopt
   exact: reads options, and moves operands back */

struct option { const char *name; int has_argument, *flag, value; };

char *optarg = NULL;
int optind = 1;
int opterr = 1;
int optopt = '?';

/* The operands passed over so far are argv[first] up to argv[last]. */
static int started, first, last, culprit;
static char *rest; /* of a group of short options */
static char order; /* '+' stops at an operand, '-' returns it, and otherwise it is moved back */

/* Moves the options that have just been read in front of those operands. */
static void gather(char **argv) {
    for (; last < optind; first++, last++) {
        char *option = argv[last];
        for (int i = last; i > first; i--)
            argv[i] = argv[i - 1];
        argv[first] = option;
    }
}

static int is_operand(const char *word) { return word[0] != '-' || !word[1]; }

/* Goes to the next word that holds options. Returns 0 there, and otherwise getopt's result. */
static int next_word(int argc, char **argv) {
    first = first < optind ? first : optind, last = last < optind ? last : optind;
    if (!order) {
        gather(argv);
        while (optind < argc && is_operand(argv[optind]))
            last = ++optind;
    }
    if (optind != argc && !strcmp(argv[optind], "--")) {
        optind++, gather(argv);
        last = optind = argc;
    }
    if (optind == argc)
        return optind = first != last ? first : optind, -1;
    if (!is_operand(argv[optind]))
        return 0;
    return order == '+' ? -1 : (optarg = argv[optind++], 1);
}

static int short_option(int argc, char **argv, const char *letters) {
    char letter = *rest++;
    const char *found = strchr(letters, letter);
    if (!*rest)
        optind++;
    if (!found || letter == ':' || letter == ';')
        return culprit = letter, '?';
    if (found[1] != ':')
        return letter;
    char *attached = rest;
    rest = NULL;
    if (*attached)
        optarg = attached, optind++;
    else if (found[2] != ':' && optind == argc)
        return culprit = letter, *letters == ':' ? ':' : '?';
    else if (found[2] != ':')
        optarg = argv[optind++];
    return letter;
}

/* The option with this name, or else the only one that starts with it. */
static const struct option *match(const struct option *options, const char *name, size_t length) {
    const struct option *found = NULL;
    int ambiguous = 0;
    for (const struct option *option = options; option->name; option++) {
        if (strncmp(option->name, name, length))
            continue;
        if (strlen(option->name) == length)
            return option;
        if (!found)
            found = option;
        else if (found->has_argument != option->has_argument || found->flag != option->flag)
            ambiguous = 1;
        else
            ambiguous |= found->value != option->value;
    }
    return ambiguous ? NULL : found;
}

static int long_option(int argc, char **argv, const char *letters, const struct option *options,
                       int *index) {
    char *name = argv[optind++] + 2;
    size_t length = strcspn(name, "=");
    const struct option *option = match(options, name, length);
    if (!option)
        return culprit = 0, '?';
    if (name[length] && !option->has_argument)
        return culprit = option->value, '?';
    if (name[length])
        optarg = name + length + 1;
    else if (option->has_argument == 1 && optind < argc)
        optarg = argv[optind++];
    else if (option->has_argument == 1)
        return culprit = option->value, *letters == ':' ? ':' : '?';
    if (index)
        *index = (int)(option - options);
    return option->flag ? (*option->flag = option->value, 0) : option->value;
}

static int next_option(int argc, char **argv, const char *letters, const struct option *options,
                       int *index, char usual_order) {
    int names_order = *letters == '+' || *letters == '-';
    if (argc < 1)
        return -1;
    if (!started || !optind) {
        first = last = optind += !optind;
        started = 1, rest = NULL, order = names_order ? *letters : usual_order;
    }
    optarg = NULL, letters += names_order;
    if (!rest || !*rest) {
        int result = next_word(argc, argv);
        if (result)
            return result;
        if (options && argv[optind][1] == '-')
            return rest = NULL, long_option(argc, argv, letters, options, index);
        rest = argv[optind] + 1;
    }
    return short_option(argc, argv, letters);
}

int getopt_long(int argc, char **argv, const char *letters, const struct option *options,
                int *index) {
    int result = next_option(argc, argv, letters, options, index, 0);
    return optopt = culprit, result;
}

int getopt(int argc, char **argv, const char *letters) {
    return getopt_long(argc, argv, letters, NULL, NULL);
}

int __posix_getopt(int argc, char **argv, const char *letters) {
    int result = next_option(argc, argv, letters, NULL, NULL, '+');
    return optopt = culprit, result;
}
