"""Follows ATen operators on the meta device: what each reads and writes, and what it costs."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from types import FrameType
from typing import Any

import torch
from kernelite.kernels import storage
from torch.utils._python_dispatch import TorchDispatchMode

from . import costs, draws, nested

_MOVERS = ("clone", "_to_copy", "constant_pad_nd", "roll", "flip", "index", "index_select")
_OVERWRITERS = ("copy_", "fill_", "zero_", "uniform_", "normal_", "bernoulli_")


def _frames() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(2)
    while frame:
        yield frame
        frame = frame.f_back


def current_line(file: str) -> int:
    """The innermost line of `file` that is running, or 0."""
    return next((frame.f_lineno for frame in _frames() if frame.f_code.co_filename == file), 0)


def _current_module() -> str:
    owners = (frame.f_locals.get("self") for frame in _frames())
    return next((type(each).__name__ for each in owners if isinstance(each, torch.nn.Module)), "")


@dataclass
class Value:
    """What is known of a storage."""

    tensor: torch.Tensor  # held, so that no other storage gets its address
    line: int
    draw: draws.Draw | None = None
    random: bool = False
    copy_of: int | None = None  # the storage whose elements it holds, if it only moves them


@dataclass(frozen=True, eq=False)
class Op:
    name: str
    line: int
    reads: frozenset[int]
    writes: frozenset[int]
    replaces: bool  # nothing is left of what those held
    multiplies: tuple[int, ...]  # the storages of the cost's operands
    cost: costs.Cost
    elements: int  # of its result
    random_module: (
        str | None
    )  # if it draws random numbers, the class of the module that asked for them


@cache
def _schema(func: Any) -> tuple[str, list[str], list[str], bool]:
    """An operator's name, its arguments, those that it writes, and whether it returns a view."""
    arguments, name = func._schema.arguments, func.overloadpacket.__name__
    written = [each.name for each in arguments if each.alias_info and each.alias_info.is_write]
    aliases = any(each.alias_info for each in func._schema.returns) or name == "_unsafe_view"
    return name, [each.name for each in arguments], written, aliases and not written


def _draws_numbers(func: Any, given: dict[str, Any]) -> bool:
    idle = given.get("training") is False or given.get("dropout_p") == 0
    return torch.Tag.nondeterministic_seeded in func.tags and not idle


def _layout(_: nested.Path, value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return _Layout(value.shape, value.stride(), value.dtype, value.is_meta)
    return value


@dataclass(frozen=True)
class _Layout:
    shape: torch.Size
    strides: tuple[int, ...]
    dtype: torch.dtype
    is_meta: bool


def _allocate(_: nested.Path, value: Any) -> Any:
    if isinstance(value, _Layout):
        return torch.empty_strided(value.shape, value.strides, dtype=value.dtype, device="meta")
    return value


_results: dict[str, Any] = {}


def _remembered(func: Any, args: Any, kwargs: Any) -> Any:
    """Many meta kernels are slow Python, and loops and repeated layers ask the same again."""
    if not any(tensor.is_meta for tensor in nested.tensors(args)):
        return func(*args, **kwargs)
    key = repr((str(func), nested.rebuilt((args, kwargs), _layout)))
    if key not in _results:
        _results[key] = nested.rebuilt(func(*args, **kwargs), _layout)
    return nested.rebuilt(_results[key], _allocate)


class Tracker(TorchDispatchMode):
    def __init__(self, file: str) -> None:
        super().__init__()
        self.file = file
        self.values: dict[int, Value] = {}
        self.ops: list[Op] = []
        self.ignored: dict[int, int] = {}  # for a storage of labels, the one that stands for none

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # nothing is compiled here, and its guard would slow each operator

    def value(self, tensor: torch.Tensor) -> Value:
        return self.values.setdefault(storage(tensor), Value(tensor, 0))

    def _original(self, tensor: torch.Tensor) -> int:
        return self.value(tensor).copy_of or storage(tensor)

    def __torch_dispatch__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        name, names, written, is_view = _schema(func)
        if is_view:
            return func(*args, **kwargs)
        result = func(*args, **kwargs) if written else _remembered(func, args, kwargs)
        given = {**dict(zip(names, args)), **kwargs}
        made = nested.tensors([result, [given.get(each) for each in written]])
        if made:
            self._record(name, given, made, _draws_numbers(func, given), in_place=bool(written))
        return result

    def _record(
        self, name: str, given: dict[str, Any], made: list[Any], random: bool, in_place: bool
    ) -> None:
        whole = made[0].numel() * made[0].element_size() == made[0].untyped_storage().nbytes()
        replaces = not in_place or (whole and name in _OVERWRITERS)
        read = nested.tensors([given[each] for each in given if _reads(name, each, given, whole)])
        sources = [self.value(tensor) for tensor in read]
        draw = (
            draws.follow(name, given, [each.draw for each in sources], made[0].dtype)
            if whole
            else None
        )
        line, cost = current_line(self.file), costs.cost(name, given, read, made[0])
        copy_of = self._original(read[0]) if name in _MOVERS and read else None
        for tensor in made:
            is_random = random or any(source.random for source in sources)
            self.values[storage(tensor)] = Value(tensor, line, draw, is_random, copy_of)
        if "ignore_index" in given:
            self.ignored[self._original(given["target"])] = given["ignore_index"]
        elif name in ("eq", "ne") and type(given["other"]) is int and given["other"] < 0:
            self.ignored[self._original(given["self"])] = given["other"]
        self.ops.append(
            Op(
                name,
                line,
                frozenset(map(storage, read)),
                frozenset(map(storage, made)),
                replaces,
                tuple(storage(given[operand]) for operand in cost.operands),
                cost,
                made[0].numel(),
                _current_module() if random else None,
            )
        )


def _reads(name: str, argument: str, given: dict[str, Any], whole: bool) -> bool:
    """Whether the values of an operator's argument reach its result."""
    if argument in ("running_mean", "running_var"):
        return not given.get("training", given.get("train"))
    only_shape = name.startswith("new_") or name.endswith("_like")
    return argument != "self" or not (only_shape or (whole and name in _OVERWRITERS))


def reaching(ops: list[Op], results: Iterable[int]) -> tuple[list[Op], set[int]]:
    """The operators that the storages `results` depend on, and the storages from before them."""
    live, kept = set(results), []
    for op in reversed(ops):
        if op.writes & live:
            live = (live - op.writes if op.replaces else live) | op.reads
            kept.append(op)
    return kept[::-1], live
