/* Failures of streams. failures.py puts these round the calls whose failure a program can see. */
#include "files.h"

/* Whether the call gives bytes to the file, rather than only to the stream's buffer. */
int __merger_reaches_file(void *stream, enum output call);
void __merger_fail_stream(void *stream, int error);

void *__merger_stdin(void) { return stdin; }
void *__merger_stdout(void) { return stdout; }

/* Output. A null stream stands for one that has no error flag to set. */

#define NEXT __merger_count("output")

static int stdout_failed, stderr_failed;

static int output_error(void *stream, enum output call, int has_bytes, long number) {
    long errors = STDOUT_ERRORS;
    int is_file = stream && stream != stdin && stream != stdout && stream != stderr;
    if (is_file)
        errors = ONLY_IF(__merger_reaches_file(stream, call), STORAGE_ERRORS);
    else if (stream == stdin)
        errors = 0;
    else if (stream && call != CLOSING && __merger_kind_of(1 + (stream == stderr)) != STANDARD)
        __merger_beyond("stdout or stderr is written to after it was closed");
    int error = __merger_error("output # errno", number, ONLY_IF(has_bytes, errors));
    if (is_file)
        __merger_fail_stream(stream, error);
    stdout_failed |= (stream == stdout) & !!error, stderr_failed |= (stream == stderr) & !!error;
    return SET_ERRNO(error), error;
}

SHARE(output_error);

void __merger_output_passed(void) { NEXT; }

/* With __merger_choose, the engine would have to work out a count that the program never reads. */
long __merger_after_write(long result, void *stream) {
    return result | -(long)!!shared_output_error(stream, WRITING, 1, NEXT);
}

long __merger_after_fwrite(long count, void *stream) {
    long number = NEXT;
    int error = shared_output_error(stream, WRITING, count != 0, number);
    long part = __merger_amount("output # count", number, ONLY_IF(error, count - 1));
    return __merger_choose(error, part, count);
}

int __merger_before_fflush(void *stream) { return -!!shared_output_error(stream, FLUSHING, 1, NEXT); }
int __merger_before_fclose(void *stream) { return -!!shared_output_error(stream, CLOSING, !!stream, NEXT); }

/* Input. Where the text of stdin ends, a read may meet an error in place of the end. The summaries
   know only the end. */

static int error_of_stdin;

void __merger_start_stdin(void) { error_of_stdin = __merger_error("stdin # errno", 1, STDIN_ERRORS); }

static int input_error(void *stream) {
    return stream == stdin ? (int)ONLY_IF(__real_feof(stdin), error_of_stdin) : 0;
}

long __merger_after_read(long result, void *stream) {
    int error = input_error(stream);
    if (stream == stdin)
        error = (int)__merger_choose(__real_ferror(stdin), EILSEQ, error);
    return SET_ERRNO(error), result;
}

void *__merger_after_line(void *line, void *stream) {
    return __merger_after_read(0, stream), __merger_keep(line, !input_error(stream));
}

long __merger_after_feof(long result, void *stream) { return result & !input_error(stream); }

long __merger_after_ferror(long result, void *stream) {
    int failed = (stream == stdout) & stdout_failed | (stream == stderr) & stderr_failed;
    return result | failed | !!input_error(stream);
}

void __merger_before_clearerr(void *stream) {
    stdout_failed &= stream != stdout, stderr_failed &= stream != stderr;
}
