"""A tiny language over four-bit variables, as a target of the engine. Nothing here knows of C.

An expression is a number, a variable's name or `(operator, left, right)`. A statement is one of

    ("draw", name, bits)    ("set", name, e)     ("if", e, then, otherwise)    ("while", e, body)
    ("fail", label, e)      ("assume", e)        ("pick", name, e)             ("sleep", seconds)
    ("opaque",)             ("cycle", carried names, e, body)

`pick` assigns like `set`, but by a case for each value, as a pointer's object is settled. `cycle`
is a `while` that tells the engine its state in each round.
"""

from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import NamedTuple

from merger.engine.cells import Cell, Input
from merger.engine.search import Search
from merger.engine.settings import Settings
from merger.engine.strategies.stopping import Stopping
from merger.engine.trace import Side
from merger.terms import operators as op
from merger.terms.term import BOOL, constant, signed, symbol

BITS = 4
ZERO, ONE = constant(0, BITS), constant(1, BITS)
OPERATORS = {
    "+": (lambda a, b: a + b, op.add),
    "-": (lambda a, b: a - b, op.sub),
    "*": (lambda a, b: a * b, op.mul),
    "&": (lambda a, b: a & b, op.bitand),
    "^": (lambda a, b: a ^ b, op.xor),
    "%": (lambda a, b: a % b if b else a, op.urem),
    "<": (lambda a, b: a < b, op.ult),
    "==": (lambda a, b: a == b, op.equal),
    "!=": (lambda a, b: a != b, op.unequal),
    "<<": (lambda a, b: a << b, op.shl),
    ">>": (lambda a, b: a >> b, op.lshr),
    "signed <": (lambda a, b: signed(a, BITS) < signed(b, BITS), op.slt),
    "narrow +": (lambda a, b: (a + b) % 8, lambda a, b: op.zext(_narrow(op.add(a, b)), BITS)),
    "narrow -": (
        lambda a, b: signed((a - b) % 8, 3),
        lambda a, b: op.sext(_narrow(op.sub(a, b)), BITS),
    ),
    "carries": (
        lambda a, b: a + b > 15,
        lambda a, b: op.ult(constant(15, 8), op.add(op.zext(a, 8), op.zext(b, 8))),
    ),
    "overflows": (
        lambda a, b: signed(a, BITS) * signed(b, BITS) > 7,
        lambda a, b: op.slt(constant(7, 8), op.mul(op.sext(a, 8), op.sext(b, 8))),
    ),
}


def _narrow(term):
    return op.extract(term, 0, 3)


def flatten(statements, code):
    """Turns `if` and `while` into ("branch", e, where to go if false) and ("jump", where)."""
    for statement in statements:
        start = len(code)
        code.append(statement)
        match statement:
            case "if", condition, then, otherwise:
                middle = len(flatten(then, code))
                code.append(None)
                code[start] = "branch", condition, middle + 1
                code[middle] = "jump", len(flatten(otherwise, code))
            case "while", condition, body:
                flatten(body, code).append(("jump", start))
                code[start] = "branch", condition, len(code)
            case "cycle", carried, condition, body:
                code[start] = "round", start, 0, carried
                flatten([("while", condition, [*body, ("round", start, 1, carried)])], code)
    return code


class Run(NamedTuple):
    failure: str | None
    sides: tuple
    wants_bits: int = 0
    """The run needs one more input, of this width."""
    is_dropped: bool = False


def evaluate(memory, expression):
    if isinstance(expression, tuple):
        name, left, right = expression
        return OPERATORS[name][0](evaluate(memory, left), evaluate(memory, right)) % 2**BITS
    return memory.get(expression, 0) if isinstance(expression, str) else expression


def run_natively(code, values):
    memory, values, sides, at = {}, iter(values), [], 0
    value = partial(evaluate, memory)
    while at < len(code):
        at += 1
        match code[at - 1]:
            case "draw", name, bits:
                if (drawn := next(values, None)) is None:
                    return Run(None, tuple(sides), bits)
                memory[name] = drawn
            case "set" | "pick", name, expression:
                memory[name] = value(expression)
            case "branch", condition, otherwise:
                sides.append((at - 1, bool(value(condition))))
                at = at if value(condition) else otherwise
            case "jump", target:
                at = target
            case "fail", label, condition if value(condition):
                return Run(label, tuple(sides))
            case "assume", condition if not value(condition):
                return Run(None, tuple(sides), is_dropped=True)
    return Run(None, tuple(sides))


