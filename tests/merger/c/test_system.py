"""Arguments, variables, sockets, files, clocks and failures: each gives a finding that replays."""

import json
import os
import struct
import subprocess

import pytest

from merger import InputError, Options
from merger.c.building.program import build_program
from merger.c.building.settings import Settings
from merger.debugger.c.given import Given
from merger.debugger.tools import RunLimits
from tests.merger.c.checked import PRELUDE, exactly, incomplete, report_on

SYSTEM = "errno fcntl getopt math netdb poll signal wchar arpa/inet sys/random sys/stat sys/time"
HEADERS = "".join(f"#include <{name}.h>\n" for name in SYSTEM.split())


def replayed(folder, text, **options):
    """The witnesses of the marked bugs, each of which the unmodified program shows."""
    findings = exactly(folder, HEADERS + text, **options).findings
    for found in findings:
        assert found.confirmation.startswith("on the unmodified program"), found
    return [found.input for found in findings]


def test_arguments(tmp_path):
    text = """
    int main(int argc, char **argv) {
        assert(argc >= 1 && argc <= 3 && !argv[argc]);
        switch (rand()) {
        case 0: return argv[1][0]; // bug: null-dereference
        case 1: if (argc == 2 && argv[1][0] == '-') return argv[1][2]; // bug: out-of-bounds-read
            break;
        case 2: if (argc == 3 && !*argv[1])
            assert(strcmp(argv[2], "\\xff-\\n!")); // bug: assertion
            break;
        case 3: assert(argc < 2 || strlen(argv[1]) <= 4); break;
        case 4: if (argc > 1) free(argv[1]); // bug: invalid-free
        }
    }
    """
    none, dash, odd, _ = replayed(tmp_path, text, arg_count=2, arg_bytes=4)
    assert (none.argv, dash.argv, odd.argv) == ((), (b"-",), (b"", b"\xff-\n!"))
    written = json.loads(json.dumps(odd.to_json()))["argv"]
    assert [word.encode(errors="surrogateescape") for word in written] == list(odd.argv)


def test_options(tmp_path):
    text = """
    int main(int argc, char **argv) {
        static const struct option known[] = {{"go", required_argument, 0, 'g'}, {0}};
        if (getopt_long(argc, argv, "n", known, NULL) == 'g')
            assert(argv[1][3] != 'o' || *optarg != '7'); // bug: assertion
    }
    """
    [found] = replayed(tmp_path, text, arg_count=1, arg_bytes=6)
    assert found.argv == (b"--go=7",)


@pytest.mark.slow
def test_environment(tmp_path):
    text = """
    int main(void) {
        char name[] = "V?", *first = getenv("HOME");
        assert(first == getenv("HOME") && (!first || strlen(first) <= 5) && !getenv(""));
        switch (rand()) {
        case 0: return *first; // bug: null-dereference
        case 1: if (getenv("LD_PRELOAD") && getenv("ASAN_OPTIONS") && !getenv("PATH"))
            assert(strcmp(getenv("ASAN_OPTIONS"), "\\"oops")); // bug: assertion
            break;
        case 2: setenv("A", "1", 1), setenv("A", "2", 0), unsetenv("HOME"), putenv("B=3");
            assert(*getenv("A") == '1' && !getenv("HOME") && *getenv("B") == '3');
            break;
        case 3: name[1] = getchar();
            if (name[1] == 'x' && (first = getenv(name))) assert(*first != 'y'); // bug: assertion
            break;
        case 4: free(first); // bug: invalid-free
        }
    }
    """
    unset, tools, named, _ = replayed(
        tmp_path, text, max_length=5, checks=("default", "memory-leak")
    )
    assert unset.env == ()
    assert dict(tools.env).keys() - {b"HOME"} == {b"LD_PRELOAD", b"ASAN_OPTIONS"}
    assert dict(named.env)[b"Vx"] == b"y"


SERVER = """
int main(void) {
    struct sockaddr_in address = {AF_INET, htons(80), {inet_addr("127.0.0.1")}};
    socklen_t size = sizeof address;
    int server = socket(AF_INET, SOCK_STREAM, 0), table[10] = {0};
    if (bind(server, (void *)&address, size) || listen(server, 1)) return 0;
    int peer = accept(server, (void *)&address, &size);
    if (peer < 0) return 0;
    char text[8];
    assert(server == 3 && peer == 4 && poll(&(struct pollfd){peer, POLLIN}, 1, -1) == 1);
    switch (rand()) {
    case 0: size = recv(peer, text, 7, 0);
        if (size + 1 > 1) text[size] = 0, table[atoi(text) % 11u]++; // bug: out-of-bounds-read
        break;
    case 1: return recv(peer, text, 100, 0); // bug: out-of-bounds-write
    case 2: if (read(peer, text, 2) == 1 && recv(peer, text + 1, 2, MSG_DONTWAIT) == -1)
        assert(recv(peer, text + 1, 2, 0) != 2 || memcmp(text, "a\\0c", 3)); // bug: assertion
        break;
    case 5: fcntl(peer, F_SETFL, fcntl(peer, F_GETFL) | O_NONBLOCK);
        assert(recv(peer, text, 1, 0) >= 0 || errno != EAGAIN); // bug: assertion
        break;
    case 3: return send(peer, memset(text, 0, 8), 9, MSG_NOSIGNAL); // bug: out-of-bounds-read
    case 4: close(peer);
        assert(recv(peer, text, 1, 0) == -1 && errno == EBADF);
        assert(!"closed"); // bug: assertion
    }
}
"""


