"""Large tables that input indexes, and input that is copied before it is parsed."""

import pytest

from tests.merger.c.checked import exactly

PARSER = """
static void parse(const char *text, size_t length) {
    int depth = 0;
    for (size_t at = 0; at < length && at < 6; at++)
        if (text[at] == '(') depth++; else if (text[at] == ')') depth--;
        else if (text[at] != ' ') return;
    assert(depth != 5); // bug: assertion
}
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {"""


def test_a_table_of_many_code_points_is_searched(tmp_path):
    text = """const unsigned short shifts[0x20000] = {[0x400 ... 0x4ff] = 80, [0x1e900] = 300};
    int main(void) {
        char seen[256] = {0};
        return seen[shifts[rand() & 0x1ffff]]; // bug: out-of-bounds-read
    }"""
    exactly(tmp_path, text)


@pytest.mark.slow
@pytest.mark.parametrize("room", ["*text = malloc(size + 1)", "text[65536]"])
def test_a_copy_is_parsed_in_about_as_many_paths_as_the_input_itself(tmp_path, room):
    in_place = exactly(tmp_path, PARSER + "return parse((char *)data, size), 0; }")
    copies = f"""char {room};
        memcpy(text, data, size), text[size] = 0;
        return parse(text, strlen(text)), 0;
    }}"""
    assert exactly(tmp_path, PARSER + copies).paths.total <= in_place.paths.total + 4


def test_a_copy_leaves_the_last_byte_of_a_block_as_it_was(tmp_path):
    text = """int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
        char *text = malloc(size + 1);
        memcpy(text, data, size);
        if (size == 2 && text[1] == 'a')
            return text[2] ? 0 : 1; // bug: uninitialized-read
        if (size == 3)
            return text[4]; // bug: out-of-bounds-read
        return 0;
    }"""
    exactly(tmp_path, text, stdin_bytes=8)
