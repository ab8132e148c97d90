#include "probe.h"

#include <fcntl.h>
#include <sys/stat.h>

static void make(const char *name, int mode) { close(creat(name, mode)); }

/* Exact */

PROBE(open, "opens what the program has made") {
    make("a", 0600);
    SHOW_CALL(open("a", O_RDWR | O_CREAT | O_EXCL, 0600));
    SHOW_CALL(open("", O_RDONLY));
    SHOW_CALL(open(".", O_WRONLY));
    SHOW_CALL(!fopen("a", "q"));
    SHOW_CALL(!fdopen(open("a", O_RDONLY), "w"));
    SHOW(fileno(freopen("./a", "r", tmpfile())));
    return 0;
}

PROBE(open, "takes the lowest descriptor") { return close(0), SHOW(creat("a", 0600)); }

PROBE(stat, "describes what the program has made") {
    struct stat one, two;
    int file = creat("a", 0600);
    write(file, "abc", 3), make("b", 0700), lstat("a", &one), stat("b", &two);
    SHOW(one.st_mode), SHOW(one.st_size), SHOW(one.st_nlink), SHOW(one.st_ino == two.st_ino);
    unlink("a"), fstat(file, &two), SHOW(two.st_nlink), SHOW(one.st_ino == two.st_ino);
    SHOW(stat("/", &one) || S_ISDIR(one.st_mode));
    SHOW_CALL(access("a", F_OK)), SHOW_CALL(access("b", R_OK | W_OK)), SHOW_CALL(access("b", 8));
    return 0;
}

PROBE(rename, "moves and removes what the program has made") {
    make("a", 0600);
    SHOW_CALL(rename("a", "./a")), SHOW_CALL(rename("a", "b")), SHOW_CALL(remove("a"));
    return SHOW_CALL(unlink(".//b")), SHOW_CALL(rename("b", "a"));
}

PROBE(read, "reads /dev/null and /dev/zero") {
    char bytes[100] = "a";
    int null = open("/dev/null", O_RDWR);
    SHOW(write(null, "abc", 3)), SHOW(lseek(null, 5, SEEK_SET)), SHOW(read(null, bytes, 3));
    SHOW(read(open("/dev/zero", O_RDONLY), bytes, 100)), SHOW(bytes[0]);
    return SHOW(fgetc(fopen("/dev/zero", "r")));
}

PROBE(write, "refuses a descriptor that is closed") {
    SHOW_CALL(close(2)), SHOW_CALL(write(2, "a", 1)), SHOW_CALL(fsync(2)), SHOW_CALL(close(2));
    return SHOW_CALL(fclose(stdin)), SHOW_CALL(close(0));
}

PROBE(fseek, "moves in a regular file") {
    FILE *file = tmpfile();
    fpos_t place;
    fputs("abc", file), rewind(file), fgetc(file), fgetpos(file, &place);
    SHOW_CALL(fseeko(file, -4, SEEK_END)), SHOW(fseek(file, 2, SEEK_END)), SHOW(ftello(file));
    return SHOW(fsetpos(file, &place)), SHOW(ftell(file));
}

PROBE(setvbuf, "lets a second stream see each write") {
    FILE *out = fopen("a", "w"), *in = fopen("a", "r");
    SHOW(!setvbuf(out, NULL, 7, 0)), setlinebuf(in), setbuffer(in, NULL, 0), setbuf(out, NULL);
    flockfile(out), fputc('a', out), SHOW(fgetc(in)), fputc('b', out), funlockfile(out);
    return SHOW(fgetc(in));
}

/* Names */

PROBE(open, "finds no such file") { return open("a", O_RDONLY) < 0 && errno == ENOENT; }

PROBE(open, "may not create a file") {
    STAGE(symlink("a", "a");)
    return creat("a", 0600) < 0 && errno == ELOOP;
}

PROBE(open, "finds that a new name is taken") {
    STAGE(make("a", 0600);)
    return open("a", O_WRONLY | O_CREAT | O_EXCL, 0600) < 0 && errno == EEXIST;
}

