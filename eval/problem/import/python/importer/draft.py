"""A problem's sizes as expressions over its axes, each of which holds at every sampled shape."""

from __future__ import annotations

import math
from collections.abc import Callable

from . import flops
from .formulas import Fitter, Term, evaluate
from .names import Names
from .nested import Path
from .probes import Point
from .space import Space
from .trace import Item, Trace

SAMPLES = (12, 48)  # the more are taken only if the fewer leave a size in doubt
MOST_AXES = 32

Measure = Callable[[Trace], int]


class _Unexplained(Exception):
    def __init__(self, measure: Measure) -> None:
        self.measure = measure


def _dimension(index: int, dim: int) -> Measure:
    return lambda found: found.items[index].shape[dim]


class Draft:
    def __init__(self, space: Space, count: int) -> None:
        self.space, self.trace = space, space.original
        self.samples = space.sample(count)
        self.names = Names(self.trace)
        self.inputs, self.outputs = list(self.trace.inputs), list(self.trace.outputs)
        self._name_axes()
        self._fitter = Fitter([point for point, _ in self.samples], certain=True)
        self._fitter.learn(flops.sizes_within([found for _, found in self.samples]))
        self.derived: dict[str, str] = {}  # the name of each expression that has one
        indexed = list(enumerate(self.trace.items))
        self.shapes = {item: self._shape(index, item) for index, item in indexed}
        self.fan_ins = {item: self._fan_in(index, item) for index, item in indexed if item.fan_in}
        self.ranges = {
            item: self._range(index)
            for index, item in indexed
            if item.draw and item.draw.kind == "integers" and item in self.inputs
        }
        self.scalars = {name: self._scalar(path) for path, name in self.names.scalars.items()}
        self.flops = flops.formula(space, self.samples, self.derived)

    def _name_axes(self) -> None:
        for axis in self.space.axes:
            values = [point[axis] for point, _ in self.samples]
            uses = (
                f"{self.names.of(item)}_dim{dim}"
                for index, item in enumerate(self.inputs)
                for dim in range(len(item.shape))
                if values == [found.inputs[index].shape[dim] for _, found in self.samples]
            )
            self.names.name_axis(axis, next(uses, "size"))

    def _fit(self, measure: Measure) -> Term:
        term = self._fitter.fit(tuple(measure(found) for _, found in self.samples))
        if term is None:
            raise _Unexplained(measure)
        return term

    def _size(self, index: int, item: Item, dim: int) -> int | str:
        """What a result's size becomes, as after a convolution, is a derived axis."""
        term = self._fit(_dimension(index, dim))
        text = str(term)
        has_room = len(self.space.axes) + len(self.derived) < MOST_AXES
        is_compound = any(" " in factor for factor in term.factors)
        if item.role in ("result", "seed") and is_compound and has_room:
            used = [axis.name for axis in self.space.axes if axis.name in _words(text)]
            wish = f"out_{used[0]}" if len(used) == 1 else f"out_dim{dim}"
            self.derived[text] = self.derived.get(text) or self.names.claim(wish)
        return self.derived.get(text, term.json)

    def _shape(self, index: int, item: Item) -> list[int | str]:
        return [self._size(index, item, dim) for dim in range(len(item.shape))]

    def _fan_in(self, index: int, item: Item) -> Term:
        """A fan-in only scales a fill, so the file's own will do if it has no expression."""
        series = tuple(math.prod(found.items[index].fan_in) for _, found in self.samples)
        return (all(series) and self._fitter.fit(series)) or Term(math.prod(item.fan_in))

    def _range(self, index: int) -> tuple[int | str, int | str]:
        def end(name: str) -> int | str:
            return self._fit(lambda found: int(getattr(found.items[index].draw, name, 0))).json

        return end("first"), end("second")

    def _scalar(self, path: Path) -> float | str:
        value = self.trace.scalars[path]
        if isinstance(value, float):
            return value
        return self._fit(lambda found: int(found.scalars[path])).json

    def scope(self, point: Point) -> dict[str, int]:
        free = {axis.name: value for axis, value in point.items()}
        return free | {name: evaluate(text, free) for text, name in self.derived.items()}

    def elements(self, point: Point) -> int:
        scope = self.scope(point)
        return sum(math.prod(evaluate(n, scope) for n in shape) for shape in self.shapes.values())


def _words(text: str) -> list[str]:
    return text.replace("(", " ").replace(")", " ").split()


def _pin_cause(space: Space, measure: Measure) -> None:
    """Pins the shortest of the axes that a size follows."""
    axes = sorted(space.axes, key=lambda axis: axis.high)
    traces = ((axis, space.trace({axis: axis.low})) for axis in axes)
    causes = (a for a, found in traces if found and measure(found) != measure(space.original))
    space.pin(next(causes, axes[0]))


def _confirmed(draft: Draft) -> Draft:
    """Tries the shapes' expressions on shapes that they were not made from."""
    for point, found in draft.space.others():
        scope = draft.scope(point)
        for index, shape in enumerate(draft.shapes.values()):
            for dim, size in enumerate(shape):
                if evaluate(size, scope) != found.items[index].shape[dim]:
                    raise _Unexplained(_dimension(index, dim))
    return draft


def draft(space: Space) -> Draft:
    """An axis with which some size has no expression is pinned."""
    while True:
        for count in SAMPLES:
            try:
                return _confirmed(Draft(space, count))
            except _Unexplained as unexplained:
                trouble = unexplained.measure
        _pin_cause(space, trouble)
