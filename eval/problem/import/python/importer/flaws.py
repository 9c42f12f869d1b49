"""Tells when a problem's answers are so plain that a wrong kernel would pass."""

from __future__ import annotations

import enum
import math

import torch

from .runner import Runner, Tensors

# vet.c refuses a problem with such a flaw, but needs a device and a finished problem, and the
# importer must first choose among inputs with neither. The margins here leave vet.c nothing to
# refuse, and a test holds RTOL to eval/numerics/element.h.
RTOL = {torch.float64: 1e-9, torch.float32: 1e-4, torch.float16: 5e-3, torch.bfloat16: 2e-2}
SENTINEL = 1024  # a value this large sets no scale if all that are smaller are GAP times smaller
GAP = 64
NOISE = 1e-4  # an output of rounding errors alone stays below this
LOOSE_ATOL = 1e-2  # of harnesses that compare by a fixed tolerance

tf32 = False  # whether the problem in hand allows it


class Flaw(enum.Enum):
    NAN = "is not a number"
    ZEROS = "is all zeros"
    CONSTANT = "is about constant"
    COPY = "is a copy of an input"
    INFINITE = "overflows"
    SPARSE = "is nearly all zeros"
    TINY = f"stays below {LOOSE_ATOL}"


Sample = tuple[Tensors, Tensors]  # the inputs, and the answer


def _rtol(tensor: torch.Tensor) -> float:
    return RTOL.get(torch.float16 if tf32 and tensor.dtype == torch.float32 else tensor.dtype, 0)


def _finite(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.double().nan_to_num(0, 0, 0).flatten()


def _rms(values: torch.Tensor) -> float:
    return float(values.norm()) / math.sqrt(values.numel())


def _scale(values: torch.Tensor) -> float:
    """The root mean square without sentinels."""
    sizes = values.abs()
    if float(sizes.max()) >= SENTINEL:
        distinct = sizes[sizes >= NOISE].unique()
        sentinels = distinct[1:][(distinct[1:] > GAP * distinct[:-1]) & (distinct[1:] >= SENTINEL)]
        values = values[sizes < sentinels[0]] if len(sentinels) else values
    return _rms(values)


def is_close(got: torch.Tensor, want: torch.Tensor) -> bool:
    if got.numel() != want.numel():
        return False
    values = _finite(want)
    tolerance = 2 * _rtol(want) * (values.abs() + _scale(values))
    return bool(((_finite(got) - values).abs() <= tolerance).all())


def _is_constant(draws: list[torch.Tensor], averaging: float) -> bool:
    values = torch.cat([_finite(each) for each in draws])
    spread = _rms(values - values.mean()) / math.sqrt(averaging)
    return spread <= min(10 * _rtol(draws[0]), 0.04) * _rms(values)


def _is_sparse(tensor: torch.Tensor) -> bool:
    values = _finite(tensor)
    return float((values.abs() <= _rtol(tensor) * _scale(values)).float().mean()) > 0.9


def find(samples: list[Sample], averaging: float, noise: list[str]) -> Flaw | None:
    """The worst flaw. At the real shape, an output may average `averaging` times more values."""
    inputs, answer = samples[0]
    every = [tensor.float() for _, outputs in samples for tensor in outputs.values()]
    draws = [[outputs[name] for _, outputs in samples] for name in answer if name not in noise]
    firsts = [tensors[0] for tensors in draws]
    tests = {
        Flaw.NAN: lambda: any(tensor.isnan().any() for tensor in every),
        Flaw.ZEROS: lambda: not any(each.float().any() for tensors in draws for each in tensors),
        Flaw.CONSTANT: lambda: all(_is_constant(tensors, averaging) for tensors in draws),
        Flaw.COPY: lambda: all(any(is_close(x, y) for x in inputs.values()) for y in firsts),
        Flaw.INFINITE: lambda: any(tensor.isinf().any() for tensor in every),
        Flaw.SPARSE: lambda: all(map(_is_sparse, firsts)),
        Flaw.TINY: lambda: all(tensor.float().abs().max() < LOOSE_ATOL for tensor in firsts),
    }
    return next((flaw for flaw, holds in tests.items() if holds()), None)


def _nudged(tensor: torch.Tensor) -> torch.Tensor:
    if tensor.dtype not in (torch.float32, torch.float64):
        return tensor
    return tensor * (1 + 8 * torch.finfo(tensor.dtype).eps * torch.randn_like(tensor))


def noise(runner: Runner, first: Sample) -> list[str]:
    """The outputs that are zero but for rounding, as is the mean of what was just normalised."""
    inputs, answer = first
    small = [name for name, tensor in answer.items() if 0 < _rms(_finite(tensor)) < NOISE]
    if not small:
        return []
    other = runner.answer({name: _nudged(tensor) for name, tensor in inputs.items()})
    moves = {name: _rms(_finite(other[name]) - _finite(answer[name])) for name in small}
    return [name for name in small if moves[name] > 0.1 * _rms(_finite(answer[name]))]


def unused(runner: Runner, first: Sample, noisy: list[str]) -> list[str]:
    """The inputs whose other values give the same outputs."""
    inputs, answer = first

    def matters(name: str, values: torch.Tensor) -> bool:
        if torch.equal(values, inputs[name]):
            return True  # as far as can be told
        other = runner.answer(inputs | {name: values})
        return not all(is_close(other[out], answer[out]) for out in answer if out not in noisy)

    return [name for name, values in runner.draw(99).items() if not matters(name, values)]
