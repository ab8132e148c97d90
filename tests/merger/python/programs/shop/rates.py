BASE = 70


def _raised(amount):
    return amount + BASE
