"""The shapes of a problem: the range of each axis, and samples of them."""

from __future__ import annotations

import math
import random

from .axes import find_axes
from .model_file import ModelFile
from .probes import Axis, Point, Prober, dimensions, sizes
from .trace import Trace

MOST_ALIGNMENT, LEAST_ALIGNMENT = 64, 4
CPU_RUNS, HELD_BACK = 3, 6

# The smallest shape, which the simulator runs some thirty times for each kernel.
CHEAP_ELEMENTS, CHEAP_FLOPS = 1 << 14, 1 << 20


class Space(Prober):
    def __init__(self, model_file: ModelFile, original: Trace, backward: bool) -> None:
        super().__init__(model_file, original, backward)
        self.axes = find_axes(self)
        self.narrow()

    @property
    def lowest(self) -> Point:
        return {axis: axis.low for axis in self.axes}

    @property
    def highest(self) -> Point:
        return {axis: axis.high for axis in self.axes}

    def _lower(self, failing: Point) -> None:
        """Bisects between a value that fails and the least so far, each axis in turn."""
        while unsure := [axis for axis in failing if axis.low - failing[axis] > axis.step]:
            for axis in unsure:
                tried = (failing[axis] + axis.low) // 2 // axis.step * axis.step
                if self.trace({**self.lowest, axis: tried}):
                    axis.low = tried
                else:
                    failing[axis] = tried

    def batch(self) -> Axis | None:
        """The axis that the first input and the first output both begin with, if there is one."""
        for axis in self.axes:
            found = self.trace({axis: axis.high - axis.unit})
            if found and all(
                items and items[0].shape[:1] == (axis.high - axis.unit,)
                for items in (found.inputs, found.outputs)
            ):
                return axis
        return None

    def _is_cheap(self) -> bool:
        found = self.trace(self.lowest) or self.original
        return found.elements <= CHEAP_ELEMENTS and found.flops <= CHEAP_FLOPS

    def narrow(self) -> None:
        """Sets each axis's range. It keeps as much alignment as a cheap smallest shape allows."""
        for axis in self.axes:
            axis.alignment = math.gcd(axis.high, MOST_ALIGNMENT)
            axis.alignment //= 2 if axis.step == axis.high and axis.alignment > 1 else 1
            axis.low = axis.high
        if self.trace({axis: axis.step for axis in self.axes}):
            for axis in self.axes:
                axis.low = axis.step
        self._lower(dict.fromkeys(self.axes, 0))
        # Threads run along the inner dimensions, so a batch of images needs its alignment least.
        outer = self.batch() if self.axes and len(self.original.inputs[0].shape) > 2 else None
        loose = list(self.axes)
        while not self._is_cheap():
            loose = [a for a in loose if a.alignment > (1 if a is outer else LEAST_ALIGNMENT)]
            if not loose:
                break
            axis = max(loose, key=lambda each: (each is outer, each.alignment))
            failing = {axis: axis.low - axis.step}
            axis.alignment //= 2
            self._lower(failing)
        self.axes = [axis for axis in self.axes if axis.low < axis.high]

    def pin(self, axis: Axis) -> None:
        self.axes.remove(axis)
        self.narrow()

    def _coincidences(self) -> list[Point]:
        """Where a model may branch: sizes that are equal, to each other or to a fixed one."""
        common = math.lcm(*(axis.step for axis in self.axes))
        equal = -(-max(self.lowest.values(), default=0) // common) * common
        points = [{axis: min(equal, axis.high) for axis in self.axes}]
        moving = sizes(self.highest)
        fixed = {each.value for each in self.model_file.script.literals if each not in moving}
        for n in sorted(fixed.intersection(dimensions(self.original))):
            points.append({axis: n if n in axis.values else axis.high for axis in self.axes})
        return points

    def _points(self, count: int) -> list[Point]:
        """Shapes with each axis's first `count` values, in an order of its own."""
        rng = random.Random(0)
        points = [self.lowest, self.highest, *self._coincidences()]
        orders = {axis: rng.sample(range(count), count) for axis in self.axes}
        for i in range(count):
            points.append({a: a.values[order[i] % len(a.values)] for a, order in orders.items()})
        return points + [self._any_point(rng) for _ in range(count // 2)]

    def _any_point(self, rng: random.Random) -> Point:
        return {a: a.values[int((len(a.values) + 1) ** rng.random()) - 1] for a in self.axes}

    def _held_back(self) -> list[Point]:
        return [self._any_point(random.Random(seed)) for seed in range(1, 1 + HELD_BACK)]

    def _traced(self, points: list[Point]) -> list[tuple[Point, Trace]]:
        return [(point, found) for point in points if (found := self.trace(point))]

    def others(self) -> list[tuple[Point, Trace]]:
        """A few shapes that `sample` does not give."""
        return self._traced(self._held_back())

    def _failure(self, points: list[Point]) -> Point | None:
        if failed := [point for point in points if not self.trace(point)]:
            return failed[0]
        quick = [point for point in points if self.is_quick(point) and point != self.highest]
        return next((point for point in quick[:CPU_RUNS] if not self.works(point)), None)

    def sample(self, count: int) -> list[tuple[Point, Trace]]:
        """Shapes with their traces. An axis with which one of them fails is pinned."""
        while (failed := self._failure(self._points(count) + self._held_back())) is not None:
            moved = sorted((a for a in self.axes if failed[a] < a.high), key=lambda a: a.high)
            self.pin(next((a for a in moved if self.works({**failed, a: a.high})), moved[0]))
        return self._traced(self._points(count))
