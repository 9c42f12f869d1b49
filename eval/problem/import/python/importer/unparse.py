"""A traced call as source text again."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import resolve_name

from . import nested
from .calls import Call

_METHOD = "torch.Tensor."
_LEFT_OUT = ("inplace", "device", "_stacklevel")
_STAND_INS = {"view": "reshape"}  # a problem's inputs may be laid out otherwise than the model's


def _function(call: Call) -> str | None:
    """The function's full name; for an in-place one, that of its out-of-place form."""
    name = resolve_name(call.func) or f"torch.{getattr(call.func, '__name__', '?')}"
    if isinstance(call.func, (torch._ops.OpOverload, torch._ops.OpOverloadPacket)):
        return f"torch.ops.{name}"
    if name.endswith("_") and not name.endswith("__"):
        name = name[:-1]
    found: Any = torch
    for part in name.split(".")[1:]:
        found = getattr(found, part, None)
    return name if found is not None and call.name != "setitem" else None


def can_unparse(call: Call) -> bool:
    leaves = (leaf for _, leaf in nested.leaves((call.args, call.kwargs)))
    known = (torch.Tensor, torch.device)
    plain = all(isinstance(leaf, known) or nested.constant(leaf) for leaf in leaves)
    return plain and _function(call) is not None


def unparse_call(call: Call, name_of: Callable[[Any], str | None]) -> str:
    """`name_of` is asked for every value among the arguments, and must name the tensors."""

    def leaf(_: nested.Path, value: Any) -> nested.Code | None:
        return nested.Code(name) if (name := name_of(value)) else nested.constant(value)

    kwargs = {key: value for key, value in call.kwargs.items() if key not in _LEFT_OUT}
    args = [each for each in call.args if not isinstance(each, torch.device)]
    args, kwargs = nested.rebuilt((args, kwargs), leaf)
    words = [*map(repr, args), *(f"{key}={value!r}" for key, value in kwargs.items())]
    function = _function(call) or ""
    if not function.startswith(_METHOD):
        return f"{function.replace('torch.nn.functional.', 'F.')}({', '.join(words)})"
    method = function.removeprefix(_METHOD)
    if method.endswith(".__get__"):
        return f"{words[0]}.{call.name}"
    if method == "__getitem__":
        return f"{words[0]}[{words[1]}]"
    return f"{words[0]}.{_STAND_INS.get(method, method)}({', '.join(words[1:])})"
