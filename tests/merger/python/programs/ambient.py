# ruff: noqa
"""Each function lets repeatable library code reach something that delivers input."""

import collections
import csv
import datetime
import functools
import io
import logging
import sys
import time

_CLOCK = functools.partial(time.time)
_STAMPS = collections.defaultdict(time.monotonic)


class _Moment(datetime.datetime):
    pass


def stream_as_an_argument():
    csv.reader(sys.stdin)


def function_inside_an_object():
    _CLOCK()


def factory_of_a_mapping():
    _STAMPS["a"]


def inherited_method():
    _Moment(2000, 1, 1).timestamp()


def module_in_a_class_body():
    class Local:
        made = time.time()


def time_in_a_record():
    handler = logging.StreamHandler(io.StringIO())
    handler.setFormatter(logging.Formatter("%(asctime)s"))
    logging.root.addHandler(handler)
    logging.error("a")


def line_from_a_replaced_stream():
    sys.stdin = io.StringIO("a\n")
    input()


def time_read_by_a_handler():
    class Stamping(logging.Handler):
        def emit(self, record):
            self.when = record.created

    logging.root.addHandler(Stamping())
    logging.error("a")


def time_formatted_by_a_handler():
    class Stamping(logging.Handler):
        def emit(self, record):
            self.line = logging.Formatter("%(msecs)d").format(record)

    logging.root.addHandler(Stamping())
    logging.error("a")
