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
from merger.frontend.c.lower.link import Linker
from merger.frontend.c.semantics.unit import Unit
from merger.frontend.source import Position
from merger.frontend.spec.automata import Automaton, Point
from merger.frontend.spec.syntax import RESULT

SUDDEN_EXITS = ("_exit", "_Exit")
"""They end a run without its exit handlers. A harness calls them to discard one."""
_LANDING = "__merger_landing"
"""It is not null while a `longjmp` leaves functions, which in the IR it does by returning."""
_UNSIGNED = ir.Scalar("int", 4)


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
    block = ir.Block([ir.Call(at, None, ir.Address(linker.resolve(root, root.span)), ())])
    block.terminator = ir.Return(at, None)
    monitors = linker.program(ir.Function(c_source.ROOT, at, blocks=[block]))
    additions = _Additions(program, automata, functions, monitors)
    additions.watch_calls(library)
    additions.watch_ends()
    _link(program, monitors)
    return additions.homes


def _link(program: ir.Program, monitors: ir.Program) -> None:
    for block in (block for function in monitors.functions for block in function.blocks):
        for index, step in enumerate(block.instructions):
            if isinstance(step, ir.Call) and _name_of(step.callee) == c_source.FULL:
                what = f"a rule with more than {c_source.MOST_HANDLES} handles at once"
                block.instructions[index] = ir.Refuse(step.at, what)
    program.functions += (each for each in monitors.functions if each.name != c_source.ROOT)
    program.globals += monitors.globals
    program.externals += (each for each in monitors.externals if each.name != c_source.FULL)


def _name_of(operand: ir.Operand) -> str | None:
    return operand.symbol.name if isinstance(operand, ir.Address) else None


def _temporary(type_: ir.Scalar, name: str = "the specification") -> ir.Variable:
    return ir.Variable(name, type_, temporary=True)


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
            for block in function.blocks:
                steps, block.instructions = block.instructions, []
                for step in steps:
                    before, after = list[ir.Instruction](), list[ir.Instruction]()
                    if isinstance(step, ir.Call):
                        for callee in _callees(function, step, aliases):
                            if name := self._names.get(callee.symbol.name):
                                self._watch(function, step, callee, name, before, after)
                    block.instructions += [*before, step, *after]

    def _watch(
        self,
        caller: ir.Function,
        call: ir.Call,
        callee: ir.Address,
        name: str,
        before: list[ir.Instruction],
        after: list[ir.Instruction],
    ) -> None:
        function, home = self._functions[name], _home(caller, call, callee)
        at = call.at if home is call else callee.symbol.at
        arguments = call.arguments[isinstance(function.result, ir.Record) :]
        if not _fits(call, arguments, function):
            return
        happens: ir.Operand = ir.Constant(1, ir.INT)
        if call.callee != callee:
            happens = _temporary(ir.INT)
            before.append(ir.Compare(at, happens, "==", call.callee, callee))
        returns = self._unless_jumping(happens, at, after)
        for point, steps in (Point(name, False), before), (Point(name, True), after):
            for rule, automaton in enumerate(self._automata):
                if not (table := automaton.tables.get(point)):
                    continue
                hook = self._hooks[c_source.hook_name(rule, automaton, point)]
                values = []
                for place, parameter in zip(table.places, hook.parameters[2:], strict=True):
                    if place == RESULT:
                        value: ir.Operand = call.result or _temporary(parameter.type, f"{name}()")
                        assert isinstance(value, ir.Variable)
                        call.result = value
                    else:
                        value = arguments[place]
                    values.append(_temporary(parameter.type, getattr(value, "name", name)))
                    # The call's result may replace one of its arguments.
                    (after if place == RESULT else before).append(ir.Move(at, values[-1], value))
                owing = self._owing[rule]
                number = ir.Constant(owing.setdefault(at, (len(owing) + 1, home))[0], _UNSIGNED)
                given = returns if point.returning else happens, number, *values
                steps += self._checked(rule, point, hook, given, at, None if home is call else home)

    def _unless_jumping(
        self, happens: ir.Operand, at: Position, steps: list[ir.Instruction]
    ) -> ir.Operand:
        if self._landing is None:
            return happens
        landing, calm, both = _temporary(ir.POINTER), _temporary(ir.INT), _temporary(ir.INT)
        steps += [
            ir.Load(at, landing, ir.Address(self._landing)),
            ir.Compare(at, calm, "==", landing, ir.Constant(0, ir.POINTER)),
            ir.Binary(at, both, "&", happens, calm),
        ]
        return both

    def _checked(
        self,
        rule: int,
        point: Point | None,
        hook: ir.Function,
        arguments: tuple[ir.Operand, ...],
        at: Position,
        home: Step | None,
    ) -> list[ir.Instruction]:
        name, broken = self._automata[rule].rule.name, _temporary(ir.INT)
        check = ir.Check(at, VIOLATION, broken, message(name, point), name)
        if home:
            self.homes[check] = home
        return [ir.Call(at, broken, ir.Address(hook), arguments), check]

    def watch_ends(self) -> None:
        """An obligation that the run began with is blamed on the entry function."""
        program, block = self._program, ir.Block()
        entry = next((f for f in program.functions if not f.synthetic), program.start)
        for rule, automaton in enumerate(self._automata):
            hook = self._hooks[c_source.owes_name(rule)]
            calls = [(entry.at, (0, next(iter(steps_in(entry))))), *self._owing[rule].items()]
            for at, (number, home) in calls if automaton.has_obligations else ():
                given = (ir.Constant(number, _UNSIGNED),)
                block.instructions += self._checked(rule, None, hook, given, at, home)
        at = program.start.at
        block.terminator = ir.Return(at, None)
        finish = ir.Function("exit", at, blocks=[block], synthetic=True)
        for function in program.functions:
            for steps in (each.instructions for each in function.blocks):
                for index in reversed(range(len(steps))):
                    if _ends_run(function, steps[index]):
                        steps.insert(index, ir.Call(at, None, ir.Address(finish), ()))
        program.functions.append(finish)
        begin = ir.Call(at, None, ir.Address(self._hooks[c_source.BEGIN]), ())
        program.start.blocks[0].instructions.insert(0, begin)


def _ends_run(caller: ir.Function, step: ir.Instruction) -> bool:
    match step:
        case ir.Call(callee=ir.Address(symbol=ir.External(name=name))):
            is_users = not caller.synthetic or caller.name == name  # as it is through a pointer
            return name == "exit" or (name in SUDDEN_EXITS and is_users)
    return False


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