PROBE(fopen, "runs out of memory") { UNSTAGED("fopen(3)"); return !tmpfile() && errno == ENOMEM; }

PROBE(open, "finds one file by an absolute and a relative name") {
    return creat("a", 0600) >= 0 && !access("/proc/self/cwd/a", F_OK);
}

PROBE(open, "opens /dev/full") { return write(open("/dev/full", O_WRONLY), "a", 1) < 0; }

PROBE(open, "finds two files by two spellings of one name") {
    return creat("a", 0600) >= 0 && access(".//./a", F_OK);
}

PROBE(open, "finds a file that was missing") {
    return access("a", F_OK) && errno == ENOENT && open("a", O_RDONLY) >= 0;
}

PROBE(unlink, "is refused") {
    STAGE(mkdir("a", 0700);)
    return unlink("a") && errno == EISDIR;
}

static struct stat info;

PROBE(stat, "finds a folder") { STAGE(mkdir("a", 0700);) return !stat("a", &info) && S_ISDIR(info.st_mode); }
PROBE(stat, "finds a long link") {
    STAGE(symlink("./././.", "a");)
    return !lstat("a", &info) && S_ISLNK(info.st_mode) && info.st_size == 7;
}

PROBE(stat, "finds an old file that anyone can execute") {
    STAGE(make("a", 0600), chmod("a", 0755);)
    return !stat("a", &info) && info.st_mode & S_IXOTH && info.st_mtime > 1000 && !access("a", X_OK);
}

PROBE(stat, "changes its answer") {
    struct stat again;
    return !stat("a", &info) && (stat("a", &again) || again.st_mtime != info.st_mtime);
}

/* Reading and writing */

static char bytes[300];

PROBE(read, "gives any bytes from /dev/urandom") {
    int source = open("/dev/urandom", O_RDONLY);
    STAGE(while (read(source, bytes, 1) && bytes[0] != 7) {} return 1;)
    return read(source, bytes, 1) == 1 && bytes[0] == 7;
}

PROBE(read, "gives too few bytes from /dev/urandom") {
    return (size_t)read(open("/dev/urandom", O_RDONLY), bytes, 16) < 16;
}

PROBE(lseek, "is refused by a pipe") {
    STAGE(mkfifo("a", 0600);)
    return lseek(open("a", O_RDWR), 0, SEEK_END) < 0 && errno == ESPIPE;
}

PROBE(fgetc, "fails on a folder") {
    STAGE(mkdir("a", 0700);)
    FILE *in = fopen("a", "r");
    return in && fgetc(in) == EOF && errno == EISDIR && !feof(in);
}

PROBE(fclose, "fails when the buffer is emptied") {
    STAGE(symlink("/dev/full", "a");)
    FILE *out = fopen("a", "w");
    return out && fputc('a', out) == 'a' && fflush(out) == EOF && errno == ENOSPC;
}

PROBE(fwrite, "fails for a block that the buffer cannot hold") {
    static char block[5000];
    STAGE(symlink("/dev/full", "a");)
    FILE *out = fopen("a", "w");
    return out && fwrite(block, 1, sizeof block, out) < sizeof block;
}

PROBE(fputc, "fails while the buffer has room") {
    STAGE(symlink("/dev/full", "a");)
    FILE *out = fopen("a", "w");
    return out && fputc('a', out) == EOF;
}

PROBE(fputc, "is not yet seen by a second stream") {
    FILE *out = fopen("a", "w"), *in = fopen("a", "r");
    return out && in && fputc('a', out) && fgetc(in) == EOF;
}

PROBE(stat, "misses what a stream has yet to write") {
    FILE *out = tmpfile();
    return out && fputc('a', out) && !fstat(fileno(out), &info) && !info.st_size;
}

PROBE(read, "misses what a stream has read ahead") {
    FILE *file = tmpfile();
    return file && fputs("ab", file) && (rewind(file), fgetc(file)) && !read(fileno(file), bytes, 1);
}
