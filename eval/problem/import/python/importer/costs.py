"""What an ATen operator computes: its FLOPs, and the lengths that it sums or normalises over."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import torch

Factors = tuple[int, ...]  # a number, kept as a product so that each size can be followed


@dataclass(frozen=True)
class Cost:
    flops: Factors = (0,)
    operands: tuple[str, ...] = ()  # of a sum of products: the arguments that are multiplied,
    fan_in: Factors = ()  # and the number of terms
    window: tuple[Any, ...] = ()  # of a convolution
    normalised: int = 0  # how many values share a mean and a variance


Rule = Callable[[Mapping[str, Any], torch.Tensor], Cost]


def _gemm(left: str, right: str) -> Rule:
    def rule(given: Mapping[str, Any], result: torch.Tensor) -> Cost:
        terms = given[left].shape[-1]
        return Cost((2, terms, *result.shape), (left, right), (terms,))

    return rule


def _convolution(given: Mapping[str, Any], result: torch.Tensor) -> Cost:
    inputs, outputs, *window = given["weight"].shape
    if given["transposed"]:
        positions, channels = given["input"].shape, inputs // given["groups"]
    else:
        positions, channels = result.shape, outputs
    flops = (2, outputs, *window, *positions)
    return Cost(flops, ("input", "weight"), (channels, *window), (*window, *given["stride"]))


def _convolution_backward(given: Mapping[str, Any], _: torch.Tensor) -> Cost:
    return Cost((sum(given["output_mask"][:2]), *_convolution(given, given["grad_output"]).flops))


def _batch_norm(given: Mapping[str, Any], result: torch.Tensor) -> Cost:
    if not given.get("training", True):
        return Cost((2, *result.shape))
    return Cost((5, *result.shape), normalised=result.numel() // max(result.shape[1], 1))


def _group_norm(given: Mapping[str, Any], result: torch.Tensor) -> Cost:
    return Cost((5, *result.shape), normalised=given["C"] // given["group"] * given["HxW"])


def _layer_norm(given: Mapping[str, Any], result: torch.Tensor) -> Cost:
    return Cost((5, *result.shape), normalised=math.prod(given["normalized_shape"]))


def _variance(given: Mapping[str, Any], result: torch.Tensor) -> Cost:
    values = given["self"]
    return Cost((3, *values.shape), normalised=values.numel() // max(result.numel(), 1))


def _softmax(_: Mapping[str, Any], result: torch.Tensor) -> Cost:
    return Cost((5, *result.shape))


def _pooling(rank: int) -> Rule:
    def rule(given: Mapping[str, Any], result: torch.Tensor) -> Cost:
        window = (*given["kernel_size"],) * (rank // len(given["kernel_size"]))
        return Cost((*window, *result.shape), window=window)

    return rule


_RULES: dict[str, Rule] = {
    "mm": _gemm("self", "mat2"),
    "bmm": _gemm("self", "mat2"),
    "mv": _gemm("self", "vec"),
    "dot": _gemm("self", "tensor"),
    "addmm": _gemm("mat1", "mat2"),
    "addmv": _gemm("mat", "vec"),
    "baddbmm": _gemm("batch1", "batch2"),
    "convolution": _convolution,
    "convolution_backward": _convolution_backward,
    "native_batch_norm": _batch_norm,
    "native_group_norm": _group_norm,
    "native_layer_norm": _layer_norm,
    **dict.fromkeys(["var", "var_mean", "std", "std_mean"], _variance),
    **dict.fromkeys(["_softmax", "_safe_softmax", "_log_softmax"], _softmax),
    **dict.fromkeys(["avg_pool2d", "max_pool2d_with_indices"], _pooling(2)),
    **dict.fromkeys(["avg_pool3d", "max_pool3d_with_indices"], _pooling(3)),
}

_MOVES = frozenset(
    "_to_copy _unsafe_view cat clone constant_pad_nd copy_ embedding fill_ flip gather index "
    "index_select nll_loss_forward repeat roll stack tril triu unsafe_split zero_".split()
)


def cost(name: str, given: Mapping[str, Any], tensors: list[torch.Tensor], made: Any) -> Cost:
    """The cost of an operator that read `tensors`. Without a rule, one FLOP for each element."""
    if name in _RULES:
        return _RULES[name](given, made)
    if name in _MOVES or not tensors:
        return Cost()
    return Cost((1, *max([made, *tensors], key=torch.numel).shape))
