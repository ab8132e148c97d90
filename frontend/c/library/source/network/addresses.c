/* Byte order, and network addresses as text. */
#include "library.h"

/* functions: htons ntohs htonl ntohl inet_addr inet_aton inet_pton inet_ntop inet_ntoa
   exact: converts
   gaps: spells an IPv6 address */

/* Parses `text` as inet_pton does, or with family 0 as inet_aton does. Part 0 is the status, and
   parts 1 and 2 are the address. */
long __merger_parse_address(const char *text, int family, int part);

enum { AF_INET = 2, AF_INET6 = 10 };
struct in_addr { unsigned value; };

unsigned short htons(unsigned short x) { return (unsigned short)((x & 0xffu) << 8 | x >> 8); }

unsigned htonl(unsigned x) {
    return (x & 0xff) << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff00) | x >> 24;
}

unsigned inet_addr(const char *text) {
    return __merger_parse_address(text, 0, 0) ? (unsigned)__merger_parse_address(text, 0, 1) : ~0u;
}

int inet_aton(const char *text, struct in_addr *to) {
    int valid = (int)__merger_parse_address(text, 0, 0);
    if (valid && to)
        to->value = (unsigned)__merger_parse_address(text, 0, 1);
    return valid;
}

int inet_pton(int family, const char *text, void *to) {
    if (family != AF_INET && family != AF_INET6)
        return FAIL(EAFNOSUPPORT, -1);
    if (!__merger_parse_address(text, family, 0))
        return 0;
    long parts[] = {__merger_parse_address(text, family, 1),
                    __merger_parse_address(text, family, 2)};
    memcpy(to, parts, family == AF_INET ? 4 : 16);
    return 1;
}

const char *inet_ntop(int family, const unsigned char *address, char *to, unsigned size) {
    if (family != AF_INET)
        __merger_beyond("inet_ntop is asked for a family other than AF_INET");
    char text[16];
    int length = snprintf(text, 16, "%d.%d.%d.%d", address[0], address[1], address[2], address[3]);
    return (unsigned)length < size ? memcpy(to, text, (size_t)length + 1) : FAIL(ENOSPC, NULL);
}

const char *inet_ntoa(struct in_addr address) {
    static char text[18];
    return inet_ntop(AF_INET, (const unsigned char *)&address, text, sizeof text);
}
