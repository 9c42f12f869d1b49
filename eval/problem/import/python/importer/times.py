"""The time of each of a model's calls, in microseconds: measured on a GPU, or else modelled."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.profiler import ProfilerActivity, profile, record_function

from . import nested
from .calls import Call, name_of, produced
from .devices import on_device
from .first_trace import DTYPES
from .model_file import ModelFile
from .trace import Trace
from .tracker import current_line

WARM_RUNS, TIMED_RUNS = 3, 5
_GATHERS = ("embedding", "gather", "getitem", "index_select")  # they read only what they give

Times = dict[Call, float]


def _bytes(tensors: list[torch.Tensor]) -> int:
    distinct = {id(tensor): tensor for tensor in tensors}.values()
    return sum(min(t.numel() * t.element_size(), t.untyped_storage().nbytes()) for t in distinct)


def _modelled(call: Call, chip: Mapping[str, Any], launch_us: float) -> float:
    made = produced(call.func, call.args, call.result)
    read = made if call.name in _GATHERS else nested.tensors((call.args, call.kwargs))
    peaks = chip["peak_flops"]
    peak = peaks.get(DTYPES.get(str(made[0].dtype))) or peaks["float32"]
    flops = sum(math.prod(op.cost.flops) for op in call.ops)
    return launch_us + 1e6 * max((_bytes(read) + _bytes(made)) / chip["bandwidth"], flops / peak)


def modelled(found: Trace, chip: Mapping[str, Any], launch_us: float) -> Times:
    """Each call that computes is one launch, at the speed of light."""
    return {call: _modelled(call, chip, launch_us) for call in found.calls if call.ops}


class _Labels:
    """Tells calls apart in a way that is the same on any device."""

    def __init__(self) -> None:
        self.counts: Counter[tuple[str, int]] = Counter()

    def next(self, name: str, line: int) -> str:
        return f"kernelite {name} {line} {self.counts[name, line]}"

    def take(self, name: str, line: int) -> str:
        label = self.next(name, line)
        self.counts[name, line] += 1
        return label


class _Labeller(TorchFunctionMode):
    def __init__(self, file: str) -> None:
        super().__init__()
        self.file, self.labels = file, _Labels()

    def __torch_function__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        place = name_of(func), current_line(self.file)
        with record_function(self.labels.next(*place)):
            result = func(*args, **(kwargs or {}))
        if produced(func, args, result):
            self.labels.take(*place)
        return result


def open_gpu(device: str) -> bool:
    """Makes it the current one. False if PyTorch has no code for it, or another process has it."""
    try:
        torch.cuda.set_device(device)
        torch.ones(1, device=device).add_(1).item()
    except (AssertionError, AttributeError, RuntimeError):  # the first two, from a CPU build
        return False
    return True


def measured(model_file: ModelFile, found: Trace, device: str) -> Times:
    """By PyTorch's profiler. On a GPU only the kernels count, not the gaps between them."""
    on_gpu = device != "cpu"
    model_file.resize({}, device)
    model = model_file.model(device)
    arguments = model_file.arguments(model, device)

    def run(count: int) -> None:
        for _ in range(count):
            with torch.no_grad(), on_device(device), _Labeller(model_file.script.name):
                model(*arguments)
        if on_gpu:
            torch.cuda.synchronize(device)

    run(WARM_RUNS)
    with profile(activities=[ProfilerActivity.CPU] + [ProfilerActivity.CUDA] * on_gpu) as profiler:
        run(TIMED_RUNS)
    totals: dict[str, float] = defaultdict(float)
    for event in profiler.events():
        if event.device_type == torch.autograd.DeviceType.CPU:
            totals[event.name] += event.device_time_total if on_gpu else event.cpu_time_total
    labels = _Labels()
    times = {call: totals[labels.take(call.name, call.line)] / TIMED_RUNS for call in found.calls}
    return {call: time for call, time in times.items() if time > 0}