def every_run(program):
    code, pending = flatten(program, []), [()]
    while pending:
        values = pending.pop()
        run = run_natively(code, values)
        if run.wants_bits:
            pending += [(*values, value) for value in range(2**run.wants_bits)]
        else:
            yield run


def reachable(program):
    """The failures and the branches, by a walk over all states. It ends even if runs do not."""
    code, failures, sides, seen, pending = flatten(program, []), set(), set(), set(), [(0, {})]
    while pending:
        at, memory = pending.pop()
        if at == len(code) or (state := (at, frozenset(memory.items()))) in seen:
            continue
        seen.add(state)
        match code[at]:
            case "draw", name, bits:
                pending += [(at + 1, memory | {name: value}) for value in range(2**bits)]
            case "set" | "pick", name, expression:
                pending.append((at + 1, memory | {name: evaluate(memory, expression)}))
            case "branch", condition, otherwise:
                sides.add((at, taken := bool(evaluate(memory, condition))))
                pending.append((at + 1 if taken else otherwise, memory))
            case "jump", target:
                pending.append((target, memory))
            case "fail", label, condition if evaluate(memory, condition):
                failures.add(label)
            case "assume", condition if not evaluate(memory, condition):
                pass
            case _:
                pending.append((at + 1, memory))
    return failures, sides


@dataclass(frozen=True)
class Step:
    goals: int
    resume: tuple
    where: str


class Toy:
    """A resume point, like a key, is a position and the number of jumps back so far."""

    def __init__(self, program, unchecked=()):
        self.code, self._unchecked = flatten(program, []), unchecked
        self._cells, self._merge_locations = {}, set()
        self.found, self.runs, self.stalls = {}, 0, []
        branches = [at for at, step in enumerate(self.code) if step[0] == "branch"]
        sides = [(at, taken) for at in branches for taken in (True, False)]
        labels = dict.fromkeys(step[1] for step in self.code if step[0] == "fail")
        self.bit = {goal: 1 << n for n, goal in enumerate([*sides, *labels])}
        self._goal = {bit: goal for goal, bit in self.bit.items()}
        self.branch_goals = (1 << len(sides)) - 1
        self._behind, before = [0] * (len(self.code) + 1), None
        while self._behind != before:
            before = self._behind.copy()
            for at in reversed(range(len(self.code))):
                self._behind[at] = self._reachable(at)

    def _reachable(self, at):
        match self.code[at]:
            case "jump", target:
                return self._behind[target]
            case "branch", _, otherwise:
                return 3 * self.bit[at, True] | self._behind[at + 1] | self._behind[otherwise]
            case "fail", label, _:
                return self.bit[label] | self._behind[at + 1]
        return self._behind[at + 1]

    def _cell(self, name):
        return self._cells.setdefault(name, Cell(name, ZERO))

    def _term(self, trace, expression):
        if isinstance(expression, tuple):
            name, left, right = expression
            term = OPERATORS[name][1](self._term(trace, left), self._term(trace, right))
            return op.ite(term, ONE, ZERO) if term.sort == BOOL else term
        if isinstance(expression, str):
            return trace.read(self._cell(expression))
        return constant(expression, BITS)

    def _side(self, at, taken, rounds):
        target = at + 1 if taken else self.code[at][2]
        goals = self.bit[at, taken] | self._behind[target]
        return Side((at, taken), (at, taken, rounds), goals, (target, rounds, (at, taken)))

    def run(self, trace, inputs, model, resume):
        self.runs += 1
        at, rounds, entered = resume or (0, 0, None)
        if entered:
            trace.cover(self.bit[entered])
        while at < len(self.code):
            trace.tick()
            trace.step = Step(self._behind[at], (at, rounds, None), f"step {at}")
            match self.code[at]:
                case "branch", condition, _:
                    holds = op.nonzero(self._term(trace, condition))
                    taken = bool(trace.value(holds))
                    side, other = (self._side(at, way, rounds) for way in (taken, not taken))
                    trace.decide(holds if taken else op.not_(holds), side, other)
                    trace.cover(self.bit[at, taken])
                    if side.location in self._merge_locations:
                        trace.merge_point()
                    at = side.resume[0]
                case "jump", target:
                    trace.checkpoint(rounds := rounds + (target < at))
                    at = target
                case statement:
                    self._interpret(trace, statement, (at, rounds), model)
                    at += 1

    def _interpret(self, trace, statement, key, model):
        match statement:
            case "draw", name, bits:
                fresh = symbol(("toy", key), bits)
                trace.input(Input(key, [fresh], None), [model.get(fresh, 0)])
                trace.assign(self._cell(name), op.zext(fresh, BITS))
            case "set", name, expression:
                trace.assign(self._cell(name), self._term(trace, expression))
            case "pick", name, expression:
                term = self._term(trace, expression)
                seen = constant(trace.value(term), BITS)
                trace.choose(op.equal(term, seen))
                trace.assign(self._cell(name), seen)
            case "fail", label, condition:
                trace.hazard(op.nonzero(self._term(trace, condition)), self.bit[label])
            case "assume", condition:
                trace.assume(op.nonzero(self._term(trace, condition)))
            case "round", loop, number, carried:
                trace.round(loop, number, [self._cell(name) for name in carried], ())
            case "sleep", seconds if seconds > trace.timeout:
                self.stalls.append(trace.timeout)
                trace.stall()
            case ("opaque",):
                trace.gap("opaque")

    def is_checked(self, bug):
        return self._goal[bug] not in self._unchecked

    def confirm(self, bug, inputs, model):
        values = [model.get(item.symbols[0], 0) for item in inputs]
        confirmed = run_natively(self.code, values).failure == self._goal[bug]
        if confirmed:
            self.found[self._goal[bug]] = values
        return confirmed

    def add_merge_location(self, location):
        self._merge_locations.add(location)

    def covered(self, search):
        closed = search.goals.closed & self.branch_goals
        return {goal for goal, bit in self.bit.items() if bit & closed}


