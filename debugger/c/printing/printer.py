"""Prints the IR back as C, with its checks and tracepoints compiled in.

No name or text of the user's appears in the output except as escaped bytes.
"""

from __future__ import annotations

from collections.abc import Iterator

from merger.debugger.c import records
from merger.debugger.c.printing import checks, heat
from merger.debugger.c.printing.masks import Masks
from merger.debugger.c.printing.syntax import fault, string, type_of
from merger.frontend.c import ir
from merger.frontend.c.analysis.carried import Round
from merger.frontend.c.analysis.faults import OVERLAP, READ, WRITE
from merger.frontend.c.analysis.plan import Plan, Site
from merger.frontend.c.library.aliases import plain_name

_FIRST_CHECKPOINT = 16
"""A shorter loop never passes one. After it, one comes at each doubling of the count."""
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
        loops = (loop for cfg in plan.cfgs.values() for loop in cfg.loops)
        self._counted = set(filter(plan.is_counted, loops))
        """frames.c says how their rounds weigh."""
        self._masks = Masks(plan, self._value, self._helper)
        self.stop_labels: list[str] = []
        """One follows each tracepoint. A checkpoint has a tracepoint on each back edge."""
        self.text = "\n".join(self._program(program))

    def _program(self, program: ir.Program) -> Iterator[str]:
        branch_count = self._plan.goals.branch_count
        yield f"u8 m_seen[{branch_count + 1}]; const u64 m_branch_count = {branch_count};"
        yield f"u8 m_warned[{len(self._plan.sites)}];"
        unseen = (
            f"[{self._plan.site_of[storage.origin].number}] = 1,"
            for storage in self._plan.aliases.storages
            if isinstance(storage.origin, ir.Allocate | ir.Call) and storage.bit & self._unseen
        )
        yield f"const u8 m_unseen[{len(self._plan.sites)}] = {{{''.join(unseen)}}};"
        yield f"const int m_finds_leaks = {self._plan.leaks:d};"
        most = max(len(function.parameters) for function in program.functions)
        yield f"static u128 unset_arguments[{most + 1}], unset_result;"
        yield f"static ptr globals[{len(program.globals) + 1}];"
        yield from map(self._external, program.externals)
        for function in program.functions:
            yield f"static {self._heading(function)};"
        for function in program.functions:
            yield from self._function(function)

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
        yield "void m_run(void) {"
        yield f"for (int i = 0; i < {len(program.globals)}; i++) globals[i] = m_global(images + i);"
        for item in program.globals:
            for offset, address in item.pointers.items():
                yield f"M_AT(ptr, {self._names[item]} + {offset}) = {self._value(address)};"
        yield f"{self._names[program.start]}();\n}}\n"

    def _external(self, external: ir.External) -> str:
        name = external.name
        if not external.is_function:
            return f"extern char {self._names[external]}[] __asm__({string(name.encode())});"
        effects = self._plan.library.effects(external)
        if effects.wrapped:
            name = f"m_lib_{plain_name(name)}"
        elif effects.role == "source" and external.result and external.result.kind == "float":
            name = f"m_source_{type_of(external.result)}"
        else:
            name = {"source": "m_source", "blocked": "m_blocked"}.get(effects.role, name)
        return f"extern void {self._names[external]}(void) __asm__({string(name.encode())});"

    def _heading(self, function: ir.Function) -> str:
        parameters = (f"{type_of(item.type)} v{i}" for i, item in enumerate(function.parameters))
        name = f"{_OPTIMISED * (function in self.hot)}{self._names[function]}"
        return f"{type_of(function.result)} {name}({', '.join(parameters) or 'void'})"

    def _helper(self, function: ir.Function, name: str) -> str:
        return f"m_{'quick_' * (function in self.hot)}{name}"

    def _function(self, function: ir.Function) -> Iterator[str]:
        cfg = self._plan.cfgs[function]
        self._names |= {variable: f"v{index}" for index, variable in enumerate(cfg.variables)}
        self._names |= {block: f"b{index}" for index, block in enumerate(function.blocks)}
        depth = max((loop.depth + 1 for loop in cfg.flow.loops), default=0)
        yield f"static {self._heading(function)} {{"
        roots = dict(self._roots(function)) if self._plan.leaks else {}
        for variable in cfg.variables[len(function.parameters) :]:
            unset = roots or cfg.live[function.blocks[0]] & cfg.bit[variable]
            yield f"{type_of(variable.type)} {self._names[variable]}{' = 0' if unset else ''};"
        yield f"u64 counts[{depth + 1}] = {{0}}; struct m_frame frame;"
        yield self._masks.on_entry(function, cfg.variables)
        yield f"{self._helper(function, 'enter')}(&frame, counts, {depth}, {function.synthetic:d});"
        if self._plan.leaks:
            most = max(map(len, roots.values()), default=0)
            yield f"ptr roots[{most + 1}]; frame.roots = roots; frame.root_count = 0;"
        if from_library := self._plan.handovers.get((None, function.blocks[0])):
            yield f"if (frame.caller->site & 1) {{ {self._tracepoint(from_library)} }}"
        for block in function.blocks:
            yield f"{self._names[block]}:;"
            if (site := self._plan.rounds.get(block)) and isinstance(site.step, Round):
                yield self._tracepoint(site, more=f"m_put(counts[{site.step.depth}]);")
            for step in block.instructions:
                if isinstance(step, ir.Call) and step in roots:
                    for index, root in enumerate(roots[step]):
                        yield f"roots[{index}] = (ptr)(u64){self._names[root]};"
                    yield f"frame.root_count = {len(roots[step])};"
                yield self._step(self._plan.site_of[step], step)
            yield self._terminator(function, block)
        yield "}"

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

    def _tracepoint(self, site: Site, second: bool = False, more: str = "", then: str = "") -> str:
        code = 2 * site.number + second
        operands = records.recorded_operands(site).values()
        puts = "m_put_key();" * records.is_keyed(site, self._plan)
        puts += "".join(self._put(self._value(item), item) for item in operands)
        self.stop_labels.append(f"m_stop_{len(self.stop_labels)}")
        end = f"{self._objects(site)} m_commit(); {self._label(self.stop_labels[-1])}"
        return f"if (m_event({code})) {{ {puts} {more} {end} {then} }}"

    def _put(self, value: str, operand: ir.Operand) -> str:
        scalar = operand.type
        text = f"m_put{'_pointer' * (scalar.kind == 'pointer')}({value});"
        if scalar.kind == "float" or scalar.size > 8:
            copy = f"u64 bits[2] = {{0}}; M_AT({type_of(scalar)}, bits) = {value};"
            text = f"{{ {copy} m_put_bytes(bits, {scalar.size}); }}"
        if self._plan.unset.has(operand):
            text += f"m_put(u{value});" + f"m_put(u{value} >> 64);" * (scalar.size > 8)
        return text

    def _objects(self, site: Site) -> str:
        operands = (site.operands[i] for i in records.object_operands(site, self._plan))
        return "".join(f"m_put_object({self._value(item)}, {site.number});" for item in operands)

    def _label(self, name: str) -> str:
        text = f".globl {name}; .type {name}, %function; {name}: nop; .size {name}, . - {name}"
        return f'__asm__("{text}");' if self._labels else ""

    def _step(self, site: Site, step: ir.Instruction) -> str:
        """The result goes by way of `r`, so that a later record still sees the old operands."""
        result, plan, masks = ir.result_of(step), self._plan, self._masks
        work = masks.before(site, step) + self._work(site, step) + masks.after(site, step)
        for index, wanted in plan.faults.misalignable(step):  # the other faults come first
            work += checks.aligned(site, self._value(site.operands[index]), wanted)
        put = self._put("r", result) if result else ""
        if records.has_result_record(site, plan):
            work = f"int on = 0; {self._tracepoint(site, then='on = 1;')} {work}"
            work += f" if (on) {{ m_result(); {put} {self._objects(site)} m_commit(); }}"
        elif site.traced:
            work = self._tracepoint(site) + work
        if plan.reports_return(site):
            work += self._tracepoint(site, True, put)
        if result is None:
            return f"{{ {work} }}"
        if plan.unset.has(result):
            work = f"u{result.type.bits} ur; {work} {masks.of(result)} = ur;"
        return f"{{ {type_of(result.type)} r; {work} {self._names[result]} = r; }}"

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
        return f"({{ static struct m_recent recent; {check}; }})"

    def _stays_inside(self, step: ir.Offset) -> bool:
        ranges = self._plan.ranges
        ends = ranges.operands(step)[0], ranges.result(step)
        return all(span and span.has_room(0) for span in ends)

    def _work(self, site: Site, step: ir.Instruction) -> str:
        values = [self._value(operand) for operand in site.operands]
        m, listed = self._helper(site.function, ""), ", ".join(values)
        match step:
            case ir.Declare():
                return f"r = ({type_of(step.result.type)})m_unwritten;"
            case ir.Move():
                return checks.move(site, step, self._plan.faults.of(step), values[0])
            case ir.Unary() if self._plan.faults.of(step):
                failure = fault("signed-overflow", site, values[0])
                return f"if (__builtin_sub_overflow(0, {values[0]}, &r)) {failure}"
            case ir.Unary():
                return f"r = {step.operator}{values[0]};"
            case ir.Binary():
                return checks.binary(site, step, self._plan.faults.of(step), *values)
            case ir.Compare(operator="==" | "!=") if step.left.type.kind == "pointer":
                return f"r = {m}equal({listed}) {step.operator} 1;"
            case ir.Compare() if step.left.type.kind == "pointer":
                return f"r = {m}distance({listed}, {site.number}) {step.operator} 0;"
            case ir.Compare():
                return f"r = {values[0]} {step.operator} {values[1]};"
            case ir.Offset() if self._stays_inside(step):
                return f"r = {values[0]} + {values[1]} * {step.scale};"
            case ir.Offset() if self._plan.faults.may_go_far(step):
                distance = checks.distance(site, step, values[1])
                return f"{distance} r = {m}offset({values[0]}, bytes);"
            case ir.Offset():
                return f"r = {m}offset({values[0]}, {values[1]} * {step.scale % 2**64}ul);"
            case ir.Distance():
                return f"r = {m}distance({listed}, {site.number});"
            case ir.Bound() | ir.Within() | ir.Check() if not self._plan.faults.of(step):
                return ""
            case ir.Bound():
                kind = WRITE if step.write else READ
                failure = fault(kind, site, values[1], str(step.count), pointer=values[0])
                return f"if ((u64){values[1]} >= {step.count}ul) {failure}"
            case ir.Within():
                return f"if ({values[1]}) m_within({listed}, {site.number}, {step.write:d});"
            case ir.Window():
                return f"r = m_window({values[0]}, {step.size});"
            case ir.Remember():
                return f"m_remember({listed});"
            case ir.Recall():
                return f"r = m_recall({listed});"
            case ir.Reserve():
                return f"r = frame.stack += {step.size}ul;"
            case ir.Check(kind=kind):
                return f"if ({values[0]}) {fault(kind, site)}"
            case ir.Refuse():
                return f"frame.site = {2 * site.number}; m_give_up(M_REFUSED);"
            case ir.Load(result=result):
                source = self._checked(site, step, 0, result.type.size, READ)
                return f"r = M_AT({type_of(result.type)}, {source});"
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
                sealed = "m_make_const(r);" * step.const
                if step.result in self._reused:
                    return f"static ptr kept; r = m_reuse(&kept, {request}); {sealed}"
                return f"frame.site = {2 * site.number}; r = m_local({request}); {sealed}"
            case ir.Release():
                return "" if step.pointer in self._reused else f"m_release({values[0]});"
            case ir.Call():
                return self._call(site, step, values)

    def _call(self, site: Site, call: ir.Call, values: list[str]) -> str:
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
        misfits = (f for f in self._plan.aliases.callees(call) if not (effects or _fits(call, f)))
        note = f"m_note(M_MISMATCHED_CALL, {site.number});"
        noted = "".join(f"if ({values[0]} == (ptr){self._names[f]}) {note}" for f in misfits)
        return (noted + counted) + (
            f"frame.site = {2 * site.number + isinstance(symbol, ir.External)}; frame.entries = 0; "
            f"{'r = ' * bool(call.result)}"
            f"(({result} (*)({', '.join(types) or 'void'})){callee})({', '.join(arguments)}){cut};"
        )

    def _terminator(self, function: ir.Function, block: ir.Block) -> str:
        last = block.terminator
        site = self._plan.site_of[last]
        match last:
            case ir.Jump():
                return self._edge(function, block, last.target)
            case ir.Branch():
                then = self._side(site, last, True) + self._edge(function, block, last.then)
                other = self._side(site, last, False) + self._edge(function, block, last.otherwise)
                decision = f"if ({self._names[last.condition]}) {{ {then} }} else {{ {other} }}"
                return decision if site.traced else self._masks.before(site, last) + decision
            case ir.Return(value=value):
                before = self._tracepoint(site) if site.traced else ""
                before += self._masks.before(site, last)
                before += f"{self._helper(function, 'leave')}(&frame);"
                return f"{before} return {self._value(value) if value else ''};"
            case ir.Unreachable():
                return fault("crash", site)

    def _side(self, site: Site, branch: ir.Branch, taken: bool) -> str:
        side = self._plan.goals.side(branch, taken)
        cover = f"if (__builtin_expect(!m_seen[{side}], 0)) m_cover({side});"
        if not site.traced:
            return cover
        event = self._tracepoint(site, taken, then=self._label(side_label(side)))
        return event + self._masks.before(site, branch) + cover

    def _edge(self, function: ir.Function, source: ir.Block, target: ir.Block) -> str:
        flow, plan = self._plan.cfgs[function].flow, self._plan
        handover = plan.handovers.get((source, target))
        text = self._tracepoint(handover) if handover else ""
        text += "".join(f"counts[{loop.depth}] = 0;" for loop in flow.left(source, target))
        if loop := flow.repeated(source, target):
            count = f"counts[{loop.depth}]"
            if loop in self._counted:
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


def _fits(call: ir.Call, callee: ir.Function) -> bool:
    """Whether the arguments and the result arrive whole, though the types may differ."""

    def arrives(given: ir.Scalar | None, taken: ir.Scalar) -> bool:
        if given is None or "float" in (given.kind, taken.kind):
            return given == taken
        return given.size >= taken.size

    pairs = zip(call.arguments, callee.parameters, strict=False)
    return (
        len(call.arguments) >= len(callee.parameters)
        and all(arrives(argument.type, parameter.type) for argument, parameter in pairs)
        and (call.result is None or arrives(callee.result, call.result.type))
    )
