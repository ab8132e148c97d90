"""Words a candidate, with what came of replaying it, as a finding."""

from __future__ import annotations

from merger.c.building.lowering import Built
from merger.c.confirming.entry_call import call_of
from merger.c.confirming.replay import Replay
from merger.c.messages import cwe_of, message_of, user_stack
from merger.debugger.c.records import Fault
from merger.findings.finding import Finding, Frame, Turn, Witness
from merger.findings.kinds import KINDS, kind_and_rule
from merger.frontend.c import harness
from merger.frontend.c.harness.shapes import Signature


def finding_of(
    built: Built, kind: str, file: str, witness: Witness, path: tuple[Turn, ...], replay: Replay
) -> Finding:
    fault, (kind, rule) = replay.fault, kind_and_rule(kind)
    sites = user_stack(fault) if fault else []
    stack = [Frame(site.function.name, site.step.at.file, site.step.at.line) for site in sites]
    signature, function = built.harness.signature, stack[0].function if stack else ""
    called = stack[-1].function if stack else ""
    detail = replay.detail
    if built.settings.uninitialized == "input":
        detail = detail.replace("unmodified program", "program with its unset memory filled")
    return Finding(
        kind=kind,
        cwe=cwe_of(fault, built.plan) if fault else KINDS[kind].cwe,
        file=file,
        line=replay.line,
        column=sites[0].step.at.column if stack and stack[0].line == replay.line else 1,
        function=function,
        message=_message(built, fault) if fault else "the solver predicts this fault",
        stack=(Frame(function, file, replay.line), *stack[1:]),
        input=witness,
        confirmed=replay.reproduced,
        confirmation=detail,
        call=call_of(signature, witness, called) if signature else "",
        path=path,
        rule=rule,
        sequence=replay.sequence,
        unproved=_doubt(signature, called, file, replay.line) if signature else "",
    )


def _doubt(signature: Signature, called: str, file: str, line: int) -> str:
    entry = signature.entry.body.name
    if called != entry and any(call.body.name == called for call in signature.preparing):
        return (
            f"it happens in {called}, which was called only to make a state for {entry}; "
            f"check that with --entry {called}"
        )
    return signature.doubts.get((file, line), "")


def _message(built: Built, fault: Fault) -> str:
    function = fault.stack[0].function
    if fault.kind == "assertion" and function.synthetic and function.name in harness.FAILURES:
        return harness.FAILURES[function.name]
    return message_of(fault, built.plan)
