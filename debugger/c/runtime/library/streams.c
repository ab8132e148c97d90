/* The standard streams, without formats. */
#include "wrappers.h"

#include <sys/stat.h>

static int is_standard(FILE *stream) { return stream == stdin || stream == stdout || stream == stderr; }

FILE *m_stream(FILE *stream) {
    if ((u64)stream < M_NULL_PAGE)
        m_readable((ptr)stream, 1);
    if (m_locate((ptr)stream).object)
        m_give_up(M_UNMODELLED);
    if (!is_standard(stream))
        m_note(M_UNMODELLED, M_CALL_SITE);
    return stream;
}

/* Input. Only the bytes that really arrive need room. */

static char arrived[M_LONGEST_STDIN + 2];

static u64 read_line(FILE *stream, int last, u64 most) {
    u64 length = 0;
    for (int next = -1; length < most && length + 1 < sizeof arrived && next != last && (next = getc(stream)) != EOF;)
        arrived[length++] = next;
    return length;
}

static ptr store_line(ptr line, u64 length) {
    arrived[length] = 0;
    return memcpy(m_writable(line, length + 1), arrived, length + 1);
}

ptr m_lib_fgets(ptr line, int size, FILE *stream) {
    u64 length = read_line(m_stream(stream), '\n', size > 0 ? size - 1 : 0);
    return length || size == 1 ? store_line(line, length) : NULL;
}

ptr m_lib_gets(ptr line) {
    u64 length = read_line(stdin, '\n', -1);
    return length ? store_line(line, length - (arrived[length - 1] == '\n')) : NULL;
}

u64 m_lib___merger_read_until(ptr line, int last, FILE *stream) {
    u64 length = read_line(m_stream(stream), (u8)last, -1);
    if (length >= m_room(line))
        m_give_up(M_UNMODELLED);
    return length ? store_line(line, length), length : 0;
}

ptr m_lib_fgetws(ptr line, int size, FILE *stream) {
    static wchar_t wide[sizeof arrived];
    int most = size < (int)sizeof arrived ? size : (int)sizeof arrived;
    u64 length = 0;
    wmemset(wide, -1, most > 0 ? most : 0);
    int succeeds = !!fgetws(wide, most, m_stream(stream));
    while ((int)length < most && wide[length] != -1)
        length++;
    memcpy(m_writable(line, 4 * length), wide, 4 * length);
    return succeeds ? line : NULL;
}

u64 m_lib_fread(ptr items, u64 size, u64 count, FILE *stream) {
    u64 wanted = size * count;
    if (m_stream(stream) != stdin || !wanted)
        return fread(m_writable(items, wanted), size, count, stream);
    u64 length = fread(arrived, 1, wanted < sizeof arrived ? wanted : sizeof arrived, stdin);
    memcpy(m_writable(items, length), arrived, length);
    return length == wanted ? count : length / size;
}

M_STATE static u64 read_unbuffered, ended_unbuffered;

long m_lib_read(int descriptor, ptr bytes, u64 wanted) {
    long length = read(descriptor, arrived, wanted < sizeof arrived ? wanted : sizeof arrived);
    if (!descriptor && length >= 0)
        read_unbuffered += length, ended_unbuffered |= (u64)length < wanted;
    if (length > 0)
        memcpy(m_writable(bytes, length), arrived, length);
    return length;
}

long m_lib___merger_stdin_position(void) {
    struct stat file;
    if (feof(stdin) || ended_unbuffered || fstat(0, &file) < 0)
        return -1;
    return file.st_size - (read_unbuffered ? (long)read_unbuffered : ftell(stdin));
}

u64 m_lib___merger_fuzz_size(void) {
    long left = m_lib___merger_stdin_position();
    return left < 0 ? 0 : left;
}

ptr m_lib___merger_fuzz_data(u64 size) {
    ptr data = m_local(size, 16, M_CALL_SITE, 0);
    m_lib_fread(data, 1, size, stdin);
    return slot_of(data)->read_only = 1, data;
}

int m_lib_fgetc(FILE *stream) { return getc(m_stream(stream)); }
wint_t m_lib_fgetwc(FILE *stream) { return getwc(m_stream(stream)); }
int m_lib_ungetc(int byte, FILE *stream) { return ungetc(byte, m_stream(stream)); }

/* Output */

int m_lib_puts(ptr text) { return m_length(text, -1), puts(text); }
int m_lib_fputs(ptr text, FILE *stream) { return m_stream(stream), m_length(text, -1), fputs(text, stream); }
int m_lib_fputc(int byte, FILE *stream) { return putc(byte, m_stream(stream)); }
wint_t m_lib_fputwc(wchar_t letter, FILE *stream) { return putwc(letter, m_stream(stream)); }

int m_lib_fputws(ptr text, FILE *stream) {
    return m_stream(stream), m_length_of(text, -1, 4), fputws((wchar_t *)text, stream);
}

u64 m_lib_fwrite(ptr items, u64 size, u64 count, FILE *stream) {
    m_stream(stream);
    m_lib___merger_check_set(items, size * count);
    return fwrite(items, size, count, stream);
}

void m_lib_perror(ptr text) { m_length(text, text ? -1 : 0), perror(text); }

/* State. The standard streams stay open, and keep their own buffers. */

int m_lib_feof(FILE *stream) { return !!feof(m_stream(stream)); }
int m_lib_ferror(FILE *stream) { return !!ferror(m_stream(stream)); }
void m_lib_clearerr(FILE *stream) { clearerr(m_stream(stream)); }
int m_lib_fileno(FILE *stream) { return fileno(m_stream(stream)); }
int m_lib_fflush(FILE *stream) { return stream == stdin ? 0 : fflush(stream ? m_stream(stream) : NULL); }
int m_lib_fclose(FILE *stream) { return is_standard(m_stream(stream)) ? m_lib_fflush(stream) : fclose(stream); }
int m_lib_setvbuf(FILE *stream) { return m_stream(stream), 0; }
