/* The witness gives a name's addresses. The real getaddrinfo makes the list from their numbers,
   one at a time, for which it asks no server. */
#include "channel.h"

#include <arpa/inet.h>
#include <netdb.h>

enum { MOST_ADDRESSES = 1 << 12 };

static const char *given_address(char *text, int is_new, int may_be_new) {
    unsigned old = __builtin_bswap32(merger_between("host address", 0, UINT_MAX, INADDR_LOOPBACK));
    long new[2] = {0};
    for (int half = 0; may_be_new && half < 2; half++)
        new[half] = merger_answer("host IPv6 address", 0);
    const void *address = is_new ? (void *)new : &old;
    return REAL(inet_ntop)(is_new ? AF_INET6 : AF_INET, address, text, INET6_ADDRSTRLEN);
}

static int is_numeric(const char *host) {
    struct in6_addr address;
    return REAL(inet_aton)(host, (void *)&address) || REAL(inet_pton)(AF_INET6, host, &address);
}

int standin_getaddrinfo(const char *host, const char *service, const struct addrinfo *hints,
                        struct addrinfo **result) {
    struct addrinfo asked = {0};
    if (hints)
        asked = (struct addrinfo){hints->ai_flags, hints->ai_family, hints->ai_socktype, hints->ai_protocol};
    int family = asked.ai_family, is_named = host && (REAL(strlen)(host), !is_numeric(host));
    int only_numbers = asked.ai_flags & AI_NUMERICHOST;
    asked.ai_flags = (asked.ai_flags & ~AI_ADDRCONFIG) | AI_NUMERICHOST | AI_NUMERICSERV;
    if ((!host && !service) || (family && family != AF_INET && family != AF_INET6))
        return REAL(getaddrinfo)(host, service, &asked, result);

    int is_number = !service || !service[REAL(strspn)(service, "0123456789")];
    int may_fail = is_named || !is_number || MERGER_FAIL_ALLOCATIONS;
    int error = 0;
    if ((host || may_fail) && HAPPENS("getaddrinfo fails"))
        error = -ONE_OF("getaddrinfo error", -EAI_AGAIN, -EAI_ADDRFAMILY, -EAI_FAIL, -EAI_MEMORY,
                        -EAI_NODATA, -EAI_NONAME, -EAI_SERVICE, -EAI_SYSTEM);
    if (error && !may_fail)
        merger_refuse("getaddrinfo");
    if (error || (is_named && only_numbers))
        return error ? error : EAI_NONAME;
    char port[8], text[INET6_ADDRSTRLEN];
    if (!is_number)
        REAL(sprintf)(port, "%ld", merger_between("service port", 1, 65535, 80)), service = port;

    long count = 1;
    if ((host || !family) && HAPPENS("host has more addresses"))
        count = merger_between("host address count", 2, is_named ? MOST_ADDRESSES : 2, 2);
    if (host && !is_named && count > 1)
        merger_refuse("getaddrinfo");
    struct addrinfo *first = NULL, **end = &first;
    int is_new = family == AF_INET6;
    /* The witness has spare addresses beyond the list's end. */
    for (long i = 0; i < count || (count > 1 && host && merger_is_next(family ? "host address" : "host address is IPv6")); i++) {
        if (!family)
            is_new = host || !i ? HAPPENS("host address is IPv6") : !is_new;
        const char *number = host ? given_address(text, is_new, family != AF_INET) : NULL;
        if (is_named || !host)
            asked.ai_family = is_new ? AF_INET6 : AF_INET;
        if (i < count && (error = REAL(getaddrinfo)(is_named ? number : host, service, &asked, end)))
            return error;
        while (*end)
            end = &(*end)->ai_next;
    }
    return *result = first, 0;
}

struct hostent *standin_gethostbyname(const char *name) {
    static char own_name[NI_MAXHOST], alias[MOST_ADDRESSES + 1], *aliases[2], *list[MOST_ADDRESSES + 1];
    static struct in_addr numbers[MOST_ADDRESSES];
    static struct hostent host = {NULL, aliases, AF_INET, sizeof *numbers, list};
    if (REAL(strlen)(name) > 255)
        return NULL;
    int is_number = REAL(inet_aton)(name, numbers), fails = HAPPENS("gethostbyname fails");
    long count = 1, has_more = !fails && HAPPENS("host has more addresses");
    if (is_number && (has_more || (fails && !MERGER_FAIL_ALLOCATIONS)))
        merger_refuse("gethostbyname");
    if (fails)
        return h_errno = HOST_NOT_FOUND, NULL;
    host.h_name = REAL(strcpy)(own_name, name), aliases[0] = NULL;
    if (has_more) {
        __merger_input_bytes(alias, sizeof alias - 1, "host name");
        host.h_name = alias, aliases[0] = own_name;
        count = merger_between("host address count", 1, MOST_ADDRESSES, 2);
    }
    for (long i = 0; i < count || (has_more && merger_is_next("host address")); i++) {
        unsigned given = merger_between("host address", 0, UINT_MAX, INADDR_LOOPBACK);
        if (i < count && !is_number)
            numbers[i].s_addr = __builtin_bswap32(given);
        if (i < count)
            list[i] = (char *)&numbers[i];
    }
    list[count] = NULL;
    return &host;
}
