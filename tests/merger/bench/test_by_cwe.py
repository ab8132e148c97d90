from merger.bench.results.by_cwe import markdown, table
from merger.bench.rows import Row


def row(cwe, family, outcome, adjusted, **more):
    return Row(
        case=f"{family}_01",
        cwe=cwe,
        family=f"CWE{cwe}_T__{family}",
        variant="01",
        coverage="error",
        outcome=outcome,
        adjusted=adjusted,
        seconds=2.0,
        **more,
    )


ROWS = [
    row(122, "a", "found", "found", false_alarms=2, false_alarm_kinds="crash crash", complete=True),
    row(122, "b", "error", "missed"),
    row(122, "sizeof_double", "missed", "no fault", unconfirmed=1),
    row(590, "free_int_declare", "missed", "found"),
]


def test_the_adjusted_figure_is_over_the_real_faults():
    assert [" ".join(map(str, line.values())) for line in table(ROWS)] == [
        "122 3 1 33.3% 2 1 50.0% 2 1 1 1 6",
        "590 1 0 0.0% 1 1 100.0% 0 0 0 0 2",
        "all 4 1 25.0% 3 2 66.6% 2 1 1 1 8",
    ]


def test_the_page_lists_good_findings_and_the_wrong_labels_that_were_met():
    page = markdown(ROWS)
    assert "| 122 | `crash` | 2 |" in page
    assert r"| 122 | `sizeof_(double\|int64_t\|struct)` | 1 | no fault |" in page
    assert "| 1 | `use-after-scope` |" in page
    assert "snprintf" not in page


def test_clean_cases_are_no_faults_and_are_counted_apart():
    clean = [
        row(0, "proved", "found", "found", expected="clean"),
        row(0, "open", "timeout", "missed", expected="clean"),
        row(0, "wrong", "missed", "missed", expected="clean", false_alarms=1),
    ]
    assert list(table(clean)[0].values())[:7] == ["none", 3, 1, "33.3%", 0, 0, "-"]
    assert "| clean | 3 | 1 | 1 | 1 |" in markdown(clean)
