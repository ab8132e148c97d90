# The longest streak of up to 24 days that may skip one day, by dynamic programming.
# args: --max-length 24
def target(days: list[bool]) -> int:
    unbroken = forgiven = best = 0
    for active in days:
        if active:
            unbroken += 1
            forgiven += 1
        else:
            forgiven = unbroken + 1
            unbroken = 0
        if forgiven > best:
            best = forgiven
    assert unbroken <= best <= len(days)
    return best
