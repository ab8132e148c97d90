"""fmemopen and open_memstream: random calls against glibc, and searches through them."""

import random
import subprocess
from pathlib import Path

import pytest

from merger.debugger.c.alone import run_lowered_on
from merger.frontend.c.load import load_program
from tests.merger.c.checked import exactly, incomplete

SCRIPT = Path(__file__).with_name("memory_script.c")
READS, WRITES, OTHERS = "ccuUrgld", "wwp", "smetfzx"


def script(chance, mode):
    letters = OTHERS + WRITES * (mode != "r") + READS * (mode == "r" or "+" in mode)
    calls = (
        f"{chance.choice(letters)}{chance.randrange(chance.choice([6, 20]))}" for _ in "123456"
    )
    return f"{mode} {chance.choice([0, 1, 5, 12, 16])} {' '.join(calls)}".encode()


@pytest.mark.slow
def test_calls_agree_with_glibc_until_the_model_gives_up(tmp_path):
    chance = random.Random(0)
    scripts = [script(chance, mode) for mode in ("r", "r+", "w", "w+", "a", "a+", "o") * 200]
    subprocess.run(["gcc", "-w", SCRIPT, "-o", tmp_path / "real"], check=True)
    finished = 0
    for calls, run in zip(
        scripts, run_lowered_on(load_program([str(SCRIPT)]), scripts), strict=True
    ):
        real = subprocess.run([tmp_path / "real"], input=calls, capture_output=True)
        assert real.stdout.startswith(run.stdout), calls
        finished += real.stdout == run.stdout
    assert finished > len(scripts) * 2 / 3


@pytest.mark.slow
def test_the_data_of_a_fuzzer_is_searched_through_a_stream(tmp_path):
    text = """int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
        char line[4], seats[4];
        FILE *stream = fmemopen((void *)data, size, "r");
        if (fgets(line, 4, stream) && !strcmp(line, "a\\n") && getc(stream) == 'b')
            seats[getc(stream) & 4] = 1; // bug: out-of-bounds-write
        return fclose(stream);
    }"""
    exactly(tmp_path, text, stdin_bytes=5)


@pytest.mark.slow
def test_only_the_bytes_that_are_used_must_be_initialised(tmp_path):
    text = """int main(void) {
        char memory[8];
        int number;
        memcpy(memory, "1 2", 3);
        FILE *stream = fmemopen(memory, 8, "r");
        fscanf(stream, "%d", &number);
        if (getchar() == 'x')
            fscanf(stream, "%d", &number); // bug: uninitialized-read
        return fseek(stream, 5, SEEK_SET), getc(stream), 0;
    }"""
    exactly(tmp_path, text)


@pytest.mark.slow
def test_a_call_without_a_model_may_have_filled_the_memory(tmp_path):
    text = """int main(void) {
        char memory[64];
        int number;
        confstr(_CS_PATH, memory, sizeof memory);
        if (!fscanf(fmemopen(memory, 3, "r"), "%d", &number))
            assert(getchar() != 'x'); // bug: assertion
    }"""
    assert len(incomplete(tmp_path, text, "confstr has no model").incomplete_because) == 1


@pytest.mark.slow
def test_the_text_of_open_memstream_is_a_block_of_the_program(tmp_path):
    text = """int main(void) {
        char *text;
        size_t size;
        FILE *stream = open_memstream(&text, &size);
        fprintf(stream, "<%d>", getchar());
        fclose(stream); // bug: memory-leak
        if (text[1] == '7')
            return 0;
        if (size == 5)
            return text[size + 1]; // bug: out-of-bounds-read
        free(text);
    }"""
    exactly(tmp_path, text, checks=("default", "memory-leak"))
