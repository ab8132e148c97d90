"""A short run of each fuzzer, and the faults that longer ones have found."""

import pytest

from merger.debugger.mi import DebuggerError, Reader
from merger.frontend.c import ir
from tests.frontend.programs.loading import function_named, load, steps
from tests.fuzz import c_front_end, mi_reader
from tests.fuzz.runner import run


@pytest.mark.parametrize(("module", "count"), [(c_front_end, 60), (mi_reader, 400)])
@pytest.mark.slow
def test_only_clean_refusals(module, count):
    result = run(module.FUZZER, 0, count=count)
    assert not result.faults, [(fault.case, fault.trace) for fault in result.faults.values()]
    assert min(result.outcomes["accepted"], result.outcomes["refused"]) > count // 10


@pytest.mark.parametrize(
    "line",
    [
        b'^done,list=["cut short"',
        b'^done,text="cut short',
        b"^done,name=",
        b"^",
        b"^done,deep=" + b"[" * 5000 + b"]" * 5000,
        b'^done,text="\\q"',
        b'=thread-group-started,id="i1",pid="0"',
        b'=thread-group-started,id="i1",pid="-1"',
        b'=thread-group-started,id="i1"',
    ],
    ids=lambda line: line[:40].decode(),
)
def test_unreadable_lines_of_gdb(line):
    with pytest.raises(DebuggerError, match="cannot be read"):
        Reader().feed(line + b"\n")


def test_odd_fields_of_a_stop_are_left_out():
    reader = Reader()
    reader.feed(b'*stopped,reason=["a"],frame="b",signal-name={}\n')
    assert list(reader.stops) == [{"reason": "", "frame": {"func": ""}}]


@pytest.mark.parametrize("value", ["n ? f(s) : 1", "n ? 1 : f(s)", "(n && f(s)) + 1"])
def test_a_refusal_inside_a_conditional_expression(tmp_path, value):
    text = f"struct s {{ int a; }} s; int n, f(struct s); int main(void) {{ n = {value}; }}"
    refusals = steps(function_named(load(tmp_path, text), "main"), ir.Refuse)
    assert {refusal.what for refusal in refusals} == {"passing a struct by value to or from 'f'"}


@pytest.mark.parametrize("members", ["int : 3;", "int none[0], : 3;", "struct { int : 1; } a[9];"])
def test_elements_that_take_no_value(tmp_path, members):
    text = f"struct {{ {members} }} g[1 << 24] = {{1}}; int main(void) {{ return *(char *)g; }}"
    assert [item.data for item in load(tmp_path, text).globals] == [b""]
