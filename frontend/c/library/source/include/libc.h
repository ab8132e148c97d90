/* The C library, as far as one model calls another. A header here costs next to nothing, since a
   declaration is read only when its name is used. */
typedef unsigned long size_t;
typedef long ssize_t;
typedef __WCHAR_TYPE__ wchar_t;
typedef __builtin_va_list va_list;
#define NULL ((void *)0)

int *__errno_location(void);
#define errno (*__errno_location())
enum {
    EPERM = 1, ENOENT = 2, EINTR = 4, EIO = 5, ENXIO = 6, EBADF = 9, EAGAIN = 11, ENOMEM = 12,
    EACCES = 13, EFAULT = 14, EBUSY = 16, EEXIST = 17, EXDEV = 18, ENOTDIR = 20, EISDIR = 21,
    EINVAL = 22, ENFILE = 23, EMFILE = 24, ENOTTY = 25, ETXTBSY = 26, EFBIG = 27, ENOSPC = 28,
    ESPIPE = 29, EROFS = 30, EPIPE = 32, EDOM = 33, ERANGE = 34, EDEADLK = 35, ENAMETOOLONG = 36,
    ENOTEMPTY = 39, ELOOP = 40, EPROTO = 71, EILSEQ = 84, ENOTSOCK = 88, EDESTADDRREQ = 89,
    EMSGSIZE = 90, EPROTOTYPE = 91, EOPNOTSUPP = 95, EAFNOSUPPORT = 97, EADDRINUSE = 98,
    EADDRNOTAVAIL = 99, ENETDOWN = 100, ENETUNREACH = 101, ECONNABORTED = 103, ECONNRESET = 104,
    ENOBUFS = 105, EISCONN = 106, ENOTCONN = 107, ETIMEDOUT = 110, ECONNREFUSED = 111,
    EHOSTUNREACH = 113, EINPROGRESS = 115,
};

_Noreturn void exit(int status);
void abort(void);
void *alloca(size_t size);
void *malloc(size_t size);
void *realloc(void *block, size_t size);
void free(void *block);

void *memchr(const void *memory, int wanted, size_t size);
int memcmp(const void *left, const void *right, size_t size);
void *memcpy(void *target, const void *source, size_t size);
void *memmove(void *target, const void *source, size_t size);
void *memset(void *target, int byte, size_t size);
char *strchr(const char *text, int wanted);
char *strrchr(const char *text, int wanted);
int strcmp(const char *left, const char *right);
int strncmp(const char *left, const char *right, size_t most);
size_t strlen(const char *text);
size_t strnlen(const char *text, size_t most);
size_t strspn(const char *text, const char *letters);
size_t strcspn(const char *text, const char *stops);
char *strncpy(char *target, const char *text, size_t size);
size_t strlcpy(char *target, const char *text, size_t size);
int wcscmp(const wchar_t *left, const wchar_t *right);
size_t wcslen(const wchar_t *text);
size_t wcsnlen(const wchar_t *text, size_t most);
wchar_t *wcsncpy(wchar_t *target, const wchar_t *text, size_t count);
wchar_t *wmemcpy(wchar_t *target, const wchar_t *source, size_t count);

int atoi(const char *text);
long strtol(const char *text, void *end, int base);
double strtod(const char *text, const char **end);
unsigned htonl(unsigned value);
unsigned short htons(unsigned short value);

extern void *stdin, *stdout, *stderr;
int snprintf(char *target, size_t size, const char *format, ...);
int vsnprintf(char *target, size_t size, const char *format, va_list rest);

/* `__real_NAME` is the summary of NAME, even where NAME is also written in C. */
void *__real_calloc(size_t count, size_t size);
void *__real_malloc(size_t size);
void *__real_realloc(void *block, size_t size);
ssize_t __real_read(int descriptor, void *to, size_t most);
size_t __real_fwrite(const void *items, size_t size, size_t count, void *stream);
int __real_setvbuf(void *stream, char *buffer, int mode, size_t size);
int __real_feof(void *stream), __real_ferror(void *stream);
