"""Writes small suites, and reads them as `merger bench` does."""

from merger.cli.case_flags import parse
from merger.juliet.suite import read_suite

MAIN = "int main(void) { return 0; }\n"
FORMULAS = {
    "unreach-call": ["G ! call(reach_error())"],
    "valid-memsafety": ["G valid-free", "G valid-deref", "G valid-memtrack"],
    "valid-memcleanup": ["G valid-memcleanup"],
    "no-overflow": ["G ! overflow"],
    "termination": ["F end"],
    "no-data-race": ["G ! data-race"],
}
PROPERTIES = {
    f"{name}.prp": "".join(f"CHECK( init(main()), LTL({each}) )\n" for each in formulas)
    for name, formulas in FORMULAS.items()
}


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return root


def read(path, model=None):
    """The cases by name, and by name why others are skipped."""
    cases, skipped = read_suite(path, parse, model)
    return {c.name: c for c in cases}, {s.name: s.reason for s in skipped}


def task(files, verdicts, model="LP64"):
    """A verdict is true, false, or the subproperty that is violated. No model means format 1.0."""
    text = f"format_version: '{2 if model else 1}.0'\ninput_files: {files}\nproperties:\n"
    for name, verdict in verdicts.items():
        text += f"  - property_file: {name}.prp\n    expected_verdict: {verdict is True}\n"
        text += f"    subproperty: {verdict}\n" * isinstance(verdict, str)
    return text + f"options:\n  language: C\n  data_model: {model}\n" * bool(model)
