"""The parts of an emitted pytest file."""
