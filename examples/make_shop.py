"""Makes the SQLite database that examples/shipping.py is tested against.

usage: python examples/make_shop.py FILE [ROWS]
"""

import random
import sqlite3
import sys
from contextlib import closing

SCHEMA = """CREATE TABLE orders (
    id INTEGER PRIMARY KEY,
    country TEXT NOT NULL,
    email TEXT NOT NULL,
    cents INTEGER NOT NULL,
    ordered INTEGER NOT NULL,
    returned INTEGER NOT NULL,
    kilos DOUBLE PRECISION,
    express BOOLEAN NOT NULL
)"""


def orders(count):
    """Ordinary orders, a few rare ones, and one that was returned in full."""
    chance = random.Random(0)
    rare = {
        count // 3: {"country": "IS", "kilos": 31.5},
        count // 2: {"email": "Buyer@Staff.Example", "cents": 0},
        count * 5 // 7: {"country": "DE", "cents": 64_000, "ordered": 3, "returned": 3},
    }
    for number in range(1, count + 1):
        ordered = chance.randint(1, 9)
        order = {
            "id": number,
            "country": chance.choices(["DE", "FR", "US", "JP"], [50, 30, 15, 5])[0],
            "email": f"{'x' * chance.randint(1, 30)}{number}@mail.example",
            "cents": int(chance.lognormvariate(8, 1.2)),
            "ordered": ordered,
            "returned": chance.randrange(ordered) if chance.random() < 0.05 else 0,
            "kilos": None if chance.random() < 0.1 else round(chance.uniform(0.1, 25), 1),
            "express": chance.random() < 0.2,
        }
        yield tuple((order | rare.get(number, {})).values())


def make(path, count):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(SCHEMA)
        connection.executemany("INSERT INTO orders VALUES (?, ?, ?, ?, ?, ?, ?, ?)", orders(count))


if __name__ == "__main__":
    if not 2 <= len(sys.argv) <= 3:
        sys.exit(__doc__)
    try:
        make(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 20_000)
    except (sqlite3.Error, ValueError) as error:
        sys.exit(f"cannot make {sys.argv[1]}: {error}")
