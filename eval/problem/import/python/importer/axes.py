"""Finds which of a file's numbers are sizes, by trying other values for them."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator

from .probes import Axis, Prober, dimensions
from .script import Literal

LEAST_SIZE = 8  # below that a number is more likely a window, a stride or the colours of an image
MOST_AXES = 20


def _divisors(number: int) -> list[int]:
    small = [each for each in range(1, math.isqrt(number) + 1) if number % each == 0]
    return sorted({*small, *(number // each for each in small)})[:-1]


def _as_axis(prober: Prober, group: tuple[Literal, ...]) -> Axis | None:
    """The literals as one axis, if they can shrink together and the least is a dimension."""
    high = min(literal.value for literal in group)
    if any(literal.value % high for literal in group):
        return None
    axis = Axis({literal: literal.value // high for literal in group}, high, 1, low=high)
    for axis.unit in _divisors(high):
        values = [value for value in (high - axis.unit, high - 2 * axis.unit) if value]
        if all(prober.trace({axis: value}) for value in values):
            after = dimensions(prober.trace({axis: values[0]}) or prober.original)
            return axis if (high, values[0]) in zip(dimensions(prober.original), after) else None
    return None


def _groups(stuck: list[Literal], count: int) -> Iterator[tuple[Literal, ...]]:
    """So many at a time; with a count of 0, all that are equal."""
    if count:
        return itertools.islice(itertools.combinations(stuck, count), 2 * MOST_AXES)
    equal = {one.value: [each for each in stuck if each.value == one.value] for one in stuck}
    return (tuple(group) for group in equal.values() if len(group) > 2)


def find_axes(prober: Prober) -> list[Axis]:
    found = {size for size in dimensions(prober.original) if size >= LEAST_SIZE}
    literals = [each for each in prober.model_file.script.literals if each.value in found]
    largest = sorted(literals, key=lambda literal: -literal.value)[:MOST_AXES]
    axes: list[Axis] = []
    stuck = [literal for literal in literals if literal in largest]
    for count in 1, 2, 0:
        for group in _groups(stuck, count):
            if set(group) <= set(stuck) and (axis := _as_axis(prober, group)):
                axes.append(axis)
                stuck = [literal for literal in stuck if literal not in group]
    return sorted(axes, key=lambda axis: min(map(literals.index, axis.literals)))
