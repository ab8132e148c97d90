from benchmarks.database import main


def test_merger_covers_what_a_full_scan_does(capsys):
    assert main(["--rows", "400", "--only", "SQLite"]) == 0
    methods = {line.split(" | ")[1] for line in capsys.readouterr().out.splitlines()[2:]}
    assert methods == {"merger queries", "full scan", "random sample"}
