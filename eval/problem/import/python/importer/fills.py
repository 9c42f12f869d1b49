"""What the inputs hold."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import torch

from .draft import Draft
from .draws import UNIT_NORMAL, UNIT_UNIFORM, Draw
from .trace import Item

Fill = dict[str, Any]


@dataclass(frozen=True)
class Recipe:
    """How to fill the float arguments that the file draws plainly. By default the judge's own
    distributions take the place of `rand` and `randn`."""

    as_in_file: bool = False
    draw: Draw | None = None
    varied: bool = False  # scaled and shifted anew for each test case, by inputs.py


# In order of preference.
RECIPES = (
    Recipe(),
    Recipe(varied=True),
    Recipe(as_in_file=True),
    Recipe(as_in_file=True, varied=True),
    *(Recipe(draw=Draw("normal", 0, std)) for std in (0.25, 4, 1 / 32, 32)),
    Recipe(draw=Draw("uniform", 0.99, 1.01)),  # for long products
)


def is_structured(item: Item) -> bool:
    """No fill says how it is made, so inputs.py has the file's get_inputs make it."""
    return item.role == "argument" and item.draw is None


def is_varied(item: Item, recipe: Recipe) -> bool:
    is_plain = item.role == "argument" and item.dtype.is_floating_point
    if not is_plain or item.draw is None:
        return False
    return recipe.varied or (item.draw.varied and recipe != Recipe())


def ignored_label(item: Item) -> int | None:
    """None unless the input holds random labels, in a dtype that can hold the ignored one too."""
    if item.ignored is None or not item.draw or item.draw.kind != "integers":
        return None
    limits = torch.iinfo(torch.uint8 if item.dtype == torch.bool else item.dtype)
    return item.ignored if limits.min <= item.ignored <= limits.max else None


def _normal(std: float | str, mean: float = 0) -> Fill:
    return {"dist": "normal", **({"mean": mean} if mean else {}), "std": std}


def _uniform(low: float | str, high: float | str) -> Fill:
    return {"dist": "uniform", "low": low, "high": high}


def _of_draw(draw: Draw) -> Fill:
    if draw.kind == "uniform" and draw.first < draw.second:
        return _uniform(draw.first, draw.second)
    return _normal(draw.second if draw.kind == "normal" else 0, draw.first)


def _of_integers(draft: Draft, item: Item) -> Fill:
    if item in draft.ranges:
        label = ignored_label(item)
        return _uniform(*draft.ranges[item]) | ({} if label is None else {"ignored": label})
    least = int(item.draw.first) if item.draw else 0
    return _uniform(least, least + 1)


def _of_state(draft: Draft, item: Item) -> Fill:
    """Values like a trained model's: a kernel must not get by on a weight of 1 or a bias of 0."""
    draw = item.draw or Draw("constant", 0)
    if item in draft.fan_ins and len(item.shape) > 1:
        return _normal(f"1 / sqrt({draft.fan_ins[item]})")
    if draw.kind == "constant" and draw.first:
        return _uniform(*sorted((draw.first / 2, draw.first * 1.5)))
    is_positive = draw.kind == "uniform" and draw.first >= 0
    return _of_draw(draw) if is_positive or draw == UNIT_NORMAL else _normal(0.25)


def fill(draft: Draft, item: Item, recipe: Recipe) -> Fill | None:
    if not item.dtype.is_floating_point:
        return _of_integers(draft, item)
    if item.role == "state":
        return _of_state(draft, item)
    if item.role == "seed" or item.draw is None:
        return _normal(1)
    steady = replace(item.draw, varied=False)
    is_arbitrary = steady in (UNIT_NORMAL, UNIT_UNIFORM) or steady.kind == "constant"
    if recipe.draw is None and is_arbitrary and not recipe.as_in_file:
        return None
    return _of_draw(recipe.draw or item.draw)
