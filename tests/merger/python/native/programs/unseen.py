"""Faults behind code that the solver cannot follow. Each line that fails says how."""

import marshal
import os
import random
import re
import time
from dataclasses import dataclass

_calls = []
_VERSION = re.compile(r"v(\d+)\.(\d+)-(alpha|beta)")


def _hidden(text: str) -> str:
    return marshal.loads(marshal.dumps(text))


def compared(text: str) -> int:
    if _hidden(text) == "open" + " sesame".upper():
        return 1 // 0  # ZeroDivisionError
    return 0


def matched(text: str) -> int:
    found = _VERSION.fullmatch(_hidden(text))
    return 1 // int(found[2]) if found else 0  # ZeroDivisionError


def long(text: str, numbers: list[int]) -> int:
    return numbers[2] if len(_hidden(text)) == 40 and len(numbers) > 1 else 0  # IndexError


def on_purpose(text: str) -> None:
    if _hidden(text):
        raise ValueError(text)


def by_chance(text: str) -> int:
    return 1 // (_hidden(text) != "x" or random.randrange(2) != 1)  # ZeroDivisionError


def remembering(text: str) -> None:
    _calls.append(_hidden(text))
    assert len(_calls) < 20


def unruly(text: str) -> int:
    word = _hidden(text)
    while word == "spin":
        pass
    if word == "sleep":
        time.sleep(1000)
    if word == "exit":
        os._exit(3)
    if word == "write":
        with open(os.path.join(os.path.dirname(__file__), "written"), "w"):
            pass
    return 1 // (word != "the end")  # ZeroDivisionError


@dataclass
class Label:
    text: str
    count: int


def of_object(label: Label) -> int:
    return 1 // (label.count - 77) if _hidden(label.text) == "tag" else 0  # ZeroDivisionError
