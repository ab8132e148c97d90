"""Random toy programs that count, wrap round and loop for as long as input says."""

from itertools import count

_ARITHMETIC = ("+", "+", "-", "*", "narrow +", "narrow -", "<<", ">>", "&", "%")
_COMPARISONS = ("==", "==", "!=", "<", "<", "signed <", "carries", "overflows")


def toss(heads, tails=()):
    """The first run takes `tails`."""
    return [("draw", "coin", 1), ("if", "coin", heads, tails)]


DETOUR = toss([("set", "unused", 1)])


def cycle(carried, body):
    """Input decides before each round whether there is one."""
    return [("set", "go", 1), ("cycle", (*carried, "go"), "go", toss(body, [("set", "go", 0)]))]


def counting_program(random):
    """`p` and `q` are always concrete. `a` and `b` may hold input, and an endless loop only copies
    and tests those, so that its states repeat."""
    labels = count()

    def number():
        return random.choice([1, 1, 2, 3, random.randrange(16)])

    def mixed(names):
        right = random.choice([number(), random.choice(names)])
        return random.choice(_ARITHMETIC), random.choice(names), right

    def condition(names):
        total = "+", mixed(names), random.choice(names)
        left = random.choice([random.choice(names), random.choice(names), mixed(names), total])
        right = random.choice([random.randrange(16), random.randrange(6), random.choice(names)])
        return random.choice(_COMPARISONS), left, right

    def change(endless):
        name = random.choice("ppqabb")
        step = random.choice("++-"), name, number()
        if name in "pq":
            value = random.choice([step, step, step, number(), mixed("pq")])
            return "set", name, ("&", value, 3) if endless and name == "q" else value
        choices = [random.choice("abq"), number()]
        return "set", name, random.choice(choices if endless else [*choices, step, mixed("abpq")])

    def failure():
        rare = "==", random.choice("abppq"), random.choice([number(), random.randrange(16)])
        apart = random.choice(["!=", "<"]), *random.sample("ab", 2)
        test = random.choice([rare, ("&", condition("abpq"), rare), condition("pq"), apart])
        return "fail", f"bug {next(labels)}", test

    def statement(endless):
        sides = random.sample([[change(endless)], random.choice([[], [change(endless)]])], 2)
        match random.randrange(12):
            case 0 | 1:
                return DETOUR
            case 2:
                return [("if", condition("abpq"), *sides)]
            case 3:
                return [failure()]
            case 4 if not endless:
                return [("draw", random.choice("ab"), random.randint(2, 4))]
            case 5 if not endless:
                return toss(*random.sample([[("assume", condition("ab"))], []], 2))
            case 6:
                return [change(endless)]
        return toss(*sides)

    def block(length, endless=False):
        return [part for _ in range(length) for part in statement(endless)]

    program = [("draw", "a", 2), ("set", "b", "a")][: random.choice([0, 1, 2, 2])]
    if random.random() < 0.4:
        body = block(random.randint(1, 3), endless=True) + DETOUR * (random.random() < 0.7)
        program += block(random.randrange(3)) + cycle("abpq", body) + block(1)
    else:
        program += block(random.randint(5, 9))
    return [*program, failure(), failure(), failure()]
