"""Models of the standard library's C modules. `tracer.library` loads each when it is needed."""
