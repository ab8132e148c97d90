"""`python -m benchmarks.large_program`: how the front end's cost grows with the code.

It writes a C library of each size, and builds that as far as the printed program.

The library decodes records in many formats. Each format has its own structs, lists on the heap,
table of handlers and state machine. All share a reader and a growing buffer, each may contain a
record of an earlier format, and one libFuzzer harness reaches them all.
"""

from __future__ import annotations

import argparse
import gc
import random
import resource
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from pathlib import Path
from string import Template

from benchmarks.tables import Cell, Table
from merger.c.building import analysis_cache
from merger.checking.cpython import rare_collections
from merger.debugger.c.printing.printer import Printer
from merger.findings import kinds
from merger.frontend.c.analysis.plan import Plan
from merger.frontend.c.harness import Bounds, Harness
from merger.frontend.c.harness.attaching import attach
from merger.frontend.c.library import Library
from merger.frontend.c.load import load_program
from merger.frontend.c.semantics.unit import Unit
from merger.frontend.c.syntax.preprocess import preprocess
from merger.frontend.collector import no_collections
from merger.frontend.entries import FUZZ_TARGET
from merger.reports.terminal.streams import emit

_FORMATS_PER_FILE = 8

_HEADER = """\
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct reader { const uint8_t *data; size_t size, at; int failed, depth; };
struct buffer { char *text; size_t length, room; };

unsigned read_byte(struct reader *in);
uint32_t read_number(struct reader *in);
int append(struct buffer *out, const char *text, size_t length);
"""

_HARNESS = Template("""\
#include "formats.h"

unsigned read_byte(struct reader *in) {
    if (in->at >= in->size) {
        in->failed = 1;
        return 0;
    }
    return in->data[in->at++];
}

uint32_t read_number(struct reader *in) {
    uint32_t value = 0;
    for (int shift = 0; shift < 28; shift += 7) {
        unsigned byte = read_byte(in);
        value |= (byte & 127) << shift;
        if (byte < 128)
            break;
    }
    return value;
}

int append(struct buffer *out, const char *text, size_t length) {
    if (out->length + length > out->room) {
        size_t room = 2 * (out->length + length);
        char *grown = realloc(out->text, room);
        if (!grown)
            return -1;
        out->text = grown;
        out->room = room;
    }
    if (length)
        memcpy(out->text + out->length, text, length);
    out->length += length;
    return 0;
}

static int (*const decoders[])(struct reader *, struct buffer *) = {$decoders};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct reader in = {data, size, 0, 0, 0};
    struct buffer out = {0};
    uint32_t format = read_number(&in);
    if (format < sizeof decoders / sizeof *decoders)
        decoders[format](&in, &out);
    free(out.text);
    return 0;
}
""")

_FORMAT = Template("""
/* Format $n: tagged fields, which are kept in a list and then printed. */

enum { START_$n, NAME_$n, VALUE_$n, DONE_$n };

struct field_$n {
    struct field_$n *next;
    uint32_t value;
    char name[$width];
    int kind;
};

struct record_$n {
    struct field_$n *first;
    unsigned count;
    uint16_t totals[4];
    int state;
};

static const uint8_t weights_$n[8] = {$weights};

static struct field_$n *add_$n(struct record_$n *record, int kind) {
    struct field_$n *field = calloc(1, sizeof *field);
    if (field == NULL)
        return NULL;
    field->kind = kind;
    field->next = record->first;
    record->first = field;
    record->count++;
    return field;
}

static void release_$n(struct record_$n *record) {
    while (record->first) {
        struct field_$n *next = record->first->next;
        free(record->first);
        record->first = next;
    }
}

static unsigned checksum_$n(const char *text, size_t length) {
    unsigned sum = $seed;
    for (size_t i = 0; i < length; i++)
        sum = sum * $factor + weights_$n[text[i] & 7];
    return sum;
}

static int on_name_$n(struct record_$n *record, struct reader *in) {
    struct field_$n *field = add_$n(record, NAME_$n);
    size_t length = 0;
    if (!field)
        return -1;

    while (length + 1 < sizeof field->name) {
        unsigned c = read_byte(in);
        if (c == '$separator' || in->failed)
            break;
        field->name[length++] = c >= 'A' && c <= 'Z' ? c + 32 : c;
    }
    field->value = checksum_$n(field->name, length);
    return VALUE_$n;
}

static int on_value_$n(struct record_$n *record, struct reader *in) {
    struct field_$n *field = record->first;
    switch (read_byte(in)) {
    case $first:
        field->value = read_number(in);
        break;
    case $second:
        field->value ^= read_byte(in) << $shift;
        break;
    case $third:
        return DONE_$n;
    default:
        return -1;
    }
    record->totals[field->value & 3] += 1;
    return START_$n;
}

static int on_start_$n(struct record_$n *record, struct reader *in) {
    if (record->count >= $most)
        return DONE_$n;
    return read_byte(in) == $tag ? NAME_$n : -1;
}

static int (*const handlers_$n[])(struct record_$n *, struct reader *) = {
    on_start_$n,
    on_name_$n,
    on_value_$n,
};

static int print_$n(const struct record_$n *record, struct buffer *out) {
    for (const struct field_$n *field = record->first; field; field = field->next) {
        char digits[10];
        int used = 0;
        uint32_t rest = field->value;
        do {
            digits[used++] = '0' + rest % 10;
            rest /= 10;
        } while (rest);

        if (append(out, field->name, strlen(field->name)) < 0)
            return -1;
        if (append(out, "=$n:", sizeof "=$n:" - 1) < 0 || append(out, digits, used) < 0)
            return -1;
    }
    return 0;
}

int decode_$n(struct reader *in, struct buffer *out) {
    struct record_$n record = {0};
    int result = -1;
    if (++in->depth > 4)
        goto done;

    while (record.state != DONE_$n) {
        record.state = handlers_$n[record.state](&record, in);
        if (record.state < 0 || in->failed)
            goto done;
    }
    if (record.totals[$slot] > 1 && decode_$inner(in, out) < 0)
        goto done;
    result = print_$n(&record, out);

done:
    in->depth--;
    release_$n(&record);
    return result;
}
""")


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.large_program", allow_abbrev=False)
    parser.add_argument("lines", nargs="*", type=int, default=[2000, 20_000], help="of each size")
    sizes = parser.parse_args(argv).lines
    # A process has only one peak, so each size gets its own.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        measured = list(pool.map(measure, sizes))
    headings = ["phase", *(f"{size:,} lines: {unit}" for size in sizes for unit in ("s", "MB"))]
    rows: list[list[Cell]] = [
        [phase, *(cell for each in measured for cell in each[phase])] for phase in measured[0]
    ]
    title = "CPU time of each phase, and peak memory at its end"
    emit(Table("large_program", title, headings, rows).markdown())