OTHER_CALLS = """
void never_called(void) { connect(0, NULL, 0), getaddrinfo(NULL, NULL, NULL, NULL); }
void probe(void) {
    int descriptor = socket(AF_INET, SOCK_STREAM, 0);
    struct msghdr empty = {0};
    fputs(sendmsg(descriptor, &empty, MSG_NOSIGNAL) ? "unconnected" : "one of a pair", stderr);
}
"""


@pytest.mark.slow
def test_sockets(tmp_path):
    _, overrun, parts, *_ = replayed(tmp_path, SERVER, stdin_bytes=9)
    assert overrun.values[-1].value == 9
    assert [(item.value, item.data) for item in parts.values if item.source == "recv"] == [
        (1, b"a"),
        (-1, b""),
        (2, b"\0c"),
    ]


def test_a_connection_delivers_no_more_than_the_bound(tmp_path):
    text = """
    int main(void) {
        struct addrinfo *found;
        char byte, total = 0;
        if (getaddrinfo(NULL, "80", &(struct addrinfo){0, AF_INET, SOCK_STREAM}, &found)) return 0;
        int peer = socket(found->ai_family, found->ai_socktype, 0);
        connect(peer, found->ai_addr, found->ai_addrlen), freeaddrinfo(found);
        while (recv(peer, &byte, 1, 0) > 0) total++;
        assert(total <= 3);
        assert(total < 3); // bug: assertion
    }
    """
    replayed(tmp_path, text, stdin_bytes=3)


def test_the_replay_makes_no_real_socket_call(tmp_path):
    """The linker has bound each call to a stand-in, and the socket leads only to its twin."""
    (tmp_path / "main.c").write_text(PRELUDE + HEADERS + SERVER + OTHER_CALLS)
    settings = Options(entry="probe").subset(Settings)
    built = build_program([str(tmp_path / "main.c")], settings, tmp_path)
    symbols = subprocess.check_output(["nm", built.original.binary], text=True)
    addresses = {name: address for *address, _, name in map(str.split, symbols.splitlines())}
    for name in ["socket", "bind", "listen", "accept", "connect", "recv", "send", "getaddrinfo"]:
        assert addresses[name] == addresses[f"standin_{name}"] != []
    assert "one of a pair" in built.original.run(Given(), RunLimits(20)).output


@pytest.mark.slow
def test_files(tmp_path):
    text = """
    int main(void) {
        char line[8] = "", small[4], unended[1] = "x";
        wchar_t wide[4];
        int number;
        FILE *file = fopen("settings", "r");
        if (!file) return 0;
        switch (rand()) {
        case 0: if (fgets(line, 8, file) && !strcmp(line, "a\\n") && fgets(line, 8, file))
            assert(strcmp(line, "bc") || !feof(file)); // bug: assertion
            break;
        case 1: return fread(small, 1, 8, file); // bug: out-of-bounds-write
        case 2: if (!fseek(file, -1, SEEK_END) && ftell(file) == 2)
            assert(fgetc(file) != 255); // bug: assertion
            break;
        case 3: if (fscanf(file, "n=%d", &number) == 1) assert(number != -7); // bug: assertion
            break;
        case 4: if (fgetws(wide, 4, file)) assert(wcscmp(wide, L"w\\n")); // bug: assertion
            break;
        case 5: fclose(file);
            return fclose(file); // bug: use-after-free
        case 6: if (!(file = tmpfile())) break;
            return fprintf(file, "%s", unended); // bug: out-of-bounds-read
        case 7: return fprintf(stderr, "%s", unended); // bug: out-of-bounds-read
        case 8: return fclose(fopen("", "r")); // bug: null-dereference
        }
    }
    """
    found = replayed(tmp_path, text, stdin_bytes=6, checks=("default", "memory-leak"))
    assert found[0].files == ((b"settings", b"a\nbc"),)
    assert found[3].files == ((b"settings", b"n=-7"),)


