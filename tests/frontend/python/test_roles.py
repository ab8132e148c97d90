"""Which parameter `merger queries` takes for what."""

import pytest

from merger.frontend.python import roles


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("def f(limit, q): return q['age'] > limit", {"q": "dict"}),
        ("def f(where): return where.age", {"where": "row"}),
        ("def f(a, db): return g(db)\ndef g(p): return p.age", {"db": "row"}),
        ("def f(n: int, x): return other(x)", {"x": "row"}),
        (
            "def f(c, n, s): c.execute(f'SELECT {n} WHERE {s}')",
            {"c": "connection", "s": "condition"},
        ),
        ("def f(c, s): c.execute(Q + s); c.fetchall()", {"c": "cursor", "s": "condition"}),
        ("def f(p, s): connect(p).execute(Q % s)", {"p": "address", "s": "condition"}),
        ("def f(conn, x): conn.execute(Q, [x['age']])", {"conn": "connection", "x": "dict"}),
    ],
)
def test_a_parameter_gets_its_role_from_its_uses(tmp_path, source, expected):
    (tmp_path / "m.py").write_text(source)
    assert roles.find(str(tmp_path / "m.py"), "f", ["id", "age"], {}).of == expected
