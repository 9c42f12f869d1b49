"""Has PyTorch's CPU play a GPU for eval/python/judge/timing.py. A problem's file calls `install`.

Every operator is a kernel of 2 us. The next starts 1 us later in a graph, and 50 us later outside.
As in some releases, a replay starts with two kernels of its own, and the profiler loses its first
records: one more each time that it is used.
"""

from collections.abc import Callable
from typing import Any

import torch
from kernelite import cuda
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes


class Recorder(TorchDispatchMode):
    gap = 50.0
    uses = 0
    spans: list[tuple[float, float]] = []
    marked = 0  # how many spans lie before the latest mark

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if not func.is_view:
            start = self.spans[-1][1] + Recorder.gap if self.spans else 0.0
            self.spans.append((start, start + 2))
        return func(*args, **(kwargs or {}))


def mark() -> None:
    Recorder.marked = len(Recorder.spans)


def record(work: Callable[[], Any]) -> "list[tuple[float, float]] | None":
    Recorder.spans, Recorder.marked = [], 0
    Recorder.uses += 1
    with Recorder():
        work()
    return Recorder.spans[Recorder.marked :] if Recorder.marked >= Recorder.uses else None


def capture(work: Callable[[], Any]) -> Any:
    result = work()

    def replay() -> None:
        torch.zeros(1).fill_(1)
        Recorder.gap = 1.0
        result.update(work())
        Recorder.gap = 50.0

    return replay, result


def fused(function: Callable[..., Any]) -> Callable[..., Any]:
    def run(*tensors: Any) -> Any:
        with _disable_current_modes():
            result = function(*tensors)
        return result.clone()

    return run


def install(compiler: Callable[..., Any] = fused, graphs: bool = True) -> None:
    cuda.open_device = lambda name: (torch.device("cpu"), "")
    cuda.l2_bytes = lambda: 4096
    cuda.mark = mark
    cuda.record = record
    cuda.capture = capture if graphs else lambda work: None
    torch.compiler.reset = lambda: None
    torch.compile = lambda function, dynamic: compiler(function)
