"""Prints the IR back as C, with its checks and tracepoints compiled in.

No name or text of the user's appears in the output except as escaped bytes.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from merger.debugger.c import records
from merger.debugger.c.printing import assembly, checks, heat
from merger.debugger.c.printing.masks import Masks
from merger.debugger.c.printing.syntax import fault, string, type_of
from merger.debugger.c.printing.tracepoints import Tracepoints, label, read_by
from merger.frontend.c import ir
from merger.frontend.c.analysis.carried import Round
from merger.frontend.c.analysis.cfg import steps_in
from merger.frontend.c.analysis.faults import OVERLAP, READ, WRITE, call_fits
from merger.frontend.c.analysis.plan import Plan, Site
from merger.frontend.c.analysis.regions import Entrance, Outlet
from merger.frontend.c.library.aliases import plain_name

_FIRST_CHECKPOINT = 16
"""A shorter loop never passes one. After it, one comes at each doubling of the count."""
_COUNT = ir.Variable("the count of a loop", ir.SIZE)
_SILENT = ir.Computed | ir.Declare | ir.Load | ir.Window | ir.Recall | ir.Reserve
"""Unless it can fail, such a step writes nothing but its result."""
_OPTIMISED = '__attribute__((optimize("O1", "wrapv", "no-strict-aliasing", "fp-contract=off"))) '


def side_label(side: int) -> str:
    """Begins one side of a watched decision."""
    return f"m_side_{side}"


class Printer:
    """With `labels`, every breakpoint location and merge location gets a symbol for gdb."""

    def __init__(self, plan: Plan, labels: bool) -> None:
        self._plan, self._labels = plan, labels
        program = plan.program
        self._names: dict[object, str] = {g: f"globals[{i}]" for i, g in enumerate(program.globals)}
        for prefix, items in ("f", program.functions), ("x", program.externals):
            self._names |= {item: f"{prefix}{index}" for index, item in enumerate(items)}
        self.hot = heat.hot_functions(plan)
        """They are optimised, and need quick.h."""
        if labels:  # an optimiser may copy a label
            self.hot -= {site.function for site in plan.sites if site.traced or site.computes}
        self._unseen = heat.unseen_storages(plan)
        self._reused = heat.reused_locals(plan, self.hot, self._unseen)
        self._masks = Masks(plan, self._value, self._helper)
        self._trace = Tracepoints(plan, labels)
        self.stop_labels = self._trace.stop_labels
        """One follows each tracepoint. A checkpoint has a tracepoint on each back edge."""
        self._traced: dict[ir.Function, list[Site]] = defaultdict(list)
        for site in plan.sites:
            if site.traced or plan.reports_return(site):
                self._traced[site.function].append(site)
        self._marks: dict[tuple[type, ir.Block], list[Site]] = defaultdict(list)
        for site in () if labels else (*plan.regions, *plan.regions.values()):
            assert isinstance(site.step, Entrance | Outlet)
            self._marks[type(site.step), site.step.block].append(site)
        self._held: dict[ir.Operand, str] = {}
        """The names of what the present function's tracepoints read."""
        self._spares: dict[ir.Variable, ir.Variable] = {}
        """For a step that assigns one of its own operands, the result goes here first."""
        self.text = "\n".join(self._program(program))

    def _program(self, program: ir.Program) -> Iterator[str]:
        branch_count = self._plan.goals.branch_count
        yield f'u32 m_hits[{branch_count + 1}] __attribute__((section("merger_hits")));'
        yield f"u8 m_warned[{len(self._plan.sites)}];"
        unseen = (
            f"[{self._plan.site_of[storage.origin].number}] = 1,"
            for storage in self._plan.aliases.storages
            if isinstance(storage.origin, ir.Allocate | ir.Call) and storage.bit & self._unseen
        )
        yield f"const u8 m_unseen[{len(self._plan.sites)}] = {{{''.join(unseen)}}};"
        yield f"const int m_finds_leaks = {self._plan.leaks:d};"
        most = max(len(function.parameters) for function in program.functions)
        yield f"M_STATE static u128 unset_arguments[{most + 1}], unset_result;"
        yield f"static ptr globals[{len(program.globals) + 1}];"
        yield from map(self._external, program.externals)
        for function in program.functions:
            yield f"static {self._heading(function)};"
        for function in program.functions:
            yield from self._function(function)
        yield self._trace.table()

        storage_of = self._plan.aliases.storage_of
        yield "const struct m_function m_functions[] = {"
        for function in program.functions:
            yield f"{{{self._names[function]}, {storage_of[function].number}}},"
        yield "{0, 0}};"
        yield "static const struct m_global images[] = {"
        for item in program.globals:
            data = item.data.rstrip(b"\0")
            fields = len(data), item.size, storage_of[item].number, item.alignment, item.read_only
            yield f"{{{string(data)}, {', '.join(f'{field:d}' for field in fields)}}},"
        yield "{0}};"
        yield "void m_load(void) {"
        yield f"for (int i = 0; i < {len(program.globals)}; i++) globals[i] = m_global(images + i);"
        for item in program.globals:
            for offset, address in item.pointers.items():
                yield f"M_AT(ptr, {self._names[item]} + {offset}) = {self._value(address)};"
        yield f"}}\nvoid m_run(void) {{ {self._names[program.start]}(); }}\n"

    def _external(self, external: ir.External) -> str:
        name = external.name
        if external.assembly:
            return assembly.define(self._names[external], external.assembly)
        if not external.is_function:
            return f"extern char {self._names[external]}[] __asm__({string(name.encode())});"
        effects = self._plan.library.effects(external)
        if effects.wrapped:
            name = f"m_lib_{plain_name(name)}"
        elif effects.role == "source" and external.result and external.result.kind == "float":
            name = f"m_source_{type_of(external.result)}"
        elif effects.role == "source":
            name = f"m_source_{(external.result or ir.INT).size}"
        elif effects.role == "blocked":
            name = "m_blocked"
        return f"extern void {self._names[external]}(void) __asm__({string(name.encode())});"

    def _heading(self, function: ir.Function) -> str:
        parameters = (f"{type_of(item.type)} p{i}" for i, item in enumerate(function.parameters))
        name = f"{_OPTIMISED * (function in self.hot)}{self._names[function]}"
        return f"{type_of(function.result)} {name}({', '.join(parameters) or 'void'})"

    def _helper(self, function: ir.Function, name: str) -> str:
        return f"m_{'quick_' * (function in self.hot)}{name}"

    def _function(self, function: ir.Function) -> Iterator[str]:
        cfg = self._plan.cfgs[function]
        self._names |= {block: f"b{index}" for index, block in enumerate(function.blocks)}
        depth = max((loop.depth + 1 for loop in cfg.flow.loops), default=0)
        yield f"static {self._heading(function)} {{"
        yield f"u64 counts[{depth + 1}] = {{0}}; struct m_frame frame;"
        yield from self._variables(function)
        roots = dict(self._roots(function)) if self._plan.leaks else {}
        live = cfg.named(cfg.live[function.blocks[0]] & -1 << len(function.parameters))
        yield "".join(f"{self._names[item]} = 0;" for item in (cfg.variables if roots else live))
        yield "".join(f"{self._names[item]} = p{i};" for i, item in enumerate(function.parameters))
        yield self._masks.on_entry(function, live)
        yield f"{self._helper(function, 'enter')}(&frame, counts, {depth}, {function.synthetic:d});"
        if self._plan.leaks:
            most = max(map(len, roots.values()), default=0)
            yield f"ptr roots[{most + 1}]; frame.roots = roots; frame.root_count = 0;"
        if from_library := self._plan.handovers.get((None, function.blocks[0])):
            yield f"if (frame.caller->site & 1) {{ {self._tracepoint(from_library)} }}"
        for block in function.blocks:
            yield f"{self._names[block]}:;"
            yield from map(self._event, self._marks.get((Outlet, block), ()))
            if (site := self._plan.rounds.get(block)) and isinstance(site.step, Round):
                yield f"{self._names[_COUNT]} = counts[{site.step.depth}];"
                yield self._trace.event(site, [_COUNT])
            for step in block.instructions:
                if isinstance(step, ir.Call) and step in roots:
                    for index, root in enumerate(roots[step]):
                        yield f"roots[{index}] = (ptr)(u64){self._names[root]};"
                    yield f"frame.root_count = {len(roots[step])};"
                yield self._step(self._plan.site_of[step], step)
            yield from map(self._event, self._marks.get((Entrance, block), ()))
            yield self._terminator(function, block)
        yield "}"

    def _variables(self, function: ir.Function) -> Iterator[str]:
        """Declares them with their masks, and gives them their names."""
        plan, variables = self._plan, self._plan.cfgs[function].variables
        self._spares = {
            result: ir.Variable(result.name, result.type)
            for step in steps_in(function)
            if (result := ir.result_of(step)) and result in plan.site_of[step].operands
        }
        masked = {*filter(plan.unset.has, variables)}
        masked |= {spare for variable, spare in self._spares.items() if variable in masked}
        held: dict[ir.Operand | None, None] = {}
        for site in self._traced[function]:
            result = _COUNT if isinstance(site.step, Round) else self._place_for(site)
            held |= dict.fromkeys([*read_by(site, plan), result])
        struct, self._held = self._trace.declare((it, it in masked) for it in held if it)
        yield struct
        for index, variable in enumerate([*variables, *self._spares.values(), _COUNT]):
            name = self._names[variable] = self._held.get(variable, f"v{index}")
            if variable not in self._held:
                mask = f"u{variable.type.bits} {name}u;" * (variable in masked)
                yield f"{type_of(variable.type)} {name};{mask}"

    def _place_for(self, site: Site) -> ir.Variable | None:
        """Of its result. A later record must still see the old operands."""
        result = site.result
        return self._spares[result] if result and result in site.operands else result

    def _roots(self, function: ir.Function) -> Iterator[tuple[ir.Call, list[ir.Variable]]]:
        """For each call that may exit, the variables that keep blocks from leaking: the declared
        ones, and the temporaries still needed. On the machine's stack, a spent temporary would
        hide the block that it last held."""
        cfg = self._plan.cfgs[function]
        holders = [v for v in cfg.variables if v.type.size >= 8 and v.type.kind != "float"]
        declared = {item for item in holders if not item.temporary or item in function.parameters}
        for step, live in (pair for block in function.blocks for pair in cfg.live_after(block)):
            if isinstance(step, ir.Call):
                called = self._plan.library.called(step)
                if not called or called[0] == "exit" or called[1].role == "unknown":
                    needed = {*cfg.named(live)} - {step.result} | declared
                    yield step, [item for item in holders if item in needed]

    # Tracepoints

    def _tracepoint(self, site: Site) -> str:
        """One that is written at once."""
        return self._event(site) + self._trace.flush()

    def _event(self, site: Site, second: bool = False) -> str:
        constants = (it for it in read_by(site, self._plan) if not isinstance(it, ir.Variable))
        text = "".join(f"{self._held[item]} = {self._value(item)};" for item in constants)
        result = self._place_for(site) if second else None
        return text + self._trace.event(site, [result] if result else [], second)

    def _step(self, site: Site, step: ir.Instruction) -> str:
        plan, masks, trace = self._plan, self._masks, self._trace
        result, place = site.result, self._place_for(site)
        r = self._names[place] if place else ""
        work = masks.before(site, step) + self._work(site, step, r) + masks.after(site, step, r)
        for index, wanted in plan.faults.misalignable(step):  # the other faults come first
            work += checks.aligned(site, self._value(site.operands[index]), wanted)
        text = self._event(site) if site.traced else ""
        if site.traced and isinstance(step, ir.Compare):
            trace.comparison(step)
        if not isinstance(step, _SILENT) or _may_write_record(plan, step):
            text += trace.flush()
        elif place:
            text += trace.before_setting(place)
        text += f"{{ {work} }}"
        if records.has_result_record(site, plan):
            trace.result(site, place)
        if plan.reports_return(site):
            text += self._event(site, second=True)
        if result and result is not place:
            text += f"{trace.before_setting(result)} {self._names[result]} = {r};"
            text += f"{masks.of(result)} = {r}u;" * plan.unset.has(result)
        return text

    # The steps themselves

    def _value(self, operand: ir.Operand) -> str:
        match operand:
            case ir.Variable():
                return self._names[operand]
            case ir.Address(symbol=symbol, offset=offset):
                base = f"(ptr){self._names[symbol]}"
                if offset and not (isinstance(symbol, ir.Global) and 0 <= offset <= symbol.size):
                    return f"m_offset({base}, {offset % 2**64}ul)"
                return f"({base} + {offset})" if offset else base
            case ir.Constant(type=scalar) if scalar.kind == "float" or scalar.size > 8:
                data = string((operand.value % 2**scalar.bits).to_bytes(scalar.size, "little"))
                return f"M_AT({type_of(scalar)}, {data})"
        return f"({type_of(operand.type)}){operand.value % 2**64}ul"

    def _checked(self, site: Site, step: ir.Instruction, index: int, size: int, kind: str) -> str:
        pointer = self._value(site.operands[index])
        if not (kinds := self._plan.faults.of_access(step, index, size, kind)):
            return pointer
        access = f"{pointer}, {size}, {site.number}"
        if site.function not in self.hot:
            return f"{'m_write' if kind == WRITE else 'm_read'}({access})"
        mortal = "use-after-free" in kinds or "use-after-scope" in kinds
        check = f"m_access(&recent, {access}, {kind == WRITE:d}, {mortal:d})"
        return f"({{ M_STATE static struct m_recent recent; {check}; }})"

    def _stays_inside(self, step: ir.Offset) -> bool:
        ranges = self._plan.ranges
        ends = ranges.operands(step)[0], ranges.result(step)
        return all(span and span.has_room(0) for span in ends)

    def _work(self, site: Site, step: ir.Instruction, r: str) -> str:
        values = [self._value(operand) for operand in site.operands]
        m, listed = self._helper(site.function, ""), ", ".join(values)
        match step:
            case ir.Declare():
                return f"{r} = ({type_of(step.result.type)})m_unwritten;"
            case ir.Move():
                return checks.move(site, step, self._plan.faults.of(step), r, values[0])
            case ir.Unary() if self._plan.faults.of(step):
                failure = fault("signed-overflow", site, values[0])
                return f"if (__builtin_sub_overflow(0, {values[0]}, &{r})) {failure}"
            case ir.Unary():
                return f"{r} = {step.operator}{values[0]};"
            case ir.Binary():
                return checks.binary(site, step, self._plan.faults.of(step), r, *values)
            case ir.Compare(operator="==" | "!=") if step.left.type.kind == "pointer":
                return f"{r} = {m}equal({listed}) {step.operator} 1;"
            case ir.Compare() if step.left.type.kind == "pointer":
                return f"{r} = {m}distance({listed}, {site.number}) {step.operator} 0;"
            case ir.Compare():
                return f"{r} = {values[0]} {step.operator} {values[1]};"
            case ir.Offset() if self._stays_inside(step):
                return f"{r} = {values[0]} + {values[1]} * {step.scale};"
            case ir.Offset() if self._plan.faults.may_go_far(step):
                distance = checks.distance(site, step, values[1])
                return f"{distance} {r} = {m}offset({values[0]}, bytes);"
            case ir.Offset():
                return f"{r} = {m}offset({values[0]}, {values[1]} * {step.scale % 2**64}ul);"
            case ir.Distance():
                return f"{r} = {m}distance({listed}, {site.number});"
            case ir.Bound() | ir.Within() | ir.Check() if not self._plan.faults.of(step):
                return ""
            case ir.Bound():
                kind = WRITE if step.write else READ
                failure = fault(kind, site, values[1], str(step.count), pointer=values[0])
                return f"if ((u64){values[1]} >= {step.count}ul) {failure}"
            case ir.Within():
                return f"if ({values[1]}) m_within({listed}, {site.number}, {step.write:d});"
            case ir.Window():
                return f"{r} = m_window({values[0]}, {step.size});"
            case ir.Remember():
                return f"m_remember({listed});"
            case ir.Recall():
                return f"{r} = m_recall({listed});"
            case ir.Reserve():
                return f"{r} = frame.stack += {step.size}ul;"
            case ir.Check(kind=kind):
                return f"if ({values[0]}) {fault(kind, site)}"
            case ir.Refuse():
                return f"frame.site = {2 * site.number}; m_give_up(M_REFUSED);"
            case ir.Load(result=result):
                source = self._checked(site, step, 0, result.type.size, READ)
                return f"{r} = M_AT({type_of(result.type)}, {source});"
            case ir.Store(value=value):
                target = self._checked(site, step, 0, value.type.size, WRITE)
                return f"M_AT({type_of(value.type)}, {target}) = {values[1]};"
            case ir.Copy(size=size):
                source = self._checked(site, step, 1, size, READ)
                target = self._checked(site, step, 0, size, WRITE)
                copy = f"ptr from = {source}, to = {target};"
                if OVERLAP in self._plan.faults.of(step):
                    near = f"(u64)to - (u64)from + {size - 1}ul < {2 * size - 1}ul"
                    copy += f"if (to != from && {near}) {fault(OVERLAP, site, pointer='to')}"
                copy += f"__builtin_memmove(to, from, {size});"
                return copy + f"m_copy_windows(to, from, {size});" * self._plan.remembers
            case ir.Clear(size=size):
                target = self._checked(site, step, 0, size, WRITE)
                return f"__builtin_memset({target}, 0, {size});"
            case ir.Allocate():
                fresh = bool(self._plan.aliases.storage_of[step].bit & self._plan.unset.fresh)
                request = f"{values[0]}, {step.alignment}, {site.number}, {fresh:d}"
                sealed = f"m_make_const({r});" * step.const
                if step.result in self._reused:
                    return f"M_STATE static ptr kept; {r} = m_reuse(&kept, {request}); {sealed}"
                return f"frame.site = {2 * site.number}; {r} = m_local({request}); {sealed}"
            case ir.Release():
                return "" if step.pointer in self._reused else f"m_release({values[0]});"
            case ir.Call():
                return self._call(site, step, r, values)

    def _call(self, site: Site, call: ir.Call, r: str, values: list[str]) -> str:
        callee, *arguments = values
        types = [type_of(argument.type) for argument in call.arguments]
        symbol = call.callee.symbol if isinstance(call.callee, ir.Address) else None
        if isinstance(symbol, ir.External):
            if symbol.variadic or not symbol.parameters:
                types = [*types[: len(symbol.parameters) or len(types)], "..."] if types else []
        elif symbol is None:
            callee = f"m_callee({callee}, {site.number})"
            types += ["..."] * bool(types)  # in case it is printf; x86-64 and AArch64 allow this
        result = type_of(call.result.type if call.result else getattr(symbol, "result", None))
        effects, counted, cut = self._plan.aliases.effects.get(call), "", ""
        if effects and effects.source_bits and call.result and call.result.type.kind == "int":
            cut = f" & {(1 << effects.source_bits) - 1}ul"  # the range analysis relies on it
        if effects and effects.format is not None:
            counted = f"m_formatted = {len(arguments) - effects.format - 1};"
        if effects and effects.role == "unknown":
            counted = "m_foreign = 1;"
        misfits = (
            f for f in self._plan.aliases.callees(call) if not (effects or call_fits(call, f))
        )
        note = f"m_note(M_MISMATCHED_CALL, {site.number});"
        noted = "".join(f"if ({values[0]} == (ptr){self._names[f]}) {note}" for f in misfits)
        return (noted + counted) + (
            f"frame.site = {2 * site.number + isinstance(symbol, ir.External)}; frame.entries = 0; "
            f"{r}{' = ' * bool(r)}"
            f"(({result} (*)({', '.join(types) or 'void'})){callee})({', '.join(arguments)}){cut};"
        )

    def _terminator(self, function: ir.Function, block: ir.Block) -> str:
        last = block.terminator
        site = self._plan.site_of[last]
        match last:
            case ir.Jump():
                return self._trace.flush() + self._edge(function, block, last.target)
            case ir.Branch():
                return self._branch(site, block, last)
            case ir.Return(value=value):
                before = (self._event(site) if site.traced else "") + self._trace.flush()
                before += self._masks.before(site, last)
                before += f"{self._helper(function, 'leave')}(&frame);"
                return f"{before} return {self._value(value) if value else ''};"
            case ir.Unreachable():
                return self._trace.flush() + fault("crash", site)

    def _branch(self, site: Site, block: ir.Block, branch: ir.Branch) -> str:
        condition, side = self._names[branch.condition], self._plan.goals.side(branch, True)
        text = self._event(site) if site.traced else ""
        if site.traced and self._labels:
            sides = f"if ({condition}) {label(side_label(side))} else {label(side_label(side + 1))}"
            text = f"{text.removesuffix('}')} {sides} }}"
        text += self._trace.flush() + self._masks.before(site, branch)
        taken = condition if branch.condition.type == ir.INT else f"!!{condition}"
        then, other = (self._edge(site.function, block, to) for to in block.successors)
        decide = f"{self._helper(site.function, 'decide')}({side}, {taken})"
        return f"{text} if ({decide}) {{ {then} }} else {{ {other} }}"

    def _edge(self, function: ir.Function, source: ir.Block, target: ir.Block) -> str:
        flow, plan = self._plan.cfgs[function].flow, self._plan
        handover = plan.handovers.get((source, target))
        text = self._tracepoint(handover) if handover else ""
        text += "".join(f"counts[{loop.depth}] = 0;" for loop in flow.left(source, target))
        if loop := flow.repeated(source, target):
            count = f"counts[{loop.depth}]"
            if loop in plan.counted:  # frames.c says how its rounds weigh
                text += f"{count} += 1ul << 32;"
                weight, whole = f"({count} >> 38)", f"!({count} << 26) && "
            else:
                text += f"{count}++;"
                weight, whole = count, ""
            if checkpoint := plan.checkpoints.get(loop):
                doubled = f"!(({weight} - 1) & ({weight} - 2))"
                due = f"{whole}{weight} > {_FIRST_CHECKPOINT} && {doubled}"
                text += f"if ({due}) {{ {self._tracepoint(checkpoint)} }}"
        return f"{text} goto {self._names[target]};"


def _may_write_record(plan: Plan, step: ir.Instruction) -> bool:
    """Of a fault, or of a note that pointers into different objects are ordered."""
    match step:
        case ir.Distance() | ir.Compare(operator="<" | "<=" | ">" | ">="):
            return step.left.type.kind == "pointer"
    return bool(plan.faults.all_of(step))
