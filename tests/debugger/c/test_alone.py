"""A lowered program without gdb."""

from merger.debugger.c.alone import fault_on
from merger.debugger.c.build import build
from merger.debugger.c.given import Given
from merger.debugger.tools import RunLimits
from merger.frontend.c import ir
from merger.frontend.c.analysis.plan import Plan
from merger.frontend.c.library import Library
from tests.frontend.programs.loading import function_named, load


def first_fault(plan, folder):
    limits = RunLimits(600)
    return fault_on(build(plan, folder), plan.sites, Given(), lambda fault: True, limits)


def test_a_check_may_have_a_kind_that_the_runtime_has_never_heard_of(tmp_path):
    program = load(tmp_path, "void f(void) {}\nint main(void) { f(); }")
    callee = function_named(program, "f")
    check = ir.Check(callee.at, "a-kind-of-a-new-checker", ir.Constant(1, ir.INT), "it fails")
    callee.blocks[0].instructions.append(check)
    fault = first_fault(Plan(program, Library()), tmp_path)
    assert (fault.kind, fault.stack[0].step) == (check.kind, check)
    assert fault.stack[1].step.at.line == 2


def test_an_endless_run_is_ended_at_the_harmless_fault_that_is_wanted(tmp_path):
    program = load(tmp_path, "unsigned n; int main(void) { n = n - 1; for (;;); }")
    fault = first_fault(Plan(program, Library(), checks=["unsigned-overflow"]), tmp_path)
    assert (fault.kind, fault.first, fault.second) == ("unsigned-overflow", 0, 1)
