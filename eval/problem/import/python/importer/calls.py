"""Follows a model at the level of its own source: `linear`, `softmax`, `a + b`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from . import nested, recurrent
from .tracker import Op, Tracker, current_line


@dataclass(frozen=True, eq=False)
class Call:
    func: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    result: Any
    line: int
    ops: list[Op]  # none, if it only makes a view

    @property
    def name(self) -> str:
        return name_of(self.func)


def name_of(func: Any) -> str:
    name = getattr(func, "__name__", "call")
    name = func.__self__.__name__ if name == "__get__" else name
    reflected = ("__rsub__", "__rdiv__", "__rtruediv__", "__rpow__", "__rmatmul__")
    return name[3:-2] if name in reflected else name.strip("_")


def produced(func: Any, args: Any, result: Any) -> list[torch.Tensor]:
    """The tensors that a call gives or changes."""
    return nested.tensors(args[0] if func is torch.Tensor.__setitem__ else result)


class Recorder(TorchFunctionMode):
    def __init__(self, tracker: Tracker) -> None:
        super().__init__()
        self.tracker = tracker
        self.calls: list[Call] = []

    def __torch_function__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, first = kwargs or {}, len(self.tracker.ops)
        is_recurrent = recurrent.applies(func, args)
        result = recurrent.stand_in(func, *args) if is_recurrent else func(*args, **kwargs)
        if produced(func, args, result):
            args, kwargs = nested.rebuilt((args, kwargs), lambda _, leaf: leaf)  # a list may grow
            line = current_line(self.tracker.file)
            self.calls.append(Call(func, args, kwargs, result, line, self.tracker.ops[first:]))
        return result
