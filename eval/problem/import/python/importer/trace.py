"""One pass of the model on the meta device, as the tensors and operators of a problem."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any

import torch

from . import nested
from .calls import Call
from .costs import Factors
from .draws import Draw
from .tracker import Op, Tracker


@dataclass(frozen=True)
class Item:
    """One of the problem's tensors."""

    # An "argument" or a "result" has its place among those as its path, and "state" its attribute.
    # A "seed" is the gradient that comes to a result, and a "gradient" is that of an input.
    role: str
    path: nested.Path
    shape: tuple[int, ...]
    dtype: torch.dtype
    line: int  # where it is made
    draw: Draw | None = None
    changed: bool = False  # in place, by forward
    fan_in: Factors = ()  # if it is multiplied in a sum of products
    ignored: int | None = None  # of labels: the one that a loss leaves out
    of: Item | None = None  # whose seed or gradient it is

    @property
    def key(self) -> tuple[Any, ...]:
        return (self.role, self.of.key if self.of else self.path)


@dataclass
class Trace:
    parameters: list[str]  # forward's name for each argument
    arguments: list[Any]
    tracker: Tracker
    result: Any = None
    inputs: list[Item] = field(default_factory=list)
    outputs: list[Item] = field(default_factory=list)
    aliases: dict[nested.Path, Item] = field(default_factory=dict)  # results that are arguments
    ops: list[Op] = field(default_factory=list)  # those that reach an output
    calls: list[Call] = field(default_factory=list)
    state: dict[str, torch.Tensor] = field(default_factory=dict)
    constants: list[str] = field(default_factory=list)  # state that is used, but is no input
    random_line: int | None = (
        None  # a line that makes random numbers which are used, but are no input
    )
    self_contained: bool = True  # neither the model nor forward has a tensor that is no input
    batch_statistics: bool = False

    @property
    def items(self) -> list[Item]:
        return self.inputs + self.outputs

    @property
    def scalars(self) -> dict[nested.Path, float]:
        numbers = [each for each in nested.leaves(self.arguments) if type(each[1]) in (int, float)]
        return {path: number for path, number in numbers if math.isfinite(number)}

    @property
    def flops(self) -> int:
        return sum(math.prod(op.cost.flops) for op in self.ops)

    @property
    def elements(self) -> int:
        return sum(math.prod(item.shape) for item in self.items)
