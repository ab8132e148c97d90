"""Keeps a target of either language from changing anything outside its scratch folder.

Landlock enforces that for the contents of files and folders. But a target would take Landlock's
EACCES for the world's answer and go on, and Landlock does not see a file's mode, sockets or
processes. So a seccomp filter also holds each call that has an effect, until a supervisor in the
driver has judged it. A refused call never returns: the run ends, and its path is a gap.

`policy` is made in the driver. A target takes it on with `entering`, or with runtime/confine.c.
"""
