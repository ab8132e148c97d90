from . import rates


def sibling(x: int):
    rates.BASE += x
    assert rates._raised(x) != 78


def sibling_imported_late(x: int):
    from ._late import lowered

    assert lowered(x) != 77
