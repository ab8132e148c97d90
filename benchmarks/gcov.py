"""Counts the branches that inputs take in a plain build, whichever tool made them."""

from __future__ import annotations

import json
import re
import struct
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from benchmarks.processes import Trial
from benchmarks.tools import SUPPORT

_NOT_THE_LIBRARY = re.compile("^/|harness|fuzz")


@dataclass
class Function:
    name: str
    entered: bool = False
    branches: int = 0
    taken: set[int] = field(default_factory=set)


class CountingBuild:
    """Of a libFuzzer harness and its library, whose files are in the trial's folder."""

    def __init__(self, trial: Trial, arguments: Sequence[str], input_seconds: float = 5) -> None:
        self._trial, self._input_seconds = trial, input_seconds
        flags = ["-O0", "--coverage", "-w", f"-DMILLISECONDS={round(1000 * input_seconds)}"]
        trial.output_of("gcc", *flags, SUPPORT / "harness_replay.c", *arguments, "-lm", "-oreplay")

    def replay(self, inputs: Sequence[bytes]) -> int:
        """Returns how many crashed, hung or exited. Those add nothing to the counts."""
        failed, batches = 0, [inputs]
        while batches:
            if (batch := batches.pop()) and (index := self._first_failure(batch)) is not None:
                failed += 1
                batches += [batch[index + 1 :], batch[:index]]
        return failed

    def _first_failure(self, inputs: Sequence[bytes]) -> int | None:
        """One process runs them all, and writes its counts only if all of them return."""
        trial, progress = self._trial, self._trial.folder / "progress"
        sized = (struct.pack("I", len(data)) + data for data in inputs)
        (trial.folder / "inputs").write_bytes(b"".join(sized))
        progress.write_bytes(struct.pack("I", 0))
        done = trial.run(["./replay"], trial.seconds + self._input_seconds * len(inputs) + 10)
        returned: int = struct.unpack("I", progress.read_bytes())[0]
        if done.status == 0 and returned == len(inputs):
            return None
        return min(returned, len(inputs) - 1)

    def functions(self) -> list[Function]:
        """The library's, with all that was replayed so far. One in a header counts once."""
        output = self._trial.output_of("gcov", "-bjt", *self._trial.folder.glob("replay-*.gcno"))
        functions: dict[tuple[str, str], Function] = {}
        for file in (file for unit in output.splitlines() for file in json.loads(unit)["files"]):
            if _NOT_THE_LIBRARY.search(path := file["file"]):
                continue
            seen: Counter[str] = Counter()
            for line in file["lines"]:
                name = line.get("function_name", "")
                function = functions.setdefault((path, name), Function(name))
                function.entered |= line["count"] > 0
                for branch in line["branches"]:
                    if branch["count"]:
                        function.taken.add(seen[name])
                    seen[name] += 1
                function.branches = max(function.branches, seen[name])
        return list(functions.values())
