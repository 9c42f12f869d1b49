"""Keeps a file's tensors on one device, whichever the file itself names."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch.overrides import TorchFunctionMode


class _Redirect(TorchFunctionMode):
    def __init__(self, device: str) -> None:
        super().__init__()
        self.device = device

    def __torch_function__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = dict(kwargs or {})
        if func in (torch.Tensor.cuda, torch.Tensor.cpu):
            return args[0].to(self.device)
        if func is torch.Tensor.to and len(args) > 1 and isinstance(args[1], (str, torch.device)):
            args = (args[0], self.device, *args[2:])
        if str(kwargs.get("device")) not in ("None", "meta"):
            kwargs["device"] = self.device
        return func(*args, **kwargs)


class _Weightless(TorchFunctionMode):
    def __torch_function__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = dict(kwargs or {})
        if func in (torch.empty, torch.rand, torch.randn):
            kwargs["device"] = "meta"
        return func(*args, **kwargs)


@contextmanager
def on_device(device: str) -> Iterator[None]:
    with torch.device(device), _Redirect(device):
        yield


@contextmanager
def without_weights() -> Iterator[None]:
    """Puts only the weights on meta, for a constructor that looks at tensors that it computes."""
    with _Weightless():
        yield
