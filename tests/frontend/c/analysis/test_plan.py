"""Which lines are breakpoint locations. Those marked `// traced` are; those `// native` are not."""

import pytest

from merger.frontend.c import ir
from merger.frontend.c.analysis.goals import UNFORESEEN
from merger.frontend.c.analysis.plan import Handover, Plan
from merger.frontend.c.library import Library
from merger.frontend.source import InputError, Position
from tests.frontend.programs.loading import load

DECLARED = "int rand(void), printf(const char *, ...); void *malloc(unsigned long), free(void *);"

PROGRAMS = {
    "data flow": """
        int main(void) {
            int n = rand(); // traced
            unsigned fixed = 3, unused = n ^ 5; // native
            if (fixed > 2) // native
                printf("%d", n); // native
            if (n > 2) // traced
                n = 1; // native
            else return 0;
            if (n) return 1; // native
        }""",
    "a counted loop under input": """
        int main(void) {
            int sum = 0;
            if (rand()) { // traced
                for (int i = 0; i < 1000; i++) // native
                    sum += i; // native
            }
            if (sum) return 1; // traced
        }""",
    "a value that leaves a loop": """
        int main(void) {
            int i = 0;
            while (rand()) { // traced
                if (i > 100) return 0; // native
                i++; // native
            }
            if (i == 7) return 1; // traced
        }""",
    "memory": """
        int chosen, fixed, dead, table[4];
        int main(void) {
            int *alias = &chosen;
            if (rand()) {
                *alias = 1; // traced
                dead = 1; // native
            }
            fixed = 2; // native
            if (fixed) table[1] = 1; // native
            if (chosen) return 1; // traced
            table[chosen] = 1; // traced
        }""",
    "sizes and lives": """
        int main(void) {
            char *sized = malloc(rand()), *mortal = malloc(4);
            char *plain = malloc(4); // native
            if (rand()) free(mortal);
            sized[0] = 1; // traced
            mortal[0] = 1; // traced
            plain[0] = 1; // native
        }""",
    "calls": """
        int flag;
        int twice(int n) { return 2 * n; } // traced
        int thrice(int n) { return 3 * n; } // native
        void set(void) { flag = 1; } // traced
        void keep(void) {}
        int main(void) {
            void (*act)(void) = twice(rand()) ? set : keep;
            if (thrice(2) == 6) // native
                act(); // traced
            if (flag) return 1; // traced
        }""",
}


def plan_of(folder, text, **options):
    return Plan(load(folder, DECLARED + text), Library(), **options)


def traced_lines(plan):
    return {step.at.line for step, site in plan.site_of.items() if site.traced}


@pytest.mark.parametrize("name", PROGRAMS)
def test_breakpoint_locations(tmp_path, name):
    traced = traced_lines(plan_of(tmp_path, PROGRAMS[name]))
    for number, line in enumerate(PROGRAMS[name].splitlines(), 1):
        if "//" in line:
            assert (number in traced) == line.endswith("traced"), line


def test_a_native_loop_hands_its_result_over_and_has_no_checkpoint(tmp_path):
    plan = plan_of(tmp_path, PROGRAMS["a counted loop under input"])
    handed = [site.step.variables for site in plan.sites if isinstance(site.step, Handover)]
    assert [[variable.name for variable in variables] for variables in handed] == [["sum"]] * 2
    assert not plan.checkpoints
    assert len(plan_of(tmp_path, PROGRAMS["a value that leaves a loop"]).checkpoints) == 1


def test_every_value_also_traces_what_nothing_reads(tmp_path):
    assert 4 in traced_lines(plan_of(tmp_path, PROGRAMS["data flow"], every_value=True))


def test_goals_behind_each_side(tmp_path):
    text = """int absent(void);
        int share(int n) { return 6u / n; }
        int main(void) { return rand() ? share(rand()) : absent(); }"""
    plan = plan_of(tmp_path, text)
    [branch] = (step for step in plan.site_of if isinstance(step, ir.Branch))
    [bug] = plan.goals.bugs.values()
    sides = [plan.goals.behind_side(branch, taken) & (bug | UNFORESEEN) for taken in (True, False)]
    assert sides == [bug, UNFORESEEN]
    assert plan.goals.bugs.among(plan.goals.behind[branch]) == list(plan.goals.bugs)
    calls = [step for step in plan.site_of if isinstance(step, ir.Call)]
    assert list(plan.goals.after) == calls, "also those whose function no one has asked about"


@pytest.mark.parametrize(
    ("names", "role"),
    [
        ("system __libc_system _IO_popen mkstemp64 __open64_2 _Fork unlink@GLIBC_2.2.5", "blocked"),
        ("opendir removed strtok_r", "unknown"),
        ("rand __VERIFIER_nondet_u8", "source"),
    ],
)
def test_roles(names, role):
    for name in names.split():
        external = ir.External(name, Position("a.c", 1), result=ir.INT)
        assert Library().effects(external).role == role, name


def test_only_an_integer_can_be_input():
    with pytest.raises(InputError, match="returns no integer"):
        Library(["getenv"]).effects(ir.External("getenv", Position("a.c", 1), result=ir.POINTER))
    with pytest.raises(InputError, match="not a source"):
        Library(no_input_functions=["strlen"])