def search_of(program, coverage="error", on_tick=lambda search: None, **settings):
    """With a deadline, the longest timeout would depend on it. So there is none."""
    toy = program if isinstance(program, Toy) else Toy(program)
    stopping = Stopping(on_tick=lambda: on_tick(search))
    search = Search(toy, Settings(coverage, **settings), stopping)
    return search


def explore(*arguments, **settings):
    search = search_of(*arguments, **settings)
    search.run()
    return search.target, search


def random_program(random):
    """Flags and counters that input steers, loops that end, and failures that few states reach."""
    names, budget, labels = "abc", 7, count()

    def atom():
        return random.choice([random.choice(names), random.randrange(4)])

    def condition():
        name = random.choice(names)
        left = random.choice([name, name, (random.choice("+-^"), name, atom())])
        return random.choice(["==", "==", "<"]), left, random.choice([atom(), random.randrange(6)])

    def statement(depth, repeats):
        nonlocal budget
        kind, name = random.random(), random.choice(names)
        if kind < (0.1 if depth else 0.45) and budget >= repeats:
            budget -= repeats
            return [("draw", "coin", 1), ("if", "coin", *blocks(2, depth, repeats))]
        if 0.45 <= kind < 0.52 and budget >= 2 * repeats:
            budget -= 2 * repeats
            return [("draw", name, 2)]
        if 0.52 <= kind < 0.62 and depth < 2:
            return [("if", condition(), *blocks(2, depth, repeats))]
        if 0.62 <= kind < 0.7 and repeats == 1:
            limit, body = random.choice([3, ("&", name, 3)]), block(2, 0, 3)
            body.append(("set", "i", ("+", "i", 1)))
            return [("set", "i", 0), ("while", ("<", "i", limit), body)]
        if 0.7 <= kind < 0.78:
            return [failure()]
        if 0.78 <= kind < 0.8:
            return [("assume", ("!=", name, random.randrange(1, 4)))]
        step = "+", name, random.randrange(1, 4)
        mixed = random.choice("+-*&^%"), random.choice(names), atom()
        return [("pick" if kind > 0.94 else "set", name, random.choice([atom(), step, mixed]))]

    def failure():
        rare = "==", random.choice(names), random.randrange(1, 6)
        return "fail", f"bug {next(labels)}", random.choice([rare, ("&", condition(), rare)])

    def block(length, depth, repeats):
        return [part for _ in range(length) for part in statement(depth, repeats)]

    def blocks(number, depth, repeats):
        return [block(random.randrange(1, 3), depth + 1, repeats) for _ in range(number)]

    return [*block(10, 0, 1), ("if", condition(), [failure()], []), failure()]
