"""Tries a model at other sizes. They must give the same model, with the same steps."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from .model_file import ModelFile
from .script import Literal
from .trace import Trace
from .tracer import trace
from .tracker import Op

LEAST_NORMALISED = 8  # the variance of fewer values is too ill-conditioned to judge

# What is worth running on the CPU to confirm the meta device.
QUICK_ELEMENTS, QUICK_FLOPS = 1 << 21, 1 << 27


@dataclass(eq=False)
class Axis:
    literals: dict[Literal, int]  # each is so many times the axis
    high: int  # the file's own value
    unit: int  # the model works on multiples of this
    alignment: int = 1
    low: int = 0
    name: str = ""

    @property
    def step(self) -> int:
        return math.lcm(self.unit, self.alignment)

    @property
    def values(self) -> range:
        return range(self.low, self.high + 1, self.step)


Point = dict[Axis, int]


def _structure(found: Trace) -> Any:
    """What must not change with the sizes."""
    live = set(found.ops)
    return (
        [(item.key, len(item.shape), item.dtype, item.changed) for item in found.items],
        list(found.scalars),
        {(call.name, call.line) for call in found.calls if _computes(call.ops, live)},
        {op.cost.window for op in found.ops},
    )


def _computes(ops: list[Op], live: set[Op]) -> bool:
    return any(op in live and op.cost.flops != (0,) for op in ops)


def _least_normalised(found: Trace) -> int:
    return min([LEAST_NORMALISED, *(op.cost.normalised for op in found.ops if op.cost.normalised)])


def dimensions(found: Trace) -> list[int]:
    return [size for item in found.inputs if item.role != "seed" for size in item.shape]


def sizes(point: Point) -> dict[Literal, int]:
    return {each: n * value for axis, value in point.items() for each, n in axis.literals.items()}


class Prober:
    def __init__(self, model_file: ModelFile, original: Trace, backward: bool) -> None:
        self.model_file, self.original, self.backward = model_file, original, backward
        self._structure = _structure(original)
        self._traces: dict[Any, Trace | None] = {frozenset(): original}
        self._ran: dict[Any, bool] = {}

    @staticmethod
    def _key(point: Point) -> Any:
        return frozenset(each for each in sizes(point).items() if each[0].value != each[1])

    def trace(self, point: Point) -> Trace | None:
        """None where the model fails, or is another. An axis that is left out is at its highest."""
        key = self._key(point)
        if key not in self._traces:
            try:
                found = trace(self.model_file, sizes(point), self.backward)
                self._traces[key] = found if self._is_alike(found) else None
            except Exception:  # it is the model's way of refusing these sizes
                self._traces[key] = None
        return self._traces[key]

    def _is_alike(self, found: Trace) -> bool:
        return (
            _structure(found) == self._structure
            and all(0 not in item.shape for item in found.items)
            and _least_normalised(found) >= _least_normalised(self.original)
        )

    def _runs(self, point: Point) -> bool:
        key = self._key(point)
        if key not in self._ran:
            try:
                self.model_file.run(sizes(point))
                self._ran[key] = True
            except Exception:
                self._ran[key] = False
        return self._ran[key]

    def is_quick(self, point: Point) -> bool:
        found = self.trace(point)
        return bool(found and found.elements <= QUICK_ELEMENTS and found.flops <= QUICK_FLOPS)

    def works(self, point: Point) -> bool:
        """Tries a shape on the meta device, and on the CPU too if that is quick."""
        return bool(self.trace(point)) and (not self.is_quick(point) or self._runs(point))
