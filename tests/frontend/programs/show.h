#include <stdio.h>

#define SHOW(...) printf("%s = %lld\n", #__VA_ARGS__, (long long)(__VA_ARGS__))
#define REAL(...) printf("%s = %La\n", #__VA_ARGS__, (long double)(__VA_ARGS__))
#define TEXT(...) printf("%s = %s\n", #__VA_ARGS__, (__VA_ARGS__))
#define BYTES(object) dump(#object, &(object), sizeof(object))
#define TYPE(...) TEXT(_Generic((__VA_ARGS__), _Bool: "bool", char: "char", \
    signed char: "signed char", unsigned char: "unsigned char", short: "short", \
    unsigned short: "unsigned short", int: "int", unsigned: "unsigned", long: "long", \
    unsigned long: "unsigned long", long long: "long long", \
    unsigned long long: "unsigned long long", float: "float", double: "double", \
    long double: "long double", char *: "char *", const char *: "const char *", \
    void *: "void *", int *: "int *", default: "other"))

static void dump(const char *name, const void *object, unsigned long size) {
    printf("%s =", name);
    for (const unsigned char *byte = object; size--; byte++)
        printf(" %02x", *byte);
    printf("\n");
}
