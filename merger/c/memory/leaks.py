"""The guards that an exit leaves for leaks.

The runtime finds the leaks of one run. Another state leaks no more than this one if it has as
many live blocks from each call, these very blocks among them, and every pointer to them that this
one has. A pointer keeps its block wherever it is moved, but an address that is moved as a number
does not.
"""

from __future__ import annotations

from merger.c.memory.contents import InCells
from merger.c.memory.objects import Object, Objects
from merger.c.step import CStep
from merger.c.values import Value, word
from merger.frontend.c import ir
from merger.frontend.c.analysis.cfg import members
from merger.terms import operators as op
from merger.terms.rewrite import fold
from merger.terms.term import symbols_in


def guard_exit(step: CStep, objects: Objects) -> None:
    plan, trace = step.run.plan, step.trace
    with_blocks = plan.aliases.heap & ~plan.taint.counts
    for number in members(plan.taint.counts):
        storage = plan.aliases.storages[number]
        count = trace.read(objects.live_count(storage))
        assert isinstance(storage.origin, ir.Call)
        function = plan.site_of[storage.origin].function
        same = op.equal(count, fold(count))
        if function.synthetic and not function.placed:
            trace.require(same)
        else:
            trace.warn(op.not_(same), plan.goals.bug("memory-leak", storage.origin.at))
        with_blocks |= storage.bit * bool(trace.value(count))
    if not with_blocks:
        return
    in_user_code = not step.blamed.function.synthetic
    for item in objects.known():
        if item.storage.area == "stack" and not in_user_code:
            continue
        if item.storage.area != "global" and not _is_alive(step, item):
            continue
        if item.storage.bit & plan.aliases.heap_holders & plan.tracked:
            _hold_pointers(step, objects, item)
    if in_user_code:
        trace.distrust()  # the callers' variables keep blocks alive too, and need not be watched


def _is_alive(step: CStep, item: Object) -> bool:
    if not step.trace.value(step.trace.read(item.begun)):
        return False
    freed = step.trace.read(item.freed)
    if step.trace.value(freed):
        return False
    step.trace.require(op.not_(freed))
    return True


def _hold_pointers(step: CStep, objects: Objects, item: Object) -> None:
    pointers: list[Value] = []
    for contents in item.used_contents():
        if isinstance(contents, InCells):
            pointers += contents.pointers(step)
        elif fold((whole := contents.as_arrays(step, word(0))).tag).op != "filled":
            step.trace.distrust()
            is_moved = objects.moved_as_numbers and symbols_in(fold(whole.term))
            if is_moved or symbols_in(fold(whole.tag)):
                step.trace.gap("input chooses pointers in a large object, so a leak may be missed")
    for pointer in pointers:
        if name := step.trace.value(pointer.tag):
            step.trace.choose(op.equal(pointer.tag, word(name)))
            if (offset := fold(pointer.term)).is_constant:  # further on, it may leave its block
                step.trace.require(op.ule(pointer.term, offset))
            elif objects.moved_as_numbers and not step.trace.choose(
                op.ule(pointer.term, objects.least_size(step, name))
            ):
                step.trace.gap("input moves a kept address, so a leak may be missed")
