/* when: MERGER_ARG_COUNT */
/* Calls main with arguments that are input. Each is an object of exactly its own size. */
#include "library.h"

char *__merger_argument_block(size_t size);
char **__merger_argv_block(size_t size);

int __merger_start(int (*main)(int, char **, char **), char **fixed, char **environment) {
    char *found[MERGER_ARG_COUNT + 1], text[MERGER_ARG_BYTES + 1];
    int count = 1;
    found[0] = fixed[0], text[MERGER_ARG_BYTES] = 0;
    for (; count <= MERGER_ARG_COUNT; count++) {
        char number[] = {'0' + count / 100, '0' + count / 10 % 10, '0' + count % 10, 0};
        long length = __merger_named_input(text, MERGER_ARG_BYTES, 'a', number);
        if (length < 0)
            break;
        size_t size = LESSER(length, MERGER_ARG_BYTES) + 1;
        found[count] = memcpy(__merger_argument_block(size), text, size);
    }
    char **arguments = __merger_argv_block(((size_t)count + 1) * sizeof *arguments);
    for (int i = 0; i < count; i++)
        arguments[i] = found[i];
    arguments[count] = NULL;
    return main(count, arguments, environment);
}
