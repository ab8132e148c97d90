/* What the library's files share. They include no system header, which would be slow to read. */
typedef unsigned long size_t;
typedef long ssize_t;
typedef __WCHAR_TYPE__ wchar_t;
#define NULL ((void *)0)

int *__errno_location(void);
#define errno (*__errno_location())

/* Choices that add no path: `condition ? then : otherwise`, and `condition ? pointer : NULL`. */
long __merger_choose(int condition, long then, long otherwise);
void *__merger_keep(const void *pointer, int condition);
