"""Small C programs about merging. A line that can fail ends in `// bug`."""

from pathlib import Path

import merger

_FOLDER = Path(__file__).parent


def check(name, progress=None, **settings):
    """These programs test merging, and native runs would find what it had lost."""
    options = merger.Options(**{"time_limit": 300.0, "no_native": True} | settings)
    return merger.check([_FOLDER / f"{name}.c"], options, progress=progress)


def marked(name):
    lines = (_FOLDER / f"{name}.c").read_text().splitlines()
    return [number for number, line in enumerate(lines, 1) if line.endswith("// bug")]


def found(report):
    return [finding.line for finding in report.findings]
