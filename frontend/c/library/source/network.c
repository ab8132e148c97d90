/* Every host is 127.0.0.1, and every open descriptor is always ready.
   The unmodified program gets this file too. */
#include "system.h"

int __merger_is_open(int descriptor);
int atoi(const char *text);

struct addrinfo {
    int flags, family, type, protocol;
    unsigned size;
    void *address;
    char *name;
    struct addrinfo *next;
};

int getaddrinfo(const char *host, const char *service, const struct addrinfo *hints,
                struct addrinfo **result) {
    enum { EAI_NONAME = -2, EAI_AGAIN = -3 };
    if (host)
        strlen(host);
    if (!host && !service)
        return EAI_NONAME;
    if (hints && hints->family != 0 && hints->family != 2)
        __merger_beyond("getaddrinfo is asked for a family other than AF_INET");
    if (FAILS("getaddrinfo"))
        return EAI_AGAIN;
    unsigned port = service ? (unsigned)atoi(service) : 0;
    unsigned char address[16] = {2, 0, port >> 8 & 255, port & 255, 127, 0, 0, 1};
    struct addrinfo *found = *result = __real_calloc(1, sizeof *found + sizeof address);
    found->family = 2, found->type = hints && hints->type ? hints->type : 1;
    found->protocol = found->type == 1 ? 6 : 17;
    found->size = sizeof address, found->address = memcpy(found + 1, address, sizeof address);
    return 0;
}

void freeaddrinfo(struct addrinfo *found) { free(found); }
const char *gai_strerror(int error) { return "Name or service not known"; }

void *gethostbyname(const char *name) {
    static char address[] = {127, 0, 0, 1}, own_name[] = "localhost";
    static char *addresses[] = {address, NULL}, *aliases[] = {NULL};
    static struct { char *name, **aliases; int family, size; char **addresses; } host = {
        own_name, aliases, 2, sizeof address, addresses};
    strlen(name);
    return FAILS("gethostbyname") ? NULL : &host;
}

struct pollfd { int descriptor; short wanted, met; };

int poll(struct pollfd *items, size_t count, int timeout) {
    enum { IN_AND_OUT = 0x145, INVALID = 0x20 };
    int ready = 0;
    for (size_t i = 0; i < count; i++) {
        int descriptor = items[i].descriptor;
        int met = __merger_is_open(descriptor) ? items[i].wanted & IN_AND_OUT : INVALID;
        items[i].met = (short)(descriptor < 0 ? 0 : met);
        ready += items[i].met != 0;
    }
    return ready;
}

static int members(const unsigned long *set, int count) {
    int found = 0;
    for (int i = 0; set && i < count && i < MOST_DESCRIPTORS; i++)
        found += (int)(*set >> i & 1);
    return found;
}

int select(int count, unsigned long *reading, unsigned long *writing, unsigned long *failing,
           void *timeout) {
    if (failing)
        *failing = 0;
    return members(reading, count) + members(writing, count);
}
