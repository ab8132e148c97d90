"""Checks programs that state their own answer: `breaks: RULE, RULE` in a comment on a line."""

import re
from pathlib import Path

from merger import Options, check


def report_on(folder, files, spec, function="", **options):
    for name, text in {**files, "rules.spec": f"version 1\n{spec}"}.items():
        Path(folder, name).write_text(text)
    targets = [f"{folder}/{name}{function}" for name in files]
    return check(targets, Options(spec=f"{folder}/rules.spec", time_limit=100, **options))


def exactly(folder, files, spec, function="", **options):
    """The search is exhaustive, and confirms the marked violations and nothing else."""
    report = report_on(folder, files, spec, function, **options)
    expected = {
        (name, number, rule)
        for name, text in files.items()
        for number, line in enumerate(text.splitlines(), 1)
        for rules in re.findall("breaks: (.*)", line)
        for rule in rules.split(", ")
    }
    found = {(Path(each.file).name, each.line, each.rule) for each in report.findings}
    assert found == expected, (found ^ expected, report.incomplete_because)
    assert report.complete, report.incomplete_because
    return report


def words_of(report, rule):
    (finding,) = (each for each in report.findings if each.rule == rule)
    return [each.words for each in finding.sequence]
