/* Looks up names. Whether a host is known is input, and so are its addresses. */
#include "sockets.h"

/* functions: getaddrinfo freeaddrinfo gai_strerror gethostbyname
   exact: lists the local addresses
   explored: fails; gives an IPv6 address; gives several addresses; gives any address
   gaps: gives a canonical name
   impossible: gives a family that was not asked for */

enum { MOST_ADDRESSES = MERGER_MAX_LENGTH < 2 ? 2 : MERGER_MAX_LENGTH, LOOPBACK = 0x7f000001 };
enum { AI_PASSIVE = 1, AI_CANONNAME = 2, AI_KNOWN = 0x43f };
/* The calls return these negated. */
enum { NONAME = 2, AGAIN, FAILED, NODATA, FAMILY, SERVICE = 8, ADDRFAMILY, MEMORY, SYSTEM };

struct addrinfo {
    int flags, family, type, protocol;
    unsigned size;
    void *address;
    char *name;
    struct addrinfo *next;
};

struct address { struct endpoint start; unsigned long rest[3]; };

/* All that might be in a list are made, so that its length adds no paths. */
struct entry { struct addrinfo told; struct address address; struct entry *following; };

static struct address address_of(int is_named, int flags, int is_new, int may_be_new, int port) {
    size_t old = LOOPBACK, high = 0, low = 1ul << 56;
    if (is_named) {
        old = __merger_answer("host address", 0, 0xffffffff, LOOPBACK);
        if (may_be_new)
            high = ANY_WORD("host IPv6 address"), low = ANY_WORD("host IPv6 address");
    } else if (flags & AI_PASSIVE)
        old = low = 0;
    struct endpoint start = {WHEN(is_new, AF_INET6, AF_INET), htons(port), WHEN(is_new, 0, htonl(old))};
    return (struct address){start, {WHEN(is_new, high, 0), WHEN(is_new, low, 0)}};
}

int getaddrinfo(const char *host, const char *service, const struct addrinfo *hints,
                struct addrinfo **result) {
    int flags = hints ? hints->flags : 0, family = hints ? hints->family : 0;
    int type = hints ? hints->type : 0, protocol = hints ? hints->protocol : 0;
    if (host)
        strlen(host);
    if (!host && !service)
        return -NONAME;
    if (family != 0 && family != AF_INET && family != AF_INET6)
        return -FAMILY;
    if (!type && protocol)
        type = protocol == 6 ? SOCK_STREAM : SOCK_DGRAM;
    if (flags & ~AI_KNOWN || (unsigned)type > SOCK_DGRAM || (protocol && protocol != type * 11 - 5))
        __merger_beyond("getaddrinfo is given hints that its model does not cover");
    if (flags & AI_CANONNAME)
        __merger_gap("getaddrinfo is asked for a canonical name");
    int is_number = !service || !service[strspn(service, "0123456789")];
    if (host || !is_number ? HAPPENS("getaddrinfo fails") : FAILS("getaddrinfo")) {
        set errors = BIT(NONAME) | BIT(FAILED) | BIT(NODATA) | BIT(SERVICE) | BIT(ADDRFAMILY);
        return -ONE_OF("getaddrinfo error", AGAIN, errors | BIT(MEMORY) | BIT(SYSTEM));
    }
    int port = !service ? 0 : is_number ? atoi(service) : __merger_answer("service port", 1, 65535, 80);

    size_t made = 1, count = 1;
    if ((host || !family) && HAPPENS("host has more addresses")) {
        made = host ? MOST_ADDRESSES : 2;
        count = __merger_answer("host address count", 2, made, 2);
    }
    struct entry *last = NULL;
    int is_new = family == AF_INET6;
    for (size_t i = 0; i < made; i++) {
        if (!family)
            is_new = host || !i ? (int)HAPPENS("host address is IPv6") : !is_new;
        struct address address = address_of(host != NULL, flags, is_new, family != AF_INET, port);
        /* Without a type there is an entry for a stream, a datagram and a raw socket. */
        for (int each = type ? type : 1; each <= (type ? type : 3); each++) {
            struct entry *entry = __real_calloc(1, sizeof *entry);
            entry->address = address, entry->told.address = &entry->address;
            entry->told.flags = hints ? flags : 0x28, entry->told.family = address.start.family;
            entry->told.type = each, entry->told.protocol = each == 3 ? 0 : each * 11 - 5;
            entry->told.size = WHEN(is_new, 28, 16);
            if (last)
                last->following = entry, last->told.next = __merger_keep(entry, i < count);
            else
                *result = &entry->told, entry->told.name = flags & AI_CANONNAME ? (char *)host : NULL;
            last = entry;
        }
    }
    return 0;
}

void freeaddrinfo(struct entry *entry) {
    while (entry) {
        struct entry *following = entry->following;
        free(entry), entry = following;
    }
}

const char *gai_strerror(int error) {
    static const char *const texts[] = {
        "Unknown error",
        "Bad value for ai_flags",
        "Name or service not known",
        "Temporary failure in name resolution",
        "Non-recoverable failure in name resolution",
        "No address associated with hostname",
        "ai_family not supported",
        "ai_socktype not supported",
        "Servname not supported for ai_socktype",
        "Address family for hostname not supported",
        "Memory allocation failure",
        "System error",
    };
    if (error > 0 || error < -SYSTEM)
        __merger_gap("gai_strerror is given a number that getaddrinfo does not return");
    return texts[__merger_each_value(WHEN(error > 0 | error < -SYSTEM, 0, -(long)error))];
}

/* The host's own name is the one that was asked for, unless it has more. */
void *gethostbyname(const char *name) {
    enum { LONGEST_NAME = 255 };
    static char own_name[LONGEST_NAME + 1], alias[MERGER_MAX_LENGTH + 1], *aliases[2];
    static unsigned numbers[MOST_ADDRESSES], *addresses[MOST_ADDRESSES + 1];
    static struct { char *name, **aliases; int family, size; unsigned **addresses; } host = {
        own_name, aliases, AF_INET, sizeof *numbers, addresses};
    size_t length = strlen(name), made = 1, count = 1;
    if (length > LONGEST_NAME || HAPPENS("gethostbyname fails"))
        return NULL;
    memcpy(own_name, name, length + 1), host.name = own_name, aliases[0] = NULL;
    if (HAPPENS("host has more addresses")) {
        __merger_input_bytes(alias, MERGER_MAX_LENGTH, "host name");
        host.name = alias, aliases[0] = own_name;
        made = MOST_ADDRESSES, count = __merger_answer("host address count", 1, made, 2);
    }
    for (size_t i = 0; i < made; i++) {
        numbers[i] = htonl(__merger_answer("host address", 0, 0xffffffff, LOOPBACK));
        addresses[i] = __merger_keep(&numbers[i], i < count);
    }
    addresses[made] = NULL;
    return &host;
}
