"""Adds the monitors to a lowered C program, with calls of them around each watched call."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from merger.c.spec import source as c_source
from merger.debugger.c.unmodified.observed import Watched
from merger.findings.violations import message
from merger.frontend.c import ir
from merger.frontend.c.analysis.aliases import Aliases
from merger.frontend.c.analysis.cfg import Step, steps_in
from merger.frontend.c.analysis.faults import MONITORS, VIOLATION
from merger.frontend.c.library import Library
from merger.frontend.c.lower.code import Code, around_steps, new_block
from merger.frontend.c.lower.link import Linker
from merger.frontend.c.semantics.unit import Unit
from merger.frontend.source import Position
from merger.frontend.spec.automata import Automaton, Point
from merger.frontend.spec.syntax import RESULT

SUDDEN_EXITS = ("_exit", "_Exit")
"""They end a run without its exit handlers. A harness calls them to discard one."""
_LANDING = "__merger_landing"
"""It is not null while a `longjmp` leaves functions, which in the IR it does by returning."""
_UNSIGNED, _TEMPORARY = ir.Scalar("int", 4), "the specification"


def add_monitors(
    program: ir.Program,
    automata: Sequence[Automaton],
    functions: Mapping[str, Watched],
    unit: Unit,
    library: Library,
) -> dict[ir.Check, Step]:
    """Gives a step of the user's own for each check that does not stand among them."""
    text = f'# 1 "{MONITORS}"\n{c_source.source_of(automata, functions)}'
    linker = Linker([Unit(MONITORS, text, unit.target, {"synthetic"})], unit.target, (), {})
    root = linker.find_entry(c_source.ROOT)
    at = program.start.at
    call = ir.Call(at, None, ir.Address(linker.resolve(root, root.span)), ())
    block = new_block([call], ir.Return(at, None))
    monitors = linker.program(ir.Function(c_source.ROOT, at, blocks=[block]))
    additions = _Additions(program, automata, functions, monitors)
    additions.watch_calls(library)
    additions.watch_ends()
    _link(program, monitors)
    return additions.homes


def _link(program: ir.Program, monitors: ir.Program) -> None:
    for block in (block for function in monitors.functions for block in function.blocks):
        for index, step in enumerate(block.instructions):
            if _external_called(step) == c_source.FULL:
                what = f"a rule with more than {c_source.MOST_HANDLES} handles at once"
                block.instructions[index] = ir.Refuse(step.at, what)
    program.functions += (each for each in monitors.functions if each.name != c_source.ROOT)
    program.globals += monitors.globals
    program.externals += (each for each in monitors.externals if each.name != c_source.FULL)


