"""Stands in for PyTorch's recurrent layers in a trace, where each step would be a dozen operators.

It takes all steps at once. Only the shapes, the FLOPs and what depends on what are the same.
"""

from __future__ import annotations

from typing import Any

import torch
from torch.nn import functional

_GATES = {torch.lstm: 4, torch.gru: 3, torch.rnn_tanh: 1, torch.rnn_relu: 1}


def applies(func: Any, args: Any) -> bool:
    """Not to a packed sequence, nor to an LSTM with a projection."""
    if func not in _GATES or len(args) != 9 or not isinstance(args[3], bool):
        return False
    return func is not torch.lstm or args[1][0].shape == args[1][1].shape


def _sweep(
    func: Any, x: torch.Tensor, starts: list[Any], weights: list[Any], time: int
) -> torch.Tensor:
    hidden, *cell = (start.unsqueeze(time).expand(*x.shape[:2], -1) for start in starts)
    gates = functional.linear(x, *weights[0::2]) + functional.linear(hidden, *weights[1::2])
    return sum(cell, gates.tanh().unflatten(-1, (_GATES[func], hidden.shape[-1])).sum(-2))


def stand_in(
    func: Any, x: torch.Tensor, start: Any, weights: list[Any], *options: Any
) -> tuple[Any, ...]:
    _, layers, dropout, training, bidirectional, batch_first = options
    starts = list(start) if isinstance(start, (list, tuple)) else [start]
    ways, time = 1 + bidirectional, int(batch_first)
    each = len(weights) // (layers * ways)
    sweeps: list[torch.Tensor] = []
    for layer in range(layers):
        x = functional.dropout(x, dropout, training and layer > 0)
        for i in range(layer * ways, (layer + 1) * ways):
            own = weights[i * each : (i + 1) * each]
            sweeps.append(_sweep(func, x, [state[i] for state in starts], own, time))
        x = torch.cat(sweeps[-ways:], -1)
    return (x, *(torch.stack([sweep.select(time, -1) for sweep in sweeps]) for _ in starts))