@pytest.mark.slow
def test_no_real_file_is_read_or_changed(tmp_path):
    kept, made = tmp_path / "kept", tmp_path / "made"
    kept.write_text("real")
    text = f"""
    int main(int argc, char **argv) {{
        char text[3] = "";
        if (argc < 2 || strcmp(argv[1], "../x")) return 0;
        FILE *file = fopen("{made}", "w+");
        int source = open(argv[1], O_RDONLY), real = open("{kept}", O_RDWR);
        if (!file || read(source, text, 1) != 1 || read(real, text + 1, 1) != 1) return 0;
        write(real, "!", 1);
        if (rename("{kept}", "{made}2") || remove("{made}2")) return 0;
        fprintf(file, "<%s>", text), rewind(file), fgetc(file), fgets(text, 3, file);
        assert(access("{kept}", F_OK) == -1 && errno == ENOENT);
        assert(strcmp(text, "ok")); // bug: assertion
    }}
    """
    [found] = replayed(tmp_path, text, stdin_bytes=2, arg_count=1, arg_bytes=4)
    assert found.files == ((b"../x", b"o"), (os.fsencode(kept), b"k"))
    assert (kept.read_text(), made.exists()) == ("real", False)


FAILURES = """
int asprintf(char **, const char *, ...);
int main(void) {
    void *(*allocate)(size_t) = malloc;
    char *block;
    switch (rand()) {
    case 0: block = allocate(1), *block = 0; break; // bug: null-dereference
    case 1: if ((block = calloc(1, 1))) // bug: memory-leak
        block = realloc(block, 2);
        break;
    case 2: block = strdup("text"); assert(block || errno != ENOMEM); break; // bug: assertion
    case 3: return fclose(fopen("log", "w")); // bug: null-dereference
    case 4: if (asprintf(&block, "%d", 1) == 1 && !reallocarray(block, 0, 1))
        block = malloc(1), *block = 0, free(block); // bug: null-dereference
        return 0;
    case 5: assert(socket(AF_INET, SOCK_STREAM, 0) >= 0); // bug: assertion
    default: return 0;
    }
    free(block);
}
"""


@pytest.mark.slow
def test_failures_come_on_request(tmp_path):
    checks = ("default", "memory-leak")
    found = replayed(tmp_path, FAILURES, fail_allocations=True, checks=checks)
    drawn = [(item.source, item.value) for item in found[1].values[1:]]
    assert drawn == [("calloc fails", 0), ("realloc fails", 1)]
    replayed(tmp_path, "int main(void) { *(char *)malloc(1) = 0; }")


def test_clocks_and_the_process(tmp_path):
    text = """
    static int caught, step;
    static void catch(int number) { caught = number; }
    static void last(void) { assert(step != 2); } // bug: assertion
    static void first(void) { step *= 2; }
    int main(void) {
        struct timeval now;
        unsigned seed = time(NULL), noise;
        gettimeofday(&now, NULL), sleep(1000), alarm(1), getrandom(&noise, 4, 0);
        assert(now.tv_usec < 1000000 && getpid() == getpid() && getpid() > 0);
        assert(signal(SIGTERM, catch) == SIG_DFL && !raise(SIGTERM) && caught == SIGTERM);
        atexit(last), atexit(first);
        if (now.tv_usec == 999999 && noise == 0xdeadbeef && getpid() == 77 && isatty(0))
            step = rand_r(&seed) == 5 && clock() == 6 && mrand48() == -7 && drand48() == 0.5;
    }
    """
    replayed(tmp_path, text)


def test_floats_and_wide_integers(tmp_path):
    text = """
    float __VERIFIER_nondet_float(void);
    double __VERIFIER_nondet_double(void);
    __int128 __VERIFIER_nondet_int128(void);
    static double sensor(void) { return 0; }
    int main(void) {
        if (__VERIFIER_nondet_int128() != (__int128)-3 * (1l << 62) * 4 + 5) return 0;
        if (__VERIFIER_nondet_float() != 0.1f) return 0;
        double odd = __VERIFIER_nondet_double();
        if (odd != odd && signbit(odd) && sensor() == -INFINITY)
            assert(sensor() != 0x1p-1074); // bug: assertion
    }
    """
    [found] = replayed(tmp_path, text, input_functions=("sensor",))
    low, high, tenth, *others = (item.value for item in found.values)
    assert (float(tenth),) == struct.unpack("f", struct.pack("f", 0.1))
    assert [low, high, *others] == [5, -3, "-nan", "-inf", "5e-324"]


def test_a_misspelt_input_function(tmp_path):
    with pytest.raises(InputError, match="sensr: the program never mentions"):
        report_on(tmp_path, "int main(void) {}", input_functions=("sensr",))


def test_what_is_not_covered_is_a_gap(tmp_path):
    text = """
    int main(void) {
        char byte;
        FILE *file;
        switch (rand()) {
        case 0: return recv(socket(AF_INET, SOCK_STREAM, 0), &byte, 1, MSG_PEEK);
        case 1: return (file = fopen("a", "w+")) && ungetc('x', file);
        case 2: return !freopen("a", "r", stdin);
        case 3: return system("true");
        case 4: return (file = fopen("a", "w")) && fputws(L"text", file);
        }
    }
    """
    incomplete(tmp_path, HEADERS + text, "recv is called with", "ungetc puts", "freopen", "not run")