def measure(lines: int) -> dict[str, tuple[float, int]]:
    """Seconds and megabytes, by phase. gcc's time is not counted."""
    phases: dict[str, tuple[float, int]] = {}

    def end(phase: str) -> None:
        seconds = time.process_time() - started - sum(spent for spent, _ in phases.values())
        phases[phase] = seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10

    def adapt(units: list[Unit]) -> str:
        entry = add_driver(units)
        end("parse")
        return entry

    with tempfile.TemporaryDirectory() as folder, rare_collections():
        texts = {str(path): Future[str]() for path in write(Path(folder), lines)}
        for path, text in texts.items():
            text.set_result(preprocess(path, []))
        started = time.process_time()
        with no_collections():
            program = load_program(list(texts), adapt=adapt, texts=texts)
            gc.collect(0)
            end("lower")
            plan = Plan(program, Library(), checks=kinds.selected(["default"]))
        gc.collect(0)
        end("plan")
        analysed = analysis_cache.Analysed(plan, Harness(FUZZ_TARGET), None, [], False, {})
        kept = analysis_cache.dump(analysed, analysis_cache.checksums_of(plan))
        end("write to the cache")
        Printer(plan, labels=False)
        end("print")
        analysis_cache.load(kept)
        end("read from the cache")
    return phases


def add_driver(units: list[Unit]) -> str:
    return attach(units, FUZZ_TARGET, Bounds(16, 3)).entry


def write(folder: Path, lines: int) -> list[Path]:
    """The source files, which have about so many `lines` in all. The harness is the first."""
    count = max(1, round(lines / _FORMAT.template.count("\n")))
    names = [f"decode_{number}" for number in range(count)]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "formats.h").write_text(_HEADER)
    decoders = _HARNESS.substitute(decoders=", ".join(names))
    texts = {"harness.c": _prototypes(names) + decoders}
    for start in range(0, count, _FORMATS_PER_FILE):
        numbers = range(start, min(start + _FORMATS_PER_FILE, count))
        inner = _prototypes([names[number // 2] for number in numbers])
        formats = "".join(map(_format, numbers))
        texts[f"formats_{start}.c"] = f'#include "formats.h"\n{inner}{formats}'
    for name, text in texts.items():
        (folder / name).write_text(text)
    return [folder / name for name in texts]


def _prototypes(names: list[str]) -> str:
    decoders = (f"int {name}(struct reader *, struct buffer *);\n" for name in dict.fromkeys(names))
    return "struct reader;\nstruct buffer;\n" + "".join(decoders)


def _format(number: int) -> str:
    chance = random.Random(number)
    first, second, third, tag = chance.sample(range(256), 4)
    return _FORMAT.substitute(
        n=number,
        inner=number // 2,
        width=chance.randrange(4, 32),
        weights=", ".join(str(chance.randrange(256)) for _ in range(8)),
        seed=chance.randrange(1 << 16),
        factor=chance.randrange(3, 99, 2),
        separator=chance.choice(":=;,"),
        first=first,
        second=second,
        third=third,
        tag=tag,
        shift=chance.randrange(24),
        most=chance.randrange(2, 50),
        slot=chance.randrange(4),
    )


if __name__ == "__main__":
    main()
