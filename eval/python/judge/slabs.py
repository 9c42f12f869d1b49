"""Finds out, by trial, which slices of the inputs give which slices of a reference's results.

A cut says that a dimension of a result depends only on the same stretch of some dimensions of the
inputs, as a row of a softmax does on its row. See eval/judge/oracle/slabs.h.
"""

import ctypes
import functools
import itertools
import random
from collections.abc import Iterator
from typing import Any

import torch
from kernelite.call import ScriptCall, SharedTensor, entry

MOST_GUESSES = 32
RANDOM_STARTS = 3
KEPT_BYTES = 512 << 20

Cut = dict[str, Any]  # tensor, dim; inputs, as [tensor, dim]; and axis, if it shrinks as a whole


def _guesses(call: ScriptCall, result: SharedTensor, dim: int) -> Iterator[Cut]:
    """One dimension of the same size from each input, or none; those with the most first."""
    formula = result.formulas[dim]
    choices = [
        [[i, d] for d, other in enumerate(slot.formulas) if other == formula]
        for i, slot in enumerate(call.inputs)
    ]
    for choice in itertools.product(*([*dims, None] for dims in choices if dims)):
        inputs = [pair for pair in choice if pair]
        whole = len(inputs) == sum(map(len, choices)) and formula in call.named
        axis = formula if whole else None
        if inputs:
            yield {"tensor": call.slots.index(result), "dim": dim, "inputs": inputs, "axis": axis}


def _agree(got: Any, want: torch.Tensor, scale: float) -> bool:
    if not isinstance(got, torch.Tensor) or (got.shape, got.dtype) != (want.shape, want.dtype):
        return False
    if not want.is_floating_point():
        return torch.equal(got, want)
    rtol = min(2 * torch.finfo(want.dtype).eps * (1 if want.element_size() < 4 else 64), 0.02)
    return torch.allclose(got.double(), want.double(), rtol, rtol * scale, equal_nan=True)


class _Trial:
    def __init__(self, call: ScriptCall) -> None:
        self.call, self.width = call, call.request["width"]
        self.inputs = [slot.read() for slot in call.inputs]
        self.whole = call.compute([slot.read(copy=True) for slot in call.inputs], call.named)
        self.scales = {
            slot: float(call.check(slot, value).double().nan_to_num(0, 0, 0).square().mean().sqrt())
            for slot, value in self.whole.items()
        }

    def room(self, cut: Cut) -> int:
        return self.call.slots[cut["tensor"]].shape[cut["dim"]] - self.width

    def holds_at(self, cuts: list[Cut], starts: list[int]) -> bool:
        result = self.call.slots[cuts[0]["tensor"]]
        want, inputs, named = self.whole[result], list(self.inputs), dict(self.call.named)
        for cut, start in zip(cuts, starts):
            want = want.narrow(cut["dim"], start, self.width)
            for tensor, dim in cut["inputs"]:
                inputs[tensor] = inputs[tensor].narrow(dim, start, self.width)
            if cut["axis"]:
                named[cut["axis"]] = self.width
        copies = [x.clone(memory_format=torch.contiguous_format) for x in inputs]
        try:
            got = self.call.compute(copies, named)[result]
        except Exception:
            return False  # these shapes are not the problem's, so the file may refuse them
        return _agree(got, want, self.scales[result])

    def holds(self, cuts: list[Cut]) -> bool:
        rng = random.Random(0)
        rooms = [self.room(cut) for cut in cuts]
        tries = [rooms, [0] * len(cuts), [1] * len(cuts)]
        tries += [[rng.randint(0, room) for room in rooms] for _ in range(RANDOM_STARTS)]
        return all(self.holds_at(cuts, starts) for starts in tries)


def _cuts_of(trial: _Trial, result: SharedTensor) -> list[Cut]:
    cuts: list[Cut] = []
    for dim, size in enumerate(result.shape):
        if size < 2 * trial.width:
            continue
        for guess in itertools.islice(_guesses(trial.call, result, dim), MOST_GUESSES):
            if trial.holds([guess]) and (not cuts or trial.holds([*cuts, guess])):
                cuts.append(guess)
                break
    return cuts


@entry
def find(call: ScriptCall) -> dict[str, Any]:
    trial = _Trial(call)
    return {"cuts": [cut for result in trial.whole for cut in _cuts_of(trial, result)]}


@entry
def confirm(call: ScriptCall) -> dict[str, Any]:
    """Drops those of the request's cuts that fail at this shape."""
    trial = _Trial(call)
    cuts = call.request["cuts"]
    return {"cuts": [cut for cut in cuts if trial.room(cut) < 1 or trial.holds([cut])]}


@functools.cache
def _keep_freed_memory() -> None:
    """New pages cost more than most slabs' arithmetic, so malloc is to use the old ones again."""
    m_trim_threshold, m_mmap_max = -1, -4
    ctypes.CDLL(None).mallopt(m_mmap_max, 0)
    ctypes.CDLL(None).mallopt(m_trim_threshold, KEPT_BYTES)


@entry
def slab(call: ScriptCall) -> dict[str, Any]:
    """The tensors are those of a slab, and only one result is wanted."""
    _keep_freed_memory()
    result = call.slots[call.request["tensor"]]
    results = call.compute([slot.read() for slot in call.inputs], call.named)
    call.deliver({result: results[result]})
    return {}


@entry
def elements(call: ScriptCall) -> dict[str, Any]:
    """The inputs are whole, but each output has room for the request's elements alone."""
    results = call.compute([slot.read() for slot in call.inputs], call.named)
    for slot, indices in zip(call.slots, call.request["elements"]):
        if slot.access == "output":
            results[slot] = results[slot].reshape(-1)[torch.tensor(indices, dtype=torch.int64)]
    call.deliver(results)
    return {}
