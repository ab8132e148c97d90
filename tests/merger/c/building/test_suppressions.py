from merger import check

SOURCE = """\ufeffint rand(void);
int main(void) {
    int n = rand() % 8;
    int a = 1 / n; // merger: ignore
    a += 1 / (n - 1); /* caf\udce9; merger: ignore[crash, division-by-zero] */
    a += 1 / (n - 2); // merger: ignore[crash]
    a += 1 / (n - 3) + sizeof "// merger: ignore";
    a += 1 / (n - 4) + '"'; // "merger: ignore"
    a += 1 / (n - 5); // merger: ignored
    a += 1 / (n - 6); // merger: ignore[division-by-zero
    return a / n;
}
"""


def test_only_a_comment_that_names_the_kind_suppresses(tmp_path):
    path = tmp_path / "a.c"
    path.write_bytes(SOURCE.replace("\n", "\r\n").encode(errors="surrogateescape"))
    report = check(path)
    assert [finding.line for finding in report.findings] == [6, 7, 9, 10]
    assert [finding["line"] for finding in report.to_json()["suppressed"]] == [4, 5, 8]


def test_a_suppressed_fault_leaves_the_verdict_clean(tmp_path):
    path = tmp_path / "a.c"
    path.write_bytes(b"int rand(void);\rint main(void) {\rreturn 1 / rand(); // merger: ignore\r}")
    report = check(path)
    assert (report.verdict, len(report.suppressed)) == ("clean", 1)
