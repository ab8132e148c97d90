# ruff: noqa
"""Each line that is marked takes something from its surroundings during import. No other does."""

import os
import pathlib
import platform
import sys
import time

_NAMES = {"ab", "cd"}


def _numbered(names):
    return {name: at for at, name in enumerate(names)}  # gap


def _collected():
    found = set()
    found.update(_NAMES)
    return found


FIRST = next(iter(_NAMES))  # gap
JOINED = "|".join(_NAMES | {"ef"})  # gap
NUMBERED = _numbered(_NAMES)
RETURNED = [*_collected()][0]  # gap
LISTED = list(_NAMES)
LAST = LISTED[-1]  # gap
LOOPED = []
for _name in _NAMES:  # gap
    LOOPED.append(_name)
SORTED = ",".join(sorted(each.upper() for each in _NAMES))
COUNTED = len(_NAMES) + sum(len(each) for each in _NAMES) + list({1, 2})[0]
DERIVED = {each[0] for each in _NAMES} | frozenset([*_NAMES])

HASHED = hash("a")  # gap
ON_TERMINAL = sys.stdout.isatty()  # gap
CONFIGURED = os.path.isfile("settings.ini")  # gap
FILES = len(os.listdir())  # gap
HOST = platform.node()  # gap
FOLDER = pathlib.Path.cwd()  # gap
STARTED = time.process_time()  # gap
BESIDE = os.path.join(os.path.dirname(__file__), "data"), pathlib.Path("a").suffix


def settings():
    orders = FIRST, JOINED, NUMBERED, RETURNED, LAST, LOOPED, SORTED, COUNTED, DERIVED
    return orders, HASHED, ON_TERMINAL, CONFIGURED, FILES, HOST, FOLDER, STARTED, BESIDE
