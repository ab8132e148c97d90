/* Makes the call that each line of stdin names, and prints a line with all that came of it. */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <wchar.h>

#define ON(name) else if (!strcmp(call, name))

static char call[16], word[400], last[400], buffer[1024];
static long number;
static FILE *stream;
static int descriptor;

static void show(long result) { printf("%ld/%d ", result, result < 0 ? errno : 0); }

static void show_bytes(const void *bytes, long count) {
    for (long i = 0; i < count; i++)
        printf("%02x", ((const unsigned char *)bytes)[i]);
}

static void on_stream(void) {
    static char *line;
    static size_t room;
    int value = 0;
    if (!stream)
        return;
    ON("fclose") { show(fclose(stream)), stream = NULL; return; }
    ON("fputs") show(fputs(word, stream));
    ON("fputc") show(fputc(number, stream));
    ON("fprintf") show(fprintf(stream, "%s%4ld", word, number));
    ON("fwrite") show(fwrite(word, 2, strlen(word) / 2, stream));
    ON("fgets") show(!fgets(buffer, number, stream)), show_bytes(buffer, 204);
    ON("fgetws") show(!fgetws((wchar_t *)buffer, number, stream)), show_bytes(buffer, 804);
    ON("fread") show(fread(buffer, 2, number, stream)), show_bytes(buffer, 404);
    ON("fgetc") printf("%d ", fgetc(stream));
    ON("peek") printf("%d ", ungetc(getc(stream), stream));
    ON("getline") printf("%d ", value = getline(&line, &room, stream)), show_bytes(line, value + !!~value);
    ON("fscanf") printf("%d ", fscanf(stream, "%d %5s", &value, buffer)), show(abs(value)), show_bytes(buffer, 7);
    ON("fseek") show(fseek(stream, number, atoi(word)));
    ON("rewind") rewind(stream);
    printf(" at %ld %d %d", ftell(stream), !!feof(stream), !!ferror(stream));
}

static void parse_options(int is_long) {
    static int flag;
    static const struct option known[] = {
        {"all", no_argument, NULL, 'a'},        {"alpha", required_argument, NULL, 'A'},
        {"beta", optional_argument, NULL, 'B'}, {"flag", no_argument, &flag, 7}, {0}};
    char *words[9] = {strtok(last, ",")};
    int count = 0, result, index = -1;
    while (words[count])
        words[++count] = strtok(NULL, ",");
    optind = flag = opterr = 0;
    do {
        result = is_long ? getopt_long(count, words, word, known, &index) : getopt(count, words, word);
        printf("%d,%d,%d,%d,%d,%s ", result, optind, optopt, index, flag, optarg ? optarg : "");
    } while (result != -1);
    for (int i = 0; i < count; i++)
        printf("%s ", words[i]);
}

static void convert_address(void) {
    struct in_addr address = {0};
    printf("%x %d ", inet_addr(word), inet_aton(word, &address));
    printf("%s %x %x ", inet_ntoa(address), htonl(number), ntohs(number));
    show(inet_pton(AF_INET, word, buffer)), show(inet_pton(AF_INET6, word, buffer + 4));
    show_bytes(buffer, 20), show(!inet_ntop(AF_INET, buffer, buffer + 20, 9));
}

int main(void) {
    static char settings[2000][8];
    for (int made = 0; scanf("%15s %399s %399s", call, word, last) == 3; puts("")) {
        struct stat status = {0};
        for (char *at = word; *at; at++)
            *at = *at == '/' ? '\n' : *at == '_' ? ' ' : *at;
        number = atol(last), memset(buffer, '#', sizeof buffer);
        if (!strcmp(call, "fopen"))
            show((stream = fopen(word, last)) ? fileno(stream) : -1);
        ON("open") show(descriptor = open(word, number, 0600));
        ON("close") show(close(descriptor));
        ON("read") show(read(descriptor, buffer, number)), show_bytes(buffer, 201);
        ON("write") show(write(descriptor, word, strlen(word)));
        ON("lseek") show(lseek(descriptor, number, atoi(word)));
        ON("rename") show(rename(word, last));
        ON("unlink") show(unlink(word));
        ON("access") show(access(word, R_OK));
        ON("stat") show(stat(word, &status)), show(status.st_size), show(S_ISREG(status.st_mode));
        ON("getopt") parse_options(0);
        ON("getopt_long") parse_options(1);
        ON("setenv") show(setenv(word, last, 1));
        ON("offer") show(setenv(word, last, 0));
        ON("unsetenv") show(unsetenv(word));
        ON("putenv") show(putenv(strcpy(settings[made++], word)));
        ON("getenv") printf("%s", getenv(word) ? getenv(word) : "unset");
        ON("address") convert_address();
        else on_stream();
    }
}
