"""The time of each of a model's calls, in microseconds, measured on a GPU. Without one, their
kernels are listed for eval/estimate/torch_time.c.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from kernelite.kernels import Kernel, Launches
from torch.overrides import TorchFunctionMode
from torch.profiler import ProfilerActivity, profile, record_function

from .calls import Call, name_of, produced
from .devices import on_device
from .model_file import ModelFile
from .trace import Trace
from .tracker import current_line

WARM_RUNS, TIMED_RUNS = 3, 5

Times = dict[Call, float]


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
    """Makes each call within the context that `around` gives for its label."""

    def __init__(self, file: str, around: Callable[[str], Any]) -> None:
        super().__init__()
        self.file, self.around, self.labels = file, around, _Labels()

    def __torch_function__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        place = name_of(func), current_line(self.file)
        with self.around(self.labels.next(*place)):
            result = func(*args, **(kwargs or {}))
        if produced(func, args, result):
            self.labels.take(*place)
        return result


def kernels(model_file: ModelFile, found: Trace) -> list[list[Kernel]]:
    """Those of each of the trace's calls, in eager PyTorch."""
    model_file.resize({}, "meta")
    model = model_file.model("meta")
    arguments = model_file.arguments(model, "meta")
    launches, labels = Launches(), _Labels()
    labelled: dict[str, list[Kernel]] = defaultdict(list)

    @contextmanager
    def around(label: str) -> Iterator[None]:
        first = len(launches.eager)
        yield
        labelled[label] += launches.eager[first:]

    labeller = _Labeller(model_file.script.name, around)
    with torch.no_grad(), on_device("meta"), launches.recording(), labeller:
        model(*arguments)
    return [labelled[labels.take(call.name, call.line)] for call in found.calls]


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
            labeller = _Labeller(model_file.script.name, record_function)
            with torch.no_grad(), on_device(device), labeller:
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
