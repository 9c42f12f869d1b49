"""Keeps a reference's own rounding well inside the tolerance.

A GPU sums in a tree, and in float32 at the least. Some of PyTorch's CPU kernels sum in a line, or
in 16 bits. So on the CPU an operator that sums is worked out one type up and rounded once, and
every tensor between operators keeps the type that the user gave it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_flatten, tree_map_only

_GEMMS = """mm bmm addmm baddbmm addbmm mv addmv dot vdot convolution convolution_backward
    _trilinear""".split()
_REDUCTIONS = """sum nansum mean prod cumsum cumprod linalg_vector_norm norm var std var_mean
    std_mean logsumexp _softmax _log_softmax _softmax_backward_data _log_softmax_backward_data
    avg_pool2d avg_pool3d _adaptive_avg_pool2d _adaptive_avg_pool3d native_layer_norm
    native_group_norm nll_loss_forward nll_loss2d_forward mse_loss smooth_l1_loss huber_loss
    trace""".split()

_PIECE = 1 << 21  # elements

_HALVES = (torch.float16, torch.bfloat16)
_WIDER = {
    **{(name, dtype): torch.float32 for name in _GEMMS + _REDUCTIONS for dtype in _HALVES},
    **{(name, torch.float32): torch.float64 for name in _REDUCTIONS},
}


def _sole_float_type(func: Any, args: Any, kwargs: Any) -> "torch.dtype | None":
    """None unless the operator only makes new tensors, of the one type that its floats have."""
    leaves = tree_flatten((args, kwargs))[0]
    names_a_type = any(isinstance(leaf, torch.dtype) for leaf in leaves)
    types = {x.dtype for x in leaves if isinstance(x, torch.Tensor) and x.is_floating_point()}
    return None if func._schema.is_mutable or names_a_type or len(types) != 1 else types.pop()


def _reduces_all_of_a_large_tensor(func: Any, args: Any, kwargs: Any) -> bool:
    aten = torch.ops.aten
    if func is aten.linalg_vector_norm.default:
        is_whole = len(args) == 1 or (len(args) == 2 and args[1] > 0)
    else:
        is_whole = func in (aten.sum.default, aten.mean.default)
    return is_whole and not kwargs and args[0].numel() > _PIECE and args[0].is_contiguous()


def _by_pieces(func: Any, args: Any, wide: torch.dtype) -> Any:
    """A wide copy of the whole tensor might not fit in memory."""
    is_mean = func is torch.ops.aten.mean.default
    reduce = torch.sum if is_mean else func
    room = torch.empty(_PIECE, dtype=wide)  # one for all, since malloc would not use it again
    pieces = args[0].view(-1).split(_PIECE)
    parts = [reduce(room[: len(piece)].copy_(piece), *args[1:]) for piece in pieces]
    return reduce(torch.stack(parts), *args[1:]) / (args[0].numel() if is_mean else 1)


def _widened(func: Any, args: Any, kwargs: Any, narrow: torch.dtype, wide: torch.dtype) -> Any:
    def convert(tree: Any, old: torch.dtype, new: torch.dtype) -> Any:
        return tree_map_only(torch.Tensor, lambda x: x.to(new) if x.dtype == old else x, tree)

    if _reduces_all_of_a_large_tensor(func, args, kwargs):
        return _by_pieces(func, args, wide).to(narrow)
    args, kwargs = convert((args, kwargs), narrow, wide)
    return convert(func(*args, **kwargs), wide, narrow)


class _WideSums(TorchDispatchMode):
    supports_higher_order_operators = True

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # which spares the seconds that it takes to import

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        name = func.__name__.partition(".")[0]
        if (name, torch.float16) in _WIDER:
            narrow = _sole_float_type(func, args, kwargs)
            if (name, narrow) in _WIDER:
                return _widened(func, args, kwargs, narrow, _WIDER[name, narrow])
        try:
            return func(*args, **kwargs)
        except RuntimeError as error:
            lacking = "not implemented for" in str(error)
            if not lacking or (narrow := _sole_float_type(func, args, kwargs)) not in _HALVES:
                raise
            return _widened(func, args, kwargs, narrow, torch.float32)


@contextmanager
def careful(device: torch.device) -> Iterator[None]:
    if device.type == "cpu":
        with _WideSums():
            yield
        return
    matmul = torch.backends.cuda.matmul
    matmul.allow_fp16_reduced_precision_reduction = False
    matmul.allow_bf16_reduced_precision_reduction = False
    try:
        yield
    finally:
        matmul.allow_fp16_reduced_precision_reduction = True
        matmul.allow_bf16_reduced_precision_reduction = True
