/* What the harnesses share. They are not preprocessed, which keeps them quick to read. */
typedef unsigned long size_t;
extern struct _IO_FILE *stdin, *stdout;

void *__real_malloc(size_t size);
void free(void *block);
void *memcpy(void *target, const void *source, size_t size);
void *memset(void *target, int byte, size_t size);
_Noreturn void _exit(int status);
_Noreturn void abort(void);
_Noreturn void __assert_fail(const char *claim, const char *file, unsigned line, const char *name);

void __VERIFIER_assume(int holds);
void __merger_input_bytes(void *target, size_t size, const char *name);
long __merger_draw(const char *source, long least, long most);
long __merger_choose(int condition, long then, long otherwise);
void *__merger_keep(const void *pointer, int condition);
