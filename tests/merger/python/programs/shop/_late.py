def lowered(amount):
    return amount - 1
