"""Adds counters and hooks to the x86-64 assembly that gcc makes of a user's file.

gcc's own coverage is a call in each block, which costs more than the block. Here each side of a
conditional jump gets a counter, each comparison a test of its flag, and each of AddressSanitizer's
calls an inline test of the shadow byte. gcc is told to leave r11 and the red zone alone.
"""

from __future__ import annotations

import re

FLAGS = (
    *("-O1", "-g1", "-gdwarf-4", "-ffixed-r11", "-mno-red-zone", "-masm=att", "-fno-pie"),
    *("-fno-lto", "-fcf-protection=none", "-fno-stack-protector", "-fasynchronous-unwind-tables"),
    # gcc takes half the time if it leaves the checks as calls.
    *("-fsanitize=address", "--param=asan-instrumentation-with-call-threshold=0"),
    # Undefined behaviour does what it would without optimisation.
    *("-fwrapv", "-fno-strict-aliasing", "-fno-delete-null-pointer-checks"),
    *("-fno-tree-dse", "-fno-builtin-free"),
    # Each decision in the source stays a jump, and each comparison of texts a call.
    *("-fno-if-conversion", "-fno-if-conversion2", "-fno-ssa-phiopt", "-fno-jump-tables"),
    *("-fno-tree-reassoc", "--param=logical-op-non-short-circuit=0"),
    *(f"-fno-builtin-{name}" for name in ("memcmp", "strcmp", "strncmp", "strstr")),
)

_OPPOSITES = {"l": "ge", "g": "le", "a": "be"} | {flag: f"n{flag}" for flag in "ebsopc"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}
_WIDTHS = {"b": (1, "%r11b"), "w": (2, "%r11w"), "l": (4, "%r11d"), "q": (8, "%r11")}
_SHADOW = 0x7FFF8000
_PATTERN = re.compile(
    r"^#APP\n(?s:.*?)^#NO_APP\n"
    rf"|^\tj(?P<jump>{'|'.join(_OPPOSITES)})\t(?P<target>\.L\w+)\n"
    r"|^\tcmp(?P<width>[bwlq])\t(?P<right>.+), (?P<left>.+)\n"
    r"|^\tcall\t(?P<check>__asan_(?:load|store)[1248])\n"
    r"|^\tcall\t(?P<move>mem(?:cpy|move|set))\n"
    r"|^\t\.type\t(?P<function>[\w.$]+), @function\n(?P=function):\n(?:.*\n)*?\t\.cfi_startproc\n",
    re.MULTILINE,
)


def instrumented(assembly: str) -> str:
    return _Rewriter().rewritten(assembly)


class _Rewriter:
    def __init__(self) -> None:
        self._sides = 0
        self._hooks: list[str] = []
        """One for each comparison. They are seldom run, and so lie apart."""

    def rewritten(self, assembly: str) -> str:
        text = _PATTERN.sub(self._replacement, assembly)
        return (
            f"{text}\t.text\n{''.join(self._hooks)}"
            f'\t.section merger_hits,"aw"\n\t.balign 8\n.Lhits: .zero {4 * self._sides + 8}\n'
            f'\t.section merger_sites,"aw"\n.Lsites: .zero {len(self._hooks) + 1}\n'
        )

    def _replacement(self, found: re.Match[str]) -> str:
        match found.lastgroup:
            case "target":
                taken, other = self._counters()
                return (
                    f"\tj{_OPPOSITES[found['jump']]} 1f\n{taken}\tjmp {found['target']}\n1:{other}"
                )
            case "function":  # it may have no branch, and be called through a pointer
                return found[0] + "".join(self._counters())
            case "left" if not re.search(r"%[a-d]h", found[0]):
                return self._hook(found["width"], found["left"], found["right"]) + found[0]
            case "check":
                shadow = f"\tmovq %rdi,%r11\n\tshrq $3,%r11\n\tcmpb $0,{_SHADOW}(%r11)\n"
                return f"{shadow}\tje 1f\n{found[0]}1:\n"
            case "move":
                return f"\taddq %rdx,__merger_moved(%rip)\n{found[0]}"
        return found[0]

    def _counters(self) -> list[str]:
        """For two twin sides. They keep the flags, which a second jump may test."""
        places = (f".Lhits+{4 * (self._sides + side)}(%rip)" for side in (0, 1))
        counters = [
            f"\tmovl {at},%r11d\n\tleal 1(%r11),%r11d\n\tmovl %r11d,{at}\n" for at in places
        ]
        self._sides += 2
        return counters

    def _hook(self, suffix: str, left: str, right: str) -> str:
        number, (width, scratch) = len(self._hooks), _WIDTHS[suffix]
        self._hooks.append(
            f".Lhook{number}:\n"
            f"\tmov{suffix} {left},{scratch}\n\tmovq %r11,__merger_operands(%rip)\n"
            f"\tmov{suffix} {right},{scratch}\n\tmovq %r11,__merger_operands+8(%rip)\n"
            f"\tmovl $.Lsites+{number},__merger_operands+16(%rip)\n"
            f"\tmovl ${2 * width + right.startswith('$')},__merger_operands+20(%rip)\n"
            f"\tcall __merger_compared\n\tjmp .Lhooked{number}\n"
        )
        return f"\tcmpb $0,.Lsites+{number}(%rip)\n\tjne .Lhook{number}\n.Lhooked{number}:\n"
