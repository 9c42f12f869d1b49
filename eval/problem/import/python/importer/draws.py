"""How a tensor's values were made, as far as a `fill` can say it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import torch


@dataclass(frozen=True)
class Draw:
    kind: str  # "constant", "normal", "uniform" or "integers"
    first: float  # the value, the mean, or the low end
    second: float = 0  # the deviation, or the high end, which is excluded
    varied: bool = False  # times one random number, so that its mean is not the same each time

    def mapped(self, scale: float, shift: float) -> Draw | None:
        first, second = self.first * scale + shift, self.second * scale + shift
        if self.varied:
            return None
        if self.kind == "constant" or scale == 0:
            return Draw("constant", first)
        if self.kind == "normal":
            return Draw("normal", first, abs(self.second * scale))
        if self.kind == "uniform":
            return Draw("uniform", min(first, second), max(first, second))
        return Draw("integers", first, second) if scale == 1 and shift % 1 == 0 else None

    def converted(self, source: torch.dtype, target: torch.dtype) -> Draw | None:
        if self.kind == "constant" or source == target:
            return self
        if target == torch.bool:
            return self if self == Draw("integers", 0, 2) else None
        return self if source.is_floating_point == target.is_floating_point else None


UNIT_NORMAL, UNIT_UNIFORM = Draw("normal", 0, 1), Draw("uniform", 0, 1)
Arguments = Mapping[str, Any]

# By the name of an ATen operator, without `new_`, `_like` or the mark of working in place.
_MAKERS: dict[str, Callable[[Arguments], tuple[Any, ...]]] = {
    "rand": lambda _: ("uniform", 0, 1),
    "randn": lambda _: ("normal", 0, 1),
    "uniform": lambda given: ("uniform", given.get("from", 0), given.get("to", 1)),
    "normal": lambda given: ("normal", given.get("mean", 0), given.get("std", 1)),
    "randint": lambda given: ("integers", given.get("low", 0), given["high"]),
    "zero": lambda _: ("constant", 0),
    "zeros": lambda _: ("constant", 0),
    "ones": lambda _: ("constant", 1),
    "full": lambda given: ("constant", given["fill_value"]),
    "fill": lambda given: ("constant", given["value"]),
}

# The scale and the shift that each makes of a number.
_AFFINE: dict[str, Callable[[float], tuple[float, float]]] = {
    "add": lambda number: (1, number),
    "sub": lambda number: (1, -number),
    "rsub": lambda number: (-1, number),
    "mul": lambda number: (number, 0),
    "div": lambda number: (1 / number if number else 0, 0),
}


def _is_number(value: Any) -> bool:
    return isinstance(value, (int, float)) and value - value == 0


def _made(name: str, given: Arguments, dtype: torch.dtype) -> Draw | None:
    kind, *numbers = _MAKERS[name](given)
    fits = all(map(_is_number, numbers)) and not (kind == "integers" and dtype.is_floating_point)
    return Draw(kind, *numbers) if fits else None


def _combined(name: str, given: Arguments, first: Draw, others: list[Draw | None]) -> Draw | None:
    other = given["other"]
    if _is_number(other):
        return first.mapped(*_AFFINE[name](other))
    is_scale = name == "mul" and others == [UNIT_UNIFORM] and other.dim() == 0
    return replace(first, varied=True) if is_scale and first.kind != "integers" else None


def follow(
    name: str, given: Arguments, sources: list[Draw | None], dtype: torch.dtype
) -> Draw | None:
    """The draw of an operator's result, from those of the tensors that it reads."""
    name = name.removeprefix("new_").removesuffix("_like").rstrip("_")
    if name in _MAKERS:
        return _made(name, given, dtype)
    if not sources or sources[0] is None or "self" not in given:
        return None
    first = sources[0].converted(given["self"].dtype, dtype)
    if name in ("clone", "_to_copy"):
        return first
    is_affine = name in _AFFINE and list(given) == ["self", "other"]
    return _combined(name, given, first, sources[1:]) if first and is_affine else None
