"""`merger doctor`: tries all that a check needs of the machine, and says how to mend it."""

from merger.cli.doctor.command import run

__all__ = ["run"]
