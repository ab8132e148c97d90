"""Makers for a value whose type is guessed, or may be anything.

A class that the code tests for is an option. All other types are one unknown value, so the search
is complete only if the code does nothing with it that depends on its type.
"""

from __future__ import annotations

import inspect
import typing
from types import NoneType

from merger.debugger.python.inputs.guesses import Duck, Guess
from merger.debugger.python.inputs.input_shapes import ANY, Scope, Shape, Unmade, either
from merger.debugger.python.inputs.making import Making
from merger.debugger.python.prelude import instances, makers
from merger.debugger.python.tracer import primitives
from merger.debugger.python.tracer.doubts import Basis

_TEXT_METHODS = set(dir(str)).difference(dir(list), dir(dict), dir(int), ["format", "join"])
_LIKELY = (str, bytes, float, bool, list, dict, NoneType)
_MOST_TESTED = 8
"""With more classes than this to try for each value, a search would not end anyway."""


def anything(shapes: Making, scope: Scope, unknown: type[instances.Variable]) -> Shape:
    has_texts = not _TEXT_METHODS.isdisjoint(shapes.reach.names)
    guess = Guess([int, str] if has_texts else [int], is_stated=True)
    shape = shapes.once(unknown, scope.subject, lambda: guessed(shapes, guess, scope, unknown))
    return shape._replace(kind=ANY)


def guessed(
    shapes: Making,
    guess: Guess,
    scope: Scope,
    unknown: type[instances.Variable] = instances.Unknown,
) -> Shape:
    tested = [each for test in shapes.reach.tests for each in test] * (guess.other is object)
    taken = [typing.get_origin(each) or each for each in guess.options]
    others = [each for each in dict.fromkeys(tested) if each and each not in taken]
    most = 0 if guess.is_operated_on else _MOST_TESTED
    options, is_whole = list[Shape](), None not in tested and len(others) <= most
    if not is_whole:  # nothing can be proved, so only the likely ones are worth their paths
        others = [each for each in others if each in _LIKELY and guess.is_stated and most]
    for at, option in enumerate([*guess.options, *others]):
        is_whole &= not inspect.isabstract(option) or option in shapes.own_classes
        is_blind = at >= len(guess.options) and not guess.is_stated
        basis = Basis.INVENTED if type(option) is Duck else Basis.NONE if is_blind else guess.basis
        try:
            for shape in [shapes.of(option, scope)] if option is not object else ():
                make = instances.guessed(scope.subject, basis, shape.make)
                options.append(shape._replace(make=make))
        except Unmade as cause:
            is_whole = False
            if not guess.other:
                options.append(Shape(makers.left_out(f"{scope.subject} was left out: {cause}")))
    blind = Shape(instances.guessed(scope.subject, Basis.NONE, primitives.draw_int), lambda _: 0)
    shape = either(options or [blind])
    if guess.other is float:
        other = instances.supposing(f"{scope.subject} is a float", primitives.draw_float)
    elif guess.other:
        reason = f"only some types were tried for {scope.subject}; give it a precise annotation"
        other = instances.unknown(unknown, reason) if is_whole else makers.left_out(reason)
        other = instances.supposing(f"{scope.subject} is of another type", other)
    else:
        return shape._replace(kind=ANY)
    make = instances.chosen(shapes.is_other[guess.other], other, shape.make)
    return shape._replace(make=make, kind=ANY)
