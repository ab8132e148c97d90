"""Moves money in a transaction."""


class Transaction:
    def __init__(self) -> None:
        self.total = 0

    def begin(self) -> None:
        self.total = 0

    def pay(self, cents: int) -> None:
        self.total += cents

    def commit(self) -> None:
        print("paid", self.total)

    def roll_back(self) -> None:
        self.total = 0


def transfer(cents: int, express: bool) -> None:
    work = Transaction()
    work.begin()
    if cents <= 0:
        return
    work.pay(cents)
    if cents > 10_000:
        work.roll_back()
    else:
        work.commit()
    if express:
        work.pay(150)
