"""Operators whose indices PyTorch leaves open where values are equal.

The judge runs the reference again with a kernel's integer outputs as hints. Where a hint is a valid
answer, the operator gives that answer, and all that follows from it is computed as usual.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

# `argmax` and `max` are not among them, since PyTorch promises the first index.
_OPEN = ("topk", "sort", "kthvalue", "median", "nanmedian", "mode")


def _adopt(x: Any, indices: Any, hint: Any, ordered: bool) -> Any:
    """Starts each row of `indices` with the hint's, if that picks the same values of `x`."""
    size, count, hinted = x.shape[-1], indices.shape[-1], hint.shape[-1]
    places = torch.arange(size, device=x.device).expand(x.shape)
    rank = torch.full_like(places, 2 * size).scatter(-1, indices, size + places)
    merged = rank.scatter(-1, hint.clamp(0, size - 1), places).argsort(-1)[..., :count]
    picked, wanted = x.gather(-1, merged), x.gather(-1, indices)
    if not ordered:
        picked, wanted = picked.sort().values, wanted.sort().values
    same = (picked == wanted) | (picked.isnan() & wanted.isnan())
    valid = same.all(-1, keepdim=True) & (merged[..., :hinted] == hint).all(-1, keepdim=True)
    return merged.where(valid, indices)


class OpenTies(TorchDispatchMode):
    """Breaks ties as `hints` do; or, with None for them, from the other end."""

    supports_higher_order_operators = True

    def __init__(self, hints: "Sequence[torch.Tensor] | None") -> None:
        super().__init__()
        self.hints = hints
        self.met = False  # whether such an operator has run

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # which spares the seconds that it takes to import

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        result = func(*args, **kwargs)
        if func.__name__.partition(".")[0] not in _OPEN or func._schema.is_mutable:
            return result
        given = {each.name: each.default_value for each in func._schema.arguments}
        given |= dict(zip(given, args)) | kwargs
        x, dim = args[0], given.get("dim")
        if dim is None or given.get("stable") or not x.dim() or not result[1].numel():
            return result
        self.met = True
        if self.hints is None:
            values, indices = func(x.flip(dim), *args[1:], **kwargs)
            return values, x.shape[dim] - 1 - indices
        shape = list(x.shape)
        shape[dim] = -1
        x, indices = x.movedim(dim, -1), result[1].reshape(shape).movedim(dim, -1)
        rows = indices[..., 0].numel()
        for hint in self.hints:
            if hint.numel() % rows == 0 and 0 < hint.numel() <= indices.numel():
                # An output may have the indices where the operator has them, or moved to the end.
                for each in hint.reshape(shape).movedim(dim, -1), hint.reshape(*x.shape[:-1], -1):
                    indices = _adopt(x, indices, each.long(), given.get("sorted", True))
        chosen = (x.gather(-1, indices), indices)
        return tuple(each.movedim(-1, dim).reshape(result[1].shape).contiguous() for each in chosen)
