/* Each variable is input from the time that the program first asks for it. */
#include "library.h"

/* functions: getenv secure_getenv setenv unsetenv putenv clearenv
   exact: gives what was set
   explored: gives any value; hides a value from a privileged program
   on request: runs out of memory
   impossible: changes by itself */

/* Newest first. A null value says that the variable is unset; `block` is then no leak. */
static struct variable {
    struct variable *older;
    const char *name;
    char *value, *block;
} *variables;
static int cleared;

static char *define(const char *name, char *value) {
    struct variable *variable = __real_calloc(1, sizeof *variable);
    variable->older = variables, variable->name = name, variables = variable;
    return variable->value = value;
}

static int is_name(const char *name) { return name && *name && !strchr(name, '='); }

char *getenv(const char *name) {
    for (struct variable *variable = variables; variable; variable = variable->older)
        if (!strcmp(variable->name, name))
            return variable->value;
    if (!*name || strchr(name, '=') || cleared)
        return NULL;
    /* As in a real environment, a value does not start its block. It ends with it. */
    char text[MERGER_MAX_LENGTH + 1];
    long length = __merger_named_input(text, MERGER_MAX_LENGTH, 'v', name);
    size_t size = LESSER(WHEN(length < 0, 0, length), MERGER_MAX_LENGTH) + 1;
    char *block = __real_malloc(size + 1);
    text[MERGER_MAX_LENGTH] = 0, *block = '=', memcpy(block + 1, text, size);
    char *value = define(copy_of(name), __merger_keep(block + 1, length >= 0));
    variables->block = block;
    return value;
}

char *secure_getenv(const char *name) {
    static int is_privileged = -1;
    if (is_privileged < 0)
        is_privileged = (int)HAPPENS("program is privileged");
    return __merger_keep(getenv(name), !is_privileged);
}

int setenv(const char *name, const char *value, int replaces) {
    if (!is_name(name))
        return FAIL(EINVAL, -1);
    if (!replaces && getenv(name))
        return 0;
    if (FAILS("setenv"))
        return FAIL(ENOMEM, -1);
    define(copy_of(name), copy_of(value));
    return 0;
}

int unsetenv(const char *name) {
    if (!is_name(name))
        return FAIL(EINVAL, -1);
    define(copy_of(name), NULL);
    return 0;
}

int putenv(char *setting) {
    if (strchr(setting, '=') && FAILS("putenv"))
        return FAIL(ENOMEM, -1);
    char *name = copy_of(setting), *equals = strchr(name, '=');
    if (equals)
        *equals = 0;
    define(name, equals ? setting + (equals - name) + 1 : NULL);
    return 0;
}

int clearenv(void) {
    for (struct variable *variable = variables; variable; variable = variable->older)
        define(variable->name, NULL);
    cleared = 1;
    return 0;
}
