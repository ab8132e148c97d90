# A lift that takes up to 24 commands, and never moves with its door open or leaves its shaft.
# args: --max-length 24
FLOORS = ["cellar", "lobby", "offices", "canteen", "roof"]


class Lift:
    def __init__(self) -> None:
        self.floor = 1
        self.door_open = False
        self.halted = False

    def move(self, by: int) -> None:
        assert not self.door_open
        self.floor += by

    def obey(self, command: int) -> None:
        if command == 0:
            self.halted = not self.halted
        elif self.halted:
            return
        elif command == 1:
            self.door_open = not self.door_open
        elif self.door_open:
            return
        elif command == 2 and self.floor < len(FLOORS) - 1:
            self.move(1)
        elif command == 3 and self.floor > 0:
            self.move(-1)


def target(commands: list[int]) -> str:
    lift = Lift()
    for command in commands:
        lift.obey(command)
    return FLOORS[lift.floor]