class _Additions:
    def __init__(
        self,
        program: ir.Program,
        automata: Sequence[Automaton],
        functions: Mapping[str, Watched],
        monitors: ir.Program,
    ) -> None:
        self._program, self._automata, self._functions = program, automata, functions
        self._hooks = {function.name: function for function in monitors.functions}
        self._names = {alias: name for name, each in functions.items() for alias in each.aliases}
        self._landing = next((g for g in program.globals if g.name == _LANDING), None)
        self._owing: list[dict[Position, tuple[int, Step]]] = [{} for _ in automata]
        """By rule: the calls at which an obligation can begin, numbered from 1."""
        self.homes: dict[ir.Check, Step] = {}

    def watch_calls(self, library: Library) -> None:
        aliases = Aliases(self._program, library)
        for function in self._program.functions:
            for step, before, after in around_steps(function, _TEMPORARY):
                if isinstance(step, ir.Call):
                    for callee in _callees(function, step, aliases):
                        if callee.symbol.name in self._names:
                            self._watch(function, step, callee, before, after)

    def _watch(
        self, caller: ir.Function, call: ir.Call, callee: ir.Address, before: Code, after: Code
    ) -> None:
        name = self._names[callee.symbol.name]
        function, home = self._functions[name], _home(caller, call, callee)
        at = before.at = after.at = call.at if home is call else callee.symbol.at
        arguments = call.arguments[isinstance(function.result, ir.Record) :]
        if not _fits(call, arguments, function):
            return
        happens: ir.Operand = ir.Constant(1, ir.INT)
        if call.callee != callee:
            happens = before.compute(call.callee, "==", callee)
        returns = happens
        if self._landing:
            is_calm = after.compute(after.load(ir.Address(self._landing), ir.POINTER), "==", 0)
            returns = after.compute(happens, "&", is_calm)
        for point, code in (Point(name, False), before), (Point(name, True), after):
            for rule, automaton in enumerate(self._automata):
                if not (table := automaton.tables.get(point)):
                    continue
                hook = self._hooks[c_source.hook_name(rule, automaton, point)]
                values = []
                for place, parameter in zip(table.places, hook.parameters[2:], strict=True):
                    if place == RESULT:
                        call.result = call.result or ir.Variable(f"{name}()", parameter.type, True)
                    value = call.result if place == RESULT and call.result else arguments[place]
                    copy = ir.Variable(getattr(value, "name", name), parameter.type, True)
                    # The call's result may replace one of its arguments.
                    values.append((after if place == RESULT else before).move(copy, value))
                owing = self._owing[rule]
                number = ir.Constant(owing.setdefault(at, (len(owing) + 1, home))[0], _UNSIGNED)
                given = returns if point.returning else happens, number, *values
                check = self._check(code, rule, point, hook, *given)
                if home is not call:
                    self.homes[check] = home

    def _check(
        self, code: Code, rule: int, point: Point | None, hook: ir.Function, *given: ir.Operand
    ) -> ir.Check:
        name, broken = self._automata[rule].rule.name, code.temporary(ir.INT)
        check = ir.Check(code.at, VIOLATION, broken, message(name, point), name)
        code.steps += ir.Call(code.at, broken, ir.Address(hook), given), check
        return check

    def watch_ends(self) -> None:
        """An obligation that the run began with is blamed on the entry function."""
        program, steps = self._program, list[ir.Instruction]()
        entry = next((f for f in program.functions if not f.synthetic), program.start)
        for rule, automaton in enumerate(self._automata):
            hook = self._hooks[c_source.owes_name(rule)]
            calls = [(entry.at, (0, next(iter(steps_in(entry))))), *self._owing[rule].items()]
            for at, (number, home) in calls if automaton.has_obligations else ():
                code, given = Code(steps, at, _TEMPORARY), ir.Constant(number, _UNSIGNED)
                self.homes[self._check(code, rule, None, hook, given)] = home
        at = program.start.at
        blocks = [new_block(steps, ir.Return(at, None))]
        finish = ir.Function("exit", at, blocks=blocks, synthetic=True)
        for function in program.functions:
            for step, before, _ in around_steps(function, _TEMPORARY):
                name = _external_called(step)
                is_users = not function.synthetic or function.name == name  # or through a pointer
                if name == "exit" or (name in SUDDEN_EXITS and is_users):
                    before.steps.append(ir.Call(at, None, ir.Address(finish), ()))
        program.functions.append(finish)
        begin = ir.Call(at, None, ir.Address(self._hooks[c_source.BEGIN]), ())
        program.start.blocks[0].instructions.insert(0, begin)


def _external_called(step: ir.Instruction) -> str | None:
    match step:
        case ir.Call(callee=ir.Address(symbol=ir.External(name=name))):
            return name
    return None


def _callees(caller: ir.Function, call: ir.Call, aliases: Aliases) -> list[ir.Address]:
    """What the library calls for itself is no event, even from a header's inline function."""
    if not isinstance(call.callee, ir.Address):
        return [ir.Address(function) for function in aliases.callees(call)]
    callee = call.callee.symbol
    is_users = isinstance(callee, ir.Function) and not callee.synthetic
    return [call.callee] * (is_users or not (caller.synthetic or caller.name == callee.name))


def _home(caller: ir.Function, call: ir.Call, callee: ir.Address) -> Step:
    """A call that has no line in the user's source is blamed on the function that it enters."""
    if caller.synthetic and not caller.placed and isinstance(callee.symbol, ir.Function):
        return next(iter(steps_in(callee.symbol)))
    return call


def _fits(call: ir.Call, arguments: Sequence[ir.Operand], function: Watched) -> bool:
    """Whether C lets the call be one of this function. A pointer may have any type."""
    if len(arguments) < len(function.parameters):
        return False
    pairs = [*zip(arguments, function.parameters, strict=False), (call.result, function.result)]
    return all(
        (value.type.kind == "float") == (shape.kind == "float")
        for value, shape in pairs
        if value and isinstance(shape, ir.Scalar)
    )
