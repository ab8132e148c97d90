"""The generated library, and how the front end's work grows with it."""

import cProfile
import pstats

from benchmarks import large_program
from merger.frontend.c.analysis.plan import Plan
from merger.frontend.c.library import Library
from merger.frontend.c.load import load_program


def test_every_phase_is_measured():
    phases = large_program.measure(100)
    assert {"parse", "lower", "plan"} < set(phases)
    assert all(seconds > 0 and megabytes > 0 for seconds, megabytes in phases.values())


def test_the_harness_reaches_every_format_and_planning_grows_with_the_code(tmp_path):
    def calls_to_plan(lines):
        paths = list(map(str, large_program.write(tmp_path / str(lines), lines)))
        program = load_program(paths, adapt=large_program.add_driver)
        with cProfile.Profile() as profile:
            Plan(program, Library())
        decoders = [each for each in program.functions if each.name.startswith("decode_")]
        return len(decoders), pstats.Stats(profile).total_calls

    (few, small), (many, large) = calls_to_plan(260), calls_to_plan(2600)
    assert (few, many) == (2, 20)
    assert large < 11 * small
